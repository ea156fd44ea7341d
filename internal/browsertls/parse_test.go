package browsertls

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"math/big"
	"os"
	"testing"

	"github.com/favicon/favicon/internal/certtest"
)

// The files are from openssl req, x509, crl2pkcs7 and pkcs7.
func TestFormats(t *testing.T) {
	for name, want := range map[string]string{"one.der": "First", "one.pem": "First", "two.p7c": "FirstSecond", "two.p7b": "FirstSecond"} {
		file, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, cert := range parseCertificates(file) {
			got += cert.Subject.CommonName
		}
		if half := parseCertificates(file[:len(file)/2]); got != want || len(half) > 0 {
			t.Errorf("%s holds %q, and its first half %d", name, got, len(half))
		}
	}
}

func TestOverlongKeyIsDropped(t *testing.T) {
	root := certtest.Issue(t, certtest.Authority("Root"), nil)
	for bits, want := range map[int]int{maxRSABits: 1, maxRSABits + 1: 0} {
		key := &rsa.PublicKey{N: new(big.Int).SetBit(big.NewInt(1), bits-1, 1), E: 65537}
		der, err := x509.CreateCertificate(rand.Reader, certtest.Authority("Long"), root.Leaf, key, root.PrivateKey)
		if got := len(parseCertificates(der)); err != nil || got != want {
			t.Errorf("%d bits: %d certificates, %v", bits, got, err)
		}
	}
}
