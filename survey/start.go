package survey

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
)

// placesOf returns where a start page may be, as a lookup would try them: https, http, and the same with www.
func placesOf(policy favicon.Policy, ref string) ([]*url.URL, error) {
	policy.Scope = favicon.ScopePage
	address, err := policy.Site(ref)
	if err != nil {
		return nil, err
	}
	u, err := page.Resolve(nil, address)
	if err != nil {
		return nil, err
	}
	schemes, hosts := []string{u.Scheme}, []string{u.Host}
	if bare, _ := policy.Site(strings.TrimPrefix(address, "https://")); bare == address && u.Scheme == "https" { // a local name keeps its scheme
		schemes = append(schemes, "http")
	}
	_, literal := netguard.Literal(u.Hostname())
	if domain, _ := favicon.Domain(u.Host); domain == u.Host && !literal && !strings.HasPrefix(domain, "www.") {
		hosts = append(hosts, "www."+domain)
	}
	var places []*url.URL
	for _, host := range hosts {
		for _, scheme := range schemes {
			place := *u
			place.Scheme, place.Host = scheme, host
			places = append(places, &place)
		}
	}
	return places, nil
}

// A fallback is where else a start page may be, if its server does not connect.
type fallback struct {
	rest  []*url.URL
	first *Page // the failure to report if none of them connects
}

func (f *frontier) addStart(u *url.URL, others fallback) {
	if f.rule.startHosts != nil {
		f.rule.startHosts[hostOf(u)] = true
	}
	n := f.know(u, start, nil)
	if n != nil && n.fallback == nil {
		n.fallback = &others
	}
	f.reach(n, 0)
}

// movesOn reports whether n is a start page that err leaves to be tried elsewhere.
func (n *node) movesOn(err error) bool {
	return n.fallback != nil && len(n.fallback.rest) > 0 && errors.Is(err, fetch.ErrNoConnection)
}

// fallBack queues the next place of a start page that did not connect, and reports whether there is one.
// After the last, found becomes the failure at the first.
func (f *frontier) fallBack(n *node, found *Page) bool {
	if n.movesOn(found.Err) {
		f.addStart(n.fallback.rest[0], fallback{n.fallback.rest[1:], cmp.Or(n.fallback.first, found)})
		return true
	}
	if n.fallback != nil && n.fallback.first != nil && errors.Is(found.Err, fetch.ErrNoConnection) {
		*found = *n.fallback.first
	}
	return false
}
