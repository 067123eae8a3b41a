package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"strings"
	"sync"
)

// endpoint is what the sender and the receiver of a subscription both know.
type endpoint struct {
	format     Format
	id         string
	secrets    []secret
	publicKeys []ed25519.PublicKey
}

// secret is an HMAC key with its keyed states, which the collector takes back
// when the endpoint falls idle.
type secret struct {
	key    []byte
	states sync.Pool
}

type macState struct {
	hash.Hash
	scratch [96]byte // keeps the preamble and the sum off the heap
}

func newEndpoint(f Format, id string, secrets []string, publicKeys []ed25519.PublicKey) (endpoint, error) {
	switch {
	case len(secrets)+len(publicKeys) == 0:
		return endpoint{}, errors.New("a secret or an Ed25519 key is required")
	case len(publicKeys) > 0 && f != Standard:
		return endpoint{}, fmt.Errorf("only the %s format has Ed25519 signatures", Standard)
	case len(publicKeys) > 0 && (id == "" || strings.Contains(id, ".")):
		return endpoint{}, errors.New("an Ed25519 key needs an endpoint id, without dots")
	}
	e := endpoint{format: f, id: id, secrets: make([]secret, len(secrets)), publicKeys: publicKeys}
	for i, text := range secrets {
		key, err := f.hmacKey(text)
		if err != nil {
			return endpoint{}, err
		}
		e.secrets[i].key = key
	}
	return e, nil
}

// appendSignature appends the item of the signature header that s makes.
func (s *secret) appendSignature(dst []byte, f Format, id string, timestamp int64, body []byte) []byte {
	mac, ok := s.states.Get().(*macState)
	if !ok {
		mac = &macState{Hash: hmac.New(sha256.New, s.key)}
	}
	mac.Write(f.appendPreamble(mac.scratch[:0], id, timestamp))
	mac.Write(body)
	dst = f.appendMAC(dst, mac.Sum(mac.scratch[:0]))
	mac.Reset()
	s.states.Put(mac)
	return dst
}

// digest returns what Ed25519 signs: the SHA-256 of "endpoint.id.timestamp.body".
func (e *endpoint) digest(id string, timestamp int64, body []byte) []byte {
	preamble := append(append(make([]byte, 0, 128), e.id...), '.')
	sum := sha256.New()
	sum.Write(Standard.appendPreamble(preamble, id, timestamp))
	sum.Write(body)
	return sum.Sum(nil)
}
