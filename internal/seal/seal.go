// Package seal encrypts stored secrets with AES-256-GCM.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const (
	keySize = 32
	keyHint = "make one with: openssl rand -base64 32"
)

// ErrCannotOpen means that a value was sealed under a key outside the keyring,
// was bound to something else, or is damaged. GCM cannot tell these apart.
var ErrCannotOpen = errors.New("no encryption key opens the sealed value")

// Keyring seals with its first key and opens with any, so a key can be replaced
// without an outage. It is safe for concurrent use.
type Keyring struct {
	ciphers []cipher.AEAD
}

// NewKey returns a random key as [ParseKeys] reads it.
func NewKey() string {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // documented never to fail
	return base64.StdEncoding.EncodeToString(key)
}

// ParseKeys reads comma-separated 32-byte keys in either base64 alphabet, padded
// or not. White space and a byte order mark are ignored. Errors never quote a key.
func ParseKeys(list string) (*Keyring, error) {
	keys := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\ufeff' || unicode.IsSpace(r) })
	if len(keys) == 0 {
		return nil, errors.New("no key given; " + keyHint)
	}
	ring := &Keyring{}
	for i, key := range keys {
		aead, err := newCipher(key)
		if err != nil {
			return nil, fmt.Errorf("key %d of %d: %w; %s", i+1, len(keys), err, keyHint)
		}
		ring.ciphers = append(ring.ciphers, aead)
	}
	return ring, nil
}

func newCipher(encoded string) (cipher.AEAD, error) {
	encoded = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(encoded, "="))
	key, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, errors.New("it is not base64")
	}
	if len(key) != keySize {
		return nil, fmt.Errorf("it holds %d bytes, not %d", len(key), keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal returns a random nonce, the ciphertext and its tag. The result opens only
// with the same boundTo, so it is useless when copied to another row.
func (k *Keyring) Seal(plain []byte, boundTo string) []byte {
	return k.ciphers[0].Seal(nil, nil, plain, []byte(boundTo))
}

// Open returns what was sealed, or [ErrCannotOpen].
func (k *Keyring) Open(sealed []byte, boundTo string) ([]byte, error) {
	for _, aead := range k.ciphers {
		if plain, err := aead.Open(nil, nil, sealed, []byte(boundTo)); err == nil {
			return plain, nil
		}
	}
	return nil, ErrCannotOpen
}
