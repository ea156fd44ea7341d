// Package e2e drives the pages in Chromium. It is a module of its own, so that the library's users do not inherit
// its dependencies.
package e2e

import (
	"bufio"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var screenshots = flag.String("screenshots", "", "a `directory` in which to save each page, at both widths, light and dark")

// start builds and runs one of the workspace's programs on a free port, and returns its origin.
func start(t *testing.T, pkg string, args ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-buildvcs=false", "-o", program, pkg).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	cmd := exec.CommandContext(t.Context(), program, append(args, "--listen", "127.0.0.1:0")...)
	cmd.Dir = t.TempDir()
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context kills it

	line, _ := bufio.NewReader(log).ReadString('\n')
	origin := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line)
	if origin == "" {
		t.Fatalf("%s did not start: %s", pkg, line)
	}
	go func() { _, _ = io.Copy(os.Stderr, log) }()
	return origin
}
