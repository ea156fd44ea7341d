package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runRobots(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	status = run(t.Context(), append([]string{"robots"}, args...), strings.NewReader(""), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestRobotsMerge(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"base.txt":                          "User-agent: *\nDisallow: /cgi-bin/\n",
		"home/noisy/public_html/robots.txt": strings.Repeat("junk\n", 150),
		"home/pat/public_html/robots.txt":   "disallow: /~pat/drafts/\ndisallow: /depts\n",
		"home/x\x1b/public_html/robots.txt": "junk\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	good := []string{"merge", "--base", "base.txt", "--homes", "home", "--out", "robots.txt"}
	status, stdout, stderr := runRobots(t, good...)
	merged, _ := os.ReadFile("robots.txt")
	if status != 0 || !strings.Contains(stdout, "users: 1, lines merged: 1, left out: 152") || !strings.Contains(string(merged), "\ndisallow: /~pat/drafts/\n") {
		t.Fatalf("status %d, printed %q, wrote %q", status, stdout, merged)
	}
	for _, want := range []string{"robots.txt: and 50 more, up to line 150\n", "home/pat/public_html/robots.txt:2: its path", `home/x\x1b/`} {
		if !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 103 {
			t.Errorf("no %q in 103 lines of\n%s", want, stderr)
		}
	}
	for flag, want := range map[string]int{
		"--base=missing": 2, "--homes=missing": 2, "--base=./robots.txt": 2, "--out=home": 2, "--out=": 2, "--out=missing/robots.txt": 1,
	} {
		status, stdout, stderr := runRobots(t, append(good, flag)...)
		if now, _ := os.ReadFile("robots.txt"); status != want || stdout != "" || strings.Count(stderr, "\n") != 1 || string(now) != string(merged) {
			t.Errorf("%s: status %d, printed %q and %q, left %q", flag, status, stdout, stderr, now)
		}
	}
}

func TestRobotsCheck(t *testing.T) {
	serve := func(status int) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path != "/robots.txt" {
				t.Errorf("%s was requested", req.URL)
			}
			w.WriteHeader(status)
			_, _ = w.Write([]byte("User-agent: *\nDisallow: /a\nAllow: /a/b\nUser-agent: Owl\nDisallow: /c\n"))
		}))
		t.Cleanup(server.Close)
		return server
	}
	site, gone := serve(http.StatusOK).URL, serve(http.StatusOK)
	missing, broken := serve(http.StatusNotFound).URL, serve(http.StatusServiceUnavailable).URL
	gone.Close()
	for _, tt := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{site + "/a/x", 1, site + `/a/x: disallowed by robots.txt: line 2, "Disallow: /a"` + "\n", ""},
		{site + "/a/b", 0, `allowed by robots.txt: line 3, "Allow: /a/b"`, ""},
		{site + "/c", 0, "no rule applies", ""},
		{site + "/c --agent owl", 1, "line 5", ""},
		{"http://example.edu/a --allow-private=false --proxy " + site, 1, "line 2", ""},
		{missing + "/a", 0, "no robots.txt (status 404)", ""},
		{broken + "/c", 1, "status 503", ""},
		{gone.URL + "/a", 1, "", "unreachable"},
		{site + " --allow-private=false", 2, "", "--allow-private"},
		{site + " --agent Owl/1.0", 2, "", "--agent"},
		{site + " --robots ignore", 2, "", "unknown flag"},
		{"ftp://example.edu/", 2, "", "invalid"},
		{"data:,x", 2, "", "not an http"},
		{"/~pat/", 2, "", "URL"},
	} {
		status, stdout, stderr := runRobots(t, strings.Fields("check --allow-private "+tt.args)...)
		if status != tt.status || !strings.Contains(stdout, tt.stdout) || !strings.Contains(stderr, tt.stderr) || (stdout == "") == (stderr == "") {
			t.Errorf("%s: status %d, printed %q and %q", tt.args, status, stdout, stderr)
		}
	}
	if status, _, stderr := runRobots(t, "chekc"); status != 2 {
		t.Errorf("a mistyped subcommand: status %d, %q", status, stderr)
	}
}

func TestRobotsCheckFallsBackToHTTP(t *testing.T) {
	proxy, _ := serveCampus(t, nil)
	for address, want := range map[string]string{
		"www.campus.edu/private":         "http://www.campus.edu/private: disallowed by robots.txt: line 2",
		"https://www.campus.edu/private": "cannot connect",
	} {
		if _, stdout, stderr := runWithInput(t, "", "robots", "check", "--proxy", proxy, address); !strings.Contains(stdout+stderr, want) {
			t.Errorf("%s: %s%s", address, stdout, stderr)
		}
	}
}
