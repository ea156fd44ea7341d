package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// SQLite has one writer, so concurrent writes share one transaction.

type queuedWrite struct {
	ctx context.Context
	do  func(caller) error

	// mu is held from the start of do to the end of its transaction. So a caller
	// who gives up learns whether the write took effect, and has its variables back.
	mu        sync.Mutex
	err       error // of this write alone
	committed bool
}

var errWriteRefused = errors.New("sqlstore: one of a transaction's writes was refused")

func (s *Store) writeInTurn(ctx context.Context, do func(caller) error) error {
	w := &queuedWrite{ctx: ctx, do: do}
	_, err := s.writes.do(ctx, w)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.committed {
		return nil
	}
	return cmp.Or(w.err, err)
}

// commitTogether starts again without any write that the database refuses.
func (s *Store) commitTogether(ctx context.Context, writes []*queuedWrite) ([]struct{}, error) {
	for {
		err := s.whileBusy(ctx, busyLimit, func() error { return s.tryCommit(writes) })
		if !errors.Is(err, errWriteRefused) {
			return make([]struct{}, len(writes)), err
		}
	}
}

func (s *Store) tryCommit(writes []*queuedWrite) error {
	var reached []*queuedWrite
	err := s.transact(context.Background(), func(c caller) error {
		for i, w := range writes {
			w.mu.Lock()
			reached = writes[:i+1]
			if w.err = cmp.Or(w.err, w.ctx.Err()); w.err != nil {
				continue
			}
			if err := w.do(c); isBusy(err) {
				return err
			} else if err != nil {
				w.err = err
				return errWriteRefused
			}
		}
		return nil
	})
	for _, w := range reached {
		w.committed = err == nil && w.err == nil
		w.mu.Unlock()
	}
	return err
}
