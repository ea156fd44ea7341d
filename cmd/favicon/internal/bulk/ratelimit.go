package bulk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/favicon/favicon"
)

const (
	firstWait     = 2 * time.Second // it doubles with each refusal
	maxRefusals   = 6
	maxRetryAfter = 5 * time.Minute
	patience      = 90 * time.Second // with no site getting through
	maxPutOff     = 50_000
	crowdedHost   = 10 // refusals on balance, after which a host's other pages are put off unasked

	// The pace, in lookups a second, settles where a server of 100 requests a second refuses about one in twelve.
	firstPace, minPace, maxPace = 10, 2, 500
	paceStep, paceCut           = 0.2, 0.93
)

// rateLimited holds the sites that said 429. Nothing shows which names share a server, so they all come back at one
// pace, which rises as they get through and falls as they are refused.
type rateLimited struct {
	waiting    []putOff
	pace       *rate.Limiter
	hosts      map[string]hostRefusals
	gotThrough time.Time
}

type putOff struct {
	*visit
	due time.Time
}

type hostRefusals struct {
	balance int // refusals less other answers
	until   time.Time
}

func newRateLimited() rateLimited {
	return rateLimited{pace: rate.NewLimiter(firstPace, 1), hosts: map[string]hostRefusals{}}
}

func (l *rateLimited) isEmpty() bool { return len(l.waiting) == 0 }
func (l *rateLimited) isFull() bool  { return len(l.waiting) >= maxPutOff }

// putOff takes note of a lookup, and reports whether it is to be made again.
func (l *rateLimited) putOff(v *visit) bool {
	if v.refusals > 0 {
		l.adjustPace(v)
	}
	due := v.ended.Add(max(v.report.RetryAfter, firstWait<<v.refusals))
	again := v.report.RateLimited && v.refusals+1 < maxRefusals && v.report.RetryAfter <= maxRetryAfter
	if !again {
		l.forgive(v.Site)
		return false
	}
	host := hostOf(v.Site)
	l.hosts[host] = hostRefusals{l.hosts[host].balance + 1, due}
	l.add(v, due)
	return true
}

// putOffUnasked reports whether v's host refuses so much that v has been put among those that wait.
func (l *rateLimited) putOffUnasked(v *visit, now time.Time) bool {
	host := l.hosts[hostOf(v.Site)]
	if host.balance < crowdedHost || now.After(host.until) {
		return false
	}
	v.Err = fmt.Errorf("%s: %w: not asked, as its host keeps answering with status 429", v.Site, favicon.ErrUnreachable)
	l.add(v, host.until)
	return true
}

func (l *rateLimited) add(v *visit, due time.Time) {
	if v.refusals++; v.refusals == 1 {
		v.putOffAt = due
	}
	l.waiting = append(l.waiting, putOff{v, due})
}

func (l *rateLimited) forgive(site string) {
	name := hostOf(site)
	if host := l.hosts[name]; host.balance > 1 {
		l.hosts[name] = hostRefusals{host.balance - 1, host.until}
	} else {
		delete(l.hosts, name)
	}
}

func (l *rateLimited) adjustPace(v *visit) {
	pace := l.pace.Limit()
	switch {
	case !v.report.RateLimited:
		pace, l.gotThrough = min(pace+paceStep, maxPace), v.ended
	case v.refusals == 1: // later refusals say more of the site than of the pace
		pace = max(pace*paceCut, minPace)
	}
	l.pace.SetLimit(pace)
	l.pace.SetBurst(int(float64(pace)*tick.Seconds()) + 2)
}

// takeDue picks at random, so that a server that never relents does not hold up the others.
func (l *rateLimited) takeDue(now time.Time) (due []*visit) {
	for len(l.waiting) > 0 && l.pace.TokensAt(now) >= 1 {
		isDue, from := func(p putOff) bool { return !p.due.After(now) }, rand.N(len(l.waiting))
		i := from + slices.IndexFunc(l.waiting[from:], isDue)
		if i < from {
			i = slices.IndexFunc(l.waiting[:from], isDue)
		}
		if i < 0 || !l.pace.AllowN(now, 1) {
			break
		}
		due = append(due, l.waiting[i].visit)
		last := len(l.waiting) - 1
		l.waiting[i], l.waiting[last] = l.waiting[last], putOff{}
		l.waiting = l.waiting[:last]
	}
	return due
}

// giveUp returns the sites that have waited long while none got through.
func (l *rateLimited) giveUp(now time.Time) (sites []*visit) {
	limit := now.Add(-patience)
	if l.gotThrough.After(limit) {
		return nil
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(p putOff) bool {
		if p.putOffAt.After(limit) {
			return false
		}
		p.repeated, sites = true, append(sites, p.visit)
		delete(l.hosts, hostOf(p.Site))
		return true
	})
	return sites
}
