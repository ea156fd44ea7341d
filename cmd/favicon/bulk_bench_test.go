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

func timeCommand(b *testing.B, stdout io.Writer, wantInSummary string, args ...string) time.Duration {
	var stderr strings.Builder
	start := time.Now()
	if status := run(b.Context(), args, strings.NewReader(""), stdout, &stderr); status != 0 || !strings.Contains(stderr.String(), wantInSummary) {
		b.Fatalf("status %d: %s", status, &stderr)
	}
	return time.Since(start)
}

// BenchmarkBulk compares bulk with as many bare Discover calls, half before it and half after.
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
	discover := func(b *testing.B, n int) time.Duration {
		var lookups errgroup.Group
		lookups.SetLimit(defaultBulkWorkers)
		start := time.Now()
		for i := range n {
			lookups.Go(func() error {
				_, err := favicon.Discover(b.Context(), site(i), favicon.WithPolicy(favicon.Policy{AllowPrivate: true, Scope: favicon.ScopePage}))
				return err
			})
		}
		if err := lookups.Wait(); err != nil {
			b.Fatal(err)
		}
		return time.Since(start)
	}
	for _, test := range []struct {
		name, flag string
		sites      int
	}{{"plain", "", 100_000}, {"short", "", 10_000}, {"out", "--out", 10_000}, {"db", "--db", 10_000}} {
		b.Run(test.name, func(b *testing.B) {
			list := writeLines(b, "list.csv", test.sites, func(i int) string { return fmt.Sprintf("%d,%s\n", i+1, site(i)) })
			var bare, bulk time.Duration
			var stdout watchedOutput
			for b.Loop() {
				args := []string{"bulk", "--allow-private", "--scope", "page", list}
				if stdout = (watchedOutput{}); test.flag != "" {
					args = append(args, test.flag, filepath.Join(b.TempDir(), "icons"))
				}
				bare += discover(b, test.sites/2)
				bulk += timeCommand(b, &stdout, fmt.Sprintf(": %d found", test.sites), args...)
				bare += discover(b, test.sites/2)
			}
			b.ReportMetric(float64(b.N*test.sites)/bulk.Seconds(), "sites/s")
			b.ReportMetric(bare.Seconds()/bulk.Seconds(), "x-Discover")
			stdout.reportHeap(b)
		})
	}
}

// writeLines makes a file of n parts, gzipped if its name says so.
func writeLines(b *testing.B, name string, n int, part func(int) string) string {
	file, err := os.Create(filepath.Join(b.TempDir(), name))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	buffer := bufio.NewWriter(file)
	if filepath.Ext(name) == ".gz" {
		packer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
		defer packer.Close()
		buffer.Reset(packer)
	}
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
	zone := writeLines(b, "zone.gz", names, func(i int) string {
		name := "site-" + strconv.FormatInt(int64(i)*7919, 36) + ".org."
		return fmt.Sprintf("%[1]s\t3600\tin\tns\tns1.%[1]s\n%[1]s\t3600\tin\tns\tns2.example.net.\n"+
			"%[1]s\t3600\tin\tds\t1 13 2 %064[2]x\nns1.%[1]s\t3600\tin\ta\t192.0.2.1\n", name, i)
	})
	var parsing, listing time.Duration
	var stdout watchedOutput
	for b.Loop() {
		stdout = watchedOutput{}
		if listing += timeCommand(b, &stdout, "", "survey", "zone", zone); stdout.lines != names {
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
