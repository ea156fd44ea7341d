package browsertls

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"slices"
)

// maxRSABits is the limit of crypto/tls. Checking a signature by a far longer key takes seconds.
const maxRSABits = 8192

// A bundle is the start of a PKCS #7 SignedData message (RFC 5652, sections 3 and 5.1).
type bundle struct {
	Type       asn1.ObjectIdentifier
	SignedData struct {
		Version          int
		Digests, Content asn1.RawValue
		Certificates     asn1.RawValue `asn1:"tag:0"`
	} `asn1:"explicit,tag:0"`
}

// parseCertificates reads an issuer's file: DER or a PKCS #7 bundle, as RFC 5280 has it, or either of them as PEM.
func parseCertificates(file []byte) []*x509.Certificate {
	if block, _ := pem.Decode(file); block != nil {
		file = block.Bytes
	}
	var b bundle
	if _, err := asn1.Unmarshal(file, &b); err == nil {
		file = b.SignedData.Certificates.Bytes
	}
	certs, _ := x509.ParseCertificates(file) // none, if it fails
	return slices.DeleteFunc(certs, func(cert *x509.Certificate) bool {
		key, ok := cert.PublicKey.(*rsa.PublicKey)
		return ok && key.N.BitLen() > maxRSABits
	})
}
