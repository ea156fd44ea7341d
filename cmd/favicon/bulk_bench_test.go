package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

// A watchedOutput counts lines, and notes the live heap as they come.
type watchedOutput struct {
	lines int
	heap  []uint64
}

func (w *watchedOutput) Write(p []byte) (int, error) {
	before := w.lines
	if w.lines += bytes.Count(p, []byte("\n")); w.lines/100 > before/100 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		w.heap = append(w.heap, sample[0].Value.Uint64())
	}
	return len(p), nil
}

// reportHeap compares the last tenth of a run with the second, by which it has warmed up.
func (w *watchedOutput) reportHeap(b *testing.B) {
	tenth := len(w.heap) / 10
	median := func(heap []uint64) float64 { return float64(slices.Sorted(slices.Values(heap))[len(heap)/2]) }
	early, late := median(w.heap[tenth:2*tenth]), median(w.heap[9*tenth:])
	b.ReportMetric(late/(1<<20), "heap-MiB")
	b.ReportMetric(late/early, "heap-late/early")
}

// A turnTaker is the input and output of bulk. It feeds it a round of sites, and when their results are in,
// times bare Discover calls for the same. Short turns let both meet the same noise.
type turnTaker struct {
	watchedOutput
	sites, fed int
	site       func(int) string
	discover   func(from, to int)
	list       bytes.Buffer
	roundDone  chan struct{}
	bare       time.Duration
}

const roundSites = 1000

func (t *turnTaker) Read(p []byte) (int, error) {
	if t.list.Len() == 0 && t.fed > 0 {
		<-t.roundDone
		start := time.Now()
		t.discover(t.fed-roundSites, t.fed)
		t.bare += time.Since(start)
	}
	if t.list.Len() == 0 && t.fed < t.sites {
		for range roundSites {
			fmt.Fprintf(&t.list, "%d,%s\n", t.fed+1, t.site(t.fed))
			t.fed++
		}
	}
	return t.list.Read(p)
}

func (t *turnTaker) Write(line []byte) (int, error) {
	n, err := t.watchedOutput.Write(line)
	if t.lines%roundSites == 0 {
		t.roundDone <- struct{}{}
	}
	return n, err
}

func timeCommand(b *testing.B, stdin io.Reader, stdout io.Writer, wantInSummary string, args ...string) time.Duration {
	var stderr strings.Builder
	start := time.Now()
	if status := run(b.Context(), args, stdin, stdout, &stderr); status != 0 || !strings.Contains(stderr.String(), wantInSummary) {
		b.Fatalf("status %d: %s", status, &stderr)
	}
	return time.Since(start)
}

// BenchmarkBulk compares one run of bulk with as many bare Discover calls.
func BenchmarkBulk(b *testing.B) {
	isolateCache(b)
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", favicontest.Text("User-agent: *\nDisallow: /private\n"))
	mux.Handle("/{site}/{$}", favicontest.HTML("<link rel=icon href=i.png>"))
	mux.Handle("/{site}/i.png", favicontest.PNG(32))
	servers := make([]string, 32) // so that no server runs out of client ports
	for i := range servers {
		server := httptest.NewServer(mux)
		defer server.Close()
		servers[i] = server.URL
	}
	site := func(i int) string { return fmt.Sprintf("%s/%d/", servers[i%len(servers)], i) }
	discover := func(from, to int) {
		var lookups errgroup.Group
		lookups.SetLimit(defaultBulkWorkers)
		for i := from; i < to; i++ {
			lookups.Go(func() error {
				_, err := favicon.Discover(b.Context(), site(i), favicon.WithPolicy(favicon.Policy{AllowPrivate: true, Scope: favicon.ScopePage}))
				return err
			})
		}
		if err := lookups.Wait(); err != nil {
			b.Error(err)
		}
	}
	for _, test := range []struct {
		name, flag string
		sites      int
	}{{"plain", "", 100_000}, {"out", "--out", 10_000}, {"db", "--db", 10_000}} {
		b.Run(test.name, func(b *testing.B) {
			var bare, bulk time.Duration
			var turns *turnTaker
			for b.Loop() {
				args := []string{"bulk", "--allow-private", "--scope", "page", "-"}
				if test.flag != "" {
					args = append(args, test.flag, filepath.Join(b.TempDir(), "icons"))
				}
				turns = &turnTaker{sites: test.sites, site: site, discover: discover, roundDone: make(chan struct{}, 1)}
				both := timeCommand(b, turns, turns, fmt.Sprintf(": %d found", test.sites), args...)
				bare, bulk = bare+turns.bare, bulk+both-turns.bare
			}
			b.ReportMetric(float64(b.N*test.sites)/bulk.Seconds(), "sites/s")
			b.ReportMetric(bare.Seconds()/bulk.Seconds(), "x-Discover")
			turns.reportHeap(b)
		})
	}
}

// writeGzip makes a file of n parts.
func writeGzip(b *testing.B, n int, part func(int) string) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "zone.gz"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	packer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	defer packer.Close()
	buffer := bufio.NewWriter(packer)
	for i := range n {
		_, _ = buffer.WriteString(part(i))
	}
	if err := buffer.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkZone compares survey zone on ten million gzipped records with its parser alone.
func BenchmarkZone(b *testing.B) {
	const names = 2_500_000
	zone := writeGzip(b, names, func(i int) string {
		name := "site-" + strconv.FormatInt(int64(i)*7919, 36) + ".org."
		return fmt.Sprintf("%[1]s\t3600\tin\tns\tns1.%[1]s\n%[1]s\t3600\tin\tns\tns2.example.net.\n"+
			"%[1]s\t3600\tin\tds\t1 13 2 %064[2]x\nns1.%[1]s\t3600\tin\ta\t192.0.2.1\n", name, i)
	})
	var parsing, listing time.Duration
	var stdout watchedOutput
	for b.Loop() {
		stdout = watchedOutput{}
		if listing += timeCommand(b, nil, &stdout, "", "survey", "zone", zone); stdout.lines != names {
			b.Fatalf("%d names", stdout.lines)
		}
		start := time.Now()
		if records, err := countRecords(zone); records != 4*names {
			b.Fatalf("%d records: %v", records, err)
		}
		parsing += time.Since(start)
	}
	b.ReportMetric(float64(b.N*4*names)/listing.Seconds(), "records/s")
	b.ReportMetric(parsing.Seconds()/listing.Seconds(), "x-parser")
	stdout.reportHeap(b)
}

func countRecords(path string) (n int, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return 0, err
	}
	parser := dns.NewZoneParser(text, "", "")
	for _, ok := parser.Next(); ok; _, ok = parser.Next() {
		n++
	}
	return n, parser.Err()
}
