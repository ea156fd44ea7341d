package catalog

import (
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
	if t.stop == nil && t.candidates.waiting() {
		var ctx context.Context
		ctx, t.stop = context.WithCancel(context.Background())
		t.lastProgress = time.Now()
		time.AfterFunc(0, func() { c.admit(ctx) })
	}
}

// stopAdmitting ends any call of the store that Track has caused. The candidates stay.
func (c *Catalog) stopAdmitting() {
	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		t.stop()
		t.stop = nil
	}
}

// admit moves candidates to the store for one round, and schedules the next if
// any are left. It runs on a timer, so that a Catalog needs no Close.
func (c *Catalog) admit(ctx context.Context) {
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
	t.refusing = t.refusing && t.candidates.waiting()
	if t.candidates.waiting() && time.Since(t.lastProgress) < admitGiveUp {
		time.AfterFunc(wait, func() { c.admit(ctx) })
	} else {
		t.stop()
		t.stop = nil
	}
}

func (c *Catalog) admitSome(ctx context.Context) (handled int, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := c.audit(ctx); err != nil {
		return 0, err
	}
	waiting, err := c.store.Due(ctx, QueueTracked, clock(), waitingRoom)
	if err != nil {
		return 0, err
	}
	t, room := &c.tracker, waitingRoom-len(waiting)
	for ; handled < admitBatch; handled++ {
		site, lane := t.pop()
		if site == "" {
			break
		}
		hash, refused := t.hash(site), false
		err := c.checkParents(ctx, site)
		if err == nil {
			err = c.update(ctx, site, func(rec *Record) action {
				now := clock()
				// A site that Add brought and that still waits is wanted now.
				if rec.Version != 0 && (rec.Queue != QueueBackfill && rec.Queue != QueueAdded || !rec.due(now)) {
					return leave
				}
				if refused = room <= 0 || !t.allow(site); refused {
					return leave
				}
				if rec.Version == 0 {
					rec.State = Tracked
				}
				rec.Queue, rec.NextCheck = QueueTracked, now
				room--
				return save
			})
		}
		if refused || err != nil && !errors.Is(err, ErrOptedOut) {
			t.mu.Lock()
			t.refusing = refused
			t.candidates.putBack(site, lane)
			t.mu.Unlock()
			return handled, err
		}
		t.learn(hash)
	}
	return handled, nil
}

// learn notes that a site needs no more attention from Track.
func (t *tracker) learn(hash uint64) {
	// Backdated at random, or all that a process learns as it starts would expire together.
	t.tables().sites.set(hash, t.minute()-rand.Uint32N(knownMinutes/2))
	t.tables().counts.set(hash, 0)
}

// pop takes the next candidate that needs attention, or "".
func (t *tracker) pop() (site string, lane int) {
	for {
		t.mu.Lock()
		site, lane = t.candidates.pop()
		t.mu.Unlock()
		if site == "" {
			return "", 0
		}
		// One seen more often since has a place at a higher level.
		count, _ := t.tables().counts.get(t.hash(site))
		if !t.knows(site) && (lane >= len(levels)-1 || count < levels[lane+1]) {
			return site, lane
		}
	}
}
