package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

func TestCallersOfGetShareOneLookup(t *testing.T) {
	for _, running := range []bool{false, true} {
		simulate(t, catalog.Config{}, func(w *world) {
			w.web.Set("https://a.com/favicon.ico", slowly(3*time.Second, goodIcon))
			if running {
				w.run(w.replica(), 2)
			}
			cats := []*catalog.Catalog{w.Catalog, w.replica()}
			var wg sync.WaitGroup
			start := time.Now()
			for i := range 20 {
				wg.Go(func() {
					if icon, err := cats[i%2].Get(w.ctx, "https://www.a.com/x"); err != nil || icon.Width != 32 {
						t.Errorf("got %v", err)
					}
				})
			}
			wg.Wait()
			if w.checked("a.com") != 1 || w.record("a.com").State != catalog.Tracked || time.Since(start) > 4*time.Second {
				t.Errorf("%d checks in %v", w.checked("a.com"), time.Since(start))
			}
		})
	}
}

func TestGetGoesOnWhenItsCallerGivesUp(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.web.Set("https://a.com/favicon.ico", slowly(3*time.Second, goodIcon))
		ctx, cancel := context.WithTimeout(w.ctx, time.Second)
		defer cancel()
		if _, err := w.Get(ctx, "a.com"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if w.pass(3 * time.Second); !w.shows("a.com") {
			t.Error("the icon was not stored")
		}
	})
}

func TestGetAsksAnIconlessSiteOnlyWhenItIsDue(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.answer("bare.com", favicontest.Status(404))
		w.must(w.OptOut(w.ctx, "private.com"))
		for range 3 {
			for _, ref := range []string{"bare.com", "dead.com", "private.com", "localhost", ""} {
				if _, err := w.Get(w.ctx, ref); !errors.Is(err, catalog.ErrNoIcon) {
					t.Errorf("%s: %v", ref, err)
				}
			}
		}
		if got, want := w.Stats(), (catalog.Stats{NotFound: 1, Unreachable: 1, Doubts: 1, Admitted: 2, LastRefresh: time.Now().UTC()}); got != want {
			t.Errorf("got %+v", got)
		}
		w.serve("bare.com", "dead.com")
		w.pass(30 * day)
		for _, site := range []string{"bare.com", "dead.com"} {
			if _, err := w.Get(w.ctx, site); err != nil {
				t.Errorf("%s: %v", site, err)
			}
		}
	})
}

func TestGetKeepsTheBoundsOfTrack(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		for i := range 450 {
			site := fmt.Sprintf("s%d.github.io", i)
			w.serve(site)
			if _, err := w.Get(w.ctx, site); errors.Is(err, catalog.ErrNoIcon) != (i >= 400) {
				t.Fatalf("%s: %v", site, err)
			}
		}
		if stats := w.Stats(); stats.Admitted != 400 || stats.Found != 400 || stats.Refused != 50 {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestGetPassesABackfill(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("s150.com")
		w.must(w.Add(w.ctx, names("s", 200)...))
		if _, err := w.Get(w.ctx, "s150.com"); err != nil || w.record("s150.com").State != catalog.Added {
			t.Errorf("got %v", err)
		}
	})
}

func TestGetPassesNamesThatHang(t *testing.T) {
	const timeout = 30 * time.Second
	simulate(t, catalog.Config{Policy: favicon.Policy{Timeout: timeout}}, func(w *world) {
		w.serve("real.com")
		var wg sync.WaitGroup
		for _, site := range names("spam", 2000) {
			w.answer(site, favicontest.Hang())
			wg.Go(func() { _, _ = w.Get(w.ctx, site) })
		}
		if w.pass(time.Second); w.attempts.Load() != 128 {
			t.Errorf("%d requests at once", w.attempts.Load())
		}
		start := time.Now()
		if _, err := w.Get(w.ctx, "real.com"); err != nil || time.Since(start) > timeout {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		wg.Wait()

		// Those that gave up waiting have neither kept a place nor made one.
		before := w.attempts.Load()
		for _, site := range names("more", 200) {
			w.answer(site, favicontest.Hang())
			wg.Go(func() { _, _ = w.Get(w.ctx, site) })
		}
		if w.pass(time.Second); w.attempts.Load()-before != 128 {
			t.Errorf("afterwards, %d requests at once", w.attempts.Load()-before)
		}
		wg.Wait()
	})
}

func TestRecheck(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		w.serve("a.com", "canary.com")
		w.answer("bare.com", favicontest.Status(404))
		w.run(w.Catalog, 2)
		for _, site := range []string{"a.com", "bare.com", "canary.com"} {
			w.Track(site)
		}
		recheck := func(site string) catalog.Record {
			w.pass(time.Hour)
			w.must(w.Recheck(w.ctx, site))
			w.pass(time.Minute)
			return w.record(site)
		}
		w.pass(time.Minute)
		for _, site := range []string{"a.com", "bare.com"} {
			w.web.Set("https://"+site+"/favicon.ico", favicontest.PNG(48))
			if rec := recheck(site); !rec.Shown() || rec.Icon.Width != 48 || rec.State != catalog.Tracked {
				t.Errorf("got %+v", rec)
			}
		}
		w.offline.Store(true)
		if rec := recheck("a.com"); !rec.Shown() {
			t.Errorf("while offline: %+v", rec)
		}
		w.offline.Store(false)
		w.answer("a.com", favicontest.Status(404))
		if rec := recheck("a.com"); rec.Shown() {
			t.Errorf("got %+v", rec)
		}
		w.must(w.OptOut(w.ctx, "private.com"))
		if !errors.Is(w.Recheck(w.ctx, "private.com"), catalog.ErrOptedOut) || !errors.Is(w.Recheck(w.ctx, "new.com"), catalog.ErrNoRecord) {
			t.Error("a site that is not kept can be rechecked")
		}
	})
}

func TestRecheckOfASilentNameKeepsItForADay(t *testing.T) {
	for name, schedule := range map[string]catalog.Schedule{"Monthly": catalog.Monthly, "Weekly": catalog.Weekly} {
		simulate(t, catalog.Config{Schedule: schedule}, func(w *world) {
			w.serve("canary.com", "died.com")
			w.run(w.Catalog, 2)
			for _, site := range []string{"canary.com", "died.com", "dead.com"} {
				w.Track(site)
			}
			w.pass(time.Hour)
			w.answer("died.com", nil) // Weekly removes its icon at the first failure
			for _, site := range []string{"died.com", "dead.com", "dead.com"} {
				w.must(w.Recheck(w.ctx, site))
				w.pass(time.Minute)
				if rec, err := w.Record(w.ctx, site); err != nil || rec.State != catalog.Tracked || rec.LastError == "" || !rec.DoubtedAt.IsZero() {
					t.Errorf("%s, %s: %+v, %v", name, site, rec, err)
					return
				}
			}
			if w.pass(23 * time.Hour); !w.stored("dead.com") {
				t.Errorf("%s: deleted within a day", name)
			}
			if w.pass(2 * time.Hour); w.stored("dead.com") {
				t.Errorf("%s: kept for more than a day", name)
			}
		})
	}
}

func TestUnpin(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("a.com")
		w.run(w.Catalog, 1)
		w.must(errors.Join(w.Pin(w.ctx, "a.com", pinnedIcon), w.Recheck(w.ctx, "a.com")))
		if w.pass(time.Minute); w.attempts.Load() != 0 {
			t.Error("a pinned site was visited")
		}
		for range 2 {
			w.must(w.Unpin(w.ctx, "a.com"))
			w.pass(time.Minute)
			if rec := w.record("a.com"); rec.Icon.Width != 32 || rec.State != catalog.Added || w.checked("a.com") != 1 {
				t.Errorf("got %+v", rec)
			}
		}
	})
}

type spanKey struct{}

func TestRequestsOfACheckShareItsContext(t *testing.T) {
	var ended []error
	cfg := catalog.Config{CheckContext: func(ctx context.Context, site string) (context.Context, func(error)) {
		return context.WithValue(ctx, spanKey{}, site), func(err error) { ended = append(ended, err) }
	}}
	simulate(t, cfg, func(w *world) {
		var spans []any
		w.answer("a.com", http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
			spans = append(spans, req.Context().Value(spanKey{}))
			http.NotFound(rw, req)
		}))
		_, _ = w.Get(w.ctx, "a.com")
		if fmt.Sprint(spans) != "[a.com a.com a.com]" || len(ended) != 1 || !errors.Is(ended[0], favicon.ErrNotFound) {
			t.Errorf("got %v and %v", spans, ended)
		}
	})
}

func TestForgetAfter(t *testing.T) {
	for after, kept := range map[time.Duration]bool{50 * day: false, 0: true, -1: true} {
		simulate(t, catalog.Config{ForgetAfter: after}, func(w *world) {
			w.serve("once.com", "viewed.com", "old.com")
			w.Track("once.com")
			w.Track("viewed.com")
			// As it was stored before there was a SeenAt.
			w.must(w.store.Put(w.ctx, catalog.Record{Site: "old.com", Version: 1, State: catalog.Tracked, Queue: catalog.QueueTracked, NextCheck: time.Now()}, 0))
			w.run(w.Catalog, 1)
			if w.pass(45 * day); !w.shows("viewed.com") || !w.stored("old.com") || !w.stored("once.com") {
				t.Fatal("a site went too soon")
			}
			if w.pass(45 * day); !w.stored("viewed.com") || w.stored("old.com") != kept || w.stored("once.com") != kept {
				t.Errorf("after %v, the wrong sites are left", after)
			}
		})
	}
}
