package gallery

import (
	"errors"
	"net/url"
	"strings"

	"github.com/favicon/favicon"
)

// maxInputBytes leaves room for escapes within the longest name that a catalog keeps.
const maxInputBytes = 600

// names are the keys of one address under each scope.
type names struct {
	domain, host string
	page         *url.URL
}

func (g *gallery) namesOf(ref string) (n names, err error) {
	if len(ref) > maxInputBytes {
		return n, favicon.ErrInvalidSite
	}
	key := func(scope favicon.Scope) string {
		site, invalid := favicon.Policy{Scope: scope, AllowPrivate: g.Policy.AllowPrivate}.Site(ref)
		err = errors.Join(err, invalid)
		return site
	}
	page := key(favicon.ScopePage)
	if n.domain, n.host = key(favicon.ScopeDomain), key(favicon.ScopeHost); err == nil {
		n.page, err = url.Parse(page)
	}
	return n, err
}

func (n names) isHome() bool { return n.page.RequestURI() == "/" }

// isWWW reports whether the host is the domain's www, which people take for the same site.
func (n names) isWWW() bool { return n.host == "www."+n.domain }

// twins returns a registered domain and its www if the host is either, and otherwise the host alone.
func (n names) twins() []string {
	if n.isWWW() || n.host == n.domain && hasWWW(n.domain) {
		return []string{n.domain, "www." + n.domain}
	}
	return []string{n.page.Host}
}

// tileKeys returns the keys under which the address itself may be listed.
func (n names) tileKeys() []string {
	if n.isHome() {
		return n.hostKeys()
	}
	return spellings(n.page, n.twins())
}

// hostKeys returns the keys under which the host may be listed. That of a host with a port may keep its scheme.
func (n names) hostKeys() []string { return append(n.twins(), n.host, "http://"+n.page.Host) }

// hasWWW tells a registered domain from the address or local name that may stand in its place.
func hasWWW(domain string) bool {
	return strings.Contains(domain, ".") && !strings.Contains(domain, ":") && strings.Trim(domain, "0123456789.") != ""
}

func whyInvalid(err error) string {
	if errors.Is(err, favicon.ErrPrivateAddress) {
		return "That is not a public web address. Enter one such as example.com."
	}
	return "That is not a web address that the robot can visit. Enter one such as example.com."
}

// isPage tells a page's key from a host's, which may have a scheme too.
func isPage(site string) bool { return strings.Contains(withoutScheme(site), "/") }

func withoutScheme(site string) string {
	return strings.TrimPrefix(strings.TrimPrefix(site, "https://"), "http://")
}

// label leaves an international name in its ASCII form, in which it cannot pass for another.
func label(site string) string { return strings.TrimSuffix(withoutScheme(site), "/") }
