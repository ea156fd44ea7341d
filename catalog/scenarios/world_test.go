// Package scenarios follows a catalog through outages, spam and years of use, in simulated time and on a
// simulated web. Each test asserts what a user or a site's owner would see, and not how it comes about.
package scenarios

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/catalog"
)

const day = 24 * time.Hour

var (
	logo    = picture(64, 1)
	newLogo = picture(64, 2)
	tiny    = picture(16, 3) // an old /favicon.ico
	foreign = picture(48, 4) // of a gateway or a third party

	// heavy is a valid icon of 100 KB.
	heavy = append(picture(16, 5), make([]byte, 100_000)...)
)

func picture(edge int, shade uint8) []byte {
	img := image.NewGray(image.Rect(0, 0, edge, edge))
	img.Pix[0] = shade
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.Bytes()
}

type schedule struct {
	name   string
	decide catalog.Schedule
	period time.Duration
}

var (
	monthly   = schedule{"monthly", catalog.Monthly, 30 * day}
	weekly    = schedule{"weekly", catalog.Weekly, 7 * day}
	schedules = []schedule{monthly, weekly}
)

func names(prefix string, n int) []string {
	sites := make([]string, n)
	for i := range sites {
		sites[i] = fmt.Sprintf("%s%d.com", prefix, i)
	}
	return sites
}

// A web answers requests in memory.
type web func(*http.Request) (*http.Response, error)

func (f web) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func reply(status int, body []byte, header ...string) web {
	return func(req *http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), Request: req}
		for i := 0; i < len(header); i += 2 {
			resp.Header.Set(header[i], header[i+1])
		}
		return resp, nil
	}
}

// site has a page that declares icon at path, and a smaller /favicon.ico.
func site(path string, icon []byte) web {
	page := []byte("<head><link rel=icon href=" + path + "></head>")
	return func(req *http.Request) (*http.Response, error) {
		switch req.URL.Path {
		case "/":
			return reply(http.StatusOK, page, "Content-Type", "text/html")(req)
		case path:
			return reply(http.StatusOK, icon)(req)
		case "/favicon.ico":
			return reply(http.StatusOK, tiny)(req)
		}
		return reply(http.StatusNotFound, nil)(req)
	}
}

var healthy = site("/logo.png", logo)

func noSuchHost(req *http.Request) (*http.Response, error) {
	return nil, &net.DNSError{Err: "no such host", Name: req.URL.Host, IsNotFound: true}
}

func badCertificate(*http.Request) (*http.Response, error) { return nil, x509.UnknownAuthorityError{} }

func hang(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, req.Context().Err()
}

func byScheme(secure, plain web) web {
	return func(req *http.Request) (*http.Response, error) {
		if req.URL.Scheme == "https" {
			return secure(req)
		}
		return plain(req)
	}
}

// only gives answer for the sites whose names start with prefix, and rest for the others.
func only(prefix string, answer, rest web) web {
	return func(req *http.Request) (*http.Response, error) {
		if strings.HasPrefix(domain(req), prefix) {
			return answer(req)
		}
		return rest(req)
	}
}

func domain(req *http.Request) string { return strings.TrimPrefix(req.URL.Host, "www.") }

// A tally notes when each site got the requests that pass through it.
type tally struct {
	mu    sync.Mutex
	times map[string][]time.Time
}

// count notes the requests for path, or all if it is empty.
func (t *tally) count(path string, next web) web {
	return func(req *http.Request) (*http.Response, error) {
		if path == "" || req.URL.Path == path {
			t.mu.Lock()
			if t.times == nil {
				t.times = map[string][]time.Time{}
			}
			t.times[domain(req)] = append(t.times[domain(req)], time.Now())
			t.mu.Unlock()
		}
		return next(req)
	}
}

func (t *tally) of(sites ...string) (times []time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, site := range sites {
		times = append(times, t.times[site]...)
	}
	return times
}

// peak returns the most requests that one site got within any such span.
func (t *tally) peak(span time.Duration) (most int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, times := range t.times {
		first := 0
		for i, at := range times {
			for at.Sub(times[first]) >= span {
				first++
			}
			most = max(most, i-first+1)
		}
	}
	return most
}

// A store is a MemoryStore that sees each change, so that not even a short one escapes a test.
type store struct {
	catalog.MemoryStore

	mu      sync.Mutex
	refuse  func(catalog.Record) bool
	sizes   map[string]int       // of each record's icon
	bytes   int                  // their sum
	logoAt  map[string]time.Time // when each site first showed its logo
	watched map[string]func(shown []byte) bool
	harmed  map[string]bool
}

func (s *store) Get(ctx context.Context, site string) (catalog.Record, error) {
	rec, err := s.MemoryStore.Get(ctx, site)
	if rec.Icon != nil && len(rec.Icon.Data) == 0 {
		rec.Icon.Data = heavy
	}
	return rec, err
}

func (s *store) Put(ctx context.Context, rec catalog.Record, old int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refuse != nil && s.refuse(rec) {
		return errors.New("the disk is full")
	}
	size, shown := 0, shownBy(rec)
	if rec.Icon != nil {
		if size = len(rec.Icon.Data); size == len(heavy) { // all records share one copy
			icon := *rec.Icon
			icon.Data, rec.Icon = nil, &icon
		}
	}
	if err := s.MemoryStore.Put(ctx, rec, old); err != nil {
		return err
	}
	s.note(rec.Site, size, shown)
	return nil
}

func (s *store) Delete(ctx context.Context, site string, old int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.MemoryStore.Delete(ctx, site, old); err != nil {
		return err
	}
	s.note(site, 0, nil)
	delete(s.sizes, site)
	return nil
}

func (s *store) note(site string, size int, shown []byte) {
	s.bytes, s.sizes[site] = s.bytes+size-s.sizes[site], size
	if bytes.Equal(shown, logo) && s.logoAt[site].IsZero() {
		s.logoAt[site] = time.Now()
	}
	if fine := s.watched[site]; fine != nil && !fine(shown) {
		s.harmed[site] = true
	}
}

func (s *store) size() (records, megabytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sizes), s.bytes >> 20
}

func (s *store) refuseIf(refuse func(catalog.Record) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

func shownBy(rec catalog.Record) []byte {
	if !rec.Shown() {
		return nil
	}
	return rec.Icon.Data
}

// A world is a running catalog with its store and its web, which starts out healthy.
type world struct {
	*testing.T
	*catalog.Catalog
	schedule
	store    *store
	web      atomic.Pointer[web]
	warnings counter
	asked    map[string]time.Time
	stop     func() // the latest catalog to start
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(line []byte) (int, error) {
	c.Add(1)
	return len(line), nil
}

func simulate(t *testing.T, s schedule, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, schedule: s, asked: map[string]time.Time{}, store: &store{
			sizes: map[string]int{}, logoAt: map[string]time.Time{}, watched: map[string]func([]byte) bool{}, harmed: map[string]bool{},
		}}
		w.serve(healthy)
		w.restart()
		test(w)
	})
}

// restart replaces the catalog with one that shares only its store.
func (w *world) restart() {
	if w.stop != nil {
		w.stop()
	}
	w.Catalog = w.start(func(req *http.Request) (*http.Response, error) { return (*w.web.Load())(req) })
}

// start runs a catalog on the world's store until the test ends.
func (w *world) start(network web) *catalog.Catalog {
	cat := catalog.New(w.store, catalog.Config{
		Client: &http.Client{Transport: network}, Schedule: w.decide,
		Logger: slog.New(slog.NewTextHandler(&w.warnings, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	var wg sync.WaitGroup
	ctx, cancel := context.WithCancel(w.Context())
	wg.Go(func() { _ = cat.Run(ctx, 32) })
	w.stop = func() {
		cancel()
		wg.Wait()
	}
	w.Cleanup(w.stop)
	return cat
}

func (w *world) serve(answer web) { w.web.Store(&answer) }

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

// hold adds the sites, and returns once they show their logo. From then on, harmed counts those that ever do not.
func (w *world) hold(sites ...string) {
	w.Helper()
	w.must(w.Add(w.Context(), sites...))
	if w.pass(10 * time.Minute); w.showing(logo, sites...) != len(sites) {
		w.Fatal("healthy sites have no icon after 10 minutes")
	}
	w.watch(func(shown []byte) bool { return bytes.Equal(shown, logo) }, sites...)
}

// watch has harmed count each of the sites that ever shows what is not fine. The globe is nil.
func (w *world) watch(fine func(shown []byte) bool, sites ...string) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	for _, site := range sites {
		w.store.watched[site] = fine
	}
}

func (w *world) harmed() int {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return len(w.store.harmed)
}

// showing counts the sites that show icon, or the globe for nil. Looking does not count as a view.
func (w *world) showing(icon []byte, sites ...string) (n int) {
	for _, site := range sites {
		if rec, _ := w.Record(w.Context(), site); bytes.Equal(shownBy(rec), icon) {
			n++
		}
	}
	return n
}

// arrive tracks a real site once, for late.
func (w *world) arrive(cat *catalog.Catalog, site string) {
	w.asked[site] = time.Now()
	cat.Track("https://" + site + "/story")
}

// late returns the percentage of arrivals that did not show their logo within limit.
func (w *world) late(limit time.Duration) float64 {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	n := 0
	for site, asked := range w.asked {
		if at := w.store.logoAt[site]; at.IsZero() || at.Sub(asked) > limit {
			n++
		}
	}
	return 100 * float64(n) / float64(len(w.asked))
}

// until lets time pass until done, for at most limit.
func (w *world) until(limit time.Duration, done func() bool) {
	for end := time.Now().Add(limit); !done() && time.Now().Before(end); {
		w.pass(10 * time.Minute)
	}
}

// atMost reports a figure, and fails if it is over the limit.
func atMost[N int | int64 | float64](w *world, what string, got, limit N) {
	w.Helper()
	if got > limit {
		w.Errorf("%s: %.5g, and at most %v will do", what, float64(got), limit)
	} else {
		w.Logf("%s: %.5g", what, float64(got))
	}
}
