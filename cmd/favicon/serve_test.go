package main

import (
	"bufio"
	"bytes"
	"context"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// startServe runs serve in an empty folder until the test ends. It returns a function that asks for a path.
func startServe(t *testing.T, flags string) func(path, origin string) (status int, header http.Header, body string) {
	t.Chdir(t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	logs, stderr := io.Pipe()
	exited := make(chan int)
	go func() {
		status := run(ctx, strings.Fields("serve --listen 127.0.0.1:0 --allow-private "+flags), nil, io.Discard, stderr)
		stderr.Close()
		exited <- status
	}()
	t.Cleanup(func() {
		stop()
		if status := <-exited; status != 0 {
			t.Errorf("exit status %d", status)
		}
		if files, _ := os.ReadDir("."); len(files) != 1 || files[0].Name() != "favicon.db" {
			t.Errorf("it left %v", files)
		}
	})
	line, _ := bufio.NewReader(logs).ReadString('\n')
	go io.Copy(io.Discard, logs) //nolint:errcheck // it ends with the command
	_, try, ok := strings.Cut(line, "try=")
	if !ok {
		t.Fatalf("it said %q", line)
	}
	base, _, _ := strings.Cut(try, "/icons/")
	return func(path, origin string) (int, http.Header, string) {
		req, _ := http.NewRequest(http.MethodGet, base+path, nil)
		req.Header.Set("Origin", origin)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return resp.StatusCode, resp.Header, string(body)
	}
}

func iconPath(t *testing.T) string {
	return "/icons/?domain=" + url.QueryEscape(serveOnePage(t, "<link rel=icon href=i.ico>"))
}

func TestServeHasTheIconAtTheFirstView(t *testing.T) {
	if wait := newServeCommand().Flag("wait").DefValue; wait != "2s" {
		t.Errorf("it waits %s by default", wait)
	}
	ask := startServe(t, "--fallback 404 --wait 1m")
	status, header, _ := ask(iconPath(t), "https://app.example.com")
	if status != http.StatusOK || header.Get("Cache-Control") != "private, max-age=86400" || header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("status %d, header %v", status, header)
	}
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/": http.StatusNotFound, "/icons/?domain=": http.StatusNotFound} {
		if status, _, _ := ask(path, ""); status != want {
			t.Errorf("%s: status %d", path, status)
		}
	}
	if _, _, metrics := ask("/metrics", ""); !strings.Contains(metrics, `favicon_checks_total{result="found"} 1`+"\n") {
		t.Errorf("the metrics are:\n%s", metrics)
	}
}

func TestServeWithoutWaiting(t *testing.T) {
	ask, icon := startServe(t, "--fallback 404 --wait 0 --max-age 0"), iconPath(t)
	if status, _, _ := ask(icon, ""); status != http.StatusNotFound {
		t.Errorf("at first, status %d", status)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if status, header, _ := ask(icon, ""); status == http.StatusOK && header.Get("Cache-Control") == "private, max-age=0" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("status %d, header %v", status, header)
		}
	}
}

func TestServeToCachesAndScripts(t *testing.T) {
	const app = "https://app.example.com"
	ask, icon := startServe(t, "--wait 1m --public-cache --max-age 1h --cors HTTPS://App.example.com:443/,http://localhost:3000"), iconPath(t)
	for origin, allowed := range map[string]string{app: app, "http://localhost:3000": "http://localhost:3000", app + ".evil.example": "", "": ""} {
		_, header, _ := ask(icon, origin)
		if header.Get("Cache-Control") != "public, max-age=3600" || header.Get("Vary") != "Origin" || header.Get("Access-Control-Allow-Origin") != allowed ||
			allowed != "" && !strings.Contains(header.Get("Access-Control-Expose-Headers"), "X-Favicon-Fallback") {
			t.Errorf("%q: %v", origin, header)
		}
	}
	if _, header, _ := ask("/metrics", app); header.Get("Access-Control-Allow-Origin") != "" {
		t.Error("scripts can read the metrics")
	}
}

func TestPathsOfOtherServices(t *testing.T) {
	web := favicontest.New(favicontest.Pages{"https://a.com/favicon.ico": favicontest.PNG(64)})
	cat := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()})
	routes := iconRoutes(cat.Handler(catalog.HandlerOptions{Track: true, Wait: time.Minute, Fallback: catalog.FallbackNone}))
	ask := func(path string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		routes.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		return w
	}
	for path, size := range map[string]int{
		"/s2/favicons?domain=a.com":                                  16,
		"/s2/favicons?sz=64&domain=www.a.com":                        64,
		"/s2/favicons?domain_url=https%3A%2F%2Fa.com%2Fp&sz=128":     128,
		"/faviconV2?url=https://a.com":                               16,
		"/ip3/www.a.com.ico":                                         32,
		"/icon?url=a.com&size=16..48..64":                            48,
		"/icon?size=0..80..500&formats=png&url=https://a.com/;x?y=1": 80,
		"/icon?url=a.com&size=120&fallback_icon_color=ff0000":        120,
		"/icon?url=a.com":                                            32,

		"/faviconV2?client=SOCIAL&type=FAVICON&fallback_opts=TYPE,SIZE,URL&url=http://a.com&size=96": 96,
	} {
		w := ask(path)
		if config, err := png.DecodeConfig(bytes.NewReader(w.Body.Bytes())); err != nil || config.Width != size {
			t.Errorf("%s: status %d, %d px, %v", path, w.Code, config.Width, err)
		}
	}
	for _, size := range []string{"16..32", "64..32..16", "16..x..64", "1..2..3..x", "big", "..", "32%26url=b.com"} {
		if w := ask("/icon?url=a.com&size=" + size); w.Code != http.StatusBadRequest {
			t.Errorf("size=%s: status %d", size, w.Code)
		}
	}
	for _, path := range []string{"/icon", "/s2/favicons?sz=32", "/icon?fallback_icon_url=https://b.com/i.png"} {
		if w := ask(path); w.Code != http.StatusNotFound || w.Header().Get("X-Favicon-Fallback") == "" {
			t.Errorf("%s: status %d", path, w.Code)
		}
	}
}

func TestMetricsNameEachCount(t *testing.T) {
	w := httptest.NewRecorder()
	metricsHandler(func() catalog.Stats {
		return catalog.Stats{
			Found: 2, NotFound: 3, Unreachable: 4, Doubts: 5, Admitted: 6, Refused: 7, CacheHits: 8, CacheMisses: 9,
			NetworkDown: true, LastRefresh: time.Unix(10, 0),
		}
	}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range []string{
		`checks_total{result="found"} 2`, `checks_total{result="not_found"} 3`, `checks_total{result="unreachable"} 4`, `doubts_total 5`,
		`new_names_total{result="admitted"} 6`, `new_names_total{result="refused"} 7`,
		`cache_requests_total{result="hit"} 8`, `cache_requests_total{result="miss"} 9`, `network_down 1`, `last_refresh_timestamp_seconds 10`,
	} {
		if !strings.Contains(w.Body.String(), "\nfavicon_"+line+"\n") {
			t.Errorf("no %s", line)
		}
	}
}

func TestServeRefusesBadFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flag := range []string{
		"--listen=8080", "--workers=0", "--fallback=star", "--db=mysql://db/icons", "--wait=-1s", "--wait=1h", "--max-age=-1s",
		"--cors=example.com", "--cors=https://example.com/app",
	} {
		var stderr strings.Builder
		name, _, _ := strings.Cut(flag, "=")
		status := run(t.Context(), []string{"serve", "--listen=127.0.0.1:0", flag}, nil, io.Discard, &stderr)
		if files, _ := os.ReadDir("."); status != exitBadInput || !strings.Contains(stderr.String(), name) || len(files) > 0 {
			t.Errorf("%s: status %d, files %v: %s", flag, status, files, &stderr)
		}
	}
}
