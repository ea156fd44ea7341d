package catalog

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
	"golang.org/x/time/rate"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/netguard"
)

// The new names that one process may store: in all, and under one domain that someone had to pay for.
const (
	admitBurst  = 10_000
	admitRate   = 5 // a second
	domainBurst = 500
	domainEvery = 2 * time.Minute

	domainLimiters = 4096 // domains share them by hash
	stackBytes     = 512 << 10
)

var (
	errTooManyNames = errors.New("too many new names have come")
	errDomainFull   = errors.New("too many new names have come under its domain")
)

// allow takes the tokens for a new site that was seen count times. The last fifth of each
// limit is for repeated names, and the more often one was seen, the more of that it may use.
func (t *tracker) allow(site string, count uint32) error {
	hasToken := func(l *rate.Limiter) bool { return l.Tokens() >= 1+float64(l.Burst())/5/float64(count) }
	domain := paidDomain(site)
	t.mu.Lock()
	defer t.mu.Unlock()
	if !hasToken(t.admissions) {
		return errTooManyNames
	}
	if domain != site {
		slot := t.hash(domain) % domainLimiters
		if t.domains[slot] == nil {
			t.domains[slot] = rate.NewLimiter(rate.Every(domainEvery), domainBurst)
		}
		if !hasToken(t.domains[slot]) {
			return errDomainFull
		}
		t.domains[slot].Allow()
	}
	t.admissions.Allow()
	return nil
}

// paidDomain returns the site's domain below an ICANN suffix: github.io for pat.github.io.
func paidDomain(site string) string {
	domain := bareKeyIn(favicon.ScopeDomain, site)
	if _, literal := netguard.Literal(strings.Trim(domain, "[]")); literal {
		return domain
	}
	for {
		_, parent, _ := strings.Cut(domain, ".")
		if suffix, icann := publicsuffix.PublicSuffix(parent); suffix == parent && (icann || !strings.Contains(parent, ".")) {
			return domain
		}
		domain = parent
	}
}

// A sighting is a site that awaits admission, and how often it had been seen.
type sighting struct {
	site  string
	count uint32
}

func (s sighting) bytes() int { return len(s.site) + 32 }

// A backlog is a stack for each power of two of sightings. It gives the names
// seen most often first, and of those the newest. A full stack drops its oldest.
type backlog [6]struct {
	sightings []sighting
	bytes     int
}

func (b *backlog) push(s sighting) (dropped uint64) {
	stack := &b[min(bits.Len32(s.count), len(b))-1]
	stack.sightings, stack.bytes = append(stack.sightings, s), stack.bytes+s.bytes()
	for ; stack.bytes > stackBytes; dropped++ {
		stack.bytes -= stack.sightings[0].bytes()
		stack.sightings[0], stack.sightings = sighting{}, stack.sightings[1:]
	}
	return dropped
}

func (b *backlog) pop() (s sighting, ok bool) {
	for i := range slices.Backward(b[:]) {
		if stack, last := &b[i], len(b[i].sightings)-1; last >= 0 {
			s = stack.sightings[last]
			stack.sightings, stack.bytes = slices.Delete(stack.sightings, last, last+1), stack.bytes-s.bytes()
			return s, true
		}
	}
	return sighting{}, false
}

func (b *backlog) waiting() bool {
	for i := range b {
		if b[i].bytes > 0 {
			return true
		}
	}
	return false
}
