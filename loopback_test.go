//go:debug x509usefallbackroots=1

package favicon_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/favicon/favicon/internal/dnstest"
)

// TestMain makes every name resolve to loopback, from memory, and httptest's certificate the only one trusted.
// The default client can then be tested on real sockets, and nothing can leave the machine.
func TestMain(m *testing.M) {
	net.DefaultResolver = dnstest.Resolver([4]byte{127, 0, 0, 1})
	if os.Getenv(serveWorstVariable) != "" {
		serveWorstSites()
		return
	}
	http.DefaultTransport.(*http.Transport).Proxy = nil
	server := httptest.NewTLSServer(nil)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	x509.SetFallbackRoots(roots)
	server.Close()
	os.Exit(m.Run())
}

// A loopbackServer answers for every name under example.com, over TLS.
type loopbackServer struct {
	port                   string
	requests, opened, open atomic.Int64
}

var protocols = []string{"http/1.1", "h2"}

func startServer(t testing.TB, protocol string, handler http.Handler) *loopbackServer {
	s := new(loopbackServer)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		s.requests.Add(1)
		handler.ServeHTTP(w, req)
	}))
	server.TLS = &tls.Config{NextProtos: []string{protocol}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			s.opened.Add(1)
			s.open.Add(1)
		case http.StateClosed:
			s.open.Add(-1)
		}
	}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	_, s.port, _ = net.SplitHostPort(server.Listener.Addr().String())
	return s
}

func (s *loopbackServer) site(n int) string {
	return "https://site" + strconv.Itoa(n) + ".example.com:" + s.port
}

// wrapped hides all of a transport but RoundTrip, as middleware does.
type wrapped struct{ http.RoundTripper }

// clients make one of each kind that callers pass.
var clients = map[string]func() *http.Client{
	"default": func() *http.Client { return nil },
	"plain":   func() *http.Client { return &http.Client{} },
	"own":     func() *http.Client { return &http.Client{Transport: &http.Transport{}} },
	"tuned": func() *http.Client { // as docs/limits.md advises
		return &http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 128 << 10}}}
	},
	"wrapped": func() *http.Client { return &http.Client{Transport: wrapped{&http.Transport{}}} },
}
