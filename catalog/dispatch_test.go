package catalog_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
)

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// The bubble panics if it ends while a call is still blocked.
func TestRunLeavesNoCallOfTheStoreBehind(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		var calls atomic.Int64
		w.store.failWith(func(ctx context.Context) error {
			calls.Add(1)
			defer calls.Add(-1)
			return hang(ctx)
		})
		stop := w.run(w.Catalog, 2)
		w.Track("a.com")
		w.pass(time.Second)
		stop()
		if w.pass(7 * time.Second); calls.Load() != 0 {
			t.Errorf("%d calls are left", calls.Load())
		}
	})
}

func TestRunOutlastsAnyOneStuckCall(t *testing.T) {
	for stuck := range int64(24) {
		simulate(t, catalog.Config{}, func(w *world) {
			w.serve("a.com")
			w.must(w.Add(w.ctx, "a.com"))
			var calls atomic.Int64
			w.store.failWith(func(ctx context.Context) error {
				if calls.Add(1) == stuck+1 {
					return hang(ctx)
				}
				return nil
			})
			w.run(w.Catalog, 1)
			w.pass(3 * time.Minute)
			if w.store.failWith(nil); !w.shows("a.com") {
				t.Errorf("no icon after call %d", stuck)
			}
		})
	}
}

func TestIdleStoreIsAskedLittle(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("own.com", "other.com")
		cat := catalog.New(struct{ catalog.Store }{w.store}, w.cfg)
		var twice atomic.Int64
		w.store.failWith(func(context.Context) error { twice.Add(1); return nil })
		w.run(cat, 1)
		if w.pass(time.Hour + time.Second); twice.Load()/2 > 2500 {
			t.Errorf("%d calls in an hour", twice.Load()/2)
		}
		w.must(cat.Add(w.ctx, "own.com"))
		if w.pass(time.Millisecond); !w.shows("own.com") {
			t.Error("its own write did not wake it")
		}
		w.pass(time.Minute)
		w.must(w.Add(w.ctx, "other.com"))
		if w.pass(15 * time.Second); !w.shows("other.com") {
			t.Error("a site that another process added is waiting")
		}
	})
}

// A check needs a read, a claim and a write. Asking what is due must add little to those.
func TestStoreCallsOfACheck(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		sites := names("s", 1000)
		for i, site := range sites {
			w.web.Set("https://"+site+"/favicon.ico", slowly(time.Duration(5+i%20)*time.Millisecond, goodIcon))
		}
		w.must(w.Add(w.ctx, sites...))
		var twice atomic.Int64
		w.store.failWith(func(context.Context) error { twice.Add(1); return nil })
		w.run(catalog.New(struct{ catalog.Store }{w.store}, w.cfg), 32)
		w.pass(time.Second)
		if calls := twice.Load() / 2; calls > 3200 || w.checked(sites[999]) != 1 {
			t.Errorf("%d calls for %d checks", calls, len(sites))
		}
	})
}
