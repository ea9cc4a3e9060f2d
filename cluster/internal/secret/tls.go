package secret

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// ErrWrongKey ends a handshake whose other side holds another cluster key.
var ErrWrongKey = errors.New("wrong cluster key")

// TLS configures either end of a mutual TLS 1.3 connection.
//
// Every holder of the cluster key derives the same Ed25519 key pair, and
// accepts only a party whose certificate has that public key; TLS itself makes
// the party prove that it has the private one. Names and dates in the
// certificate are not looked at, so neither DNS nor a wrong clock matters.
func (k Key) TLS() (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(k.derive("tls"))
	public := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, fmt.Errorf("making the cluster's certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:                  tls.RequireAnyClientCert,
		InsecureSkipVerify:          true, // VerifyConnection takes the place of a chain of trust
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongKey
			}
			return nil
		},
	}, nil
}
