package gallery_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon/favicontest"
)

// Each owner submits the site, finds it, and removes it by the name on its tile.
func TestListingAndRemovalOfRealLookingNames(t *testing.T) {
	for _, test := range []struct {
		typed, tile string
		home        string // where the site is
		forwarder   string // an origin that redirects there
	}{
		{"https://www.example.com/", "example.com", "https://www.example.com/", "https://example.com"},
		{"www.example.com", "example.com", "https://example.com/", "https://www.example.com"},
		{"Example.COM", "example.com", "https://www.example.com/", ""},
		{"http://example.org", "example.org", "https://example.org/", "http://example.org"},
		{"example.net", "example.net", "http://example.net/", ""},
		{"blog.example.co.uk", "blog.example.co.uk", "https://blog.example.co.uk/", ""},
		{"www.cs.example.ac.uk", "www.cs.example.ac.uk", "https://www.cs.example.ac.uk/", ""},
		{"pat.github.io", "pat.github.io", "https://pat.github.io/", ""},
		{"pat.github.io/kites", "pat.github.io/kites", "https://pat.github.io/kites/", ""},
		{"https://www.Bücher.de/", "xn--bcher-kva.de", "https://www.xn--bcher-kva.de/", "https://xn--bcher-kva.de"},
		{"пример.рф", "xn--e1afmkfd.xn--p1ai", "https://xn--e1afmkfd.xn--p1ai/", ""},
		{"example.com:8443", "example.com:8443", "https://example.com:8443/", ""},
		{"example.edu/~j.doe", "www.example.edu/~j.doe", "https://www.example.edu/~j.doe/", "https://example.edu"},
		{"example.edu/~josé/", "www.example.edu/~jos%C3%A9", "https://www.example.edu/~jos%C3%A9/", ""},
		{"example.edu/pat_(maths)/", "example.edu/pat_(maths)", "https://example.edu/pat_(maths)/", ""},
	} {
		for _, entered := range []string{test.tile, test.typed} {
			t.Run(test.typed+" by "+entered, func(t *testing.T) {
				pages := favicontest.Pages{test.home: inline(32)}
				home, _ := url.Parse(test.home)
				if home.Path != "/" {
					pages[strings.TrimSuffix(test.home, "/")] = favicontest.Redirect(test.home)
				}
				if test.forwarder != "" {
					pages[test.forwarder+"/*"] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						http.Redirect(w, r, "https://"+home.Host+r.URL.RequestURI(), http.StatusMovedPermanently)
					})
				}
				x := newIndex(t, pages)
				neighbours := []string{"example.info", "shop.example.co.uk", "sam.github.io"}
				x.list(neighbours...)

				x.post("/submit", test.typed).says(t, http.StatusOK, test.tile+" is on the wall")
				found := x.get("/?q=" + url.QueryEscape(entered))
				if links := found.links(); !slices.Equal(found.names(), []string{test.tile}) || !strings.HasPrefix(test.home, links[0]) {
					t.Errorf("the search finds %q, linking to %q", found.names(), links)
				}
				x.post("/remove", entered).says(t, http.StatusUnprocessableEntity, "Nothing was removed")

				x.web.Set(test.home+"faviconbot.txt", proof)
				x.post("/remove", entered).says(t, http.StatusOK, "is removed")
				before := len(x.web.URLs())
				for _, site := range []string{test.typed, test.tile, test.home} {
					x.post("/submit", site).lacks(t, "is on the wall")
				}
				x.shows(t, neighbours...)
				if asked := x.web.URLs()[before:]; slices.ContainsFunc(asked, func(u string) bool { return strings.HasPrefix(u, test.home) }) {
					t.Errorf("asked afterwards: %q", asked)
				}
			})
		}
	}
}
