package catalog

import (
	"context"
	"math/rand/v2"
	"time"
)

// A site is in doubt while its failures may be ours. They do not count, and it
// is tried again at growing intervals.
const (
	maxDoubt      = 3 * day // then a failure counts: dead sites look like an outage
	minDoubtRetry = 5 * time.Minute
	maxDoubtRetry = 4 * time.Hour
	maxRecalled   = 4096 // sites in doubt that a process remembers
)

// backoff returns the wait before the next try of what has failed for so
// long. It varies, so that the tries of many sites spread out.
func backoff(failing, least time.Duration) time.Duration {
	wait := min(max(3*failing, least), maxDoubtRetry)
	return (wait - rand.N(wait/2)).Truncate(time.Millisecond)
}

// doubt returns the edit for a failure that may be ours.
func doubt(why error) func(*Record) {
	return func(rec *Record) {
		now := clock()
		if rec.DoubtedAt.IsZero() {
			rec.DoubtedAt = now
		}
		rec.NextCheck = now.Add(backoff(now.Sub(rec.DoubtedAt), minDoubtRetry))
		rec.LastError = errorText(why)
		if rec.Queue == QueueTracked && rec.State == Tracked {
			rec.Queue = QueueRetry // out of the way of new sites
		}
	}
}

// remember has a site in doubt recalled when another next gives an icon.
func (n *network) remember(site string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.doubted == nil {
		n.doubted = map[string]bool{}
	}
	if len(n.doubted) < maxRecalled {
		n.doubted[site] = true
	}
}

// recall makes the cleared sites due. Any that it misses come due in their own time.
func (c *Catalog) recall(ctx context.Context) {
	n := &c.network
	n.mu.Lock()
	sites := n.cleared
	n.cleared = nil
	n.mu.Unlock()
	if len(sites) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for _, site := range sites {
		err := c.update(ctx, site, func(rec *Record) action {
			// One that is due as soon as a lease ends may be claimed.
			if rec.DoubtedAt.IsZero() || time.Until(rec.NextCheck) <= c.timeout()+leaseMargin {
				return leave
			}
			rec.NextCheck = clock()
			return save
		})
		if err != nil {
			return
		}
	}
}
