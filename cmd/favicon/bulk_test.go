package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/cmd/favicon/internal/service"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/imagetest"
)

// A bulkWeb has a site with an icon at /a, /b and so on, and one without at /none.
type bulkWeb struct {
	*testing.T
	url, dir, list string

	mu     sync.Mutex
	visits string
	stop   context.CancelFunc // /stop calls it, and then hangs
}

func isolateCache(t testing.TB) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func newBulkWeb(t *testing.T, sites string) *bulkWeb {
	isolateCache(t)
	w := &bulkWeb{T: t, dir: t.TempDir()}
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", http.NotFoundHandler())
	mux.Handle("/favicon.ico", http.NotFoundHandler())
	mux.Handle("/i.ico", favicontest.ICO(32))
	mux.HandleFunc("/{site}", func(out http.ResponseWriter, req *http.Request) {
		w.mu.Lock()
		site, stop := req.PathValue("site"), w.stop
		w.visits += site + " "
		w.mu.Unlock()
		if site == "stop" && stop != nil {
			stop()
			<-req.Context().Done()
		} else if site != "none" {
			fmt.Fprint(out, "<link rel=icon href=i.ico>")
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	w.url, w.list = server.URL+"/", filepath.Join(w.dir, "list.txt")
	w.setList(sites)
	return w
}

func (w *bulkWeb) setList(sites string) {
	if err := os.WriteFile(w.list, []byte(w.url+strings.ReplaceAll(sites, " ", "\n"+w.url)), 0o600); err != nil {
		w.Fatal(err)
	}
}

// bulk runs one lookup at a time, and returns the sites that were visited.
func (w *bulkWeb) bulk(stdout io.Writer, interrupt bool, args ...string) (visits, stderr string) {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	w.mu.Lock()
	if w.visits, w.stop = "", nil; interrupt {
		w.stop = cancel
	}
	w.mu.Unlock()
	list, _ := os.ReadFile(w.list)
	var errs strings.Builder
	status := run(ctx, append([]string{"bulk", "--allow-private", "--scope=page", "--workers=1"}, args...), bytes.NewReader(list), stdout, &errs)
	if (status != 0) != interrupt {
		w.Errorf("bulk %v: status %d: %s", args, status, &errs)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimSpace(w.visits), errs.String()
}

func (w *bulkWeb) results(output string) (sorted string, bySite map[string]result) {
	var all []string
	bySite = map[string]result{}
	for line := range strings.Lines(output) {
		var r result
		if err := json.Unmarshal([]byte(line), &r); err != nil || (r.URL == "") == (r.Error == "") {
			w.Errorf("%q: %v", line, err)
		}
		site := strings.TrimPrefix(r.Site, w.url)
		all, bySite[site] = append(all, site+"="+r.Outcome), r
	}
	slices.Sort(all)
	return strings.Join(all, " "), bySite
}

func TestBulk(t *testing.T) {
	w := newBulkWeb(t, "a none a#again b\nftp:x")
	var stdout strings.Builder
	out := filepath.Join(w.dir, "new", "icons")
	visits, stderr := w.bulk(&stdout, false, w.list, "--out", out)
	got, results := w.results(stdout.String())
	if got != "a=found b=found ftp:x=invalid none=not-found" || visits != "a none b" || results["ftp:x"].Line != 5 {
		t.Errorf("visited %q for:\n%s", visits, &stdout)
	}
	if !strings.Contains(stderr, "list.txt: line 5: ") || !strings.Contains(stderr, ": 2 found, 1 invalid, 1 not found; 1 repeat passed over") {
		t.Errorf("standard error: %s", stderr)
	}
	data, _ := os.ReadFile(filepath.Join(out, results["a"].File))
	if files, _ := os.ReadDir(out); len(files) != 2 || !bytes.Equal(data, imagetest.ICO("", 32)) {
		t.Errorf("the directory holds %v", files)
	}

	stdout.Reset()
	w.bulk(&stdout, false, w.list, "--out", out, "--size", "20")
	_, results = w.results(stdout.String())
	data, _ = os.ReadFile(filepath.Join(out, results["a"].File))
	if config, err := png.DecodeConfig(bytes.NewReader(data)); config.Width != 20 {
		t.Errorf("with --size: %+v, %v", config, err)
	}
}

func TestBulkKeepsAsServedWhatItCannotDraw(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="9" height="9"/>%s</svg>`
	for more, extension := range map[string]string{"": ".png", `<text y="14">A</text>`: ".svg"} {
		server := httptest.NewServer(favicontest.File("image/svg+xml", fmt.Appendf(nil, svg, more)))
		defer server.Close()
		out := t.TempDir()
		status, _, stderr := runWithInput(t, server.URL, "bulk", "-", "--allow-private", "--formats=svg", "--size=20", "--out", out)
		if files, _ := filepath.Glob(filepath.Join(out, "*"+extension)); status != 0 || len(files) != 1 {
			t.Errorf("status %d and no %s file: %s", status, extension, stderr)
		}
	}
}

func TestBulkGoesOn(t *testing.T) {
	for _, mode := range []string{"LIST", "-", "LIST --out DIR/out", "- --db DIR/icons.db"} {
		t.Run(mode, func(t *testing.T) {
			w := newBulkWeb(t, "a none stop b a")
			args := strings.Fields(strings.NewReplacer("LIST", w.list, "DIR", w.dir).Replace(mode))
			const all = "a=found b=found none=not-found stop=found"
			for i, step := range []struct{ visits, results string }{
				{"a none stop", "a=found none=not-found"}, // interrupted
				{"stop b", all},
				{"a none stop b", all},
			} {
				var stdout strings.Builder
				visits, stderr := w.bulk(&stdout, i == 0, args...)
				if got, _ := w.results(stdout.String()); got != step.results || visits != step.visits || strings.Contains(stderr, "resuming") != (i == 1) {
					t.Errorf("run %d visited %q and gave %q; want %+v\n%s", i+1, visits, got, step, stderr)
				}
			}
		})
	}
}

func TestBulkAfterChanges(t *testing.T) {
	for _, test := range []struct{ list, flag, visits, results string }{
		{"c b stop", "--workers=1", "c stop", "b=found c=found stop=found"},
		{"a b", "--same-domain", "a b", "a=found b=found"},
		{"a b", "--widen", "a b", "a=found b=found"},
		{"a b", "--restart", "a b", "a=found b=found"},
	} {
		w := newBulkWeb(t, "a b stop")
		w.bulk(io.Discard, true, w.list)
		w.setList(test.list)
		var stdout strings.Builder
		visits, _ := w.bulk(&stdout, false, w.list, test.flag)
		if got, _ := w.results(stdout.String()); got != test.results || visits != test.visits {
			t.Errorf("visited %q and gave %q; want %+v", visits, got, test)
		}
	}
}

func TestBulkFetchesLostIconsAgain(t *testing.T) {
	w := newBulkWeb(t, "a b stop")
	var stdout strings.Builder
	w.bulk(&stdout, true, w.list, "--out", w.dir)
	_, results := w.results(stdout.String())
	if err := os.Truncate(filepath.Join(w.dir, results["b"].File), 0); err != nil {
		t.Fatal(err)
	}
	if visits, _ := w.bulk(io.Discard, false, w.list, "--out", w.dir); visits != "b stop" {
		t.Errorf("visited %q", visits)
	}
}

func TestBulkFillsALostCatalogAgain(t *testing.T) {
	w, dir := newBulkWeb(t, "a none stop"), t.TempDir()
	w.bulk(io.Discard, true, w.list, "--db", filepath.Join(dir, "icons.db"))
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	if visits, _ := w.bulk(io.Discard, false, w.list, "--db", filepath.Join(dir, "icons.db")); visits != "a none stop" {
		t.Errorf("visited %q", visits)
	}
}

func TestBulkAppendsEachLineOnce(t *testing.T) {
	w := newBulkWeb(t, "a\nftp:x b stop c")
	file, err := os.OpenFile(filepath.Join(w.dir, "out.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w.bulk(file, true, w.list)
	before, _ := os.ReadFile(file.Name())
	lastLine := bytes.LastIndex(before, []byte(`{"site":"`+w.url+"b"))
	if err := file.Truncate(int64(lastLine) + 4); err != nil {
		t.Fatal(err)
	}
	w.bulk(file, false, w.list)
	after, _ := os.ReadFile(file.Name())
	if got, _ := w.results(strings.Replace(string(after), "{\"si\n", "", 1)); got != "a=found b=found c=found ftp:x=invalid stop=found" {
		t.Errorf("the file holds:\n%s", after)
	}
}

func TestBulkFillsCatalog(t *testing.T) {
	w := newBulkWeb(t, "a none shy")
	name := filepath.Join(w.dir, "icons.db")
	db, err := service.Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	cat := catalog.New(db.Store, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage, AllowPrivate: true}})
	if err := cat.OptOut(t.Context(), w.url+"shy"); err != nil {
		t.Fatal(err)
	}
	var stdout strings.Builder
	visits, _ := w.bulk(&stdout, false, w.list, "--db", name)
	if got, _ := w.results(stdout.String()); got != "a=found none=not-found shy=opted-out" || visits != "a none" {
		t.Errorf("visited %q and gave %q", visits, got)
	}
	for site, shown := range map[string]bool{"a": true, "none": false} {
		if record, err := cat.Record(t.Context(), w.url+site); record.State != catalog.Added || record.Shown() != shown {
			t.Errorf("%s: %+v, %v", site, record, err)
		}
	}
}

func TestBulkStreamsAndStopsOnAnIdlePipe(t *testing.T) {
	w := newBulkWeb(t, "a")
	stdin, typing := io.Pipe()
	defer typing.Close()
	screen, stdout := io.Pipe()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := make(chan int)
	go func() {
		status <- run(ctx, []string{"bulk", "--allow-private", "--scope=page", "-"}, stdin, stdout, io.Discard)
	}()
	fmt.Fprintln(typing, w.url+"a")
	line, _ := bufio.NewReader(screen).ReadString('\n')
	if got, _ := w.results(line); got != "a=found" {
		t.Errorf("got %q", line)
	}
	// Meanwhile the same list runs again, beside the first.
	if visits, stderr := w.bulk(io.Discard, false, "-"); visits != "a" || !strings.Contains(stderr, "another run") {
		t.Errorf("visited %q: %s", visits, stderr)
	}
	if interrupt(); <-status != exitFailed {
		t.Error("an interrupted run claims success")
	}
}

func TestBulkRefuses(t *testing.T) {
	isolateCache(t)
	for _, test := range []struct{ args, stdin, says string }{
		{"-", "http://127.0.0.1:1,http://127.0.0.1:2", "choose one with --column"},
		{"-", "http://127.0.0.1:1", "--allow-private permits it"},
		{"-", "PK\x03\x04", "save it as CSV"},
		{"-", "some words\nand more", "no line holds a site"},
		{".", "", "is a directory"},
		{"- --workers 0", "", "--workers"},
		{"- --separator dash", "", "--separator"},
		{"- --out bulk.go", "", "--out"},
	} {
		if status, _, stderr := runWithInput(t, test.stdin, strings.Fields("bulk "+test.args)...); status != exitBadInput || !strings.Contains(stderr, test.says) {
			t.Errorf("bulk %s: status %d: %s", test.args, status, stderr)
		}
	}
}

func TestBulkSchedules(t *testing.T) {
	for flag, days := range map[string]float64{"--strict": 7, "--strict=false": 30} {
		w := newBulkWeb(t, "a none")
		name := filepath.Join(w.dir, "icons.db")
		w.bulk(io.Discard, false, w.list, "--db", name, flag)
		db, err := service.Open(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		record, err := db.Store.Get(t.Context(), w.url+"a")
		if got := record.NextCheck.Sub(record.CheckedAt).Hours() / 24; got > days || got < 0.9*days {
			t.Errorf("%s: the next check is in %.1f days, %v", flag, got, err)
		}
		if record, err = db.Store.Get(t.Context(), w.url+"none"); time.Until(record.NextCheck) < 24*time.Hour {
			t.Errorf("%s: a site with no icon is due again at %v, %v", flag, record.NextCheck, err)
		}
	}
}

// The names of the journals are those that the first release gave them.
func TestBulkGoesOnWithTheFirstReleasesRun(t *testing.T) {
	for journal, flag := range map[string]string{
		"6946a340f4ec827f47e313cc1b10f379": "--restart=false",
		"3f6a3d29d0457afce082a766d8decc33": "--proxy=http://pat:secret@127.0.0.1:1",
	} {
		w := newBulkWeb(t, "a")
		list, wantVisits, wantResults := "ftp://x\n"+w.url+"a\n", "", "a=found ftp://x=invalid"
		if !strings.Contains(flag, "proxy") {
			list, wantVisits, wantResults = list+w.url+"b", "b", "a=found b=found ftp://x=invalid"
		}
		records := strings.ReplaceAll(`{"site":"WEB/a","outcome":"found","url":"WEB/i.ico","source":"link","format":"image/x-icon","width":32,"height":32,"bytes":4286}
{"site":"WEB/b","outcome":"unreachable","error":"WEB/b: unreachable: WEB/robots.txt: cannot connect"}
`, "WEB/", w.url)
		cache, err := os.UserCacheDir()
		dir := filepath.Join(cache, "favicon", "bulk", journal)
		if err := errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "journal-v1"), []byte(records), 0o600),
			os.WriteFile(w.list, []byte(list), 0o600)); err != nil {
			t.Fatal(err)
		}
		var stdout strings.Builder
		visits, stderr := w.bulk(&stdout, false, "-", flag)
		if got, _ := w.results(stdout.String()); got != wantResults || visits != wantVisits || !strings.Contains(stderr, "1 site done before") {
			t.Errorf("%s: visited %q and gave %q: %s", flag, visits, got, stderr)
		}
	}
}

func TestBulkStopsForItsProxy(t *testing.T) {
	isolateCache(t)
	var asked atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		out.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	var list strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&list, "site-%d.example\n", i)
	}
	for _, cause := range []string{"407 Proxy Authentication Required", "proxyconnect"} {
		status, stdout, stderr := runWithInput(t, list.String(), "bulk", "-", "--proxy", "http://pat:secret@"+proxy.Listener.Addr().String())
		if status != exitFailed || stdout != "" || !strings.Contains(stderr, cause) || strings.Contains(stderr, "secret") || asked.Load() > 2000 {
			t.Errorf("status %d after %d requests: %.200s%s", status, asked.Load(), stdout, stderr)
		}
		proxy.Close()
	}
}
