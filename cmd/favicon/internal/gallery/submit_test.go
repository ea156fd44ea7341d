package gallery_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/gallery"
	"github.com/favicon/favicon/favicontest"
)

func TestSubmitRefusesWhatIsNoPublicSite(t *testing.T) {
	x := newIndex(t, nil)
	for site, phrase := range map[string]string{
		"": "not a web address", "ftp://a.example": "not a web address", "a.example/" + strings.Repeat("x", 20_000): "not a web address",
		"localhost": "not a public", "http://127.0.0.1:8080": "not a public",
	} {
		x.post("/submit", site).says(t, http.StatusBadRequest, phrase)
	}
}

func TestSubmitListsAPageOnlyForAnIconOfItsOwn(t *testing.T) {
	pages := favicontest.Pages{
		"https://root.example/favicon.ico":  favicontest.ICO(32),
		"https://www2.u.example/*":          favicontest.HTML(`<link rel=icon href=/u.png>`),
		"https://www2.u.example/u.png":      favicontest.PNG(32),
		"https://www2.u.example/~pat/":      favicontest.HTML(`<link rel=icon href=p.png>`),
		"https://www2.u.example/~pat/p.png": favicontest.PNG(48),
		"https://u.example/favicon.ico":     favicontest.ICO(32),
	}
	for scope, want := range map[favicon.Scope][]string{
		favicon.ScopePage:   {"www2.u.example/~pat", "root.example", "www2.u.example"},
		favicon.ScopeHost:   {"root.example", "www2.u.example"},
		favicon.ScopeDomain: {"root.example", "u.example"},
	} {
		x := newIndex(t, pages, func(c *gallery.Config) { c.Policy.Scope = scope })
		for _, site := range []string{"root.example/is-run-by-crooks", "www2.u.example/is-run-by-crooks", "www2.u.example/~pat/"} {
			x.post("/submit", site).says(t, http.StatusOK, "is on the wall")
		}
		if names := x.get("/").names(); !slices.Equal(names, want) {
			t.Errorf("scope %d: the wall shows %q, want %q", scope, names, want)
		}
	}
}

func TestUserAgentSaysWhy(t *testing.T) {
	var cfg gallery.Config
	x := newIndex(t, favicontest.Pages{"https://a.example/favicon.ico": favicontest.ICO(32)}, func(c *gallery.Config) {
		c.PublicURL = &url.URL{Scheme: "https", Host: "icons.example", Path: "/surf/"}
		cfg = *c
	})
	header := func(reason string) string {
		return "Mozilla/5.0 (compatible; FaviconBot/1.0; " + reason + "; +https://icons.example/surf/robot)"
	}
	refresher := catalog.New(x.db.Store, cfg.Catalog())
	refresh := func() error { return refresher.Refresh(t.Context(), "a.example") }
	for _, visit := range []struct {
		reason string
		run    func() error
	}{
		{"finder", func() error {
			return errors.Join(catalog.New(x.db.Store, catalog.Config{}).Add(t.Context(), "a.example"), refresh())
		}},
		{"submitter", func() error { x.post("/submit", "a.example"); return nil }},
		{"monitor", func() error {
			rec, err := x.db.Store.Get(t.Context(), "a.example")
			if days := rec.NextCheck.Sub(rec.CheckedAt).Hours() / 24; days < 6 || days > 7 {
				t.Errorf("the next check is in %.1f days", days)
			}
			rec.NextCheck = rec.CheckedAt
			return errors.Join(err, x.db.Store.Put(t.Context(), rec, rec.Version), refresh())
		}},
	} {
		before := len(x.web.Requests())
		if err := visit.run(); err != nil {
			t.Fatal(err)
		}
		if requests := x.web.Requests()[before:]; len(requests) != 2 || requests[1].Header.Get("User-Agent") != header(visit.reason) {
			t.Errorf("%s: %v", visit.reason, requests)
		}
		x.get("/robot").says(t, http.StatusOK, header(visit.reason))
	}
}

// insideNetwork fails each request for a name under corp.example with err, without dialing.
type insideNetwork struct {
	http.RoundTripper
	err error
}

func (n insideNetwork) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasSuffix(req.URL.Hostname(), "corp.example") {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: n.err}
	}
	return n.RoundTripper.RoundTrip(req)
}

func TestFormsTellNothingOfTheInsideNetwork(t *testing.T) {
	pages := favicontest.Pages{
		"https://hop.example/robots.txt": favicontest.Text(""),
		"https://hop.example/*":          favicontest.Redirect("https://db.corp.example/"),
		"https://rules.example/*":        favicontest.Redirect("https://db.corp.example/robots.txt"),
		"https://corp2.example/":         favicontest.HTML(`<meta http-equiv=refresh content="0;url=https://db.corp.example/">`),
	}
	for _, form := range []string{"/submit", "/remove"} {
		for _, site := range []string{"db.corp.example", "corp.example", "db.corp.example:5432/x/", "hop.example", "rules.example", "corp2.example"} {
			var first string
			for _, err := range []error{
				&net.DNSError{Err: "no such host", Server: "10.0.0.2:53", IsNotFound: true},
				fmt.Errorf("10.1.2.3:443 is %w", favicon.ErrPrivateAddress),
				errors.New("10.1.2.3:443: connection refused"),
				&tls.CertificateVerificationError{Err: errors.New("valid for vault.corp.example")},
			} {
				x := newIndex(t, pages, func(c *gallery.Config) { c.Client.Transport = insideNetwork{c.Client.Transport, err} })
				page := x.post(form, site)
				text := fmt.Sprint(page.Code, page.text())
				if first == "" {
					first = text
				}
				if text != first || strings.Contains(text, "10.") {
					t.Errorf("%s %s, after %v:\n%s\nwant\n%s", form, site, err, text, first)
				}
			}
		}
	}
}

func TestSubmitNamesABadCertificate(t *testing.T) {
	site := httptest.NewUnstartedServer(favicontest.PNG(32))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	x := newIndex(t, nil, func(c *gallery.Config) { c.Client, c.Policy.AllowPrivate = nil, true })
	x.post("/submit", site.URL).says(t, http.StatusOK, "Its certificate is not valid", "Install one that browsers trust")
}
