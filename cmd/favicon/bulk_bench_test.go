package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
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
	"github.com/favicon/favicon/internal/fetch"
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

// A benchWeb is a way to reach any number of sites, by bulk and by Discover.
type benchWeb struct {
	site    func(int) string
	flags   []string
	options []favicon.Option
}

func benchSite(prefix string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", favicontest.Text("User-agent: *\nDisallow: /private\n"))
	mux.Handle(prefix+"/{$}", favicontest.HTML("<link rel=icon href=i.png>"))
	mux.Handle(prefix+"/i.png", favicontest.PNG(32))
	return mux
}

// BenchmarkBulk compares one run of bulk with as many bare Discover calls, where lookups are cheapest and opt-outs
// dearest: pages over plain http.
func BenchmarkBulk(b *testing.B) {
	servers := make([]string, 32) // so that no server runs out of client ports
	for i := range servers {
		server := httptest.NewServer(benchSite("/{site}"))
		defer server.Close()
		servers[i] = server.URL
	}
	benchWeb{
		site:    func(i int) string { return fmt.Sprintf("%s/%d/", servers[i%len(servers)], i) },
		flags:   []string{"--allow-private", "--scope", "page"},
		options: []favicon.Option{favicon.WithPolicy(favicon.Policy{AllowPrivate: true, Scope: favicon.ScopePage})},
	}.compare(b, 100_000, 10_000)
}

// BenchmarkDomainsInBulk does the same for domains over https under the default policy, through a proxy that serves them all.
func BenchmarkDomainsInBulk(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it needs SSL_CERT_FILE")
	}
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{DNSNames: []string{"*.example"}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	roots := filepath.Join(b.TempDir(), "roots.pem")
	if err := errors.Join(err, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600)); err != nil {
		b.Fatal(err)
	}
	b.Setenv("SSL_CERT_FILE", roots)
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: key}}}
	proxy := httptest.NewUnstartedServer(benchSite(""))
	proxy.Listener = tls.NewListener(tunnels{proxy.Listener}, config)
	proxy.Start()
	defer proxy.Close()
	transport := fetch.NewTransport(context.Background(), true) // one that can end would keep every connection
	transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()})
	benchWeb{
		site:    func(i int) string { return fmt.Sprintf("site-%d.example", i) },
		flags:   []string{"--proxy", proxy.URL},
		options: []favicon.Option{favicon.WithPolicy(favicon.Policy{ViaProxy: true}), favicon.WithClient(&http.Client{Transport: transport})},
	}.compare(b, 5000, 5000)
}

// tunnels answers each connection's CONNECT, and then hands it on.
type tunnels struct{ net.Listener }

func (t tunnels) Accept() (net.Conn, error) {
	conn, err := t.Listener.Accept()
	if err == nil {
		_, _ = http.ReadRequest(bufio.NewReader(conn)) // a broken one fails its lookup
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	}
	return conn, err
}

func (w benchWeb) compare(b *testing.B, plainSites, storedSites int) {
	isolateCache(b)
	discover := func(from, to int) {
		var lookups errgroup.Group
		lookups.SetLimit(defaultBulkWorkers)
		for i := from; i < to; i++ {
			lookups.Go(func() error {
				_, err := favicon.Discover(b.Context(), w.site(i), w.options...)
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
	}{{"plain", "", plainSites}, {"out", "--out", storedSites}, {"db", "--db", storedSites}} {
		b.Run(test.name, func(b *testing.B) {
			var bare, bulk time.Duration
			var turns *turnTaker
			for b.Loop() {
				args := append([]string{"bulk", "-"}, w.flags...)
				if test.flag != "" {
					args = append(args, test.flag, filepath.Join(b.TempDir(), "icons"))
				}
				turns = &turnTaker{sites: test.sites, site: w.site, discover: discover, roundDone: make(chan struct{}, 1)}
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
