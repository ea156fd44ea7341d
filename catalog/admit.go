package catalog

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// New sites that Track may write, for each process. A site seen only once
	// needs a token of both kinds.
	admissionBurst = 10_000
	admissionRate  = 10  // a second
	oneOffRate     = 0.2 // a second

	// waitingRoom bounds the tracked sites that await their first check, over
	// all processes, so that a real one never has much spam ahead of it.
	waitingRoom = 256

	// Memory for each level of candidates. Those seen once get more while
	// nothing is being refused: a process that has just started knows no site,
	// and must not lose the new ones among all those that are stored.
	stackBytes     = 1 << 20
	deepStackBytes = 16 << 20

	admitBatch   = 500 // sites read from the store in one round
	admitTick    = 100 * time.Millisecond
	admitStalled = 500 * time.Millisecond // while room or tokens are lacking
	admitTimeout = 10 * time.Second
	admitRetry   = 5 * time.Second
	admitGiveUp  = 15 * time.Minute // without progress, as on a closed database; Track and Dispatch start it again
)

func (c *Catalog) startAdmitting() {
	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.admitting && t.best() >= 0 {
		t.admitting, t.lastProgress = true, time.Now()
		time.AfterFunc(0, c.admit)
	}
}

// admit moves candidates to the store for one round, and schedules the next if
// any are left. It runs on a timer, so that a Catalog needs no Close.
func (c *Catalog) admit() {
	ctx, cancel := context.WithTimeout(context.Background(), admitTimeout)
	defer cancel()
	handled, err := c.admitSome(ctx)
	wait := admitTick
	if err != nil {
		c.log.Error("catalog: cannot store tracked sites", "error", err)
		wait = admitRetry
	} else if handled == 0 {
		wait = admitStalled
	}

	t := &c.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if handled > 0 {
		t.lastProgress = time.Now()
	}
	t.refusing = t.refusing && t.best() >= 0
	t.admitting = t.best() >= 0 && time.Since(t.lastProgress) < admitGiveUp
	if t.admitting {
		time.AfterFunc(wait, c.admit)
	}
}

func (c *Catalog) admitSome(ctx context.Context) (handled int, err error) {
	waiting, err := c.store.Due(ctx, QueueTracked, clock(), waitingRoom)
	if err != nil {
		return 0, err
	}
	t, room := &c.tracker, waitingRoom-len(waiting)
	for ; handled < admitBatch; handled++ {
		site, level := t.pop()
		if level < 0 {
			break
		}
		hash, refused := t.hash(site), false
		err := c.checkParents(ctx, site)
		if err == nil {
			err = c.update(ctx, site, func(rec *Record) action {
				now := clock()
				if rec.Version != 0 && (rec.Queue != QueueBackfill || !rec.due(now)) {
					return leave
				}
				if refused = room <= 0 || !t.allow(level); refused {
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
			t.push(site, level)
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

func (t *tracker) allow(level int) bool {
	return t.admissions.Tokens() >= 1 && (level > 0 || t.oneOffs.Allow()) && t.admissions.Allow()
}

func (t *tracker) push(site string, level int) {
	budget := stackBytes
	if level == 0 && !t.refusing {
		budget = deepStackBytes
	}
	t.candidates[level].push(site, budget)
}

// pop takes the latest of the unknown candidates seen most often. The level is
// -1 if there is none.
func (t *tracker) pop() (site string, level int) {
	for {
		t.mu.Lock()
		if level = t.best(); level >= 0 {
			site = t.candidates[level].pop()
		}
		t.mu.Unlock()
		if level < 0 || !t.knows(site) {
			return site, level
		}
	}
}

func (t *tracker) best() int {
	level := levels - 1
	for level >= 0 && len(t.candidates[level].sites) == 0 {
		level--
	}
	return level
}

// A stack holds the latest sites that fit in a budget of memory.
type stack struct {
	sites []string
	bytes int
}

func weight(site string) int { return len(site) + 32 }

func (s *stack) push(site string, budget int) {
	s.sites, s.bytes = append(s.sites, site), s.bytes+weight(site)
	for s.bytes > budget {
		s.bytes -= weight(s.sites[0])
		s.sites[0], s.sites = "", s.sites[1:]
	}
}

func (s *stack) pop() string {
	last := len(s.sites) - 1
	site := s.sites[last]
	s.sites[last], s.sites, s.bytes = "", s.sites[:last], s.bytes-weight(site)
	if last == 0 {
		s.sites = nil
	}
	return site
}
