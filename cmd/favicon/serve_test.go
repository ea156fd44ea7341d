package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
)

func TestServe(t *testing.T) {
	t.Chdir(t.TempDir())
	site := serveOnePage(t, "<link rel=icon href=i.ico>")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	logs, stderr := io.Pipe()
	exited := make(chan int)
	go func() {
		status := run(ctx, strings.Fields("serve --listen 127.0.0.1:0 --allow-private --fallback 404"), nil, io.Discard, stderr)
		stderr.Close()
		exited <- status
	}()
	line, _ := bufio.NewReader(logs).ReadString('\n')
	go io.Copy(io.Discard, logs) //nolint:errcheck // it ends with the command
	_, try, ok := strings.Cut(line, "try=")
	if !ok {
		t.Fatalf("it said %q", line)
	}
	base, _, _ := strings.Cut(try, "/icons/")
	status := func(path string) int {
		resp, err := http.Get(base + path)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		return resp.StatusCode
	}

	icon := "/icons/?domain=" + url.QueryEscape(site)
	if status(icon) != http.StatusNotFound || status("/healthz") != http.StatusOK || status("/") != http.StatusNotFound {
		t.Error("wrong status")
	}
	for deadline := time.Now().Add(time.Minute); status(icon) != http.StatusOK; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no icon")
		}
	}
	stop()
	if status := <-exited; status != 0 {
		t.Errorf("exit status %d", status)
	}
	if files, _ := os.ReadDir("."); len(files) != 1 || files[0].Name() != "favicon.db" {
		t.Errorf("it left %v", files)
	}
}

func TestServeRefusesBadFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flag := range []string{"--listen=8080", "--workers=0", "--fallback=star", "--db=mysql://db/icons"} {
		var stderr strings.Builder
		name, _, _ := strings.Cut(flag, "=")
		status := run(t.Context(), []string{"serve", "--listen=127.0.0.1:0", flag}, nil, io.Discard, &stderr)
		if files, _ := os.ReadDir("."); status != exitBadInput || !strings.Contains(stderr.String(), name) || len(files) > 0 {
			t.Errorf("%s: status %d, files %v: %s", flag, status, files, &stderr)
		}
	}
}
