package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
)

const (
	leaseMargin = 30 * time.Second // to ask canaries and store the result, beyond the lookup's own time
	stopGrace   = 2 * time.Second  // to store the result, or give the claim back, after ctx ends
	refusedWait = 30 * time.Minute // for a site whose result the store does not take

	// storeTimeout limits background calls of the store, so that a stuck one stops nothing for good.
	storeTimeout = 10 * time.Second
)

// Refresh checks the site if it is due, and stores the result. It claims the
// site first, so of any number of calls, in any number of processes, one
// visits it. A site's failure is a result and not an error: an error means that
// the store failed, that ctx ended, that the Policy refuses the name, or
// ErrPaused, and the site comes due again. While our network seems down,
// Refresh first waits for 30 seconds, so that another process can take the site.
func (c *Catalog) Refresh(ctx context.Context, site string) error {
	if c.network.down() && !sleep(ctx, offlineDelay, nil) {
		return ctx.Err()
	}
	return c.refresh(ctx, site)
}

func (c *Catalog) refresh(ctx context.Context, site string) error {
	claimed, err := c.claim(ctx, site)
	if errors.Is(err, ErrConflict) {
		// The other write may have been no claim, but Add or Track.
		claimed, err = c.claim(ctx, site)
	}
	if claimed == nil || err != nil {
		return unlessConflict(err)
	}
	edit, err := c.check(ctx, *claimed)
	return errors.Join(err, c.settle(ctx, claimed.Record, edit))
}

// A claim is a due site that this process alone may check until its NextCheck.
type claim struct {
	Record
	provenBefore bool // our network worked just before
}

// claim moves the next check of a due site past a lease. It returns nil if there is nothing to look up.
func (c *Catalog) claim(ctx context.Context, site string) (*claim, error) {
	readCtx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	rec, err := c.store.Get(readCtx, site)
	if errors.Is(err, ErrNoRecord) {
		// Dispatch hands out keys, but a person may write any form of the name.
		key, invalid := c.siteOf(site)
		if invalid != nil || key == site {
			return nil, invalid
		}
		return c.claim(ctx, key)
	}
	now := clock()
	if err != nil || !rec.due(now) {
		return nil, err
	}
	if rec.State == OptedOut {
		return nil, c.finishOptOut(ctx, site)
	}
	err = c.checkParents(readCtx, site)
	if errors.Is(err, ErrOptedOut) || err == nil && c.unwanted(rec, now) {
		c.counts.lastRefresh.Store(&now)
		return nil, c.commit(readCtx, &rec, eraseUnlessOptedOut)
	}
	if err != nil {
		return nil, err
	}

	if c.network.downSince(rec.OpinionAt) {
		rec.OpinionAt = time.Time{} // on a network that comes and goes, two proofs may be luck
	}
	claimed := &claim{Record: rec, provenBefore: true}
	if rec.Icon != nil && rec.awaitsDecision(now) {
		// A lookup can take long enough for a network to come back, so a proof after it is not enough.
		claimed.provenBefore = c.prove(ctx, site, time.Now(), usualDebt) == proven
		readCtx, cancel = context.WithTimeout(ctx, storeTimeout)
		defer cancel()
	}
	err = c.commit(readCtx, &claimed.Record, func(rec *Record) action {
		rec.NextCheck = clock().Add(c.lease()).Truncate(time.Millisecond)
		if rec.State == Tracked && rec.SeenAt.IsZero() {
			rec.SeenAt = now
		}
		return save
	})
	if err != nil {
		return nil, err
	}
	c.counts.lastRefresh.Store(&now)
	return claimed, nil
}

func unlessConflict(err error) error {
	if errors.Is(err, ErrConflict) {
		return nil
	}
	return err
}

func (c *Catalog) lease() time.Duration {
	return cmp.Or(max(c.cfg.Policy.Timeout, 0), bot.Timeout) + leaseMargin
}

// check looks a claimed site up, and returns the edit that ends the claim. An error means that the failure is not the site's.
func (c *Catalog) check(ctx context.Context, claimed claim) (func(*Record) action, error) {
	rec, reason := claimed.Record, Finder
	if rec.Icon != nil {
		reason = Monitor
	}
	start := time.Now()
	f, err := c.lookup(ctx, rec, reason, favicon.WithPrevious(rec.Icon))
	if err != nil {
		return putOff(0, nil), err
	}
	if errors.Is(f.err, favicon.ErrInvalidSite) {
		// The name was valid when it was stored, so it is our Policy that is wrong for it.
		return putOff(time.Hour, f.err), f.err
	}

	if f.heldOptedOut {
		rec.dropIcon()
	}
	check, end, now := Check{Site: rec.Site, Reason: reason, Duration: time.Since(start), Err: f.err}, time.Now(), clock()
	ruled := judge(rec, f, now, func(fresh bool) proof {
		since, debt := end.Add(-proofLasts), usualDebt
		if fresh && claimed.provenBefore {
			since, debt = end, decidingDebt
		}
		network := c.prove(ctx, rec.Site, since, debt)
		if network == offline {
			err = ErrPaused
		} else if network == proven && fresh && !claimed.provenBefore {
			return unproven
		}
		return network
	})
	if ruled != stands {
		c.counts.doubts.Add(1)
	}
	if err != nil && f.err != nil {
		check.Err = fmt.Errorf("%w: %w", err, f.err)
		f.err = check.Err
	}
	c.report(check)
	return func(rec *Record) action {
		if f.heldOptedOut {
			rec.dropIcon()
		}
		rechecked := rec.Opinion == opinionAny
		c.cfg.Schedule.enter(rec, f, ruled, now)
		if ruled == stands && f.opinion == opinionSilent && rec.State == Tracked && rec.Icon == nil {
			if !rechecked {
				return erase // most such names are spam; Track brings back any other
			}
			rec.NextCheck = now.Add(day) // Recheck hastens a finding, but not the day that a silent name is given
		}
		return save
	}, err
}

// putOff returns the edit for a check that says nothing of the site.
func putOff(wait time.Duration, why error) func(*Record) action {
	return func(rec *Record) action {
		rec.NextCheck = clock().Add(wait)
		if why != nil {
			rec.LastError = errorText(why)
		}
		return save
	}
}

// settle ends a claim. It outlasts a restart of the database, and briefly the
// end of ctx, since a result that is lost costs the site a second visit.
func (c *Catalog) settle(ctx context.Context, claimed Record, edit func(*Record) action) error {
	lease := claimed.NextCheck
	whileClaimed := func(rec *Record) action {
		// A Pin, OptOut, Forget, Recheck or Submit during the lookup has the last word.
		if rec.Queue == "" || !rec.NextCheck.Equal(lease) {
			return leave
		}
		return edit(rec)
	}
	writeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(lease)-stopGrace, stopGrace))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	try := func(first bool) error {
		ctx, cancel := context.WithTimeout(writeCtx, storeTimeout)
		defer cancel()
		if first {
			if err := c.commit(ctx, &claimed, whileClaimed); !errors.Is(err, ErrConflict) {
				return err
			}
		}
		return c.update(ctx, claimed.Site, whileClaimed)
	}
	err := try(true)
	for wait := 50 * time.Millisecond; err != nil && sleep(writeCtx, wait, nil); wait = min(2*wait, 2*time.Second) {
		err = try(false)
	}
	if err == nil {
		return nil
	}
	// A store that is nearly full may take a claim and no icon, over and over.
	err = fmt.Errorf("catalog: storing the check of %s: %w", claimed.Site, err)
	edit = putOff(refusedWait, err)
	ctx, cancelPutOff := context.WithTimeout(ctx, stopGrace)
	defer cancelPutOff()
	_ = c.update(ctx, claimed.Site, whileClaimed) // or else the lease runs out
	return err
}

// sleep waits for d to pass or wake to signal, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
