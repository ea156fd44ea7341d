package catalog_test

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

func TestTrackOnAReplicaThatOnlyServes(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("example.com", "google.com")
		// Hiding the store's own signal makes the refresher poll, as it does a database.
		w.run(catalog.New(struct{ catalog.Store }{w.store}, w.cfg), 2)
		w.pass(time.Hour)
		for _, ref := range []string{"https://blog.example.com/a?b", "android-app://com.google.android.gm/", "", "http://10.0.0.1/", "android-app://x.y", "::"} {
			w.Track(ref)
		}
		w.pass(4 * time.Second)
		if !w.shows("example.com") || !w.shows("android-app://com.google.android.gm") || w.size() != 2 {
			t.Errorf("%d records", w.size())
		}
	})
}

func TestTrackReadsReferrersAsPolicyDoes(t *testing.T) {
	refs := []string{
		"https://a.com/x", "https://a.com/y@b.com", "https://a.com:1@c.com/", "https:///d.com", "https://\t/e.com", "//f.com/", "g.com:8080/x",
		"HTTPS://H.com/", "https:/i.com", "http://j.com:8080?x", `https://k.com\x`, "https://a.com@l.com/", "ftp://m.com/", "https://n.com#/",
	}
	for _, scope := range []favicon.Scope{favicon.ScopeDomain, favicon.ScopeHost, favicon.ScopePage} {
		policy := favicon.Policy{Scope: scope}
		simulate(t, catalog.Config{Policy: policy}, func(w *world) {
			want := map[string]bool{}
			for _, ref := range refs {
				w.Track(ref)
				w.pass(time.Second)
				w.Track(ref)
				if site, err := policy.Site(ref); err == nil {
					if want[site] = true; !w.stored(site) {
						t.Errorf("scope %d: %q did not bring %s", scope, ref, site)
					}
				}
			}
			if w.size() != len(want) {
				t.Errorf("scope %d: %d records for %v", scope, w.size(), want)
			}
		})
	}
}

func TestOwnAlias(t *testing.T) {
	cfg := catalog.Config{Alias: func(ref string) string {
		if strings.HasSuffix(ref, "?from=news") {
			return "news.com"
		}
		return ""
	}}
	simulate(t, cfg, func(w *world) {
		for _, ref := range []string{"https://a.com/", "https://a.com/", "https://a.com/?from=news"} {
			w.Track(ref)
			w.pass(time.Second)
		}
		if !w.stored("a.com") || !w.stored("news.com") {
			t.Error("a site is missing")
		}
	})
}

func TestTrackOfAKnownSiteIsFree(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		refs := []string{"https://www.example.com/a?b=c", "https://example.com/other", "android-app://com.google.android.gm/", "https://EXAMPLE.com/"}
		track := func() {
			for _, ref := range refs {
				w.Track(ref)
			}
		}
		track()
		w.pass(time.Second)
		var calls atomic.Int64
		w.store.failWith(func(context.Context) error { calls.Add(1); return nil })
		allocs := testing.AllocsPerRun(100, track)
		if w.pass(time.Minute); allocs != 0 || calls.Load() != 0 {
			t.Errorf("%v allocations and %d calls of the store", allocs, calls.Load())
		}
	})
}

func TestTrackOutlastsAHangingStore(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.store.failWith(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		for _, site := range names("s", 100) {
			start := time.Now()
			if w.Track(site); time.Since(start) != 0 {
				t.Fatal("Track waited")
			}
			w.pass(time.Second)
		}
		w.store.failWith(nil)
		if w.pass(20 * time.Second); w.size() != 100 {
			t.Errorf("%d sites were stored", w.size())
		}
	})
}

func TestTrackAfterForget(t *testing.T) {
	for wait, forgetter := range map[time.Duration]func(*world) *catalog.Catalog{
		0:         func(w *world) *catalog.Catalog { return w.Catalog },
		time.Hour: (*world).replica,
	} {
		simulate(t, catalog.Config{}, func(w *world) {
			for range 2 {
				w.Track("https://www.a.com/")
				w.pass(time.Second)
			}
			w.must(forgetter(w).Forget(w.ctx, "a.com"))
			w.pass(wait)
			w.Track("https://www.a.com/")
			if w.pass(time.Second); !w.stored("a.com") {
				t.Errorf("not back after %v", wait)
			}
		})
	}
}

func TestTrackedSitesWithoutAnIconAreDropped(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("good.com")
		w.answer("bare.com", favicontest.Status(404))
		for _, site := range []string{"good.com", "bare.com", "dead.com", "ours.com"} {
			w.Track(site)
		}
		w.run(w.Catalog, 2)
		w.pass(time.Hour)
		w.must(w.Add(w.ctx, "ours.com"))
		if text := w.record("bare.com").LastError; !strings.Contains(text, "404") {
			t.Errorf("the last error is %q", text)
		}
		w.pass(60 * day)
		if w.stored("bare.com") || w.stored("dead.com") || !w.stored("ours.com") || !w.shows("good.com") {
			t.Error("the wrong sites are left")
		}
		if w.checked("bare.com") != 1 || w.checked("dead.com") > 10 {
			t.Errorf("%d and %d checks", w.checked("bare.com"), w.checked("dead.com"))
		}
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAMillionSpamReferrers(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("old.com", "real.com", "late.com")
		w.must(w.Add(w.ctx, "old.com"))
		w.run(w.Catalog, 8)
		before := liveHeap()
		for second := range 50 {
			for i := range 20_000 {
				w.Track("https://spam" + strconv.Itoa(second*20_000+i) + ".com/offer")
				if i == 0 && second >= 30 && second%3 == 0 {
					w.Track(fmt.Sprint("https://real.com/", second))
				}
			}
			w.pass(time.Second)
		}
		if !w.shows("real.com") {
			t.Error("a site seen a few times during the flood did not get through")
		}
		w.Track("late.com")
		if w.pass(10 * time.Second); !w.shows("late.com") {
			t.Error("a site seen once after the flood did not get through")
		}
		grown, size := liveHeap()-before, w.size()
		t.Logf("%d records, and the heap grew by %d MB", size, grown>>20)
		if size > 10_100 || grown > 48<<20 {
			t.Error("that is too much")
		}
	})
}

func TestSlowSpamDoesNotStarveRealWork(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("old.com", "real.com")
		w.must(w.Add(w.ctx, "old.com"))
		w.must(w.Refresh(w.ctx, "old.com"))
		w.pass(30 * day)
		for _, site := range names("spam", 5000) {
			w.answer(site, favicontest.Hang())
			w.Track(site)
		}
		w.pass(time.Minute)
		w.run(w.Catalog, 0)
		w.pass(time.Minute)
		w.Track("real.com")
		if w.pass(10 * time.Minute); !w.shows("real.com") || w.checked("old.com") != 2 {
			t.Errorf("real work is waiting among %d records", w.size())
		}
	})
}

func TestTrackOutlastsALongOutageOfTheStore(t *testing.T) {
	simulate(t, catalog.Config{}, func(w *world) {
		w.serve("a.com")
		w.store.failWith(func(context.Context) error { return errStore })
		w.run(w.Catalog, 1)
		w.Track("a.com")
		w.pass(time.Hour)
		w.store.failWith(nil)
		if w.pass(10 * time.Second); !w.shows("a.com") {
			t.Error("no icon")
		}
	})
}
