// Package icondir saves icons as files in one directory, and never outside it.
package icondir

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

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

// Write puts data in the file name, whole or not at all, by way of the directory scratch. Both lie in dir.
func Write(dir *os.Root, scratch, name string, data []byte) error {
	temporary := filepath.Join(scratch, rand.Text())
	err := dir.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		_ = dir.Remove(temporary)
	}
	return err
}

// Has reports whether the file name was written, and has been neither removed nor emptied by a power cut.
func Has(dir *os.Root, name string) bool {
	info, err := dir.Lstat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}
