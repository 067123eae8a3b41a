package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Tolerance is how far a request's timestamp may be from the receiver's clock,
// either way.
const Tolerance = 5 * time.Minute

// maxSignatures bounds the Ed25519 work that a stranger's header can cause.
const maxSignatures = 16

// The reasons for which a [Verifier] refuses a request. Test with [errors.Is].
var (
	ErrMissingHeader   = errors.New("a webhook header is missing")
	ErrMalformedHeader = errors.New("a webhook header is malformed")
	ErrTimestamp       = errors.New("the webhook's timestamp is more than 5 minutes from this clock")
	ErrMismatch        = errors.New("no webhook signature matches: check the secret, and verify the body's raw bytes")
)

// Trusted is what a receiver accepts signatures from, newest first.
type Trusted struct {
	Secrets    []string
	PublicKeys []string // "whpk_..."; Standard only
	EndpointID string   // the subscription's id; required with PublicKeys
}

// Verifier checks the requests that reach one endpoint. It is safe for
// concurrent use.
type Verifier struct {
	endpoint
}

// NewVerifier returns a Verifier for at least one secret or public key.
func NewVerifier(f Format, trusted Trusted) (*Verifier, error) {
	var publicKeys []ed25519.PublicKey
	for _, text := range trusted.PublicKeys {
		key, err := decodeKey(publicKeyPrefix, text)
		if err != nil {
			return nil, err
		}
		publicKeys = append(publicKeys, key)
	}
	e, err := newEndpoint(f, trusted.EndpointID, trusted.Secrets, publicKeys)
	if err != nil {
		return nil, err
	}
	return &Verifier{e}, nil
}

// Verify returns nil if the request is recent and a trusted secret or key
// signed it. The body must be the bytes received, not a re-encoding of them.
// Secrets are compared in constant time.
//
// A delivery may arrive twice, so remember its id. Only Standard signs the id
// header; with the other formats, take the id from the body.
func (v *Verifier) Verify(header http.Header, body []byte) error {
	return v.VerifyAt(header, body, time.Now())
}

// VerifyAt is [Verifier.Verify] for a request that arrived at the given time.
func (v *Verifier) VerifyAt(header http.Header, body []byte, now time.Time) error {
	names := v.format.Headers()
	for _, name := range []string{names.ID, names.Timestamp, names.Signature} {
		if header.Get(name) == "" {
			return fmt.Errorf("%w: %s", ErrMissingHeader, name)
		}
	}
	id := header.Get(names.ID)
	// With a dot in the id, signed text could move between id, timestamp and body.
	if v.format == Standard && strings.Contains(id, ".") {
		return fmt.Errorf("%w: %s contains a dot", ErrMalformedHeader, names.ID)
	}
	timestamp, err := strconv.ParseInt(header.Get(names.Timestamp), 10, 64)
	if err != nil {
		return fmt.Errorf("%w: %s is not Unix seconds", ErrMalformedHeader, names.Timestamp)
	}
	if timestamp < now.Add(-Tolerance).Unix() || timestamp > now.Add(Tolerance).Unix() {
		return ErrTimestamp
	}
	signatures := strings.Fields(header.Get(names.Signature))
	if len(signatures) > maxSignatures {
		return fmt.Errorf("%w: %s has more than %d signatures", ErrMalformedHeader, names.Signature, maxSignatures)
	}
	if !v.signedBySecret(signatures, id, timestamp, body) && !v.signedByKey(signatures, id, timestamp, body) {
		return ErrMismatch
	}
	return nil
}

func (v *Verifier) signedBySecret(signatures []string, id string, timestamp int64, body []byte) bool {
	for i := range v.secrets {
		want := v.secrets[i].appendSignature(make([]byte, 0, 80), v.format, id, timestamp, body)
		if slices.ContainsFunc(signatures, func(got string) bool { return hmac.Equal([]byte(got), want) }) {
			return true
		}
	}
	return false
}

func (v *Verifier) signedByKey(signatures []string, id string, timestamp int64, body []byte) bool {
	if len(v.publicKeys) == 0 {
		return false
	}
	digest := v.digest(id, timestamp, body)
	for _, item := range signatures {
		encoded, labelled := strings.CutPrefix(item, ed25519Label)
		got, err := base64.StdEncoding.DecodeString(encoded)
		if labelled && err == nil && slices.ContainsFunc(v.publicKeys, func(key ed25519.PublicKey) bool { return ed25519.Verify(key, digest, got) }) {
			return true
		}
	}
	return false
}
