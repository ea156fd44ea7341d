package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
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
	if n := w.attempts.Load(); n == 0 || n > int64(150*(len(sites)+2)) {
		w.Errorf("%d requests during the outage", n)
	}

	w.offline.Store(false)
	w.pass(4*time.Hour + 20*time.Minute)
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

func TestDeadSitesEndOnTheSchedule(t *testing.T) {
	for _, n := range []int{2, 12} {
		simulate(t, catalog.Config{}, func(w *world) {
			sites := names("s", n)
			w.serve(sites...)
			w.must(w.Add(w.ctx, append(sites, "never.com")...))
			stop := w.run(w.Catalog, 4)
			w.pass(time.Hour)
			for _, site := range sites {
				w.answer(site, nil)
			}
			// Restarts must not make the doubt start over.
			for range 100 {
				stop()
				stop = w.run(w.replica(), 4)
				w.pass(day)
			}
			for _, site := range sites {
				if w.shows(site) {
					t.Errorf("of %d: %+v", n, w.record(site))
				}
			}
			if got := w.attempts.Load(); got > int64(400*n) {
				t.Errorf("%d requests to %d sites", got, n)
			}
		})
	}
}

func TestDeadCohortIsNoOutage(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		dead, alive := names("dead", 270), names("alive", 16)
		w.serve(append(dead, alive...)...)
		w.run(w.Catalog, 4)
		for _, sites := range [][]string{dead, alive} {
			w.must(w.Add(w.ctx, sites...))
			w.pass(2 * day)
		}
		for _, site := range dead {
			w.answer(site, nil)
		}
		w.pass(3 * day)
		for _, site := range dead {
			if w.shows(site) {
				t.Fatalf("got %+v", w.record(site))
			}
		}
	})
}

func TestA503IsTheSitesUnlessViaProxy(t *testing.T) {
	for _, viaProxy := range []bool{false, true} {
		simulate(t, catalog.Config{Policy: favicon.Policy{ViaProxy: viaProxy}}, func(w *world) {
			w.serve("a.com", "b.com")
			w.must(errors.Join(w.Add(w.ctx, "a.com", "b.com"), w.Refresh(w.ctx, "a.com"), w.Refresh(w.ctx, "b.com")))
			w.pass(30 * day)
			w.answer("a.com", favicontest.Status(503))
			w.answer("b.com", favicontest.Status(503))
			if err := w.Refresh(w.ctx, "a.com"); errors.Is(err, catalog.ErrPaused) != viaProxy {
				t.Errorf("ViaProxy %t: %v", viaProxy, err)
			}
		})
	}
}

func TestOutageDoesNotCountAgainstNewSites(t *testing.T) {
	for _, old := range [][]string{nil, names("old", 5)} {
		simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
			sites := names("s", 4)
			w.serve(append(sites, old...)...)
			w.must(w.Add(w.ctx, old...))
			w.run(w.Catalog, 4)
			w.pass(time.Minute)
			w.offline.Store(true)
			w.Track(sites[0])
			w.pass(time.Second)
			w.must(w.Add(w.ctx, sites[1:]...))
			w.pass(2 * day)
			w.offline.Store(false)
			w.pass(5 * time.Hour)
			for _, site := range sites {
				if !w.shows(site) {
					t.Errorf("beside %d others: %+v", len(old), w.record(site))
				}
			}
		})
	}
}

func TestNoProbeWithNothingAtStake(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		var asked atomic.Int64
		w.web.Set("https://ok.com/favicon.ico", http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
			asked.Add(1)
			goodIcon.ServeHTTP(rw, req)
		}))
		w.must(w.Add(w.ctx, "ok.com", "dead.com"))
		w.run(w.Catalog, 4)
		w.pass(time.Hour)
		asked.Store(0)
		for _, site := range names("spam", 20) {
			w.Track(site)
			w.pass(time.Hour)
		}
		if w.pass(25 * day); asked.Load() != 0 || w.checked("dead.com") != 4 {
			t.Errorf("%d probes, and %d checks of the dead site", asked.Load(), w.checked("dead.com"))
		}
	})
}
