package favicon_test

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/internal/certtest"
)

func TestDefaultClientCompletesAChain(t *testing.T) {
	trusted := httptest.NewTLSServer(nil) // TestMain makes its certificate the system's root
	trusted.Close()
	root := &tls.Certificate{Leaf: trusted.Certificate(), PrivateKey: trusted.TLS.Certificates[0].PrivateKey}
	for _, tt := range []struct {
		name, host string
		signer     *tls.Certificate // of the intermediate
		found      bool
		fetches    int32
	}{
		{"missing intermediate", "site.example.com", root, true, 1},
		{"self-signed issuer", "site.example.com", nil, false, 1},
		{"wrong name", "other.example.com", root, false, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			intermediate := certtest.Issue(t, certtest.Authority("Intermediate"), tt.signer)
			var fetches atomic.Int32
			ca := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fetches.Add(1)
				_, _ = w.Write(intermediate.Leaf.Raw)
			}))
			defer ca.Close()

			files := http.NewServeMux()
			files.Handle("/favicon.ico", favicontest.PNG(32))
			site := httptest.NewUnstartedServer(files)
			site.TLS = &tls.Config{Certificates: []tls.Certificate{*certtest.Issue(t, certtest.Server(tt.host, ca.URL), intermediate)}}
			site.Config.ErrorLog = log.New(io.Discard, "", 0)
			site.Config.SetKeepAlivesEnabled(false) // so that the issuer is needed for each request
			site.StartTLS()
			defer site.Close()

			_, port, _ := net.SplitHostPort(site.Listener.Addr().String())
			address := "https://site.example.com:" + port
			refused := false // a lookup goes on to plain http, so only its trace has this failure
			trace := favicon.WithTrace(func(step favicon.Step) {
				refused = refused || errors.As(step.Err, new(*tls.CertificateVerificationError))
			})
			icon, err := favicon.Discover(t.Context(), address, trace, favicon.WithPolicy(favicon.Policy{Scope: favicon.ScopeHost, AllowPrivate: true}))
			if found := err == nil && icon.URL == address+"/favicon.ico"; found != tt.found || refused == tt.found || fetches.Load() != tt.fetches {
				t.Errorf("found is %v after %d fetches of the issuer: %v", found, fetches.Load(), err)
			}
		})
	}
}
