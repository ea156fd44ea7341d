package favicon

import (
	"net/url"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/page"
)

// maxParsed is how many of a page's tags that may bear on its icon are read.
const maxParsed = 16 << 10

// declarations are what a page says about its icon.
type declarations struct {
	links    shortlist
	manifest string   // an href, to be read against links.base
	refresh  *url.URL // where the page sends the reader on to
}

// scanLinks reads a page to the end of its head if that declares an icon, and otherwise to its end.
// It reads on for a manifest if that may be needed, as it is for all of a site's icons.
func scanLinks(s *page.Scanner, links shortlist, all bool) *declarations {
	d, p := &declarations{links: links}, links.policy
	wantLinks, wantManifest := p.uses(SourceLink), p.uses(SourceManifest)
	var refresh string // only the first counts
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
			if refresh == "" {
				if refresh = s.Refresh(); refresh != "" {
					d.refresh, _ = s.Base().Resolve(refresh) // a bad one leads nowhere
				}
			}
		case atom.Body:
			good := d.links.findGood()
			mayBeEnough := !all && good && d.links.candidates[0].class < classSmall
			if (good || !wantLinks) && (mayBeEnough || d.manifest != "" || !wantManifest) {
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
	_, mask := s.LookupAttr("mask")
	return declaration{
		source: SourceLink, href: s.Attr("href"), mediaType: s.Attr("type"), sizes: s.Attr("sizes"),
		touch: !tab, lastResort: mask || !page.MatchesScreen(clip(s.Attr("media"))),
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
