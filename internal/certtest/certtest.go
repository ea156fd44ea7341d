// Package certtest issues certificates for tests.
package certtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"testing"
	"time"
)

// Authority returns the template of a CA's certificate.
func Authority(name string, issuerURLs ...string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IssuingCertificateURL: issuerURLs,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

// Server returns the template of a certificate for a name or an IP address.
func Server(host string, issuerURLs ...string) *x509.Certificate {
	if ip := net.ParseIP(host); ip != nil {
		return &x509.Certificate{IPAddresses: []net.IP{ip}, IssuingCertificateURL: issuerURLs}
	}
	return &x509.Certificate{DNSNames: []string{host}, IssuingCertificateURL: issuerURLs}
}

// Issue signs template, with its own new key if issuer is nil. The result holds no other certificate.
func Issue(t testing.TB, template *x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return IssueFor(t, key, template, issuer)
}

// IssueFor is Issue with a given key.
func IssueFor(t testing.TB, key crypto.Signer, template *x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}
