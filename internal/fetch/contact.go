package fetch

import (
	"errors"
	"math/rand/v2"
	"net/url"

	"github.com/favicon/favicon/internal/netguard"
)

type origin struct{ scheme, host string }

func originOf(u *url.URL) origin { return origin{u.Scheme, u.Host} }

// A Contact is what a fetcher's requests have shown of one origin.
type Contact struct {
	Answered  bool
	HasRobots bool
	Timeouts  int   // before it answered
	Dead      error // why it is not worth asking again

	opened   bool // this fetcher opened a connection to it
	leftOpen bool // and has not asked for that to be closed
	forwards bool // it has redirected to another origin
}

// Known returns what is known of u's origin. It stays up to date.
func (f *Fetcher) Known(u *url.URL) *Contact {
	contact := f.origins[originOf(u)]
	if contact == nil {
		contact = new(Contact)
		f.origins[originOf(u)] = contact
	}
	return contact
}

// note takes in one exchange, which failed if err is set.
func (c *Contact) note(opened, closing bool, err error) {
	c.opened = c.opened || opened
	c.leftOpen = (c.leftOpen || opened) && (!closing || err != nil)
	if c.Answered = c.Answered || err == nil; c.Answered {
		return
	}
	if errors.Is(err, ErrTimeout) {
		c.Timeouts++
	}
	if c.Timeouts > 1 || errors.Is(err, ErrNoConnection) || errors.Is(err, netguard.ErrPrivate) {
		c.Dead = err
	}
}

type pool interface{ CloseIdleConnections() }

// wantsClose reports whether a connection would be left idle in a lasting pool after r. One that other tasks
// may share, such as a CDN's, is left to the sweep, unless middleware hides the pool from it.
func (f *Fetcher) wantsClose(r Request, to *Contact) bool {
	_, canSweep := f.client.transport.(pool)
	return f.client.lasting && (r.Last || to.forwards) && (to.opened || !canSweep)
}

// sweepEvery is how many connections are left in a lasting pool between two sweeps, on average.
const sweepEvery = 16

// sweep now and then closes idle connections, since no setting of net/http bounds those of HTTP/2.
// Chance stands in for a counter, which lookups would have to share.
func (f *Fetcher) sweep() {
	for _, contact := range f.origins {
		if f.client.lasting && contact.leftOpen && rand.IntN(sweepEvery) == 0 {
			f.client.CloseIdleConnections()
		}
	}
}
