package catalog

import (
	"sync/atomic"
	"time"
)

// Stats is what one Catalog has done since New. Other processes count for themselves.
type Stats struct {
	// Lookups by outcome: an icon, favicon.ErrNotFound or favicon.ErrUnreachable.
	Found, NotFound, Unreachable uint64
	// Doubts counts the checks whose result waits for a second opinion.
	Doubts uint64
	// New names that Track and Get have stored, and those that their bounds have dropped.
	Admitted, Refused uint64
	// Pictures that came from memory, and those that needed the store.
	CacheHits, CacheMisses uint64

	// NetworkDown is true from when sites that last worked fail to answer until any site does.
	NetworkDown bool
	// LastRefresh is when a due site was last dealt with, or zero.
	LastRefresh time.Time
}

type counters struct {
	found, notFound, unreachable, doubts atomic.Uint64
	admitted, refused                    atomic.Uint64
	lastRefresh                          atomic.Pointer[time.Time]
}

// Stats returns the counters. It does not call the store.
func (c *Catalog) Stats() Stats {
	n := &c.counts
	stats := Stats{
		Found: n.found.Load(), NotFound: n.notFound.Load(), Unreachable: n.unreachable.Load(), Doubts: n.doubts.Load(),
		Admitted: n.admitted.Load(), Refused: n.refused.Load(),
		CacheHits: uint64(c.pictures.hits.Load()), CacheMisses: uint64(c.pictures.misses.Load()),
		NetworkDown: c.network.down(),
	}
	if last := n.lastRefresh.Load(); last != nil {
		stats.LastRefresh = *last
	}
	return stats
}
