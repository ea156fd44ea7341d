package favicon

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
)

// maxParsed is how many of a page's tags that may bear on its icon are read.
const maxParsed = 16 << 10

// declarations are what a page says about its icon. Its hrefs are read against links.base.
type declarations struct {
	links             shortlist
	manifest, refresh string
}

// scanLinks reads a page to the end of its head if that declares an icon, and otherwise to its end.
// findUsable drops the links that cannot give an icon from the front of a list, and reports whether one is left that should.
func scanLinks(s *page.Scanner, p *Policy, findUsable func(*shortlist) bool) *declarations {
	d := &declarations{links: shortlist{policy: p}}
	wantLinks, wantManifest := p.uses(SourceLink), p.uses(SourceManifest)
scan:
	for s.Parsed() < maxParsed && s.Next() {
		switch d.links.base = s.Base(); s.Tag() {
		case atom.Link:
			if wantLinks && s.Mentions("icon") {
				d.links.add(readLink(s))
			}
			if wantManifest && d.manifest == "" && s.Mentions("manifest") && hasToken(s.Attr("rel"), "manifest") {
				d.manifest = strings.TrimSpace(s.Attr("href"))
			}
		case atom.Meta:
			if d.refresh == "" {
				d.refresh = s.Refresh()
			}
		case atom.Body:
			good := findUsable(&d.links)
			mayBeLargeEnough := good && d.links.candidates[0].class < classSmall
			if (good || !wantLinks) && (mayBeLargeEnough || d.manifest != "" || !wantManifest) {
				break scan
			}
		}
	}
	if d.links.base = s.Base(); s.PassedLongLink() {
		d.links.refuse("data:", hook.BytesError{Limit: p.MaxBytes})
	}
	return d
}

// readLink returns the zero declaration for a link that is no icon's.
func readLink(s *page.Scanner) declaration {
	rel := s.Attr("rel")
	tab, touch := hasToken(rel, "icon"), hasToken(rel, "apple-touch-icon") || hasToken(rel, "apple-touch-icon-precomposed")
	if !tab && !touch || hasToken(rel, "mask-icon") {
		return declaration{}
	}
	return declaration{
		source: SourceLink, href: s.Attr("href"), mediaType: s.Attr("type"), sizes: s.Attr("sizes"),
		touch: !tab, lastResort: s.HasAttr("mask") || !page.MatchesScreen(clip(s.Attr("media"))),
	}
}

func hasToken(list, token string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.EqualFold(word, token) {
			return true
		}
	}
	return false
}
