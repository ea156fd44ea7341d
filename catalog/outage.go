package catalog

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

const (
	// A pause lets one trial check through at an interval that grows with it.
	minTrialGap = 5 * time.Second
	maxTrialGap = 10 * time.Minute
	pausedWait  = 30 * time.Second // Refresh waits so long for its turn
)

// network is what this process knows of its own connection. The pause lives in
// Refresh and not in Dispatch, so it holds whichever machine hands out the work.
type network struct {
	probing chan struct{} // held while witnesses are asked

	mu        sync.Mutex
	answered  time.Time // when any site last answered
	confirmed time.Time // when the last probe that succeeded began
	lastDown  time.Time // when the network was last taken to be down
	pausedAt  time.Time // zero unless paused
	nextTrial time.Time
	nextProbe time.Time     // of the witnesses, during a pause
	nextDebut time.Time     // the next trial of a site never tried before
	resumed   chan struct{} // closed when the pause ends

	working []string        // the latest sites that gave an icon
	doubted map[string]bool // sites put off since then
	cleared []string        // those put off before, which can be tried again
}

// note records that the network is up or down, and reports whether there was a pause.
func (n *network) note(log *slog.Logger, up bool) (paused bool) {
	now := time.Now()
	n.mu.Lock()
	defer n.mu.Unlock()
	paused = !n.pausedAt.IsZero()
	switch {
	case up && paused:
		log.Info("catalog: the network is back", "paused", now.Sub(n.pausedAt).Round(time.Second))
		n.pausedAt, n.lastDown = time.Time{}, now
		close(n.resumed)
	case !up && !paused:
		log.Warn("catalog: sites that last worked are unreachable; pausing until the network is back")
		n.pausedAt, n.nextTrial, n.resumed = now, now.Add(minTrialGap), make(chan struct{})
	}
	if up {
		n.answered = now
	} else {
		n.lastDown, n.nextProbe = now, now.Add(backoff(now.Sub(n.pausedAt), minTrialGap))
	}
	return paused
}

// holdPause reports whether a pause goes on although it has no witness left.
// One that has lasted for maxDoubt ends: its sites had died.
func (n *network) holdPause() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.pausedAt.IsZero() && time.Since(n.pausedAt) > maxDoubt {
		n.pausedAt = time.Time{}
		close(n.resumed)
	}
	return !n.pausedAt.IsZero()
}

// wait returns nil when a check may go ahead. It blocks during a pause, so that
// a machine that is cut off does not drain a queue that it shares with others.
// A site's debut waits little: the pause may only mean that a small catalog's
// sites have all died.
func (n *network) wait(ctx context.Context, debut bool) error {
	giveUp := time.Now().Add(pausedWait)
	for {
		now := time.Now()
		n.mu.Lock()
		next, gap := &n.nextTrial, min(max(now.Sub(n.pausedAt)/10, minTrialGap), maxTrialGap)
		if debut {
			next, gap = &n.nextDebut, minTrialGap
		}
		paused, trial, resumed := !n.pausedAt.IsZero(), *next, n.resumed
		myTurn := paused && !now.Before(trial)
		if myTurn {
			*next = now.Add(gap)
		}
		n.mu.Unlock()

		switch {
		case !paused || myTurn:
			return nil
		case !now.Before(giveUp):
			return ErrPaused
		case !sleep(ctx, min(trial.Sub(now), giveUp.Sub(now)), resumed):
			return ctx.Err()
		}
	}
}

// blame returns nil if the failure of a lookup that began at start and got no
// answer counts against the site of rec, and ErrPaused if it may be ours. It
// decides before the failure is counted, since one failure can cost an icon.
func (c *Catalog) blame(ctx context.Context, rec Record, start time.Time) error {
	n, failed := &c.network, time.Now()
	select {
	case n.probing <- struct{}{}:
		defer func() { <-n.probing }()
	case <-ctx.Done():
		return ctx.Err()
	}

	n.mu.Lock()
	paused, lastDown, answered, confirmed, nextProbe := !n.pausedAt.IsZero(), n.lastDown, n.answered, n.confirmed, n.nextProbe
	n.mu.Unlock()
	since, doubted := rec.DoubtedAt, !rec.DoubtedAt.IsZero()
	switch {
	case doubted && failed.Sub(since) > maxDoubt:
		return nil
	case paused && failed.Before(nextProbe), !paused && !lastDown.Before(start):
		return ErrPaused
	case paused:
	case rec.Icon != nil:
		if confirmed.After(failed) {
			return nil
		}
	case rec.History.Streak > 0, !answered.Before(start), doubted && !answered.Before(since):
		// No icon is at stake, and it was unreachable before or others have answered.
		return nil
	case rec.State == Tracked:
		// Spam must not make us pester the witnesses: wait until some site answers.
		return ErrPaused
	case failed.Sub(confirmed) < minTrialGap:
		return nil
	}
	return c.askWitnesses(ctx, rec)
}

// askWitnesses is blame for a failure that calls for a probe.
func (c *Catalog) askWitnesses(ctx context.Context, rec Record) error {
	n, probed := &c.network, time.Now()
	witnesses, err := c.witnesses(ctx, rec.Site)
	if err != nil {
		return err
	}
	if len(witnesses) == 0 {
		return c.blameUnwitnessed(ctx, rec)
	}
	up := c.probe(ctx, witnesses)
	if !up && errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if wasPaused := n.note(c.log, up); !up || wasPaused {
		return ErrPaused
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.confirmed = probed
	return nil
}

// blameUnwitnessed is blame where no other site is known to work. The failure
// counts unless others have failed with it, as on a first start with no network.
func (c *Catalog) blameUnwitnessed(ctx context.Context, rec Record) error {
	if c.network.holdPause() {
		return ErrPaused
	}
	if !rec.CheckedAt.IsZero() {
		return nil
	}
	untried, err := c.store.Due(ctx, rec.Queue, endOfTime(), 2)
	if err == nil && len(untried) > 1 {
		return ErrPaused
	}
	return err
}
