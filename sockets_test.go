package favicon_test

import (
	"context"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

var onLoopback = favicon.WithPolicy(favicon.Policy{Scope: favicon.ScopeHost, AllowPrivate: true})

// mixedSites serves a page with a long body. Of the sites, those whose number ends in 7 have no icon.
func mixedSites() http.Handler {
	mux, icon := http.NewServeMux(), favicontest.PNG(32)
	mux.Handle("/{$}", favicontest.HTML(`<head><link rel=icon href=/i.png></head>`+strings.Repeat("<p>text", 3000)))
	mux.HandleFunc("/i.png", func(w http.ResponseWriter, req *http.Request) {
		if strings.Contains(req.Host, "7.example") {
			http.NotFound(w, req)
		} else {
			icon.ServeHTTP(w, req)
		}
	})
	return mux
}

func forEachClient(t *testing.T, test func(t *testing.T, server *loopbackServer, client *http.Client)) {
	for _, protocol := range protocols {
		for name, newClient := range clients {
			t.Run(protocol+"/"+name, func(t *testing.T) { test(t, startServer(t, protocol, mixedSites()), newClient()) })
		}
	}
}

func TestGuardOnSockets(t *testing.T) {
	forEachClient(t, func(t *testing.T, server *loopbackServer, client *http.Client) {
		site, opts := server.site(1), []favicon.Option{favicon.WithClient(client), favicon.WithPolicy(byHost)}
		if client != nil { // a connection that is already in the pool is refused too
			if _, err := get(client, site); err != nil {
				t.Fatal(err)
			}
			server.requests.Store(0)
		}
		for range 20 {
			_, errFetch := favicon.Fetch(t.Context(), site+"/i.png", opts...)
			_, errDiscover := favicon.Discover(t.Context(), site, opts...)
			_, errClient := get(byHost.Client(client), site)
			for _, err := range []error{errFetch, errDiscover, errClient} {
				if !errors.Is(err, favicon.ErrPrivateAddress) {
					t.Fatalf("got %v", err)
				}
			}
		}
		if server.requests.Load() > 0 || client == nil && server.opened.Load() > 0 {
			t.Errorf("the server saw %d requests on %d connections", server.requests.Load(), server.opened.Load())
		}
		if _, err := favicon.Discover(t.Context(), site, favicon.WithClient(client), onLoopback); err != nil {
			t.Errorf("with AllowPrivate: %v", err)
		}
	})
}

func TestRefusalSparesTheCallersOwnRequest(t *testing.T) {
	started, refused := make(chan struct{}), make(chan struct{})
	server := startServer(t, "h2", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(started)
		<-refused
		_, _ = w.Write([]byte("done"))
	}))
	client := clients["own"]()
	go func() {
		defer close(refused)
		<-started
		if _, err := favicon.Fetch(t.Context(), server.site(1), favicon.WithClient(client)); !errors.Is(err, favicon.ErrPrivateAddress) {
			t.Errorf("got %v", err)
		}
	}()
	if body, err := get(client, server.site(1)); body != "done" || server.opened.Load() != 1 {
		t.Errorf("got %q, %v, on %d connections", body, err, server.opened.Load())
	}
}

func TestViaProxy(t *testing.T) {
	var requests atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		favicontest.PNG(32).ServeHTTP(w, req)
	}))
	defer proxy.Close()
	address, _ := url.Parse(proxy.URL)
	client := favicon.WithClient(&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(address)}})
	via := favicon.WithPolicy(favicon.Policy{ViaProxy: true})

	if _, err := favicon.Fetch(t.Context(), "http://example.com/i.png", client); err == nil || !strings.Contains(err.Error(), "Policy.ViaProxy") {
		t.Errorf("a private peer gives %v", err)
	}
	if _, err := favicon.Fetch(t.Context(), "http://localhost/i.png", client, via); !errors.Is(err, favicon.ErrPrivateAddress) {
		t.Errorf("a local name gives %v", err)
	}
	if _, err := favicon.Fetch(t.Context(), "http://example.com/i.png", client, via); err != nil || requests.Load() != 1 {
		t.Errorf("%v, after %d requests", err, requests.Load())
	}
}

func TestCertificateIsVerified(t *testing.T) {
	server := startServer(t, "h2", mixedSites())
	_, err := favicon.Fetch(t.Context(), "https://example.net:"+server.port+"/i.png", onLoopback)
	if _, ok := errors.AsType[x509.HostnameError](err); !ok || !errors.Is(err, favicon.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestHealthySiteCostsOneConnection(t *testing.T) {
	forEachClient(t, func(t *testing.T, server *loopbackServer, client *http.Client) {
		if _, err := favicon.Discover(t.Context(), server.site(1), favicon.WithClient(client), onLoopback); err != nil {
			t.Fatal(err)
		}
		if open := server.settle(); server.opened.Load() != 1 || server.requests.Load() != 3 || open != 0 {
			t.Errorf("%d requests on %d connections, of which %d stay open", server.requests.Load(), server.opened.Load(), open)
		}
	})
}

func TestMissingFirstSourceKeepsTheConnection(t *testing.T) {
	forEachClient(t, func(t *testing.T, server *loopbackServer, client *http.Client) {
		rootFirst := favicon.StrictPolicy()
		rootFirst.Scope, rootFirst.AllowPrivate = favicon.ScopeHost, true
		_, err := favicon.Discover(t.Context(), server.site(1), favicon.WithClient(client), favicon.WithPolicy(rootFirst))
		if err != nil || server.opened.Load() != 1 {
			t.Errorf("%d connections: %v", server.opened.Load(), err)
		}
	})
}

func TestRedirectAndFailureLeaveNoConnection(t *testing.T) {
	forEachClient(t, func(t *testing.T, target *loopbackServer, client *http.Client) {
		server := startServer(t, "h2", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, target.site(7)+req.URL.Path, http.StatusMovedPermanently)
		}))
		_, err := favicon.Discover(t.Context(), server.site(1), favicon.WithClient(client), onLoopback)
		if open := server.settle() + target.settle(); !errors.Is(err, favicon.ErrNotFound) || open != 0 {
			t.Errorf("%v, with %d connections open", err, open)
		}
	})
}

// countingPool counts the connections that requests would leave in it.
type countingPool struct{ idle, most int }

func (p *countingPool) RoundTrip(req *http.Request) (*http.Response, error) {
	httptrace.ContextClientTrace(req.Context()).GotConn(httptrace.GotConnInfo{})
	if !req.Close {
		p.idle++
		p.most = max(p.most, p.idle)
	}
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
}

func (p *countingPool) CloseIdleConnections() { p.idle = 0 }

func TestEachClientsConnectionsStayBounded(t *testing.T) {
	const lookups, bound = 2000, 400 // chance passes the bound once in a billion runs
	pools := []*countingPool{{}, {}}
	for n := range 2 * lookups {
		client := favicon.WithClient(&http.Client{Transport: pools[n%2]})
		if _, err := favicon.Fetch(t.Context(), "example.com/i.png", client, onLoopback); !errors.Is(err, favicon.ErrNotFound) {
			t.Fatal(err)
		}
	}
	for _, pool := range pools {
		if pool.most == 0 || pool.most > bound {
			t.Errorf("a pool held %d idle connections", pool.most)
		}
	}
}

func TestCancelClosesConnection(t *testing.T) {
	for _, protocol := range protocols {
		ctx, cancel := context.WithCancel(t.Context())
		server := startServer(t, protocol, http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			cancel()
			<-req.Context().Done()
		}))
		if _, err := favicon.Discover(ctx, server.site(1), onLoopback); !errors.Is(err, context.Canceled) || server.settle() != 0 {
			t.Errorf("%s: %v, with %d connections open", protocol, err, server.open.Load())
		}
		cancel()
	}
}

// settle gives the server time to notice closed connections, and returns how many are open.
func (s *loopbackServer) settle() int64 {
	for range 1000 {
		if s.open.Load() == 0 {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return s.open.Load()
}

// lookUp discovers the sites numbered from first up to last, so many at a time.
func (s *loopbackServer) lookUp(first, last, parallel int, opts ...favicon.Option) error {
	var group errgroup.Group
	group.SetLimit(parallel)
	for n := first; n < last; n++ {
		group.Go(func() error {
			_, err := favicon.Discover(context.Background(), s.site(n), opts...)
			if n%10 == 7 && errors.Is(err, favicon.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}
