package robotsmerge

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// openFragment follows no link below home, and does not wait for a pipe's writer.
// os.Root would need to list each folder, and homes are often mode 0711.
func openFragment(home string) (*os.File, error) {
	folder, err := os.OpenFile(filepath.Join(home, webFolder), unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(int(folder.Fd()), fragmentName, flags, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), fragmentPath(home)), nil
}

// belongsTo reports whether file has no other name, and is the home's owner's to read.
func belongsTo(home string, file fs.FileInfo) bool {
	var folder unix.Stat_t
	stat, ok := file.Sys().(*syscall.Stat_t)
	return ok && unix.Stat(home, &folder) == nil && stat.Uid == folder.Uid && stat.Nlink == 1 && file.Mode()&0o400 != 0
}

// replace makes its temporary file beside name: one from /tmp would keep a security label that web servers may not read.
func replace(name string, data []byte) error {
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithStaticPermissions(outputMode))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
