package favicon

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
)

const (
	maxTried    = 8   // declared icons that a lookup asks for, and inline ones that it decodes
	maxListed   = 16  // more than are tried, since those on a dead host cost no request
	maxExamined = 256 // declarations whose href is resolved, which can be slow
)

var errSelfLink = errors.New("it names the page itself")

// A shortlist holds the best of the icons that a page or manifest declares, best first. It makes no request.
type shortlist struct {
	policy  *Policy
	home    *url.URL
	resolve func(href string) (*url.URL, error)
	check   func(data []byte) (*Icon, error)

	candidates        []candidate
	passed            []failure
	examined, decoded int
}

func (s *session) newShortlist(home *url.URL, resolve func(href string) (*url.URL, error)) shortlist {
	return shortlist{policy: &s.policy, home: home, resolve: resolve, check: s.checkInline}
}

// add ranks a declared icon, of which c holds the source, href and what else the declaration alone shows.
func (l *shortlist) add(c candidate, mediaType, sizes string) {
	if strings.TrimSpace(c.href) == "" || l.examined == maxExamined {
		return
	}
	size, typed := l.policy.Size, declaredFormat(mediaType)
	if typed != "" && !l.policy.accepts(typed) {
		l.pass(c.href, errFormatOff(typed))
		return
	}
	name, _, _ := strings.Cut(c.href, "?")
	c.edge = cmp.Or(bestEdge(sizes, size), c.edge)
	c.vector = typed == FormatSVG || typed == "" && strings.EqualFold(path.Ext(name), ".svg") || strings.HasPrefix(name, "data:image/svg")
	c.spare = c.spare || c.vector && !l.policy.accepts(FormatSVG) // only its content can rule it out

	place := len(l.candidates)
	for place > 0 && c.rank(size) < l.candidates[place-1].rank(size) {
		place--
	}
	if place == maxListed || slices.ContainsFunc(l.candidates[:place], func(better candidate) bool { return better.href == c.href }) {
		return
	}
	l.examined++
	if err := l.locate(&c); err != nil {
		l.pass(c.href, err)
		return
	}
	l.candidates = slices.Insert(l.candidates, place, c)
	l.trim()
}

// locate resolves c, and returns why it could never give an icon.
func (l *shortlist) locate(c *candidate) error {
	if page.IsData(c.href) {
		data, err := page.DecodeData(c.href)
		if l.decoded++; l.decoded > maxTried {
			err = errors.New("too many icons are inline")
		}
		if err == nil {
			c.inline, err = l.check(data)
		}
		c.href, c.url = "data:", inlineURL
		return err
	}
	u, err := l.resolve(c.href)
	switch {
	case err != nil:
		return err
	case u.Path == l.home.Path && u.String() == l.home.String():
		return errSelfLink
	case !l.policy.AllowPrivate:
		err = netguard.CheckURL(u)
	}
	c.url = u
	return cmp.Or(err, l.policy.checkDomain(u, l.home))
}

// trim drops the worst candidates that are too many, or whose inline bytes are.
func (l *shortlist) trim() {
	inlineBytes := int64(0)
	l.candidates = slices.DeleteFunc(l.candidates, func(c candidate) bool {
		if c.inline != nil {
			inlineBytes += int64(len(c.inline.Data))
		}
		return c.inline != nil && inlineBytes > l.policy.MaxBytes
	})
	l.candidates = slices.Delete(l.candidates, min(len(l.candidates), maxListed), len(l.candidates))
}

func (l *shortlist) pass(href string, err error) {
	if len(l.passed) == maxListed {
		return
	}
	address := strconv.QuoteToASCII(shorten(page.Redact(href)))
	if page.IsData(href) {
		address = "data:"
	} else if u, err := l.resolve(href); err == nil {
		address = u.String()
	}
	l.passed = append(l.passed, failure{address, err})
}
