package browsertls

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/favicon/favicon/internal/certtest"
)

const (
	siteURL   = "https://site.example.com/"
	issuerURL = "http://ca.example.com/issuer"
)

// A rig's dialer connects port 443 of any host to the site, and any other port to the CA's files. Both are on loopback.
type rig struct {
	*testing.T
	root, intermediate *tls.Certificate
	files              *http.ServeMux
	site, ca           *httptest.Server
	transport          *http.Transport

	mu      sync.Mutex
	fetched []string // URLs that the CA's server was asked for
	dialled []string // addresses, but for the site's
}

func newRig(t *testing.T, allowPrivate bool) *rig {
	r := &rig{T: t, files: http.NewServeMux(), root: certtest.Issue(t, certtest.Authority("Root"), nil)}
	r.intermediate = certtest.Issue(t, certtest.Authority("Intermediate"), r.root)
	r.ca = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.record(&r.fetched, "http://"+req.Host+req.URL.Path)
		r.files.ServeHTTP(w, req)
	}))
	t.Cleanup(r.ca.Close)
	r.transport = &http.Transport{DialContext: r.dial, TLSHandshakeTimeout: time.Minute, ForceAttemptHTTP2: true}
	Configure(r.transport, allowPrivate)
	r.transport.TLSClientConfig.RootCAs = poolOf([]*x509.Certificate{r.root.Leaf})
	return r
}

func (r *rig) record(list *[]string, item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, item)
}

func (r *rig) expect(list *[]string, want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(*list, want) {
		r.Errorf("asked for %q, want %q", *list, want)
	}
}

func (r *rig) dial(ctx context.Context, network, address string) (net.Conn, error) {
	server := r.site
	if _, port, _ := net.SplitHostPort(address); port != "443" {
		server = r.ca
		r.record(&r.dialled, address)
	}
	return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
}

func (r *rig) publish(file []byte) {
	r.files.HandleFunc("/issuer", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file) })
}

// leaf returns a certificate of the rig's intermediate for the site.
func (r *rig) leaf(issuerURLs ...string) *tls.Certificate {
	return certtest.Issue(r, certtest.Server("site.example.com", issuerURLs...), r.intermediate)
}

func (r *rig) serve(leaf *tls.Certificate, more ...*tls.Certificate) {
	chain := *leaf
	for _, cert := range more {
		chain.Certificate = append(chain.Certificate, cert.Leaf.Raw)
	}
	r.serveConfig(&tls.Config{Certificates: []tls.Certificate{chain}, NextProtos: []string{"h2", "http/1.1"}})
}

func (r *rig) serveConfig(config *tls.Config) {
	r.site = httptest.NewUnstartedServer(http.NotFoundHandler())
	r.site.TLS, r.site.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	r.site.StartTLS()
	r.Cleanup(r.site.Close)
}

// get makes a request on a connection that is not used again.
func (r *rig) get(address string) (*http.Response, error) {
	req, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, address, nil)
	req.Close = true
	resp, err := r.transport.RoundTrip(req)
	if err == nil {
		_ = resp.Body.Close()
	}
	return resp, err
}

func (r *rig) mustRead(address string) *http.Response {
	r.Helper()
	resp, err := r.get(address)
	if err != nil {
		r.Fatal(err)
	}
	return resp
}

func mustRefuse[Cause error](r *rig, address string) {
	r.Helper()
	_, err := r.get(address)
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok || !errors.As(failure.Err, new(Cause)) {
		r.Errorf("got %v, want a failed verification with a %T", err, *new(Cause))
	}
}
