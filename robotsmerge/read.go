package robotsmerge

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/favicon/favicon/internal/robotstxt"
)

const (
	webFolder        = "public_html"
	fragmentName     = "robots.txt"
	maxFragmentBytes = 128 << 10
)

var (
	errLinkedFolder = errors.New(webFolder + " is a symbolic link")
	errLinkedFile   = errors.New("it is a symbolic link")
	errIrregular    = errors.New("it is not a regular file")
	errPrivate      = errors.New("it is not readable by all, and may not be this user's to read")
	errHuge         = fmt.Errorf("it is larger than %d KiB", maxFragmentBytes>>10)
)

func fragmentPath(home string) string { return filepath.Join(home, webFolder, fragmentName) }

// readBase returns enough of the file to tell whether it is too large.
func readBase(name string) ([]byte, fs.FileInfo, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, robotstxt.MaxBytes+1))
	return text, info, err
}

// readFragment returns nothing for a user who has none. The merge may run as root, on paths that the user can change
// at any moment, so the checks by name only find the words: safety rests on openFragment and the open file.
func readFragment(home string) ([]byte, error) {
	info, err := os.Lstat(fragmentPath(home))
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case isLink(filepath.Join(home, webFolder)):
		return nil, errLinkedFolder
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errLinkedFile
	case !info.Mode().IsRegular():
		return nil, errIrregular
	}
	file, err := openFragment(home)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readOpenFragment(file, home)
}

func readOpenFragment(file *os.File, home string) ([]byte, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errIrregular
	case info.Mode()&0o004 == 0 && !belongsTo(home, info): // a hard link can name anyone's file
		return nil, errPrivate
	}
	text := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxFragmentBytes)+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(file, maxFragmentBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > maxFragmentBytes {
		return nil, errHuge
	}
	return text.Bytes(), nil
}

func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// withoutPath is for messages that name the file already.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
