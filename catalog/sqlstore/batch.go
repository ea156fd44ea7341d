package sqlstore

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	maxBatch = 256
	// slowBatch, as patience, keeps a stuck connection from holding up the calls that follow.
	slowBatch = 100 * time.Millisecond
)

// A batcher merges concurrent calls, since most of a small call's cost is its
// round trip or its commit. A call that finds it idle starts at once; those that
// come meanwhile make up the next batch.
type batcher[In, Out any] struct {
	// run returns an Out for each In. Its context ends once no caller waits.
	run func(context.Context, []In) ([]Out, error)
	// patience is how long a batch waits for the one before it.
	patience time.Duration

	mu       sync.Mutex
	waiting  []*call[In, Out]
	draining bool
}

type call[In, Out any] struct {
	ctx  context.Context
	in   In
	out  Out
	err  error
	done chan struct{}
}

// do returns in's result, or the error of its whole batch.
func (b *batcher[In, Out]) do(ctx context.Context, in In) (out Out, err error) {
	mine := &call[In, Out]{ctx: ctx, in: in, done: make(chan struct{})}
	b.mu.Lock()
	b.waiting = append(b.waiting, mine)
	if !b.draining {
		b.draining = true
		go b.drain()
	}
	b.mu.Unlock()
	select {
	case <-mine.done:
		return mine.out, mine.err
	case <-ctx.Done():
		return out, ctx.Err()
	}
}

// drain runs batches until none is left, or until one is so slow that another drain has taken over.
func (b *batcher[In, Out]) drain() {
	for {
		runtime.Gosched() // on a busy machine, more calls join; on an idle one, it takes no time
		calls := b.take()
		if len(calls) == 0 {
			return
		}
		takeOver := time.AfterFunc(b.patience, b.drain)
		b.runBatch(calls)
		if !takeOver.Stop() {
			return
		}
	}
}

// take returns the next calls whose callers still wait.
func (b *batcher[In, Out]) take() (calls []*call[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for ; len(b.waiting) > 0 && len(calls) < maxBatch; b.waiting = b.waiting[1:] {
		if c := b.waiting[0]; c.ctx.Err() == nil {
			calls = append(calls, c)
		}
		b.waiting[0] = nil
	}
	b.draining = len(calls) > 0
	return calls
}

func (b *batcher[In, Out]) runBatch(calls []*call[In, Out]) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(calls[0].ctx))
	defer cancel()
	defer context.AfterFunc(calls[0].ctx, func() {
		for _, c := range calls {
			select {
			case <-c.ctx.Done():
			case <-c.done:
			}
		}
		cancel()
	})()

	ins := make([]In, len(calls))
	for i, c := range calls {
		ins[i] = c.in
	}
	outs, err := b.run(ctx, ins)
	for i, c := range calls {
		if err == nil {
			c.out = outs[i]
		} else {
			c.err = cmp.Or(c.ctx.Err(), err)
		}
		close(c.done)
	}
}
