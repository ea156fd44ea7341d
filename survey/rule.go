package survey

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/favicon/favicon/internal/page"
)

// A Rule says which links a walk takes. Each pattern is a host, with a port and the start of a path if they matter:
//
//	www.campus.edu     every page of that host
//	*.campus.edu       campus.edu and every host under it
//	www.campus.edu/~   its pages whose path starts with /~
//	*/private/         that directory on any host
type Rule struct {
	// Follow matches pages that are visited, and whose links are taken in turn.
	// If Follow and Visit are both empty, it is the hosts of the start pages.
	Follow []string
	// Visit matches pages that are visited, but whose links are not taken.
	Visit []string
	// Skip matches pages that are left alone, whatever else matches them. It does not apply to start pages.
	Skip []string
	// SameHost takes a link to another host only from a start page.
	SameHost bool
}

// What a rule makes of a page.
type treatment uint8

const (
	skip treatment = iota
	visit
	follow
	start
)

type matcher struct {
	follow, visit, skip patterns
	startHosts          map[string]bool // nil unless they stand for Follow
}

func (r Rule) compile() (m matcher, err error) {
	if len(r.Follow)+len(r.Visit) == 0 {
		m.startHosts = map[string]bool{}
	}
	for compiled, texts := range map[*patterns][]string{&m.follow: r.Follow, &m.visit: r.Visit, &m.skip: r.Skip} {
		for _, text := range texts {
			p, err := parsePattern(text)
			if err != nil {
				return m, err
			}
			*compiled = append(*compiled, p)
		}
	}
	return m, nil
}

func (m *matcher) treat(u *url.URL) treatment {
	switch {
	case m.skip.match(u):
		return skip
	case m.follow.match(u) || m.startHosts[hostOf(u)]:
		return follow
	case m.visit.match(u):
		return visit
	}
	return skip
}

type pattern struct {
	host, port, path string // each may be empty, for any
	below            bool   // hosts under host match too
}

type patterns []pattern

func parsePattern(text string) (p pattern, _ error) {
	rest := strings.TrimSpace(text)
	if scheme, after, ok := strings.Cut(rest, "://"); ok && (scheme == "http" || scheme == "https") {
		rest = after
	}
	anyHost := rest == "*" || strings.HasPrefix(rest, "*/")
	if anyHost {
		rest = "any" + rest[1:]
	}
	rest, p.below = strings.CutPrefix(rest, "*.")
	if strings.Contains(rest, "/") {
		rest = strings.TrimSuffix(rest, "*") // a path is a prefix anyway
	}
	u, err := page.Resolve(nil, "https://"+rest)
	if err != nil || strings.ContainsAny(rest, "*?,") || rest[0] == '/' || rest[0] == '.' {
		return p, fmt.Errorf("%q is not a pattern such as www.campus.edu, *.campus.edu or */~", text)
	}
	if p.port, p.path = u.Port(), u.Path; !anyHost {
		p.host = strings.TrimSuffix(u.Hostname(), ".")
	}
	if p.port == "80" {
		p.port = ""
	}
	return p, nil
}

func (ps patterns) match(u *url.URL) bool {
	if len(ps) == 0 {
		return false
	}
	host, served := strings.TrimSuffix(u.Hostname(), "."), servedPath(u)
	return slices.ContainsFunc(ps, func(p pattern) bool {
		above, ok := strings.CutSuffix(host, p.host)
		return (p.host == "" || ok && (above == "" || p.below && strings.HasSuffix(above, "."))) &&
			(p.port == "" || p.port == u.Port()) && strings.HasPrefix(served, p.path)
	})
}

// servedPath returns the path as servers read it, to whom //a and /b/..%2Fa are /a.
func servedPath(u *url.URL) string {
	clean := path.Clean(u.Path)
	if clean != "/" && strings.HasSuffix(u.Path, "/") {
		clean += "/"
	}
	return clean
}

// hostOf names the server of u: http and https share one, and another port is another.
func hostOf(u *url.URL) string { return strings.Replace(strings.TrimSuffix(u.Host, "."), ".:", ":", 1) }
