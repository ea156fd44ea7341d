package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon/favicontest"
)

func TestSurf(t *testing.T) {
	asked := make(chan string, 100)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path + " " + r.UserAgent()
		favicontest.ICO(32).ServeHTTP(w, r)
	}))
	defer site.Close()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log, logged := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer logged.Close()
		status <- run(ctx, []string{
			"surf", "--listen", "127.0.0.1:0", "--db", filepath.Join(t.TempDir(), "surf.db"), "--allow-private", "--agent", "CampusBot",
			"--public-url", "https://Icons.example", "--trusted-proxy", "::1,127.0.0.0/8", "--rate", "1", "--broad",
		}, nil, io.Discard, logged)
	}()
	line, _ := bufio.NewReader(log).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, log) }()
	origin := regexp.MustCompile(`http://[\d.:]+`).FindString(line)

	for _, post := range []struct {
		visitor, site string
		status        int
	}{{"192.0.2.1", site.URL, http.StatusOK}, {"192.0.2.1", "", http.StatusTooManyRequests}, {"192.0.2.2", "", http.StatusBadRequest}} {
		req, _ := http.NewRequest(http.MethodPost, origin+"/submit", strings.NewReader("site="+url.QueryEscape(post.site)))
		req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Forwarded-For": {post.visitor}}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(line, err)
		}
		if resp.Body.Close(); resp.StatusCode != post.status {
			t.Errorf("%+v: status %d", post, resp.StatusCode)
		}
	}
	const header = " Mozilla/5.0 (compatible; CampusBot/1.0; submitter; +https://icons.example/robot)"
	if len(asked) != 2 {
		t.Errorf("%d requests, want 2", len(asked))
	} else if got := []string{<-asked, <-asked}; !slices.Equal(got, []string{"/robots.txt" + header, "/favicon.ico" + header}) {
		t.Errorf("asked %q", got)
	}
	resp, err := http.Get(origin + "/submit")
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if page, _ := io.ReadAll(resp.Body); !strings.Contains(string(page), "SVG files of up to 1 MiB") {
		t.Errorf("the form does not tell of --broad: %s", page)
	}
	if stop(); <-status != 0 {
		t.Error("it did not stop cleanly")
	}
}

func TestSurfRefusesBadFlags(t *testing.T) {
	for _, flag := range []string{"--public-url=icons.example", "--trusted-proxy=nginx", "--rate=0", "--scope=all", "--robots=ignore"} {
		var errs strings.Builder
		name, _, _ := strings.Cut(flag, "=")
		if status := run(t.Context(), []string{"surf", flag}, nil, io.Discard, &errs); status != exitBadInput || !strings.Contains(errs.String(), name) {
			t.Errorf("%s: status %d, %s", flag, status, &errs)
		}
	}
}
