package favicon

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon/internal/page"
)

// touchEdge is the size that a touch icon has by convention.
const touchEdge = 180

// declarations are what a page says about its icon.
type declarations struct {
	icons    shortlist
	manifest string // its URL, which may be a data: URL
	refresh  *url.URL
}

// scanLinks reads a page to the end of its head if that declares an icon, and otherwise to its end.
func scanLinks(s *page.Scanner, icons shortlist) *declarations {
	d, p := &declarations{icons: icons}, icons.policy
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
			seekLink := wantLinks && !d.hasGoodLink()
			seekManifest := wantManifest && manifest == "" && !d.mayBeLargeEnough()
			if !seekLink && !seekManifest {
				break scan
			}
		}
	}
	if s.PassedLongLink() {
		d.icons.pass("data:", p.errOverMaxBytes())
	}
	if s.HasBase() { // it also governs the links that came before it
		for i, c := range d.icons.candidates {
			if c.inline == nil && d.icons.locate(&c) == nil {
				d.icons.candidates[i] = c
			}
		}
	}
	if page.IsData(manifest) {
		d.manifest = manifest
	} else if manifest != "" {
		if u, err := s.Resolve(manifest); err == nil {
			d.manifest = u.String()
		}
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

func (d *declarations) mayBeLargeEnough() bool {
	size := d.icons.policy.Size
	return len(d.icons.candidates) > 0 && score(d.icons.candidates[0], size) == score(candidate{}, size)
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
