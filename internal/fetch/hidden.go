package fetch

import (
	"net/http"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

// admitHidden takes in the redirects that a caller's transport followed by itself between the request sent and the last.
// They cannot be undone, but an answer that would have been refused is not used.
func (f *Fetcher) admitHidden(r Request, a *Answer, sent, last *http.Request) error {
	var hops []*http.Request
	for hop := last; hop != nil && len(hops) <= MaxRedirects; hop = hop.Response.Request {
		redirected := hop.Response != nil && hop.Response != sent.Response
		if redirected || isElsewhere(hop, sent) {
			hops = append(hops, hop)
		}
		if !redirected {
			break
		}
	}
	for _, hop := range slices.Backward(hops) {
		to, err := page.Resolve(nil, hop.URL.String())
		if err != nil {
			return err
		}
		m := Move{to, http.StatusMovedPermanently}
		if hop.Response != nil {
			m.Status = hop.Response.StatusCode
		}
		f.move(r, a, m)
		if err := f.admit(r, to); err != nil {
			return err
		}
		f.Known(to).Answered = true
	}
	return nil
}

// isElsewhere tells a redirect that left no record from middleware that sends the same request to another address,
// or through a gateway.
func isElsewhere(hop, sent *http.Request) bool {
	if hop.URL == nil {
		return false
	}
	other := hop.URL.Path != sent.URL.Path || hop.Host != sent.Host && hop.URL.Host != sent.URL.Host
	return other && !strings.Contains(hop.URL.RequestURI(), sent.URL.Hostname())
}
