package signature

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	secretPrefix     = "whsec_"
	privateKeyPrefix = "whsk_"
	publicKeyPrefix  = "whpk_"

	keySize         = 32 // bytes in a new secret, a challenge and either half of a key pair
	minSecretLength = 16
	maxSecretLength = 256
)

// NewSecret returns 32 random bytes, written as f's receivers expect them.
func NewSecret(f Format) string {
	if f == Standard {
		return secretPrefix + base64.StdEncoding.EncodeToString(randomKey())
	}
	return secretPrefix + base64.RawURLEncoding.EncodeToString(randomKey())
}

// CheckSecret reports whether a secret brought from another sender is usable
// with f. Standard takes padded base64 of 16 bytes or more, with or without
// "whsec_"; the other formats take any printable text of 16 to 256 characters.
// The error never quotes the secret.
func CheckSecret(f Format, secret string) error {
	_, err := f.hmacKey(secret)
	return err
}

// NewKeyPair returns an Ed25519 seed ("whsk_...") and its public key ("whpk_...").
func NewKeyPair() (private, public string) {
	seed := randomKey()
	return privateKeyPrefix + base64.StdEncoding.EncodeToString(seed),
		publicKeyPrefix + base64.StdEncoding.EncodeToString(publicHalf(ed25519.NewKeyFromSeed(seed)))
}

func randomKey() []byte {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // documented never to fail
	return key
}

func publicHalf(key ed25519.PrivateKey) ed25519.PublicKey {
	return ed25519.PublicKey(key[ed25519.SeedSize:])
}

// hmacKey returns the bytes that f keys its HMAC with.
func (f Format) hmacKey(secret string) ([]byte, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	if n := utf8.RuneCountInString(secret); n < minSecretLength || n > maxSecretLength {
		return nil, fmt.Errorf("a secret needs %d to %d characters, not %d", minSecretLength, maxSecretLength, n)
	}
	if !utf8.ValidString(secret) || strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, errors.New("a secret must be printable text: look for a stray line break or tab")
	}
	if f != Standard {
		return []byte(secret), nil
	}
	// The official libraries refuse or misread every other kind of base64.
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	if err != nil {
		return nil, errors.New("a standard secret must be padded base64 (A-Z, a-z, 0-9, + and /) after an optional whsec_; " +
			"if receivers use the text itself as the key, encode it in base64 first")
	}
	if len(key) < minSecretLength {
		return nil, fmt.Errorf("a standard secret must decode to at least %d bytes, not %d", minSecretLength, len(key))
	}
	return key, nil
}

// decodeKey reads either half of a key pair.
func decodeKey(prefix, text string) ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(text, prefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) != keySize {
		return nil, fmt.Errorf("an Ed25519 key must be %s followed by %d bytes in base64", prefix, keySize)
	}
	return key, nil
}
