package browsertls

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/favicon/favicon/internal/certtest"
)

func TestMissingIntermediateIsFetchedOnce(t *testing.T) {
	r := newRig(t, false)
	r.publish(r.intermediate.Leaf.Raw)
	r.serve(r.leaf("ldap://ca.example.com/issuer", issuerURL, issuerURL+"2"))
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			if _, err := r.get(siteURL); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	if resp := r.mustRead(siteURL); resp.ProtoMajor != 2 {
		t.Errorf("spoke %s", resp.Proto)
	}
	r.expect(&r.fetched, issuerURL)
}

func TestWholeChainNeedsNoFetchAndGetsTheBestKeyExchange(t *testing.T) {
	r := newRig(t, false)
	r.serve(r.leaf(issuerURL), r.intermediate)
	if resp := r.mustRead(siteURL); resp.ProtoMajor != 2 || resp.TLS.CurveID != tls.X25519MLKEM768 {
		t.Errorf("spoke %s with %v", resp.Proto, resp.TLS.CurveID)
	}
	r.expect(&r.dialled)
}

func TestIssuerIsFetchedWhereTheSentChainEnds(t *testing.T) {
	r := newRig(t, false)
	r.publish(r.intermediate.Leaf.Raw)
	lower := certtest.Issue(t, certtest.Authority("Lower", issuerURL), r.intermediate)
	namesake := certtest.Issue(t, certtest.Authority("Lower", issuerURL+"-of-namesake"), r.root)
	r.serve(certtest.Issue(t, certtest.Server("site.example.com", issuerURL+"-of-leaf"), lower), namesake, lower, r.root)
	r.mustRead(siteURL)
	r.expect(&r.fetched, issuerURL)
}

func TestSelfSignedIssuerIsRefused(t *testing.T) {
	r := newRig(t, false)
	r.intermediate = certtest.Issue(t, certtest.Authority("Root", issuerURL+"2"), nil)
	r.publish(r.intermediate.Leaf.Raw)
	r.serve(r.leaf(issuerURL))
	mustRefuse[x509.UnknownAuthorityError](r, siteURL)
	r.serve(r.leaf(issuerURL+"3"), r.intermediate) // nothing is missing
	mustRefuse[x509.UnknownAuthorityError](r, siteURL)
	r.expect(&r.fetched, issuerURL)
}

func TestUnfitIssuerIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*x509.Certificate){
		"expired":         func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) },
		"for other names": func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"example.org"} },
		"for mail":        func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageEmailProtection} },
		"no authority":    func(c *x509.Certificate) { c.IsCA = false },
	} {
		t.Run(name, func(t *testing.T) {
			r, template := newRig(t, false), certtest.Authority("Intermediate")
			spoil(template)
			r.intermediate = certtest.Issue(t, template, r.root)
			r.publish(r.intermediate.Leaf.Raw)
			r.serve(r.leaf(issuerURL))
			mustRefuse[error](r, siteURL)
			r.expect(&r.fetched, issuerURL)
		})
	}
}

func TestNameIsVerified(t *testing.T) {
	for host, own := range map[string]string{"site.example.com": siteURL, "192.0.2.1": "https://192.0.2.1/", "2001:db8::1": "https://[2001:db8::1]/"} {
		r := newRig(t, false)
		r.publish(r.intermediate.Leaf.Raw)
		r.serve(certtest.Issue(t, certtest.Server(host, issuerURL), r.intermediate))
		r.mustRead(own)
		for _, other := range []string{"https://other.example.com/", "https://192.0.2.2/", "https://[2001:db8::2]/"} {
			mustRefuse[x509.HostnameError](r, other)
		}
	}
}

func TestSecondHandshakeTrustsOnlyTheVerifiedCertificate(t *testing.T) {
	r := newRig(t, false)
	r.publish(r.intermediate.Leaf.Raw)
	shown := []*tls.Certificate{r.leaf(issuerURL), certtest.Issue(t, certtest.Server("site.example.com"), nil)}
	var handshakes atomic.Int32
	r.serveConfig(&tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		return shown[(handshakes.Add(1)-1)%2], nil
	}})
	mustRefuse[x509.UnknownAuthorityError](r, siteURL)
	if n := handshakes.Load(); n != 2 {
		t.Errorf("%d handshakes", n)
	}
}

func TestPrivateIssuerIsDialledOnlyIfAllowed(t *testing.T) {
	for _, address := range []string{"127.0.0.1:80", "10.0.0.1:80", "[::1]:80", "ca.internal:80", "ca.example.com:25"} {
		for _, named := range []string{"http://" + address + "/issuer", "http://ca.example.com/moved"} {
			for _, allowPrivate := range []bool{false, true} {
				r := newRig(t, allowPrivate)
				r.publish(r.intermediate.Leaf.Raw)
				r.files.Handle("/moved", http.RedirectHandler("http://"+address+"/issuer", http.StatusFound))
				r.serve(r.leaf(named))
				if _, err := r.get(siteURL); (err == nil) != allowPrivate || slices.Contains(r.dialled, address) != allowPrivate {
					t.Errorf("%s, allowed %v: dialled %q, and got %v", named, allowPrivate, r.dialled, err)
				}
			}
		}
	}
}

func TestNoIssuerIsFetchedPastAProxy(t *testing.T) {
	r := newRig(t, true)
	r.publish(r.intermediate.Leaf.Raw)
	r.serve(r.leaf(issuerURL))
	r.transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(siteURL) }
	mustRefuse[x509.UnknownAuthorityError](r, "https://other.example.com/")
	r.expect(&r.dialled)
}

func TestIssuerFileHasASizeLimit(t *testing.T) {
	for size, want := range map[int]bool{maxIssuerBytes: true, maxIssuerBytes + 1: false} {
		r := newRig(t, false)
		file := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.intermediate.Leaf.Raw})
		r.publish(append(file, bytes.Repeat([]byte("\n"), size-len(file))...))
		r.serve(r.leaf(issuerURL))
		if _, err := r.get(siteURL); (err == nil) != want {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestRedirectsEnd(t *testing.T) {
	r := newRig(t, false)
	r.files.Handle("/issuer", http.RedirectHandler(issuerURL, http.StatusFound))
	r.serve(r.leaf(issuerURL))
	mustRefuse[x509.UnknownAuthorityError](r, siteURL)
	r.expect(&r.fetched, slices.Repeat([]string{issuerURL}, 1+maxRedirects)...)
}

// silentDialer counts connections to a server in memory that never reads or writes.
func silentDialer(dials *atomic.Int32) func(context.Context, string, string) (net.Conn, error) {
	return func(context.Context, string, string) (net.Conn, error) {
		dials.Add(1)
		conn, _ := net.Pipe()
		return conn, nil
	}
}

func TestSilentIssuerIsGivenUpAndAskedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		s, start := &issuers{dial: silentDialer(&dials)}, time.Now()
		s.get(issuerURL)
		if s.get(issuerURL); time.Since(start) != fetchTimeout || dials.Load() != 1 {
			t.Errorf("%d dials in %v", dials.Load(), time.Since(start))
		}
		time.Sleep(cacheFor)
		if s.get(issuerURL); dials.Load() != 2 {
			t.Errorf("%d dials", dials.Load())
		}
		for n := range 3 * maxCached {
			s.get(fmt.Sprint(issuerURL, n))
		}
		if len(s.cached) > maxCached {
			t.Errorf("%d are cached", len(s.cached))
		}
	})
}

func TestSilentServerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := &http.Transport{DialContext: silentDialer(new(atomic.Int32)), TLSHandshakeTimeout: time.Minute}
		Configure(transport, false)
		start := time.Now()
		_, err := (&http.Client{Transport: transport}).Get(siteURL)
		if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() || time.Since(start) != time.Minute {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

func TestRSAKeyExchangeIsOfferedLast(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	const withRSA, withECDHE = tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
	for _, tt := range []struct {
		suites   []uint16
		protocol string
		want     uint16
	}{
		{[]uint16{withRSA}, "http/1.1", withRSA},
		{[]uint16{tls.TLS_RSA_WITH_AES_256_CBC_SHA}, "http/1.1", tls.TLS_RSA_WITH_AES_256_CBC_SHA},
		{[]uint16{withRSA, withECDHE}, "h2", withECDHE},
	} {
		r, offers := newRig(t, false), make(chan []uint16, 1)
		r.serveConfig(&tls.Config{
			Certificates: []tls.Certificate{*certtest.IssueFor(t, key, certtest.Server("site.example.com"), r.root)},
			MaxVersion:   tls.VersionTLS12, CipherSuites: tt.suites, NextProtos: []string{tt.protocol},
			GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				offers <- hello.CipherSuites
				return nil, nil
			},
		})
		if state := r.mustRead(siteURL).TLS; state.CipherSuite != tt.want || state.NegotiatedProtocol != tt.protocol {
			t.Errorf("%s with %s", state.NegotiatedProtocol, tls.CipherSuiteName(state.CipherSuite))
		}
		var names string
		for _, id := range <-offers {
			names += " " + tls.CipherSuiteName(id)
		}
		if strings.Index(names, " TLS_RSA") < strings.LastIndex(names, " TLS_ECDHE") || strings.Contains(names, "RC4") || strings.Contains(names, "3DES") {
			t.Errorf("offered%s", names)
		}
	}
}
