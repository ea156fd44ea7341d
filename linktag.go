package favicon

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon/internal/page"
)

// touchEdge is the size that a touch icon has by convention.
const touchEdge = 180

var errSelfLink = errors.New("it names the page itself")

// declarations are what a page says about its icon.
type declarations struct {
	icons    shortlist
	manifest *url.URL
	refresh  *url.URL
}

// scanLinks reads the page at address to the end of its head if that declares an icon, and otherwise to its end.
func scanLinks(s *page.Scanner, address *url.URL, p *Policy) *declarations {
	d := &declarations{icons: shortlist{policy: p, resolve: func(href string) (*url.URL, error) {
		u, err := s.Resolve(href)
		if err == nil && u.Path == address.Path && u.String() == address.String() {
			return nil, errSelfLink
		}
		return u, err
	}}}
	var manifest, refresh string
	wantLinks, wantManifest := p.uses(SourceLink), p.uses(SourceManifest)
scan:
	for s.Next() {
		switch s.Tag() {
		case atom.Link:
			if wantLinks && s.Mentions("icon") {
				d.addLink(s)
			}
			if wantManifest && manifest == "" && s.Mentions("manifest") && hasToken(s.Attr("rel"), "manifest") {
				manifest = strings.TrimSpace(s.Attr("href"))
			}
		case atom.Meta:
			if refresh == "" {
				refresh = s.Refresh()
			}
		case atom.Body:
			if d.hasGoodLink() || !wantLinks && manifest != "" {
				break scan
			}
		}
	}
	if s.HasBase() { // it also governs the links that came before it
		for i, c := range d.icons.candidates {
			if c.inline == nil {
				u, _ := d.icons.resolve(c.href)
				d.icons.candidates[i].url = cmp.Or(u, c.url)
			}
		}
	}
	if manifest != "" {
		d.manifest, _ = d.icons.resolve(manifest)
	}
	if refresh != "" {
		d.refresh, _ = s.Resolve(refresh)
	}
	return d
}

func (d *declarations) addLink(s *page.Scanner) {
	c := candidate{source: SourceLink}
	switch rel := s.Attr("rel"); {
	case hasToken(rel, "mask-icon"):
		return
	case hasToken(rel, "apple-touch-icon"), hasToken(rel, "apple-touch-icon-precomposed"):
		c.edge = touchEdge
	case !hasToken(rel, "icon"):
		return
	}
	c.href, c.spare = s.Attr("href"), isForDarkScheme(s.Attr("media"))
	d.icons.add(c, s.Attr("type"), s.Attr("sizes"))
}

// hasGoodLink reports whether some link is expected to give an icon.
func (d *declarations) hasGoodLink() bool {
	return slices.ContainsFunc(d.icons.candidates, func(c candidate) bool { return !c.vector || d.icons.policy.accepts(FormatSVG) })
}

func hasToken(list, token string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.EqualFold(word, token) {
			return true
		}
	}
	return false
}

// isForDarkScheme reports whether a media query leaves out light colour schemes.
func isForDarkScheme(media string) bool {
	for query := range strings.SplitSeq(strings.ToLower(media), ",") {
		scheme := "dark"
		if strings.HasPrefix(strings.TrimLeft(query, "( \t\r\n"), "not") {
			scheme = "light"
		}
		if !strings.Contains(strings.Join(strings.Fields(query), ""), "prefers-color-scheme:"+scheme) {
			return false
		}
	}
	return true
}
