package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

const day = 24 * time.Hour

var (
	errStore = errors.New("the store is down")
	goodIcon = favicontest.PNG(32)
)

// A world is a catalog with its web and its store, in simulated time.
type world struct {
	*testing.T
	*catalog.Catalog
	ctx   context.Context
	cfg   catalog.Config
	web   *favicontest.Web
	store *faultyStore

	offline  atomic.Bool // our own network
	attempts atomic.Int64

	mu     sync.Mutex
	checks map[string][]time.Time // but for those while the network was down
}

func simulate(t *testing.T, cfg catalog.Config, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, ctx: t.Context(), web: favicontest.New(nil), store: new(faultyStore), checks: map[string][]time.Time{}}
		cfg.Client, cfg.Logger = &http.Client{Transport: w}, slog.New(slog.DiscardHandler)
		cfg.OnCheck = func(check catalog.Check) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if !errors.Is(check.Err, catalog.ErrPaused) {
				w.checks[check.Site] = append(w.checks[check.Site], time.Now())
			}
		}
		w.cfg = cfg
		w.Catalog = w.replica()
		test(w)
	})
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	w.attempts.Add(1)
	if w.offline.Load() {
		return favicontest.New(nil).RoundTrip(req)
	}
	return w.web.RoundTrip(req)
}

func (w *world) replica() *catalog.Catalog { return catalog.New(w.store, w.cfg) }

// run runs cat until the test ends or stop is called.
func (w *world) run(cat *catalog.Catalog, workers int) (stop func()) {
	ctx, cancel := context.WithCancel(w.ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := cat.Run(ctx, workers); !errors.Is(err, context.Canceled) {
			w.Errorf("Run: %v", err)
		}
	})
	w.Cleanup(wg.Wait)
	return func() {
		cancel()
		wg.Wait()
	}
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// serve gives each host an icon.
func (w *world) serve(hosts ...string) {
	for _, host := range hosts {
		w.web.Set("https://"+host+"/*", nil)
		w.web.Set("https://"+host+"/favicon.ico", goodIcon)
	}
}

// answer has the host answer everything with handler; with nil, it does not connect.
func (w *world) answer(host string, handler http.Handler) {
	w.web.Set("https://"+host+"/favicon.ico", nil)
	w.web.Set("https://"+host+"/*", handler)
}

func (w *world) shows(ref string) bool {
	w.Helper()
	_, err := w.Icon(w.ctx, ref)
	if err != nil && !errors.Is(err, catalog.ErrNoIcon) {
		w.Fatal(err)
	}
	return err == nil
}

func (w *world) record(ref string) catalog.Record {
	w.Helper()
	rec, err := w.Record(w.ctx, ref)
	w.must(err)
	return rec
}

func (w *world) stored(site string) bool {
	_, err := w.store.MemoryStore.Get(w.ctx, site)
	return err == nil
}

func (w *world) checked(site string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.checks[site])
}

// size counts the records that are in any queue.
func (w *world) size() (n int) {
	for _, queue := range []catalog.Queue{catalog.QueueTracked, catalog.QueueAdded, catalog.QueueBackfill, catalog.QueueRecheck, catalog.QueueRetry, catalog.QueueDoubt} {
		sites, err := w.store.Due(w.ctx, queue, time.Now().AddDate(9, 0, 0), 1<<30)
		w.must(err)
		n += len(sites)
	}
	return n
}

func names(prefix string, n int) []string {
	sites := make([]string, n)
	for i := range sites {
		sites[i] = fmt.Sprintf("%s%d.com", prefix, i)
	}
	return sites
}

func slowly(d time.Duration, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		select {
		case <-time.After(d):
			handler.ServeHTTP(w, req)
		case <-req.Context().Done():
		}
	})
}

// faultyStore asks fault about each call, before it and again after it took effect.
type faultyStore struct {
	catalog.MemoryStore
	fault atomic.Pointer[func(context.Context) error]
}

func (s *faultyStore) failWith(fault func(context.Context) error) { s.fault.Store(&fault) }

func (s *faultyStore) around(ctx context.Context, call func() error) error {
	fault := s.fault.Load()
	if fault == nil || *fault == nil {
		return call()
	}
	if err := (*fault)(ctx); err != nil {
		return err
	}
	err := call()
	if late := (*fault)(ctx); late != nil {
		return late
	}
	return err
}

func (s *faultyStore) Get(ctx context.Context, site string) (rec catalog.Record, err error) {
	err = s.around(ctx, func() error { rec, err = s.MemoryStore.Get(ctx, site); return err })
	if err != nil {
		return catalog.Record{}, err
	}
	return rec, nil
}

func (s *faultyStore) Put(ctx context.Context, rec catalog.Record, old int64) error {
	return s.around(ctx, func() error { return s.MemoryStore.Put(ctx, rec, old) })
}

func (s *faultyStore) Delete(ctx context.Context, site string, old int64) error {
	return s.around(ctx, func() error { return s.MemoryStore.Delete(ctx, site, old) })
}

func (s *faultyStore) Due(ctx context.Context, queue catalog.Queue, now time.Time, limit int) (sites []string, err error) {
	err = s.around(ctx, func() error { sites, err = s.MemoryStore.Due(ctx, queue, now, limit); return err })
	return sites, err
}
