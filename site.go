package favicon

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
)

// Domain returns the registered domain of a domain, host or URL: "google.com" for "https://mail.google.com/x".
// It is [Policy.Site] for the default Policy.
func Domain(site string) (string, error) { return Policy{}.Site(site) }

// Site returns the canonical name of ref under p.Scope, which is the key to store its icon under.
// Looking up the name is the same as looking up ref. An error matches [ErrInvalidSite].
func (p Policy) Site(ref string) (string, error) {
	t, err := p.parseSite(ref)
	if err != nil {
		return "", invalid(ref, err)
	}
	return t.String(), nil
}

// A target is a site as a lookup starts on it.
type target struct {
	scheme string   // set only where the site's name keeps it
	host   string   // with its port, if the name keeps that
	page   *url.URL // under ScopePage
	exact  bool     // no other host is tried, nor another scheme if it has one
}

func (t target) String() string {
	switch {
	case t.page != nil:
		return t.page.String()
	case t.scheme != "":
		return t.scheme + "://" + t.host
	}
	return t.host
}

// starts returns the page at each origin that may be the site's, in the order to try them in.
func (t target) starts() (starts []*url.URL) {
	schemes, hosts := []string{"https", "http"}, []string{t.host}
	hasPort := strings.LastIndexByte(t.host, ':') > strings.LastIndexByte(t.host, ']')
	if t.exact && t.scheme != "" {
		schemes = []string{t.scheme}
	} else if t.scheme == "http" && hasPort { // a port speaks one
		schemes = []string{"http", "https"}
	}
	_, literal := netguard.Literal(strings.Trim(t.host, "[]"))
	if !t.exact && !literal && !hasPort && registeredDomain(t.host) == t.host && !strings.HasPrefix(t.host, "www.") {
		hosts = append(hosts, "www."+t.host) // only a registered domain has one
	}
	for _, host := range hosts {
		for _, scheme := range schemes {
			u := *cmp.Or(t.page, &url.URL{Path: "/"})
			u.Scheme, u.Host = scheme, host
			starts = append(starts, &u)
		}
	}
	return starts
}

// widen returns the host of a page, or the registered domain of a host, if that is another site than t.
func (p Policy) widen(t target) (target, bool) {
	p.Scope = ScopeDomain
	if t.page != nil {
		p.Scope = ScopeHost
	}
	wider, err := p.parseSite(t.String())
	if err == nil && t.page != nil && t.page.RequestURI() == "/" { // it was the host's own page
		return p.widen(wider)
	}
	return wider, err == nil && wider != t
}

var (
	errEmptySite = errors.New("it is empty")
	errBadName   = errors.New("not a valid host name")
)

func (p *Policy) parseSite(ref string) (target, error) {
	scheme, rest, err := splitScheme(ref)
	if err != nil {
		return target{}, err
	}
	if p.Scope != ScopePage {
		rest = rest[:authorityEnd(rest)] // so a referrer's path may be of any length
	}
	var u *url.URL
	name, port := rest, ""
	if p.Scope == ScopePage || !page.IsPlainHost(rest) {
		if u, err = page.Resolve(nil, cmp.Or(scheme, "https")+"://"+rest); err != nil {
			return target{}, err
		}
		name, port = strings.TrimSuffix(u.Hostname(), "."), u.Port()
	}
	if port == "80" && scheme == "" { // as in an address bar
		scheme, port = "http", ""
	}
	_, literal := netguard.Literal(name)
	if !literal && !isDNSName(name) || name == "http" || name == "https" { // as in https//example.com
		return target{}, errBadName
	}
	local := p.AllowPrivate && (literal || netguard.IsLocalName(name))
	t := target{host: name, exact: local}
	if p.Scope == ScopeDomain && !local {
		t.host, port = registeredDomain(name), ""
	}
	if !p.AllowPrivate {
		if err := netguard.CheckHost(name, port); err != nil {
			return target{}, err
		}
	}
	if port != "" || strings.Contains(name, ":") {
		t.host = strings.TrimSuffix(net.JoinHostPort(t.host, port), ":") // which puts IPv6 in brackets
	}
	switch {
	case p.Scope == ScopePage:
		if local {
			scheme = cmp.Or(scheme, "http") // a page's name needs one scheme, and this is a browser's
		}
		u.Scheme, u.Host = cmp.Or(scheme, "https"), t.host
		t.scheme, t.page = scheme, u
	case local, port == "80", port != "" && scheme == "http": // any other site is tried with https first anyway
		t.scheme = scheme
	}
	return t, nil
}

var addressSchemes = []string{"mailto", "sip", "sips", "xmpp", "acct"}

// splitScheme reads input as an address bar does: the scheme is optional, and host:port is not one.
func splitScheme(ref string) (scheme, rest string, err error) {
	rest = strings.TrimFunc(ref, func(r rune) bool {
		return r <= ' ' || r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
	})
	if rest == "" {
		return "", "", errEmptySite
	}
	before, after, found := strings.Cut(rest[:authorityEnd(rest)], ":")
	switch isPort := strings.Trim(after, "0123456789") == "" && (after != "" || !strings.HasPrefix(rest[len(before):], "://")); {
	case !found || rest[0] == '[':
		if rest[0] == '/' && !strings.HasPrefix(rest, "//") {
			return "", "", errBadName
		}
		return "", strings.TrimLeft(rest, "/"), nil
	case strings.EqualFold(before, "https"):
		scheme = "https"
	case strings.EqualFold(before, "http"):
		scheme = "http"
	case isPort && (after != "" || strings.Contains(before, ".")):
		return "", rest, nil
	case strings.Contains(after, "@") && !slices.Contains(addressSchemes, strings.ToLower(before)): // user:password@host
		return "", rest, nil
	default:
		return "", "", page.ErrScheme
	}
	return scheme, strings.TrimLeft(rest[len(before)+1:], `/\`), nil
}

func authorityEnd(rest string) int {
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		return end
	}
	return len(rest)
}

func isDNSName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 {
			return false
		}
	}
	return len(name) <= 253
}

// registeredDomain returns name itself if it is a public suffix, which may be a site too, or an IP address.
func registeredDomain(name string) string {
	suffix, _ := publicsuffix.PublicSuffix(name)
	if len(suffix) >= len(name) {
		return name
	}
	return name[strings.LastIndexByte(name[:len(name)-len(suffix)-1], '.')+1:]
}

func domainOf(u *url.URL) string { return registeredDomain(strings.TrimSuffix(u.Hostname(), ".")) }

// parseURL reads a caller's URL as an address bar does.
func (p *Policy) parseURL(address string) (*url.URL, error) {
	scheme, rest, err := splitScheme(address)
	if err != nil {
		return nil, err
	}
	u, err := page.Resolve(nil, cmp.Or(scheme, "https")+"://"+rest)
	if err != nil {
		return nil, err
	}
	return u, p.checkAddress(u)
}
