package sqlstore_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

// loopbackWeb returns a client for which every name is a small site on one TLS
// server. Its key is ECDSA: with RSA, the handshake would hide the store's cost.
func loopbackWeb(b *testing.B) *http.Client {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{"web.test"}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))

	mux := http.NewServeMux()
	mux.Handle("/{$}", favicontest.HTML(`<title>Site</title><link rel=icon href=/i.ico><body>`+strings.Repeat("<p>Text.", 2000)))
	mux.Handle("/i.ico", favicontest.ICO(16, 32))
	server := httptest.NewUnstartedServer(mux)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	b.Cleanup(server.Close)

	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.TLSClientConfig.ServerName = "web.test"
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return &http.Client{Transport: transport}
}

// BenchmarkRun reports the rate of Run as a share of that of bare Discover calls, in turns.
func BenchmarkRun(b *testing.B) {
	const workers, batch = 32, 1000
	for _, dialect := range dialects {
		b.Run(string(dialect), func(b *testing.B) {
			store, client, policy := open(b, emptyDB(b, dialect), dialect), loopbackWeb(b), favicon.Policy{AllowPrivate: true}
			var running, bare time.Duration
			for round := 0; b.Loop(); round++ {
				ctx, cancel := context.WithCancel(b.Context())
				var checks, next atomic.Int64
				cat := catalog.New(store, catalog.Config{Client: client, Policy: policy, OnCheck: func(c catalog.Check) {
					if c.Err != nil {
						b.Error(c.Err)
					}
					if checks.Add(1) == batch {
						cancel()
					}
				}})
				sites := make([]string, batch)
				for i := range sites {
					sites[i] = siteName(round*batch + i)
				}
				check(b, cat.Add(ctx, sites...))
				start := time.Now()
				_ = cat.Run(ctx, workers)
				running += time.Since(start)
				for _, site := range sites {
					must(cat.Icon(b.Context(), site))
				}

				start = time.Now()
				var wg sync.WaitGroup
				for range workers {
					wg.Go(func() {
						for i := next.Add(1); i <= batch; i = next.Add(1) {
							must(favicon.Discover(b.Context(), fmt.Sprint("b", sites[i-1]), favicon.WithClient(client), favicon.WithPolicy(policy)))
						}
					})
				}
				wg.Wait()
				bare += time.Since(start)
			}
			b.ReportMetric(float64(b.N*batch)/running.Seconds(), "sites/s")
			b.ReportMetric(float64(bare)/float64(running), "x-Discover")
		})
	}
}

func BenchmarkAdd(b *testing.B) {
	const batch = 20_000
	for _, dialect := range dialects {
		b.Run(string(dialect), func(b *testing.B) {
			cat := catalog.New(open(b, emptyDB(b, dialect), dialect), catalog.Config{})
			sites := make([]string, batch)
			for round := 0; b.Loop(); round++ {
				for i := range sites {
					sites[i] = siteName(round*batch + i)
				}
				check(b, cat.Add(b.Context(), sites...))
			}
			b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "sites/s")
		})
	}
}
