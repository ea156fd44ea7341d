// Package icondir saves icons as files in one directory, and never outside it.
package icondir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/favicon/favicon"
)

var extensions = map[favicon.Format]string{
	favicon.FormatPNG: ".png", favicon.FormatICO: ".ico", favicon.FormatGIF: ".gif", favicon.FormatJPEG: ".jpg",
	favicon.FormatWebP: ".webp", favicon.FormatBMP: ".bmp", favicon.FormatSVG: ".svg",
}

// maxStem leaves room for the hash within the 143 bytes that the tightest common file system, eCryptfs, allows.
const maxStem = 100

// Windows keeps these for devices, whatever follows the dot.
var device = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// Name returns the file name for a site's icon. No two sites share one, even where case is ignored.
// A host name stands as it is; any other site is spelled in safe characters, with a hash after a +.
func Name(site string, format favicon.Format) string {
	stem := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(strings.Replace(site, "://", "_", 1)))
	if stem == "" || stem[0] == '.' || stem[0] == '-' || device.MatchString(stem) {
		stem = "_" + stem
	}
	if stem != site || len(stem) > maxStem {
		sum := sha256.Sum256([]byte(site))
		stem = fmt.Sprintf("%.*s+%x", maxStem, stem, sum[:16])
	}
	return stem + extensions[format]
}

// A Writer puts files in a directory, each whole or not at all. It is safe for concurrent use.
type Writer struct {
	Dir     string
	Scratch *os.Root // on Dir's file system, and no other Writer's

	mu sync.Mutex // the kernel would make writers wait for the directory anyway, on a thread each
}

const pending = "pending"

// Write replaces the file name, and never what it may link to.
func (w *Writer) Write(name string, data []byte) error {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return os.ErrInvalid
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// O_NONBLOCK does nothing to a file, but spares the four calls in which Go would set and clear it.
	file, err := w.Scratch.OpenFile(pending, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(filepath.Join(w.Scratch.Name(), pending), filepath.Join(w.Dir, name))
}

// Has reports whether the file name was written, and has been neither removed nor emptied by a power cut.
func (w *Writer) Has(name string) bool {
	info, err := os.Lstat(filepath.Join(w.Dir, name))
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}
