package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
	if n := w.attempts.Load(); n == 0 || n > int64(150*(len(sites)+2)) {
		w.Errorf("%d requests during the outage", n)
	}

	w.offline.Store(false)
	w.pass(6*time.Hour + 20*time.Minute)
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
		w.pass(7*day + 12*time.Hour)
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

// Sites that have all died look like an outage, for as long as nothing else answers.
func TestNewSiteEndsAFalseOutage(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		sites := names("s", 3)
		w.serve(append(sites, "new.com")...)
		w.must(w.Add(w.ctx, sites...))
		w.run(w.Catalog, 8)
		w.pass(time.Hour)
		for _, site := range sites {
			w.answer(site, nil)
		}
		if w.pass(20 * day); !w.shows(sites[0]) || !w.Stats().NetworkDown {
			t.Fatalf("got %+v", w.Stats())
		}
		w.Track("new.com")
		if w.pass(time.Minute); !w.shows("new.com") || w.Stats().NetworkDown {
			t.Fatalf("got %+v", w.Stats())
		}
		if w.pass(3 * day); w.shows(sites[0]) {
			t.Errorf("got %+v", w.record(sites[0]))
		}
	})
}

func TestLoneSiteIsBelievedAfterThreeDays(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		w.serve("a.com")
		w.must(errors.Join(w.Add(w.ctx, "a.com"), w.Refresh(w.ctx, "a.com")))
		w.answer("a.com", nil)
		w.run(w.Catalog, 1)
		if w.pass(9 * day); !w.shows("a.com") {
			t.Error("the icon went too soon")
		}
		if w.pass(2 * day); w.shows("a.com") {
			t.Error("the icon is still shown")
		}
	})
}

func TestOnlyASitesOwnStatusIsProof(t *testing.T) {
	for status, ours := range map[int]bool{503: false, 429: false, 502: true, 504: true, 407: true} {
		simulate(t, catalog.Config{}, func(w *world) {
			w.serve("a.com", "b.com")
			w.must(errors.Join(w.Add(w.ctx, "a.com", "b.com"), w.Refresh(w.ctx, "a.com"), w.Refresh(w.ctx, "b.com")))
			w.pass(30 * day)
			w.answer("a.com", favicontest.Status(status))
			w.answer("b.com", favicontest.Status(status))
			if err := w.Refresh(w.ctx, "a.com"); errors.Is(err, catalog.ErrPaused) != ours {
				t.Errorf("status %d: %v", status, err)
			}
		})
	}
}

func TestRetryAfterIsKept(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.answer("a.com", http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Retry-After", "36000")
			rw.WriteHeader(http.StatusTooManyRequests)
		}))
		w.must(errors.Join(w.Add(w.ctx, "a.com"), w.Refresh(w.ctx, "a.com")))
		if wait := time.Until(w.record("a.com").NextCheck); wait != 10*time.Hour {
			t.Errorf("the next check is in %v", wait)
		}
	})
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
			w.pass(7 * time.Hour)
			for _, site := range sites {
				if !w.shows(site) {
					t.Errorf("beside %d others: %+v", len(old), w.record(site))
				}
			}
		})
	}
}

func TestSubmitBehindAGatewayKeepsTheIcon(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("a.com", "b.com")
		w.must(errors.Join(w.Add(w.ctx, "a.com", "b.com"), w.Refresh(w.ctx, "a.com"), w.Refresh(w.ctx, "b.com")))
		w.pass(time.Minute)
		w.answer("a.com", nil)
		w.answer("b.com", nil)
		w.web.Set("http://a.com/favicon.ico", favicontest.PNG(48))
		if _, _, err := w.Submit(w.ctx, "a.com"); !errors.Is(err, catalog.ErrPaused) || w.record("a.com").Icon.Width != 32 {
			t.Errorf("got %v", err)
		}
		// Once the network is proven, it is the site that has changed.
		w.serve("b.com")
		w.pass(10 * time.Minute)
		_, _, err := w.Submit(w.ctx, "a.com")
		if rec := w.record("a.com"); err != nil || rec.Icon.Width != 48 || rec.Origin != "http://a.com" {
			t.Errorf("got %v, %+v", err, rec)
		}
	})
}
