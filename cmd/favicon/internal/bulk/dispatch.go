package bulk

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
)

const (
	tick = 50 * time.Millisecond

	// Results are stored together, since most of a small write's cost is its commit.
	batchSize = 256
	batchTime = 250 * time.Millisecond
)

// A dispatcher hands sites to the workers, and decides what becomes of each lookup: it is a result, it waits for
// proof that our network is good, or it is put off for a 429. One goroutine runs it.
type dispatcher struct {
	network network
	limited rateLimited
	again   []*visit // due before the list's next site
	results []*visit
	busy    int // workers

	saidWaiting bool
}

// A listed site is one to look up, or one whose icon an earlier run found.
type listed struct {
	site  string
	found *canary
}

// dispatch returns when each site of list has its result, or with the reason to stop.
func (r *run) dispatch(ctx context.Context, list <-chan listed, store func([]*visit)) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	todo, done := make(chan *visit, r.Workers), make(chan *visit, r.Workers)
	defer close(todo)
	for range r.Workers {
		helpers.Go(func() {
			for v := range todo {
				if err := r.lookUp(ctx, v); err != nil {
					stop(err)
					return
				}
				done <- v
			}
		})
	}

	d := &dispatcher{network: newNetwork(), limited: newRateLimited()}
	flush := func() {
		if len(d.results) > 0 {
			store(d.results)
			d.results = nil
		}
	}
	defer flush()
	ticks, flushes, verdicts := time.NewTicker(tick), time.NewTicker(batchTime), make(chan verdict, 1)
	defer ticks.Stop()
	defer flushes.Stop()
	for {
		for ; len(d.again) > 0 && d.busy < r.Workers; d.busy++ {
			todo <- d.again[0]
			d.again = d.again[1:]
		}
		idle := list == nil && d.busy == 0
		if idle && !d.limited.isEmpty() && !d.saidWaiting {
			d.saidWaiting = true
			r.warn(fmt.Errorf("coming back slowly to %s that said 429 Too Many Requests", english.Plural(len(d.limited.waiting), "site", "")))
		}
		last := idle && d.limited.isEmpty()
		if last && d.network.isSettled() {
			return nil
		}
		if check := d.network.checkIfDue(time.Now(), last); check != nil {
			helpers.Go(func() { verdicts <- check(ctx, r) })
		}
		if len(d.results) >= batchSize || d.busy == 0 && len(list) == 0 {
			flush()
		}
		next := list
		if d.busy == r.Workers || d.network.isFull() || d.limited.isFull() {
			next = nil
		}
		select {
		case entry, more := <-next:
			if !more {
				list = nil
			} else if entry.found != nil {
				d.network.addCanary(*entry.found)
			} else if v := (&visit{Result: Result{Site: entry.site}}); !d.limited.putOffUnasked(v, time.Now()) {
				d.again = append(d.again, v)
			}
		case v := <-done:
			d.busy--
			d.take(v)
		case verdict := <-verdicts:
			if err := d.network.accept(verdict); err != nil {
				return err
			}
		case <-ticks.C:
			d.comeBack(time.Now())
		case <-flushes.C:
			flush()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		stand, again := d.network.release()
		d.results, d.again = append(d.results, stand...), append(d.again, again...)
	}
}

func (d *dispatcher) take(v *visit) {
	if d.network.learnFrom(v); !d.limited.putOff(v) {
		d.judge(v)
	}
}

func (d *dispatcher) judge(v *visit) {
	if v.isBeyondDoubt() {
		d.results = append(d.results, v)
	} else {
		d.network.hold(v)
	}
}

func (d *dispatcher) comeBack(now time.Time) {
	for _, v := range d.limited.giveUp(now) {
		d.judge(v)
	}
	if len(d.again) == 0 { // or they would start in a burst
		d.again = d.limited.takeDue(now)
	}
}
