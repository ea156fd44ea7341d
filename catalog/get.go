package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/favicon/favicon"
)

const (
	maxGetLookups = 128 // at a time; more wait for a place
	maxGetPoll    = 250 * time.Millisecond
)

// Get is Icon, but waits for the lookup of a site that has not been checked.
// It admits a new site as Track does, within the same bounds, and looks it up
// at once, whether or not Run is running. Callers share that lookup, and it goes
// on when their contexts end. A site with no icon is not asked again before its
// next check is due. If there is no icon, the error matches ErrNoIcon.
//
// Only so many lookups run at a time, and of those that wait the newest goes first.
func (c *Catalog) Get(ctx context.Context, ref string) (*favicon.Icon, error) {
	site, err := c.siteOf(ref)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIcon, err)
	}
	rec, err := c.record(ctx, site)
	if err != nil && !errors.Is(err, ErrNoRecord) {
		return nil, err
	}
	if err == nil && !rec.awaitsFirstCheck() && (rec.Icon != nil || !rec.due(clock())) {
		if c.noteView(rec); c.shows(rec) {
			return rec.Icon, nil
		}
		return nil, ErrNoIcon
	}

	site = strings.Clone(site)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-c.getFlights.DoChan(site, func() (any, error) { return nil, c.checkNow(context.WithoutCancel(ctx), site) }):
		if result.Err != nil {
			return nil, result.Err
		}
		return c.icon(ctx, site)
	}
}

// checkNow admits a site, and returns once any process has checked it.
func (c *Catalog) checkNow(ctx context.Context, site string) error {
	// Long enough to take over from a process that claimed the site and died.
	ctx, cancel := context.WithTimeout(ctx, 2*c.lease())
	defer cancel()
	seen := sighting{site, c.tracker.count(site)}
	switch err := c.admit(ctx, seen, new(1)); {
	case errors.Is(err, errTooManyNames), errors.Is(err, errDomainFull):
		c.noteRefusal(err)
		c.counts.refused.Add(1)
		return fmt.Errorf("%w: %s is not admitted: %w", ErrNoIcon, site, err)
	case err != nil:
		return err
	}
	if c.getLookups.take(ctx) {
		defer c.getLookups.release()
	}
	for wait := busyPoll; ctx.Err() == nil; wait = min(2*wait, maxGetPoll) {
		if err := c.refresh(ctx, site); err != nil && !errors.Is(err, ErrPaused) && ctx.Err() == nil {
			return err
		}
		if rec, err := c.store.Get(ctx, site); err != nil || !rec.awaitsFirstCheck() {
			break // Get reads the record again, and reports what is wrong
		}
		sleep(ctx, wait, nil)
	}
	return nil
}

// places bounds the lookups that Get has under way. A free place goes to the
// newest that waits, so that a new site passes any backlog of names that hang.
type places struct {
	mu      sync.Mutex
	taken   int
	waiting []chan struct{}
}

// take waits for a place until ctx ends, and reports whether it got one.
func (p *places) take(ctx context.Context) bool {
	p.mu.Lock()
	if p.taken < maxGetLookups {
		p.taken++
		p.mu.Unlock()
		return true
	}
	turn := make(chan struct{})
	p.waiting = append(p.waiting, turn)
	p.mu.Unlock()
	select {
	case <-turn:
		return true
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.waiting, turn)
	if i >= 0 {
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
	return i < 0 // its turn came as ctx ended
}

func (p *places) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.waiting) - 1; last >= 0 {
		close(p.waiting[last])
		p.waiting = slices.Delete(p.waiting, last, last+1)
	} else {
		p.taken--
	}
}
