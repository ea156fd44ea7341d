package icondir

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/favicon/favicon"
)

func TestNamesAreSafeAndDistinct(t *testing.T) {
	if got := Name("go.dev", favicon.FormatICO); got != "go.dev.ico" {
		t.Errorf("got %q", got)
	}
	long, safe := strings.Repeat("a", 300), regexp.MustCompile(`^[a-z0-9_][a-z0-9_.+-]{0,142}$`)
	owners := map[string]string{}
	for _, site := range []string{
		"a.com", "a.com.png", "a.com:81", "a.com_81", "http://a.com:81", "https://a.com/X", "https://a.com/x", "https://a.com/../../x",
		"[::1]:80", "..", "", "-rf.com", "con.com", "_con.com", "lpt1.org", "nul", `a\b`, long, long + "b",
	} {
		name := Name(site, favicon.FormatPNG)
		if other, taken := owners[name]; taken || !safe.MatchString(name) || device.MatchString(name) {
			t.Errorf("%q is named %q (so is %q)", site, name, other)
		}
		owners[name] = site
	}
}

func TestWriteReplacesLinkAndNotItsTarget(t *testing.T) {
	path, outside := t.TempDir(), filepath.Join(t.TempDir(), "victim")
	if err := os.Symlink(outside, filepath.Join(path, "a.png")); err != nil {
		t.Skip(err)
	}
	scratch, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	dir := &Writer{Dir: path, Scratch: scratch}
	had := dir.Has("a.png")
	if err := dir.Write("a.png", []byte("icon")); err != nil || had || !dir.Has("a.png") {
		t.Errorf("had %v, has %v, %v", had, dir.Has("a.png"), err)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a file was written outside")
	}
	if err := dir.Write("../b.png", []byte("icon")); err == nil {
		t.Error("a name led outside")
	}
	if left, _ := os.ReadDir(path); len(left) != 1 {
		t.Errorf("the directory holds %v", left)
	}
}
