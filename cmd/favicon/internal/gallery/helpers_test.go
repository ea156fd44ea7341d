package gallery_test

import (
	"cmp"
	"encoding/base64"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// An index is a gallery on an in-memory web.
type index struct {
	http.Handler
	t   testing.TB
	db  *service.DB
	web *favicontest.Web
}

func newIndex(t testing.TB, pages favicontest.Pages, adjust ...func(*gallery.Config)) index {
	t.Helper()
	db, err := service.Open(t.Context(), filepath.Join(t.TempDir(), "surf.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	web := favicontest.New(pages)
	cfg := gallery.Config{Policy: favicon.StrictPolicy(), Client: web.Client(), Rate: 1000, Logger: slog.New(slog.DiscardHandler)}
	cfg.Policy.Scope = favicon.ScopePage
	for _, change := range adjust {
		change(&cfg)
	}
	return index{gallery.New(db.Store, cfg), t, db, web}
}

// list puts keys on the wall, as a survey would.
func (x index) list(sites ...string) {
	x.t.Helper()
	for _, site := range sites {
		scope := favicon.ScopeHost
		if strings.Count(site, "/") > 2 {
			scope = favicon.ScopePage
		}
		c := catalog.New(x.db.Store, catalog.Config{Policy: favicon.Policy{Scope: scope, AllowPrivate: true}})
		if err := c.Pin(x.t.Context(), site, imagetest.PNG(16, site)); err != nil {
			x.t.Fatal(err)
		}
	}
}

type answer struct{ *httptest.ResponseRecorder }

func (x index) send(req *http.Request) answer {
	recorder := httptest.NewRecorder()
	x.ServeHTTP(recorder, req)
	return answer{recorder}
}

func (x index) get(target string) answer {
	return x.send(httptest.NewRequest(http.MethodGet, "/"+strings.TrimLeft(target, "./"), nil))
}

// post sends a form, with headers given as name and value in turn. The name "from" sets the peer.
func (x index) post(path, site string, headers ...string) answer {
	req := httptest.NewRequest(http.MethodPost, path, strings.NewReader(url.Values{"site": {site}}.Encode()))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Add(headers[i], headers[i+1])
	}
	req.RemoteAddr = cmp.Or(req.Header.Get("from"), req.RemoteAddr)
	return x.send(req)
}

var tags = regexp.MustCompile(`<[^>]*>`)

// text returns what a visitor reads.
func (a answer) text() string {
	_, main, _ := strings.Cut(a.Body.String(), "<main")
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(main, ""))), " ")
}

// all returns the first group of each match of pattern.
func (a answer) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.Body.String(), -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (a answer) names() []string { return a.all(`class="tile" href="[^"]*" title="([^"]*)"`) }

func (a answer) links() []string { return a.all(`class="tile" href="([^"]*)"`) }

// shows checks the names on the wall, in any order.
func (x index) shows(t *testing.T, want ...string) {
	t.Helper()
	if names := x.get("/").names(); !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the wall shows %q, want %q", names, want)
	}
}

func linking(href string) http.Handler {
	return favicontest.HTML(`<link rel=icon href="` + href + `">`)
}

func inline(size int) http.Handler {
	return linking("data:image/png;base64," + base64.StdEncoding.EncodeToString(imagetest.PNG(size, "")))
}

// broad is what --broad makes of the strict policy.
func broad(c *gallery.Config) {
	wide := favicon.BroadPolicy()
	c.Policy.Formats, c.Policy.MaxBytes, c.Policy.Fallback = wide.Formats, wide.MaxBytes, true
	c.Policy.Sources = append(c.Policy.Sources, favicon.SourceManifest, favicon.SourceTouch)
}

func (a answer) lacks(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(a.text(), phrase) {
			t.Errorf("the page says %q: %s", phrase, a.text())
		}
	}
}

func (a answer) says(t *testing.T, status int, phrases ...string) {
	t.Helper()
	if a.Code != status {
		t.Errorf("status %d, want %d: %s", a.Code, status, a.text())
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.text(), phrase) {
			t.Errorf("the page lacks %q: %s", phrase, a.text())
		}
	}
}
