package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	defaultWorkers = 32
	dispatchWindow = 256              // sites of each queue that may be enqueued and not yet claimed
	offerAgain     = 30 * time.Second // a site still due by then has lost its job

	busyPoll = 20 * time.Millisecond
	slowPoll = time.Second // while sites are due, or the store fails

	// An idle store is asked only for the writes of other processes and for the passing of time.
	idlePoll     = 3 * time.Second  // for tracked sites
	idleFullPoll = 15 * time.Second // for the other queues
)

// A watchedStore, such as MemoryStore, need not be polled while it is idle.
type watchedStore interface {
	watch(wake chan<- struct{}) (stop func())
	untilDue() time.Duration
}

// Dispatch calls enqueue with sites that are due, until ctx ends, and returns
// the context's error. Have each of them passed to Refresh, on any machine.
//
// Only the first 256 due sites of each Queue are handed out, and more as those
// are claimed, so a backlog stays in the store, where new sites can pass it. A
// site still unclaimed after 30 seconds is handed out again: jobs need no
// retries and no durability. Failures are logged, and Dispatch goes on.
func (c *Catalog) Dispatch(ctx context.Context, enqueue func(context.Context, []string) error) error {
	defer func() {
		// A job queue calls Dispatch in shifts, and Track goes on between them.
		c.stopAdmitting()
		time.AfterFunc(admitTick, c.startAdmitting)
	}()
	return c.dispatch(ctx, dispatchWindow, enqueue)
}

// Run refreshes sites as they come due, up to workers at a time (32 if it is
// not positive). When ctx ends, it gives back its claims, stops writing tracked
// sites until Track meets another new one, and returns the context's error.
func (c *Catalog) Run(ctx context.Context, workers int) error {
	if workers <= 0 {
		workers = defaultWorkers
	}
	sites := make(chan string)
	complain := rate.Sometimes{Interval: 10 * time.Second}
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for site := range sites {
				if err := c.Refresh(ctx, site); err != nil && ctx.Err() == nil && !errors.Is(err, ErrPaused) {
					complain.Do(func() { c.log.Error("catalog: refresh failed", "site", site, "error", err) })
				}
			}
		})
	}
	defer c.stopAdmitting()
	defer wg.Wait()
	defer close(sites)

	// A new site waits for the batch in hand, so that is kept to a few rounds of work.
	return c.dispatch(ctx, 4*workers, func(ctx context.Context, batch []string) error {
		for _, site := range batch {
			select {
			case sites <- site:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

func (c *Catalog) dispatch(ctx context.Context, window int, enqueue func(context.Context, []string) error) error {
	slowest, wake := slowPoll, c.wake
	watched, _ := c.store.(watchedStore)
	if watched != nil {
		slowest, wake = offerAgain, make(chan struct{}, 1)
		defer watched.watch(wake)()
	}
	complain := rate.Sometimes{Interval: 10 * time.Second}
	var offered map[string]time.Time
	for wait := slowPoll; ctx.Err() == nil; {
		c.startAdmitting()
		batch, waiting, err := c.nextBatch(ctx, window, offered)
		if err == nil && len(batch) > 0 {
			err = enqueue(ctx, batch)
		}
		offered = waiting

		switch {
		case err != nil:
			if ctx.Err() == nil {
				complain.Do(func() { c.log.Error("catalog: dispatch failed", "error", err) })
			}
			offered, wait = nil, slowPoll
		case len(batch) > window/2:
			wait = 0
		case len(batch) > 0:
			wait = busyPoll
		case len(waiting) > 0 || watched == nil && wait < slowPoll:
			wait = min(max(2*wait, busyPoll), slowest)
		case watched == nil:
			c.idle(ctx)
			continue
		default:
			wait = max(watched.untilDue(), busyPoll)
		}
		// However many writes wake us, the store is not asked without a break.
		if sleep(ctx, min(wait, busyPoll), nil) && wait > busyPoll {
			sleep(ctx, wait-busyPoll, wake)
		}
	}
	return ctx.Err()
}

// idle returns when a site may be due.
func (c *Catalog) idle(ctx context.Context) {
	ticker := time.NewTicker(idlePoll)
	defer ticker.Stop()
	pollCtx, cancel := context.WithTimeout(ctx, idleFullPoll+storeTimeout)
	defer cancel()
	for left := idleFullPoll / idlePoll; ; {
		select {
		case <-ticker.C:
		case <-c.wake:
			return
		case <-ctx.Done():
			return
		}
		if left--; left == 0 {
			return
		}
		if sites, err := c.store.Due(pollCtx, QueueTracked, clock(), 1); err != nil || len(sites) > 0 {
			return
		}
	}
}

// signal wakes whoever waits on wake, now or next.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// nextBatch returns the due sites that were not offered lately, one from each
// queue in turn, and for every due site the time of its last offer.
func (c *Catalog) nextBatch(ctx context.Context, window int, offered map[string]time.Time) ([]string, map[string]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	now := clock()
	var due [len(queues)][]string
	longest := 0
	for i, queue := range queues {
		var err error
		if due[i], err = c.store.Due(ctx, queue, now, window); err != nil {
			return nil, nil, err
		}
		longest = max(longest, len(due[i]))
	}
	if longest == 0 {
		return nil, nil, nil
	}

	var batch []string
	waiting := make(map[string]time.Time, longest)
	for place := range longest {
		for _, sites := range due {
			if place >= len(sites) {
				continue
			}
			site := sites[place]
			if _, twice := waiting[site]; twice {
				continue // it changed queues between two calls
			}
			if waiting[site] = offered[site]; now.Sub(offered[site]) >= offerAgain {
				batch, waiting[site] = append(batch, site), now
			}
		}
	}
	return batch, waiting, nil
}
