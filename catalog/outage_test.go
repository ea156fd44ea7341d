package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// runQueued does what a job queue does: one catalog dispatches, and others, which share no memory with it, refresh.
func (w *world) runQueued() {
	jobs := make(chan string, 1<<16)
	go w.replica().Dispatch(w.ctx, func(_ context.Context, sites []string) error { //nolint:errcheck // it is that of ctx
		for _, site := range sites {
			if len(jobs) < 64 { // a queue that loses jobs will do
				jobs <- site
			}
		}
		return nil
	})
	for _, cat := range []*catalog.Catalog{w.replica(), w.replica()} {
		go func() {
			for {
				select {
				case site := <-jobs:
					_ = cat.Refresh(w.ctx, site)
				case <-w.ctx.Done():
					return
				}
			}
		}()
	}
}

func TestOutageCostsNoIcon(t *testing.T) {
	for _, tt := range []struct {
		name     string
		schedule catalog.Schedule
		period   time.Duration
	}{{"monthly", catalog.Monthly, 30 * day}, {"weekly", catalog.Weekly, 7 * day}} {
		for _, n := range []int{2, 20} {
			for _, queued := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, %d sites, queued %t", tt.name, n, queued), func(t *testing.T) {
					t.Parallel()
					simulate(t, catalog.Config{Schedule: tt.schedule}, func(w *world) { outage(w, names("s", n), tt.period, queued) })
				})
			}
		}
	}
}

func outage(w *world, sites []string, period time.Duration, queued bool) {
	w.serve(append(sites, "new.com")...)
	w.must(w.Add(w.ctx, sites...))
	for _, site := range sites {
		w.must(w.Refresh(w.ctx, site))
	}
	// Every site comes due during the outage, and the refresher starts in the middle of it.
	w.pass(period * 95 / 100)
	w.offline.Store(true)
	w.attempts.Store(0)
	if queued {
		w.runQueued()
	} else {
		w.run(w.replica(), 4)
	}
	w.must(w.Add(w.ctx, "new.com"))
	for hour := range 48 {
		w.pass(time.Hour)
		for _, site := range sites {
			if !w.shows(site) {
				w.Fatalf("hour %d: %s has lost its icon", hour, site)
			}
		}
	}
	if n := w.attempts.Load(); n == 0 || n > 48*60*4 {
		w.Errorf("%d requests during the outage", n)
	}

	w.offline.Store(false)
	w.pass(20 * time.Minute)
	for _, site := range sites {
		if rec := w.record(site); rec.History != (catalog.History{Successes: 2}) || !rec.Shown() {
			w.Errorf("%s: %+v", site, rec.History)
		}
	}
	if !w.shows("new.com") || w.checked("new.com") != 1 {
		w.Errorf("the site added during the outage: %+v", w.record("new.com"))
	}
}

func TestOutageInMidRun(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		sites := names("s", 100)
		w.must(w.Add(w.ctx, sites...))
		for _, site := range sites {
			w.web.Set("https://"+site+"/favicon.ico", slowly(time.Second, goodIcon))
			w.must(w.Refresh(w.ctx, site))
		}
		w.pass(8 * day)
		w.run(w.Catalog, 8)
		w.pass(4500 * time.Millisecond)
		// As behind a proxy that has lost its uplink. One site still answers.
		for _, site := range sites[1:] {
			w.answer(site, favicontest.Status(502))
		}
		w.pass(time.Hour)
		for _, site := range sites {
			if !w.shows(site) {
				t.Fatalf("%s has lost its icon", site)
			}
		}
	})
}

func TestManyDeadSitesAreNoOutage(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		dead, alive := names("dead", 20), names("alive", 20)
		w.serve(append(dead, alive...)...)
		w.must(w.Add(w.ctx, append(dead, alive...)...))
		w.run(w.Catalog, 4)
		w.pass(time.Hour)
		for _, site := range dead {
			w.answer(site, nil)
		}
		w.pass(7*day + time.Hour)
		for i := range dead {
			if w.shows(dead[i]) || w.checked(alive[i]) != 2 {
				t.Errorf("%+v, and %d checks of a live site", w.record(dead[i]).History, w.checked(alive[i]))
			}
		}
	})
}

func TestRefreshReportsThePause(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("a.com", "b.com")
		w.must(w.Add(w.ctx, "a.com", "b.com"))
		w.must(errors.Join(w.Refresh(w.ctx, "a.com"), w.Refresh(w.ctx, "b.com")))
		w.pass(31 * day)
		w.offline.Store(true)
		for _, site := range []string{"a.com", "b.com"} {
			if err := w.Refresh(w.ctx, site); !errors.Is(err, catalog.ErrPaused) {
				t.Errorf("%s: %v", site, err)
			}
		}
	})
}

func TestNewSiteEndsAFalsePause(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		sites := names("s", 3)
		w.serve(append(sites, "new.com")...)
		w.must(w.Add(w.ctx, sites...))
		w.run(w.Catalog, 8)
		w.pass(time.Hour)
		for _, site := range sites {
			w.answer(site, nil)
		}
		w.pass(31 * day)
		w.Track("new.com")
		if w.pass(5 * time.Second); !w.shows("new.com") || w.checked(sites[0]) > 2 {
			t.Fatal("the new site is waiting, or there was no pause")
		}
		if w.pass(time.Hour); w.record(sites[0]).History.Streak != 1 {
			t.Errorf("got %+v", w.record(sites[0]))
		}
	})
}
