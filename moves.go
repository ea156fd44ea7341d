package favicon

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
)

// A detour is what a page's moves show of whose page they ended at.
type detour struct {
	own       []*url.URL // the places that were surely the site's
	away      bool       // a temporary move left its registered domain
	toldOfWay bool       // another host was given the way back, in its query
}

// mayBeForeign reports whether the icon where the moves ended may not be the site's.
func (d detour) mayBeForeign() bool { return d.away || d.toldOfWay }

// isSignIn reports whether it surely is not.
func (d detour) isSignIn() bool { return d.away && d.toldOfWay }

// detourOf follows the moves of the page at start. A refresh is a move with no status.
func detourOf(start *url.URL, moves []fetch.Move) detour {
	d := detour{own: []*url.URL{start}}
	for _, m := range moves {
		forGood := m.Status == http.StatusMovedPermanently || m.Status == http.StatusPermanentRedirect
		if forGood && !d.mayBeForeign() || bareHost(m.To) == bareHost(d.own[0]) {
			d = detour{own: []*url.URL{m.To}}
			continue
		}
		d.away = domainOf(m.To) != domainOf(d.own[0]) && (d.away || !forGood)
		d.toldOfWay = d.toldOfWay || holdsAddress(m.To.RawQuery, append([]*url.URL{start}, d.own...))
		if !d.mayBeForeign() {
			d.own = append(d.own, m.To)
		}
	}
	return d
}

func bareHost(u *url.URL) string {
	return strings.TrimPrefix(strings.TrimSuffix(u.Hostname(), "."), "www.")
}

// holdsAddress reports whether a query holds a URL on the host of one of the pages, other than for statistics.
func holdsAddress(query string, pages []*url.URL) bool {
	for param := range strings.SplitSeq(query, "&") {
		for range 3 { // a gate may wrap the address in a URL of its own
			if plain, err := url.QueryUnescape(param); err == nil {
				param = plain
			}
		}
		for _, rest := range strings.Split(strings.ToLower(param), "//")[1:] {
			named := &url.URL{Host: rest[:strings.IndexAny(rest+"/", `/?#&"`)]}
			if !strings.HasPrefix(param, "utm_") && slices.ContainsFunc(pages, func(u *url.URL) bool { return bareHost(u) == bareHost(named) }) {
				return true
			}
		}
	}
	return false
}
