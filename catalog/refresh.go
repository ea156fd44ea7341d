package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/hook"
)

const (
	leaseMargin = 30 * time.Second // to store the result, beyond the lookup's own time
	stopGrace   = 2 * time.Second  // to store the result, or give the claim back, after ctx ends

	// storeTimeout limits background calls of the store, so that a stuck one stops nothing for good.
	storeTimeout = 10 * time.Second
)

// Refresh checks the site if it is due, and stores the result. It claims the
// site first, so of any number of calls, in any number of processes, one
// visits it. A site's failure is a result and not an error: an error means that
// the store failed, that ctx ended, that the Policy refuses the name, or
// ErrPaused, and the site comes due again. During a pause, Refresh waits up to
// 30 seconds before it gives up.
func (c *Catalog) Refresh(ctx context.Context, site string) error {
	rec, err := c.claim(ctx, site)
	if errors.Is(err, ErrConflict) {
		// The other write may have been no claim, but Add or Track.
		rec, err = c.claim(ctx, site)
	}
	if rec == nil || err != nil {
		return unlessConflict(err)
	}
	defer c.recall(ctx)
	lease := rec.NextCheck
	record, err := c.check(ctx, *rec)
	return errors.Join(err, c.settle(ctx, rec, func(rec *Record) action {
		// A Pin, OptOut, Forget or Submit during the lookup has the last word.
		if rec.Queue == "" || !rec.NextCheck.Equal(lease) {
			return leave
		}
		record(rec)
		return save
	}))
}

// claim moves the next check of a due site past a lease, and returns its
// record. It returns nil if there is nothing to do.
func (c *Catalog) claim(ctx context.Context, site string) (*Record, error) {
	ctx, cancel := context.WithTimeout(ctx, pausedWait+storeTimeout)
	defer cancel()
	rec, err := c.store.Get(ctx, site)
	if errors.Is(err, ErrNoRecord) {
		// Dispatch hands out keys, but a person may write any form of the name.
		key, invalid := c.siteOf(site)
		if invalid != nil || key == site {
			return nil, invalid
		}
		if rec, err = c.store.Get(ctx, key); errors.Is(err, ErrNoRecord) {
			return nil, nil
		}
	}
	if err != nil || !rec.due(clock()) {
		return nil, err
	}

	err = c.checkParents(ctx, rec.Site)
	if errors.Is(err, ErrOptedOut) || err == nil && rec.spent(clock()) {
		return nil, c.commit(ctx, &rec, eraseUnlessOptedOut)
	}
	if err == nil {
		err = c.network.wait(ctx, rec.CheckedAt.IsZero() && rec.LastError == "")
	}
	if err == nil {
		err = c.commit(ctx, &rec, func(rec *Record) action {
			rec.NextCheck = clock().Add(c.timeout() + leaseMargin).Truncate(time.Millisecond)
			return save
		})
	}
	if err != nil {
		return nil, err
	}
	return &rec, nil
}

func unlessConflict(err error) error {
	if errors.Is(err, ErrConflict) {
		return nil
	}
	return err
}

func (c *Catalog) timeout() time.Duration {
	if c.cfg.Policy.Timeout > 0 {
		return c.cfg.Policy.Timeout
	}
	return bot.Timeout
}

// check looks a claimed site up, and returns the edit that ends the claim. With
// an error, the failure is not the site's, and the edit only sets the next try.
func (c *Catalog) check(ctx context.Context, rec Record) (func(*Record), error) {
	reason := Finder
	if rec.Icon != nil {
		reason = Monitor
	}
	start := time.Now()
	var spoke bool
	icon, check, err := c.lookup(ctx, rec.Site, reason, favicon.WithPrevious(rec.Icon), c.listen(&spoke))
	if err != nil {
		return putOff(0, nil), err
	}

	switch {
	case errors.Is(check.Err, favicon.ErrInvalidSite):
		// The name was valid when it was stored, so it is our Policy that is wrong for it.
		return putOff(time.Hour, check.Err), check.Err
	case check.Err == nil:
		c.network.worked(rec.Site)
		c.network.note(c.log, true)
	case spoke || !errors.Is(check.Err, favicon.ErrUnreachable):
		c.network.note(c.log, true)
	default:
		// The probes must end within the lease.
		probeCtx, cancel := context.WithDeadline(ctx, rec.NextCheck.Add(-stopGrace))
		defer cancel()
		if err := c.blame(probeCtx, rec, start); errors.Is(err, ErrPaused) {
			check.Err = fmt.Errorf("%w: %w", err, check.Err)
			c.report(check)
			c.network.remember(rec.Site)
			return doubt(check.Err), err
		} else if err != nil {
			return putOff(0, nil), err
		}
	}
	c.report(check)
	now := clock()
	return func(rec *Record) { c.cfg.Schedule.apply(rec, icon, check.Err, now) }, nil
}

// putOff returns the edit for a check that does not count.
func putOff(wait time.Duration, why error) func(*Record) {
	return func(rec *Record) {
		rec.NextCheck = clock().Add(wait)
		if why != nil {
			rec.LastError = errorText(why)
		}
	}
}

// lookup visits a site that has not opted out. The error is not the site's,
// which is in the Check: it means that ctx ended or that the store failed.
func (c *Catalog) lookup(ctx context.Context, site string, reason Reason, extra ...favicon.Option) (*favicon.Icon, Check, error) {
	start := time.Now()
	hooks, sentry := c.guard(ctx, site)
	icon, err := favicon.Discover(ctx, site, c.options(site, reason, append(extra, hook.Option[favicon.Option](hooks))...)...)
	check := Check{Site: site, Reason: reason, Duration: time.Since(start), Err: err}
	if err != nil && ctx.Err() != nil {
		return nil, check, ctx.Err()
	}
	sentry.mu.Lock()
	defer sentry.mu.Unlock()
	return icon, check, sentry.failure
}

func (c *Catalog) options(site string, reason Reason, extra ...favicon.Option) []favicon.Option {
	policy := c.cfg.Policy
	if keyIn(policy.Scope, site) != site {
		policy.Scope = scopeOf(site)
	}
	if c.cfg.UserAgent != nil {
		policy.UserAgent = cmp.Or(c.cfg.UserAgent(reason), policy.UserAgent)
	}
	return append([]favicon.Option{favicon.WithPolicy(policy), favicon.WithClient(c.cfg.Client)}, extra...)
}

func (c *Catalog) report(check Check) {
	if c.cfg.OnCheck != nil {
		c.cfg.OnCheck(check)
	}
}

// settle ends a claim. It outlasts a restart of the database, and briefly the
// end of ctx, since a result that is lost costs the site a second visit.
func (c *Catalog) settle(ctx context.Context, claimed *Record, edit func(*Record) action) error {
	writeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(claimed.NextCheck), stopGrace))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	err := c.commit(writeCtx, claimed, edit)
	if errors.Is(err, ErrConflict) {
		err = c.update(writeCtx, claimed.Site, edit)
	}
	for wait := 50 * time.Millisecond; err != nil && sleep(writeCtx, wait, nil); wait = min(2*wait, 2*time.Second) {
		err = c.update(writeCtx, claimed.Site, edit)
	}
	if err != nil {
		return fmt.Errorf("catalog: storing the check of %s: %w", claimed.Site, err)
	}
	return nil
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
