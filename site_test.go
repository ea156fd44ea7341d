package favicon_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/favicon/favicon"
)

var (
	byHost  = favicon.Policy{Scope: favicon.ScopeHost}
	byPage  = favicon.Policy{Scope: favicon.ScopePage}
	private = favicon.Policy{AllowPrivate: true}
)

var siteNames = []struct {
	policy    favicon.Policy
	ref, want string // "" is a refusal
}{
	{ref: "https://mail.google.com/x", want: "google.com"},
	{ref: "\uFEFF\u00a0 HTTP://WWW.Example.COM.:8080/a?b#c\r\n", want: "example.com"},
	{ref: "www.example.com:8443", want: "example.com"},
	{ref: "example.com/?next=https://example.net", want: "example.com"},
	{ref: `https:\\user:pw@example.com\@example.net`, want: "example.com"},
	{ref: "https://example.com/" + strings.Repeat("x", 100000), want: "example.com"},
	{ref: "www.Bücher.de", want: "xn--bcher-kva.de"},
	{ref: "ｅｘａｍｐｌｅ。ｃｏｍ", want: "example.com"},
	{ref: "a.b.example.co.uk", want: "example.co.uk"},
	{ref: "www.alice.github.io", want: "alice.github.io"},
	{ref: "my_site.blogspot.com", want: "my_site.blogspot.com"},
	{ref: "user:pw@example.com", want: "example.com"},
	{ref: "gov.uk", want: "gov.uk"},
	{ref: "http://93.184.215.14:8080/", want: "93.184.215.14"},
	{ref: "[2606:2800:21F::1]:8080", want: "[2606:2800:21f::1]"},

	{ref: ""}, {ref: "(direct)"}, {ref: "two words.com"}, {ref: "a..com"}, {ref: "/a.png"}, {ref: "https://"}, {ref: "*.example.com"},
	{ref: "android-app://com.google.android.gm/"}, {ref: "mailto:a@example.com"}, {ref: "ftp://example.com"}, {ref: "about:blank"},
	{ref: strings.Repeat("a", 64) + ".com"}, {ref: strings.Repeat("a.", 130) + "com"}, {ref: "example.com:99999"},
	{ref: "localhost:3000"}, {ref: "127.1"}, {ref: "http://[::1]/"}, {ref: "printer.local"},

	{byHost, "http://Docs.Example.com/a", "docs.example.com"},
	{byHost, "https://docs.example.com:8443/a", "docs.example.com:8443"},
	{byHost, "http://docs.example.com:8080/a", "http://docs.example.com:8080"},
	{byHost, "docs.example.com:80", "docs.example.com"},
	{byHost, "docs.example.com:25", ""},
	{byPage, "Example.com", "https://example.com/"},
	{byPage, "http://u:p@example.com./a/../~b?c#d", "http://example.com/~b?c"},
	{private, "http://127.1:8080/a", "http://127.0.0.1:8080"},
	{private, "localhost:3000", "localhost:3000"},
	{private, "https://wiki.corp.internal/a", "https://wiki.corp.internal"},
	{private, "http://www.example.com:8080", "example.com"},
}

func TestSite(t *testing.T) {
	for _, test := range siteNames {
		got, err := test.policy.Site(test.ref)
		if got != test.want || errors.Is(err, favicon.ErrInvalidSite) != (test.want == "") {
			t.Errorf("Site(%.60q) = %q, %v; want %q", test.ref, got, err, test.want)
		}
	}
}

func TestInvalidSiteKeepsPasswordOutOfError(t *testing.T) {
	if _, err := favicon.Domain("ftp://user:secret@example.com"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

// FuzzSite holds that a site's name is printable, and is its own name: otherwise it could not be a storage key.
func FuzzSite(f *testing.F) {
	for _, test := range siteNames {
		f.Add(test.ref[:min(len(test.ref), 300)], uint8(test.policy.Scope), test.policy.AllowPrivate)
	}
	f.Fuzz(func(t *testing.T, ref string, scope uint8, allowPrivate bool) {
		p := favicon.Policy{Scope: favicon.Scope(scope % 3), AllowPrivate: allowPrivate}
		site, err := p.Site(ref)
		if err != nil {
			checkOneOutcome(t, err)
			return
		}
		if again, err := p.Site(site); again != site || strings.ContainsFunc(site, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Errorf("%q is named %q, which is named %q (%v)", ref, site, again, err)
		}
	})
}
