package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// laggingReads is a store whose answers to Get take time, and may fail.
type laggingReads struct {
	catalog.MemoryStore
	lag     atomic.Int64 // a time.Duration
	failing atomic.Bool
	reads   atomic.Int64
}

func (s *laggingReads) Get(ctx context.Context, site string) (catalog.Record, error) {
	s.reads.Add(1)
	if s.failing.Load() {
		return catalog.Record{}, errors.New("the database at db.internal is down")
	}
	rec, err := s.MemoryStore.Get(ctx, site)
	select {
	case <-time.After(time.Duration(s.lag.Load())):
		return rec, err
	case <-ctx.Done():
		return catalog.Record{}, ctx.Err()
	}
}

func TestHandlerShowsChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(catalog.MemoryStore)
		here, there := pinnedCatalog(t, store, favicon.Policy{}), pinnedCatalog(t, store, favicon.Policy{})
		own, replica := here.Handler(catalog.HandlerOptions{}), there.Handler(catalog.HandlerOptions{})
		askHandler(own, "/example.com")
		askHandler(replica, "/example.com")
		for _, seed := range []string{"first", "second", ""} {
			err := here.Pin(t.Context(), "example.com", imagetest.PNG(32, seed))
			if seed == "" {
				err = here.OptOut(t.Context(), "example.com")
			}
			if err != nil {
				t.Fatal(err)
			}
			shows := func(h http.Handler) bool {
				answer := askHandler(h, "/example.com")
				return seed == "" && answer.Header().Get(fallbackMarker) == "globe" || seed != "" && servesSeed(t, answer, seed)
			}
			if !shows(own) {
				t.Errorf("change %q does not show at once in its own process", seed)
			}
			for waited := 0; !shows(replica); waited++ {
				if time.Sleep(time.Second); waited >= 60 {
					t.Fatalf("change %q does not show on a replica within a minute", seed)
				}
			}
		}
	})
}

func TestHandlerStampedeReadsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(laggingReads)
		h := pinnedCatalog(t, store, favicon.Policy{}, "example.com").Handler(catalog.HandlerOptions{})
		store.lag.Store(int64(time.Second))
		store.reads.Store(0)

		// The others do not suffer when the first gives up.
		ctx, giveUp := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		wg.Go(func() {
			h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/example.com", nil))
		})
		synctest.Wait()
		answers := make([]*httptest.ResponseRecorder, 100)
		for i := range answers {
			wg.Go(func() { answers[i] = askHandler(h, fmt.Sprintf("/host%d.example.com", i)) })
		}
		synctest.Wait()
		giveUp()
		wg.Wait()
		for _, answer := range append(answers, askHandler(h, "/example.com.png")) {
			if !servesSeed(t, answer, "example.com") {
				t.Fatalf("got %d %v", answer.Code, answer.Header())
			}
		}
		if reads := store.reads.Load(); reads != 1 {
			t.Errorf("%d reads, want 1", reads)
		}
	})
}

func TestHandlerOptOutDuringARead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(laggingReads)
		c := pinnedCatalog(t, store, favicon.Policy{}, "example.com")
		h := c.Handler(catalog.HandlerOptions{})
		store.lag.Store(int64(time.Second))
		go askHandler(h, "/example.com")
		synctest.Wait()
		store.lag.Store(0)
		if err := c.OptOut(t.Context(), "example.com"); err != nil {
			t.Fatal(err)
		}
		for _, when := range []string{"while the older read is under way", "after it"} {
			if askHandler(h, "/example.com").Header().Get(fallbackMarker) == "" {
				t.Errorf("the icon is served %s", when)
			}
			time.Sleep(2 * time.Second)
		}
	})
}

func TestHandlerOutlastsAFailingStore(t *testing.T) {
	for name, set := range map[string]func(*laggingReads, bool){
		"errors": func(s *laggingReads, broken bool) { s.failing.Store(broken) },
		"hangs": func(s *laggingReads, broken bool) {
			s.lag.Store(int64(map[bool]time.Duration{true: time.Hour}[broken]))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			store, log := new(laggingReads), new(strings.Builder)
			pinnedCatalog(t, store, favicon.Policy{}, "hot.example", "cold.example")
			c := catalog.New(store, catalog.Config{Logger: slog.New(slog.NewTextHandler(log, nil))})
			h := c.Handler(catalog.HandlerOptions{})
			askHandler(h, "/hot.example")

			set(store, true)
			time.Sleep(time.Hour)
			start := time.Now()
			if !servesSeed(t, askHandler(h, "/hot.example"), "hot.example") {
				t.Errorf("%s: an icon in memory is lost", name)
			}
			for _, h := range []http.Handler{h, c.Handler(catalog.HandlerOptions{Fallback: catalog.FallbackNone})} {
				answer := askHandler(h, "/cold.example", "If-None-Match", "*")
				if answer.Code != http.StatusServiceUnavailable || answer.Header().Get("Cache-Control") != "no-store" ||
					strings.Contains(answer.Body.String(), "db.internal") {
					t.Errorf("%s: got %d %v", name, answer.Code, answer.Header())
				}
			}
			if waited := time.Since(start); waited > 15*time.Second || !strings.Contains(log.String(), "hot.example") {
				t.Errorf("%s: three requests took %v; log %q", name, waited, log)
			}

			set(store, false)
			if !servesSeed(t, askHandler(h, "/cold.example"), "cold.example") {
				t.Errorf("%s: the failure was cached", name)
			}
		})
	}
}

func TestHandlerFallsBackForADamagedIcon(t *testing.T) {
	store := new(catalog.MemoryStore)
	rec := catalog.Record{Site: "example.com", Version: 1, State: catalog.Pinned, Icon: &favicon.Icon{Format: favicon.FormatPNG, Data: []byte("<html>")}}
	if err := store.Put(t.Context(), rec, 0); err != nil {
		t.Fatal(err)
	}
	h := catalog.New(store, catalog.Config{Logger: slog.New(slog.DiscardHandler)}).Handler(catalog.HandlerOptions{})
	if answer := askHandler(h, "/example.com"); answer.Header().Get(fallbackMarker) != "globe" {
		t.Errorf("got %d %v", answer.Code, answer.Header())
	}
}

func TestHandlerTracksOnlyIfAsked(t *testing.T) {
	for _, track := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			web := favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.ICO(32)})
			c := catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()})
			go func() { _ = c.Run(t.Context(), 1) }()
			h := c.Handler(catalog.HandlerOptions{Track: track})
			askHandler(h, "/example.com")
			time.Sleep(5 * time.Second)
			found := askHandler(h, "/example.com").Header().Get(fallbackMarker) == ""
			if found != track || len(web.URLs()) > 0 != track {
				t.Errorf("Track %v: icon served %v, requests %q", track, found, web.URLs())
			}
		})
	}
}

func TestHandlerMemoryIsBounded(t *testing.T) {
	const budget = 1 << 20
	h := pinnedCatalog(t, new(catalog.MemoryStore), favicon.Policy{}, "example.com").Handler(catalog.HandlerOptions{CacheBytes: budget})
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, padding := live(), strings.Repeat("x", 1000)
	for i := range 20_000 {
		askHandler(h, fmt.Sprintf("/?domain=spam%d.example&unused=%s", i, padding))
	}
	if grown := live() - before; grown > budget*3/2 {
		t.Errorf("the heap grew by %d bytes, with a budget of %d", grown, budget)
	}
	if !servesSeed(t, askHandler(h, "/example.com"), "example.com") {
		t.Error("a full cache takes no icon")
	}
}
