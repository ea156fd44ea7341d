package favicon

import (
	"cmp"
	"errors"
	"slices"

	"github.com/favicon/favicon/internal/page"
)

// Resolving and decoding can be slow, so a page or manifest gets only so much of each.
const (
	maxResolved = 256 // a link counts once more for each longLink bytes of it and its base
	longLink    = 512
	maxDecoded  = 8
)

var (
	errSelfLink     = errors.New("it names the page itself")
	errTooManyLinks = errors.New("too many links have been looked at")
)

// vet turns c's href into a URL or an inline icon, and sets c.err if it could never give an icon. It makes no request.
// A link is resolved again only if the base has changed, which also governs the links before it.
func (l *shortlist) vet(c *candidate) {
	switch {
	case c.url == inlineURL, c.base == l.base:
	case page.IsData(c.href) && l.decoded < maxDecoded:
		l.decoded, c.url = l.decoded+1, inlineURL
		c.inline, c.err = l.check(page.DecodeData(c.href))
	case page.IsData(c.href), l.resolved >= maxResolved:
		c.err = errTooManyLinks
	default:
		c.base = l.base
		l.resolved += 1 + (min(len(c.href), page.MaxHref)+len(l.base.URL.Path)+len(l.base.URL.RawQuery))/longLink
		if c.url, c.err = l.base.Resolve(c.href); c.err != nil {
			return
		}
		if c.url.Path == l.home.Path && c.url.String() == l.home.String() {
			c.err = errSelfLink
		}
		c.err = cmp.Or(c.err, l.policy.checkAddress(c.url), l.policy.checkDomain(c.url, l.home))
	}
}

// findGood drops the links that cannot give an icon from the front of l, and reports whether one is left that should.
func (l *shortlist) findGood() bool {
	for len(l.candidates) > 0 && l.candidates[0].class <= classSmall {
		c := &l.candidates[0]
		if l.vet(c); c.err == nil {
			return true
		}
		l.refuse(c.href, c.err)
		l.candidates = slices.Delete(l.candidates, 0, 1)
	}
	return false
}
