package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

func runGet(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(t.Context(), append([]string{"get"}, args...), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func serveOnePage(t *testing.T, page string) string {
	mux := http.NewServeMux()
	mux.Handle("/{$}", favicontest.HTML(page))
	mux.Handle("/i.ico", favicontest.ICO(16, 48))
	mux.Handle("/i.svg", favicontest.File("image/svg+xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M0 0h9v9z"/></svg>`)))
	mux.Handle("/moved", favicontest.Redirect("bad:\u009b2J"))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestGet(t *testing.T) {
	good, bare := serveOnePage(t, "<link rel=icon href=i.ico>"), serveOnePage(t, "")
	vector, two := serveOnePage(t, "<link rel=icon href=i.svg>"), serveOnePage(t, "<link rel=icon href=i.ico><link rel=icon href=i.svg>")
	for _, test := range []struct {
		args   string
		status int
		says   string
	}{
		{"--allow-private " + good, 0, good + ": " + good + "/i.ico (image/x-icon, 48x48, "},
		{"--allow-private --explain --strict " + good, 0, "  icon " + good + "/favicon.ico: status 404"},
		{"--allow-private " + good + " " + bare, 1, "no icon found"},
		{"--allow-private --max-bytes 99 " + good, 1, "over 99 bytes (--max-bytes)"},
		{"--allow-private --formats png,jpg " + good, 1, "image/x-icon is not among --formats"},
		{"--allow-private " + vector, 1, "--broad accepts more formats"},
		{"--allow-private --broad " + vector, 0, "/i.svg (image/svg+xml, "},
		{"--allow-private --broad --strict --explain " + bare, 1, "/apple-touch-icon.png: status 404"},
		{"--allow-private --broad --formats png " + vector, 1, "not among --formats"},
		{"--allow-private --all --broad " + two, 0, " bytes)\n" + two + ": " + two + "/i.ico"},
		{"--all -o x " + good, 2, "cannot go with --all"},
		{"--proxy " + good + " --sources link example.com", 0, "example.com: http://example.com/i.ico"},
		{good, 2, "--allow-private permits it"},
		{"--allow-private ftp://example.com " + bare, 2, "not an http or https URL"},
		{"", 2, "favicon get --help"},
		{"--robots some " + good, 2, "all, ignore, pages"},
		{"--sources guess " + good, 2, `--sources holds "guess"`},
		{"--size 0 " + good, 2, "--size must be"},
		{"--proxy ftp://a " + good, 2, "--proxy needs"},
		{"-o x " + good + " " + good, 2, "one site"},
	} {
		if status, stdout, stderr := runGet(t, strings.Fields(test.args)...); status != test.status || !strings.Contains(stdout+stderr, test.says) {
			t.Errorf("get %s: status %d, want %d and %q in:\n%s%s", test.args, status, test.status, test.says, stdout, stderr)
		}
	}
}

func TestGetJSON(t *testing.T) {
	good := serveOnePage(t, "<link rel=icon href=i.ico>")
	_, stdout, _ := runGet(t, "--json", "--explain", "--allow-private", good, "u:secret@a b")
	var got []string
	for line := range strings.Lines(stdout) {
		var r map[string]any
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(r["site"], " ", r["outcome"], " ", r["url"], r["width"], r["error"] != nil, r["steps"] != nil))
	}
	if want := fmt.Sprintf("[%s found %[1]s/i.ico48 false true ...@a b invalid <nil> <nil> true false]", good); fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestGetSaves(t *testing.T) {
	good, path := serveOnePage(t, "<link rel=icon href=i.ico>"), filepath.Join(t.TempDir(), "icon")
	runGet(t, "--allow-private", "-o", path, good)
	runGet(t, "--allow-private", "-o", path, serveOnePage(t, ""))
	if data, err := os.ReadFile(path); !bytes.Equal(data, imagetest.ICO("", 16, 48)) {
		t.Errorf("the file is not the icon as served: %v", err)
	}
	_, stdout, _ := runGet(t, "--allow-private", "-o", "-", "--size", "24", good)
	if config, err := png.DecodeConfig(strings.NewReader(stdout)); config.Width != 24 {
		t.Errorf("with --size 24: %+v, %v", config, err)
	}
	if status, _, stderr := runGet(t, "--allow-private", "-o", filepath.Join(path, "below"), good); status != 1 || !strings.Contains(stderr, "cannot write") {
		t.Errorf("status %d, %s", status, stderr)
	}
}

func TestGetKeepsControlCodesOffTheTerminal(t *testing.T) {
	site := serveOnePage(t, "<link rel=icon href='x:\x1b[2J'><link rel=icon href='/\x1b]0;\a\u202e'><link rel=icon href=/moved>")
	for _, format := range []string{"--json=false", "--json"} {
		_, stdout, stderr := runGet(t, format, "--explain", "--allow-private", site, "\x1b[2J\u009b")
		if all := stdout + stderr; !strings.Contains(all, "/moved") || strings.ContainsAny(all, "\x1b\a\u009b\u202e") {
			t.Errorf("%s printed %q", format, all)
		}
	}
}
