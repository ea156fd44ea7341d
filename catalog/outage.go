package catalog

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/favicon/favicon"
)

const (
	witnessPool  = 256 // sites from which witnesses are drawn
	maxWitnesses = 8

	// A pause lets one trial check through at an interval that grows with it.
	minTrialGap = 5 * time.Second
	maxTrialGap = 10 * time.Minute
	pausedWait  = 30 * time.Second // Refresh waits so long for its turn
	pausedRetry = 5 * time.Minute  // a site that failed through our fault waits so long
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
	nextDebut time.Time     // the next trial of a site never tried before
	resumed   chan struct{} // closed when the pause ends
}

// note records that the network is up or down.
func (n *network) note(log *slog.Logger, up bool) {
	now := time.Now()
	n.mu.Lock()
	defer n.mu.Unlock()
	paused := !n.pausedAt.IsZero()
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
		n.lastDown = now
	}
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

// confirmNetwork returns nil if the site of rec, found unreachable by a lookup
// that began at start, is itself to blame, and ErrPaused if we are. It decides
// before the failure is counted, since one failure can cost an icon.
func (c *Catalog) confirmNetwork(ctx context.Context, rec Record, start time.Time) error {
	n, failed := &c.network, time.Now()
	select {
	case n.probing <- struct{}{}:
		defer func() { <-n.probing }()
	case <-ctx.Done():
		return ctx.Err()
	}

	n.mu.Lock()
	paused, lastDown, evidence := !n.pausedAt.IsZero(), n.lastDown, n.answered
	// The less is at stake, the older the evidence may be: spam must not make
	// us pester the witnesses.
	switch {
	case rec.Icon != nil:
		evidence = n.confirmed
	case rec.State == Added:
		evidence = evidence.Add(5 * time.Second)
	default:
		evidence = evidence.Add(10 * time.Minute)
	}
	n.mu.Unlock()
	switch {
	case !lastDown.Before(start):
		return ErrPaused
	case !paused && evidence.After(failed):
		return nil
	}

	probed := time.Now()
	witnesses, err := c.witnesses(ctx, rec.Site)
	if err != nil {
		return err
	}
	up := c.probe(ctx, witnesses)
	if !up && errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	n.note(c.log, up)
	if !up || paused {
		return ErrPaused
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.confirmed = probed
	return nil
}

// witnesses draws sites whose last check gave an icon, each on a host of its
// own. They come from the store, so a process that has just started has them too.
func (c *Catalog) witnesses(ctx context.Context, suspect string) ([]Record, error) {
	sites, err := c.store.Due(ctx, QueueRecheck, clock().AddDate(100, 0, 0), witnessPool)
	if err != nil {
		return nil, err
	}
	rand.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	var found []Record
	hosts := map[string]bool{keyIn(favicon.ScopeHost, suspect): true}
	for _, site := range sites {
		host := keyIn(favicon.ScopeHost, site)
		if hosts[host] {
			continue
		}
		hosts[host] = true
		switch icon, err := c.icon(ctx, site); {
		case err == nil:
			if found = append(found, Record{Site: site, Icon: icon}); len(found) == maxWitnesses {
				return found, nil
			}
		case !errors.Is(err, ErrNoIcon):
			return nil, err
		}
	}
	return found, nil
}

// probe reports whether a quarter of the witnesses answer. It asks no more than
// that at first. With no witness, nothing speaks for an outage.
func (c *Catalog) probe(ctx context.Context, witnesses []Record) bool {
	needed := (len(witnesses) + 3) / 4
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var answers atomic.Int32
	ask := func(ctx context.Context, wave []Record) {
		var wg sync.WaitGroup
		for _, witness := range wave {
			wg.Go(func() {
				if c.answers(ctx, witness) && int(answers.Add(1)) == needed {
					cancel()
				}
			})
		}
		wg.Wait()
	}
	// A silent witness must leave time for the others.
	firstCtx, cancelFirst := context.WithTimeout(ctx, leaseMargin/3)
	defer cancelFirst()
	if ask(firstCtx, witnesses[:needed]); ctx.Err() == nil {
		ask(ctx, witnesses[needed:])
	}
	return int(answers.Load()) >= needed
}

// answers asks a witness for its icon, conditionally: one small request.
func (c *Catalog) answers(ctx context.Context, witness Record) bool {
	ctx, _ = c.guard(ctx, witness.Site)
	opts := c.options(witness.Site, Monitor, favicon.WithPrevious(witness.Icon))
	var err error
	if strings.HasPrefix(witness.Icon.URL, "http") {
		_, err = favicon.Fetch(ctx, witness.Icon.URL, opts...)
	} else {
		_, err = favicon.Discover(ctx, witness.Site, opts...)
	}
	return err == nil || errors.Is(err, favicon.ErrNotFound)
}
