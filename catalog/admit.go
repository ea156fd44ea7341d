package catalog

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// waitingRoom bounds the tracked sites that await their first check, over
	// all processes, so that a real one never has much spam ahead of it.
	waitingRoom = 256

	admitBatch   = 500 // sites read from the store in one round
	admitTick    = 100 * time.Millisecond
	admitStalled = 500 * time.Millisecond // while room or tokens are lacking
	admitRetry   = 5 * time.Second
	admitGiveUp  = 15 * time.Minute // without progress, as on a closed database; Track and Dispatch start it again
)

func (c *Catalog) startAdmitting() {
	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop == nil && t.backlog.waiting() {
		var ctx context.Context
		ctx, t.stop = context.WithCancel(context.Background())
		t.lastProgress = time.Now()
		time.AfterFunc(0, func() { c.admitRound(ctx) })
	}
}

// stopAdmitting ends any call of the store that Track has caused. The backlog stays.
func (c *Catalog) stopAdmitting() {
	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		t.stop()
		t.stop = nil
	}
}

// admitRound moves some of the backlog to the store, and schedules the next round if
// any is left. It runs on a timer, so that a Catalog needs no Close.
func (c *Catalog) admitRound(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	handled, err := c.admitSome(ctx)
	wait := admitTick
	if err != nil && ctx.Err() == nil {
		c.log.Error("catalog: cannot store tracked sites", "error", err)
		wait = admitRetry
	} else if handled == 0 {
		wait = admitStalled
	}

	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if handled > 0 {
		t.lastProgress = time.Now()
	}
	if t.backlog.waiting() && time.Since(t.lastProgress) < admitGiveUp {
		time.AfterFunc(wait, func() { c.admitRound(ctx) })
	} else {
		t.stop()
		t.stop = nil
	}
}

func (c *Catalog) admitSome(ctx context.Context) (handled int, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	waiting, err := c.store.Due(ctx, QueueTracked, clock(), waitingRoom)
	if err != nil {
		return 0, err
	}
	t, room := &c.tracker, waitingRoom-len(waiting)
	for ; handled < admitBatch; handled++ {
		t.mu.Lock()
		seen, ok := t.backlog.pop()
		t.mu.Unlock()
		if !ok {
			break
		}
		if t.knows(seen.site) {
			continue
		}
		switch err := c.admit(ctx, seen, &room); {
		case errors.Is(err, errDomainFull):
			c.noteRefusal(err)
			c.counts.refused.Add(1)
		case errors.Is(err, errTooManyNames):
			c.noteRefusal(err)
			c.queue(seen)
			return handled, nil
		case err != nil:
			c.queue(seen)
			return handled, err
		}
	}
	return handled, nil
}

// admit stores a site if it is new and there is room, which it counts down. Of any other it notes that it was seen.
func (c *Catalog) admit(ctx context.Context, seen sighting, room *int) error {
	t := &c.tracker
	hash := t.hash(seen.site)
	var refusal error
	var isNew bool
	err := c.checkParents(ctx, seen.site)
	if err == nil {
		err = c.update(ctx, seen.site, func(rec *Record) action {
			now := clock()
			isNew, refusal = rec.Version == 0 || rec.due(now) && rec.gaveUp(now), nil
			// A site that Add brought and that still waits is wanted now.
			wanted := rec.State == Added && rec.due(now) && (rec.Queue == QueueBackfill || rec.Queue == QueueAdded)
			switch {
			case !isNew && !wanted && c.seenLongAgo(*rec):
				rec.SeenAt = now
				return save
			case !isNew && !wanted:
				return leave
			case *room <= 0:
				refusal = errTooManyNames
				return leave
			case isNew:
				if refusal = t.allow(seen.site, seen.count); refusal != nil {
					return leave
				}
				*rec = Record{Site: rec.Site, Domain: rec.Domain, State: Tracked, SeenAt: now}
			}
			rec.Queue, rec.NextCheck = QueueTracked, now
			*room--
			return save
		})
	}
	if refusal != nil || err != nil && !errors.Is(err, ErrOptedOut) {
		return cmp.Or(err, refusal)
	}
	if isNew {
		c.counts.admitted.Add(1)
	}
	t.learn(hash)
	return nil
}

func (c *Catalog) noteRefusal(why error) {
	c.tracker.complain.Do(func() { c.log.Warn("catalog: new sites are held back or dropped", "reason", why) })
}

// learn notes that a site needs no more attention from Track.
func (t *tracker) learn(hash uint64) {
	// Backdated at random, or all that a process learns as it starts would expire together.
	t.tables().sites.set(hash, t.minute()-rand.Uint32N(knownMinutes/2))
	t.tables().counts.set(hash, 0)
}
