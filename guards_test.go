package favicon_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

// withHeader adds values of one header to next's answer.
func withHeader(next http.Handler, name string, values ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header()[name] = values
		next.ServeHTTP(w, req)
	})
}

func TestCookiesAreCapped(t *testing.T) {
	var flood []string
	for n := range 70 {
		flood = append(flood, fmt.Sprintf("c%d=%s", n, strings.Repeat("x", 1000)))
	}
	web := healthyWeb()
	web.Set("https://example.com/robots.txt", withHeader(favicontest.Text(""), "Set-Cookie", "visit=1"))
	web.Set("https://example.com/", withHeader(favicontest.HTML("<link rel=icon href=/i.png>"), "Set-Cookie", flood...))
	mustDiscover(t, web)
	if sent := web.Requests()[2].Header.Get("Cookie"); sent != "visit=1" {
		t.Errorf("sent %d bytes of cookies: %.40q", len(sent), sent)
	}
}

func TestValidatorsAreCleaned(t *testing.T) {
	image := mustDiscover(t, healthyWeb()).Data
	raw := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(image) })
	for value, want := range map[string]string{`W/"a b"`: `W/"a b"`, "a\x00b": "", "a\r\nX: y": "", "caf\xe9": "", strings.Repeat("x", 257): ""} {
		web := healthyWeb()
		web.Set("https://example.com/i.png", withHeader(withHeader(raw, "Etag", value), "Last-Modified", value))
		icon := mustDiscover(t, web)
		if icon.ETag != want || icon.LastModified != want {
			t.Errorf("%.20q is stored as %.20q and %.20q", value, icon.ETag, icon.LastModified)
		}
		icon.ETag, icon.LastModified = value, value
		mustDiscover(t, web, favicon.WithPrevious(icon))
		if sent := web.Requests()[5].Header; sent.Get("If-None-Match") != want || sent.Get("If-Modified-Since") != want {
			t.Errorf("%.20q is sent back in %.100q", value, sent)
		}
	}
}

func TestOldRobotsFilesAreForgotten(t *testing.T) {
	large := favicontest.Text("User-agent: *\n" + strings.Repeat("Disallow: /"+strings.Repeat("x", 1000)+"\n", 400))
	web := favicontest.New(favicontest.Pages{})
	client := favicon.Policy{}.Client(web.Client())
	const sites = 100 // 40 MB of rules
	visit := func(n int) {
		origin := fmt.Sprintf("https://site%d.example.com", n)
		web.Set(origin+"/robots.txt", large)
		if _, err := get(client, origin+"/"); err != nil {
			t.Fatal(err)
		}
	}
	for n := range sites {
		visit(n)
	}
	visit(sites - 1)
	visit(0)
	want := []string{"https://site99.example.com/", "https://site0.example.com/robots.txt", "https://site0.example.com/"}
	if asked := web.URLs()[2*sites:]; !slices.Equal(asked, want) {
		t.Errorf("the second visits asked for %v", asked)
	}
}
