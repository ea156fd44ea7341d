// Package browsertls lets a transport read servers that browsers read and crypto/tls alone does not: those that leave
// an intermediate certificate out of their chain, and those that know only RSA key exchange.
package browsertls

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
)

// cipherSuites adds the four RSA key exchanges of Chromium to Go's own suites.
// crypto/tls ignores this order, and offers them after every ECDHE suite.
var cipherSuites = func() []uint16 {
	var ids []uint16
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return append(ids, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}()

// Configure sets up t, which must have a DialContext and a TLSHandshakeTimeout. Issuers are fetched through that dialer,
// so it must refuse private addresses unless allowPrivate is set. None is fetched if t is given a proxy.
func Configure(t *http.Transport, allowPrivate bool) {
	d := &dialer{transport: t, issuers: issuers{dial: t.DialContext, allowPrivate: allowPrivate}}
	t.TLSClientConfig, t.DialTLSContext = &tls.Config{CipherSuites: cipherSuites}, d.dial
}

type dialer struct {
	transport *http.Transport
	issuers   issuers
}

// dial never switches verification off. crypto/tls takes no intermediates, so a server whose chain we completed is
// dialled again, and must then show the very certificate that we verified.
func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	config := d.transport.TLSClientConfig.Clone() // by now net/http has added HTTP/2
	config.ServerName = host
	conn, err := d.handshake(ctx, network, address, config)
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || !errors.As(failure.Err, new(x509.UnknownAuthorityError)) || d.transport.Proxy != nil {
		return conn, err
	}
	sent := failure.UnverifiedCertificates
	fetched := d.issuers.get(missingIssuerURL(sent))
	if len(fetched) == 0 {
		return nil, err
	}
	options := x509.VerifyOptions{DNSName: host, Roots: config.RootCAs, Intermediates: poolOf(slices.Concat(sent[1:], fetched))}
	if _, err := sent[0].Verify(options); err != nil {
		return nil, &tls.CertificateVerificationError{UnverifiedCertificates: sent, Err: err}
	}
	config = config.Clone()
	config.RootCAs = poolOf(sent[:1])
	return d.handshake(ctx, network, address, config)
}

func (d *dialer) handshake(ctx context.Context, network, address string, config *tls.Config) (net.Conn, error) {
	plain, err := d.transport.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.transport.TLSHandshakeTimeout)
	defer cancel()
	conn := tls.Client(plain, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = plain.Close()
		return nil, err
	}
	return conn, nil
}

func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}
