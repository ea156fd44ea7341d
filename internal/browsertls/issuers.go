package browsertls

import (
	"bytes"
	"context"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/netguard"
)

const (
	maxIssuerBytes = 64 << 10
	maxRedirects   = 3
	fetchTimeout   = 3 * time.Second // leaves a lookup time to try plain http
	maxCached      = 32
	cacheFor       = time.Minute // short, since failures are kept too
)

// missingIssuerURL follows the chain as far as it was sent, in any order, and returns where the last certificate
// says that its issuer is. That is empty if the chain ends in a root.
func missingIssuerURL(sent []*x509.Certificate) string {
	last := sent[0]
	for range sent {
		next := slices.IndexFunc(sent, func(cert *x509.Certificate) bool {
			return bytes.Equal(cert.RawSubject, last.RawIssuer) &&
				(last.AuthorityKeyId == nil || bytes.Equal(cert.SubjectKeyId, last.AuthorityKeyId))
		})
		if next >= 0 {
			last = sent[next]
			continue
		}
		for _, address := range last.IssuingCertificateURL {
			if strings.HasPrefix(strings.ToLower(address), "http") { // some list an LDAP server first
				return address
			}
		}
		break
	}
	return ""
}

// issuers fetches certificates by URL. What it returns is as untrusted as what a server sends.
type issuers struct {
	dial         func(ctx context.Context, network, address string) (net.Conn, error)
	allowPrivate bool

	mu     sync.Mutex
	cached map[string]cachedFetch
}

type cachedFetch struct {
	certs   func() []*x509.Certificate // concurrent connections share one fetch
	expires time.Time
}

// get returns the certificates at address, or none if they cannot be had.
func (s *issuers) get(address string) []*x509.Certificate {
	if address == "" {
		return nil
	}
	s.mu.Lock()
	entry, now := s.cached[address], time.Now()
	if now.After(entry.expires) {
		if s.cached == nil || len(s.cached) >= maxCached {
			s.cached = map[string]cachedFetch{}
		}
		entry = cachedFetch{sync.OnceValue(func() []*x509.Certificate { return s.fetch(address) }), now.Add(cacheFor)}
		s.cached[address] = entry
	}
	s.mu.Unlock()
	return entry.certs()
}

// fetch takes no context: it serves several requests, and must not show in the trace of one of them.
func (s *issuers) fetch(address string) []*x509.Certificate {
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil || s.admit(req.URL) != nil {
		return nil
	}
	req.Header.Set("User-Agent", bot.UserAgent(bot.Agent))
	transport := &http.Transport{DialContext: s.dial, MaxResponseHeaderBytes: maxIssuerBytes}
	defer transport.CloseIdleConnections() // and those in the making
	client := http.Client{Transport: transport, Timeout: fetchTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return s.admit(next.URL)
	}}
	resp, err := client.Do(req)
	if err != nil {
		return nil
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil
	}
	file, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxIssuerBytes))
	if err != nil {
		return nil
	}
	return parseCertificates(file)
}

func (s *issuers) admit(u *url.URL) error {
	if s.allowPrivate {
		return nil
	}
	return netguard.CheckURL(u)
}
