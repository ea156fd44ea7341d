package favicon

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/favicon/favicon/internal/fetch"
)

// A detour is how a page's moves ended, where they may have ended at another party.
type detour struct {
	from     *url.URL // the last place that was surely the site's own
	away     bool     // a temporary move left its registered domain
	comeBack bool     // another host was told its address
}

// exists reports whether the icon where the moves ended may not be the site's.
func (d detour) exists() bool { return d.away || d.comeBack }

// signIn reports whether it surely is not.
func (d detour) signIn() bool { return d.away && d.comeBack }

// detourOf follows the moves of the page at start. A refresh is a move with no status.
func detourOf(start *url.URL, moves []fetch.Move) detour {
	d := detour{from: start}
	for _, m := range moves {
		forGood := m.Status == http.StatusMovedPermanently || m.Status == http.StatusPermanentRedirect
		if forGood && !d.exists() || bareHost(m.To.Hostname()) == bareHost(d.from.Hostname()) {
			d = detour{from: m.To}
			continue
		}
		d.away = domainOf(m.To) != domainOf(d.from)
		d.comeBack = d.comeBack || namesHost(m.To.RawQuery, start, d.from)
		if !d.exists() {
			d.from = m.To
		}
	}
	return d
}

func bareHost(name string) string { return strings.TrimPrefix(strings.TrimSuffix(name, "."), "www.") }

// namesHost reports whether a query holds the host of one of the pages, other than for a campaign's statistics.
func namesHost(query string, pages ...*url.URL) bool {
	for param := range strings.SplitSeq(query, "&") {
		if strings.HasPrefix(param, "utm_") {
			continue
		}
		for range 3 { // a gate may wrap the address in a URL of its own
			if plain, err := url.QueryUnescape(param); err == nil {
				param = plain
			}
		}
		for word := range strings.FieldsFuncSeq(strings.ToLower(param), endsHost) {
			if slices.ContainsFunc(pages, func(u *url.URL) bool { return bareHost(word) == bareHost(u.Hostname()) }) {
				return true
			}
		}
	}
	return false
}

func endsHost(r rune) bool {
	return r != '.' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
