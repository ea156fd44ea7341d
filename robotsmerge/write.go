package robotsmerge

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrOutput is the error of [Result.WriteFile] for a name that must not be replaced.
var ErrOutput = errors.New("refusing to replace it")

// WriteFile replaces the file name, or the one that it links to, atomically and with mode 0644.
// A file that is already right is left alone, so that robots' copies stay valid.
func (r *Result) WriteFile(name string) error {
	if err := r.write(name); err != nil {
		return fmt.Errorf("output file %s: %w", name, withoutPath(err))
	}
	return nil
}

const outputMode = 0o644

func (r *Result) write(name string) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isLink(name):
		return fmt.Errorf("it is a link to nothing: %w", ErrOutput)
	case errors.Is(err, fs.ErrNotExist):
		return replace(name, r.File)
	case err != nil:
		return err
	case os.SameFile(info, r.base):
		return fmt.Errorf("it is the base file, where users' lines would pile up for ever: %w", ErrOutput)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%w: %w", errIrregular, ErrOutput)
	case info.Mode().Perm() == outputMode && info.Size() == int64(len(r.File)):
		if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, r.File) {
			return nil
		}
	}
	if name, err = filepath.EvalSymlinks(name); err != nil {
		return err
	}
	return replace(name, r.File)
}
