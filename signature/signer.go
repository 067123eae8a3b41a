package signature

import (
	"crypto/ed25519"
	"encoding/base64"
)

// Keys is what a sender signs with. A rotation's grace period lists the old
// secret or key after the new one.
type Keys struct {
	Secrets     []string
	PrivateKeys []string // "whsk_..."; Standard only
	EndpointID  string   // required with PrivateKeys
}

// Signer signs the requests to one endpoint. It is safe for concurrent use.
type Signer struct {
	endpoint
	privateKeys []ed25519.PrivateKey
}

// NewSigner returns a Signer for at least one secret or private key.
func NewSigner(f Format, keys Keys) (*Signer, error) {
	var privateKeys []ed25519.PrivateKey
	var publicKeys []ed25519.PublicKey
	for _, text := range keys.PrivateKeys {
		seed, err := decodeKey(privateKeyPrefix, text)
		if err != nil {
			return nil, err
		}
		key := ed25519.NewKeyFromSeed(seed)
		privateKeys, publicKeys = append(privateKeys, key), append(publicKeys, publicHalf(key))
	}
	e, err := newEndpoint(f, keys.EndpointID, keys.Secrets, publicKeys)
	if err != nil {
		return nil, err
	}
	return &Signer{endpoint: e, privateKeys: privateKeys}, nil
}

// Sign returns the whole signature header for a request sent at timestamp, in
// Unix seconds: an HMAC for each secret, then an Ed25519 signature for each
// private key, separated by single spaces.
func (s *Signer) Sign(id string, timestamp int64, body []byte) string {
	header := make([]byte, 0, 320)
	for i := range s.secrets {
		header = s.secrets[i].appendSignature(append(header, ' '), s.format, id, timestamp, body)
	}
	if len(s.privateKeys) > 0 {
		digest := s.digest(id, timestamp, body)
		for _, key := range s.privateKeys {
			header = base64.StdEncoding.AppendEncode(append(header, " "+ed25519Label...), ed25519.Sign(key, digest))
		}
	}
	return string(header[1:])
}
