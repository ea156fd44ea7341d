//go:build !linux

package robotsmerge

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2/maybe"
)

// openFragment opens nothing outside home, and does not wait for a pipe's writer.
func openFragment(home string) (*os.File, error) {
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(filepath.Join(webFolder, fragmentName), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

// belongsTo knows no owners here, so only a fragment that all may read is merged.
func belongsTo(string, fs.FileInfo) bool { return false }

func replace(name string, data []byte) error {
	if err := maybe.WriteFile(name, data, outputMode); err != nil {
		return err
	}
	return os.Chmod(name, outputMode)
}
