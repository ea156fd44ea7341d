package catalog_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

var pinnedIcon = imagetest.PNG(16, "pinned")

func TestReplicasVisitEachSiteOnce(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		sites := names("s", 300)
		for _, site := range sites {
			w.web.Set("https://"+site+"/favicon.ico", slowly(time.Second, goodIcon))
		}
		w.must(w.Add(w.ctx, sites...))
		for range 3 {
			w.run(w.replica(), 8)
		}
		w.pass(20 * time.Second)
		for _, site := range sites {
			w.must(w.Refresh(w.ctx, site))
			if w.checked(site) != 1 || !w.shows(site) {
				t.Fatalf("%s was checked %d times", site, w.checked(site))
			}
		}
	})
}

func TestRecheckIsConditionalAndSaysWhy(t *testing.T) {
	cfg := catalog.Config{UserAgent: func(reason catalog.Reason) string { return "Bot " + string(reason) }}
	simulate(t, cfg, func(w *world) {
		var seen []string
		w.web.Set("https://a.com/favicon.ico", http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
			seen = append(seen, req.UserAgent()+" "+req.Header.Get("If-None-Match"))
			rw.Header().Set("ETag", `"v1"`)
			http.ServeContent(rw, req, "", time.Time{}, bytes.NewReader(pinnedIcon))
		}))
		w.must(w.Add(w.ctx, "a.com"))
		w.must(w.Refresh(w.ctx, "https://WWW.a.com/any/form"))
		w.pass(30 * day)
		w.must(w.Refresh(w.ctx, "a.com"))
		if rec := w.record("a.com"); !bytes.Equal(rec.Icon.Data, pinnedIcon) || rec.History.Successes != 2 {
			t.Errorf("got %+v", rec)
		}
		_, _, err := w.Submit(w.ctx, "a.com")
		if want := []string{"Bot finder ", `Bot monitor "v1"`, "Bot submitter "}; err != nil || !slices.Equal(seen, want) {
			t.Errorf("got %q, %v", seen, err)
		}
	})
}

func TestChangesDuringAFetchStand(t *testing.T) {
	const site = "a.com"
	for name, tt := range map[string]struct {
		change func(*world) error
		want   func(catalog.Record) bool
	}{
		"OptOut": {
			func(w *world) error { return w.OptOut(w.ctx, site) },
			func(rec catalog.Record) bool { return rec.State == catalog.OptedOut && rec.Icon == nil },
		},
		"Pin": {
			func(w *world) error { return w.Pin(w.ctx, site, pinnedIcon) },
			func(rec catalog.Record) bool { return bytes.Equal(rec.Icon.Data, pinnedIcon) && rec.NextCheck.IsZero() },
		},
		"Forget": {
			func(w *world) error { return w.Forget(w.ctx, site) },
			func(rec catalog.Record) bool { return rec.Version == 0 },
		},
		"Forget, then Add": {
			func(w *world) error { return errors.Join(w.Forget(w.ctx, site), w.Add(w.ctx, site)) },
			func(rec catalog.Record) bool { return rec.Icon == nil && rec.Queue == catalog.QueueAdded },
		},
		"Add keeps the result": {
			func(w *world) error { return w.Add(w.ctx, site) },
			func(rec catalog.Record) bool { return rec.State == catalog.Added && rec.Shown() },
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, catalog.Config{}, func(w *world) {
				w.web.Set("https://a.com/favicon.ico", slowly(2*time.Second, goodIcon))
				w.Track(site)
				w.pass(time.Second)
				done := make(chan error)
				go func() { done <- w.replica().Refresh(w.ctx, site) }()
				w.pass(time.Second)
				w.must(errors.Join(tt.change(w), <-done))
				if rec, _ := w.Record(w.ctx, site); w.checked(site) != 1 || !tt.want(rec) {
					t.Errorf("got %+v", rec)
				}
			})
		})
	}
}

func TestCancellingGivesTheClaimBack(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.answer("a.com", favicontest.Hang())
		w.must(w.Add(w.ctx, "a.com"))
		stop := w.run(w.Catalog, 1)
		w.pass(time.Second)
		if rec := w.record("a.com"); !rec.NextCheck.After(time.Now().Add(30 * time.Second)) {
			t.Errorf("not claimed: %+v", rec)
		}
		stop()
		if rec := w.record("a.com"); rec.NextCheck.After(time.Now()) || rec.History.Streak != 0 || rec.LastError != "" {
			t.Errorf("got %+v", rec)
		}
	})
}

func TestStoreOutageDuringAFetch(t *testing.T) {
	// A short one costs nothing. One that outlasts the lease is like a crash, and costs a second visit.
	for outage, visits := range map[time.Duration]int{20 * time.Second: 1, 5 * time.Minute: 2} {
		simulate(t, catalog.Config{}, func(w *world) {
			w.web.Set("https://a.com/favicon.ico", slowly(2*time.Second, goodIcon))
			w.must(w.Add(w.ctx, "a.com"))
			w.run(w.Catalog, 1)
			w.pass(time.Second)
			w.store.failWith(func(context.Context) error { return errStore })
			w.pass(outage)
			w.store.failWith(nil)
			w.pass(time.Minute + 5*time.Second)
			if !w.shows("a.com") || w.checked("a.com") != visits {
				t.Errorf("after %v: %d visits, %+v", outage, w.checked("a.com"), w.record("a.com"))
			}
		})
	}
}

func TestStoreThatFailsAtRandom(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(1, 2))
		w.store.failWith(func(context.Context) error {
			mu.Lock()
			defer mu.Unlock()
			if random.IntN(15) == 0 {
				return errStore
			}
			return nil
		})
		sites := names("s", 30)
		w.serve(sites...)
		for _, site := range sites {
			w.Track(site)
		}
		w.run(w.Catalog, 2)
		w.run(w.replica(), 2)
		for range 9 {
			w.pass(day)
			for _, site := range sites {
				rec, err := w.store.MemoryStore.Get(w.ctx, site)
				if err != nil || !rec.Shown() || rec.History != (catalog.History{Successes: w.checked(site)}) || w.checked(site) > 2 {
					t.Fatalf("%s: %+v, %v, %d checks", site, rec.History, err, w.checked(site))
				}
			}
		}
	})
}

func TestWrongPolicyCostsNoIcon(t *testing.T) {
	simulate(t, catalog.Config{Schedule: catalog.Weekly}, func(w *world) {
		w.serve("a.com")
		w.must(errors.Join(w.Add(w.ctx, "a.com"), w.Refresh(w.ctx, "a.com")))
		w.pass(7 * day)
		w.cfg.Policy.Agent = "not a token"
		if err := w.replica().Refresh(w.ctx, "a.com"); !errors.Is(err, favicon.ErrInvalidSite) || !w.shows("a.com") {
			t.Errorf("got %v, %+v", err, w.record("a.com"))
		}
	})
}

func TestTextFromSitesIsStorable(t *testing.T) {
	hostile := "\x00\xff\x1b[2J" + strings.Repeat("é", 3000)
	simulate(t, catalog.Config{}, func(w *world) {
		w.web.Set("https://a.com/favicon.ico", http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("ETag", "\"\xe9\"")
			rw.Header().Set("Last-Modified", "\x00")
			_, _ = rw.Write(pinnedIcon)
		}))
		w.must(errors.Join(w.Add(w.ctx, "a.com", "b.com"), w.Refresh(w.ctx, "a.com")))
		if icon := w.record("a.com").Icon; icon.ETag != "" || icon.LastModified != "" {
			t.Errorf("got %q and %q", icon.ETag, icon.LastModified)
		}
		w.cfg.Client = &http.Client{Transport: failing{errors.New(hostile)}}
		w.must(errors.Join(w.Forget(w.ctx, "a.com"), w.replica().Refresh(w.ctx, "b.com")))
		text := w.record("b.com").LastError
		if !strings.Contains(text, "éé") || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || len(text) > 3000 {
			t.Errorf("got %q", text)
		}
	})
}

type failing struct{ err error }

func (f failing) RoundTrip(*http.Request) (*http.Response, error) { return nil, f.err }

func TestDispatchHandsOutAWindow(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.must(w.Add(w.ctx, names("s", 2000)...))
		var offers atomic.Int64
		var failed bool
		go w.Dispatch(w.ctx, func(_ context.Context, sites []string) error { //nolint:errcheck // it is that of ctx
			if !failed {
				failed = true
				return errors.New("the queue is down")
			}
			offers.Add(int64(len(sites)))
			return nil
		})
		if w.pass(25 * time.Second); offers.Load() != 256 {
			t.Errorf("%d offers at first", offers.Load())
		}
		if w.pass(35 * time.Second); offers.Load() != 512 {
			t.Errorf("%d offers once the jobs seem lost", offers.Load())
		}
	})
}

func TestNewSitesPassABacklog(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		backlog := names("s", 20_000)
		for _, site := range append(backlog[:1000:1000], "tracked.com", "added.com", "old.com", backlog[19_999]) {
			w.web.Set("https://"+site+"/favicon.ico", slowly(time.Second, goodIcon))
		}
		w.must(errors.Join(w.Add(w.ctx, "old.com"), w.Refresh(w.ctx, "old.com")))
		for sites := range slices.Chunk(backlog, 500) {
			w.must(w.Add(w.ctx, sites...))
			w.pass(day)
		}
		w.run(w.Catalog, 4)
		w.pass(10 * time.Second)
		w.replica().Track("https://tracked.com/")
		w.Track(backlog[19_999])
		w.must(w.Add(w.ctx, "added.com"))
		w.pass(15 * time.Second)
		if !w.shows("tracked.com") || !w.shows("added.com") || !w.shows(backlog[19_999]) || w.checked("old.com") != 2 || w.checked(backlog[999]) != 0 {
			t.Error("a site is still waiting, or the backlog is not")
		}
	})
}
