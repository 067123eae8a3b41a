package signature

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
)

// The headers of the Standard Webhooks endpoint verification exchange. The
// sender adds ChallengeHeader to a request signed like any other; the receiver
// verifies that request and answers 2xx with ChallengeResponseHeader.
const (
	ChallengeHeader         = "Webhook-Challenge"
	ChallengeResponseHeader = "Webhook-Challenge-Response"
)

// NewChallenge returns a random value for [ChallengeHeader].
func NewChallenge() string {
	return base64.StdEncoding.EncodeToString(randomKey())
}

// ChallengeResponse returns the value for [ChallengeResponseHeader] that shows
// knowledge of secret.
func ChallengeResponse(f Format, secret, challenge string) (string, error) {
	v, err := NewVerifier(f, Trusted{Secrets: []string{secret}})
	if err != nil {
		return "", err
	}
	return v.ChallengeResponse(challenge), nil
}

// ChallengeResponse returns the value for [ChallengeResponseHeader], made with
// the first secret or, without one, the first public key.
func (v *Verifier) ChallengeResponse(challenge string) string {
	return v.responses(challenge)[0]
}

// ChallengeMet reports whether a response carries the answer to challenge under
// any of the signer's secrets or keys, or has the challenge itself as its body.
// The status code is the caller's to judge.
func (s *Signer) ChallengeMet(challenge string, header http.Header, body []byte) bool {
	if challenge == "" {
		return false
	}
	got := []byte(header.Get(ChallengeResponseHeader))
	return hmac.Equal(bytes.TrimSpace(body), []byte(challenge)) ||
		slices.ContainsFunc(s.responses(challenge), func(want string) bool { return hmac.Equal(got, []byte(want)) })
}

// responses returns every right answer to a challenge.
func (e *endpoint) responses(challenge string) []string {
	var all []string
	for i := range e.secrets {
		all = append(all, hmacLabel+answer(e.secrets[i].key, challenge))
	}
	for _, key := range e.publicKeys {
		all = append(all, ed25519Label+answer(slices.Concat(key, []byte("."+e.id)), challenge))
	}
	return all
}

// answer uses a derived key, so that no challenge can make a receiver sign a webhook.
func answer(key []byte, challenge string) string {
	return base64.StdEncoding.EncodeToString(hmacOf(hmacOf(key, "wev-v1"), challenge))
}

func hmacOf(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
