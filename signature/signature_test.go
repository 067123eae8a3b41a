package signature_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	official "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline/signature"
)

const (
	deliveryID = "0199c1de-7a11-7000-8000-000000000001"
	endpointID = "0199c1de-7a11-7000-8000-000000000002"
	sentAt     = 1_790_000_000
)

var (
	formats = []signature.Format{signature.Standard, signature.Hex, signature.XWebhook}
	body    = []byte(`{"z":1,"a":"<é>&"}`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func headerWith(f signature.Format, id, timestamp, signatures string) http.Header {
	names := f.Headers()
	return http.Header{names.ID: {id}, names.Timestamp: {timestamp}, names.Signature: {signatures}}
}

func signed(f signature.Format, keys signature.Keys, timestamp int64) http.Header {
	signatures := must(signature.NewSigner(f, keys)).Sign(deliveryID, timestamp, body)
	return headerWith(f, deliveryID, strconv.FormatInt(timestamp, 10), signatures)
}

// A hundred, so that a slip into the URL alphabet shows.
func TestOfficialLibraryTakesSecretsAsShown(t *testing.T) {
	t.Parallel()
	for range 100 {
		secret := signature.NewSecret(signature.Standard)
		header := signed(signature.Standard, signature.Keys{Secrets: []string{secret}}, time.Now().Unix())
		if err := must(official.NewWebhook(secret)).Verify(body, header); err != nil {
			t.Fatalf("%s: %v", secret, err)
		}
	}
}

func TestHeaderHoldsOfficialSignaturesInOrder(t *testing.T) {
	t.Parallel()
	keys := signature.Keys{EndpointID: endpointID}
	var hmacs, ed25519s []string
	for range 2 {
		secret := signature.NewSecret(signature.Standard)
		private, public := signature.NewKeyPair()
		keys.Secrets, keys.PrivateKeys = append(keys.Secrets, secret), append(keys.PrivateKeys, private)
		signer := must(official.NewWebhookAsymmetricSigner(private))
		if signer.PublicKey() != public {
			t.Errorf("public key = %s, want %s", public, signer.PublicKey())
		}
		hmacs = append(hmacs, must(must(official.NewWebhook(secret)).Sign(deliveryID, time.Unix(sentAt, 0), body)))
		ed25519s = append(ed25519s, must(signer.Sign(endpointID, deliveryID, time.Unix(sentAt, 0), body)))
	}
	got := must(signature.NewSigner(signature.Standard, keys)).Sign(deliveryID, sentAt, body)
	if want := strings.Join(append(hmacs, ed25519s...), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestHexFormatsKeyWithTheWholeSecret(t *testing.T) {
	t.Parallel()
	for f, name := range map[signature.Format]string{signature.Hex: "Webhook-Signature", signature.XWebhook: "X-Webhook-Signature"} {
		secret := signature.NewSecret(f)
		if !regexp.MustCompile(`^whsec_[\w-]{43}$`).MatchString(secret) {
			t.Errorf("%s: secret %s is not whsec_ and base64url", f, secret)
		}
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte("1790000000." + string(body)))
		want := "v1=" + hex.EncodeToString(mac.Sum(nil))
		if got := signed(f, signature.Keys{Secrets: []string{secret, secret}}, sentAt).Get(name); got != want+" "+want {
			t.Errorf("%s: got %s, want %s twice", f, got, want)
		}
	}
}

func TestSignerIsSafeForConcurrentUse(t *testing.T) {
	t.Parallel()
	secret := signature.NewSecret(signature.Standard)
	signer := must(signature.NewSigner(signature.Standard, signature.Keys{Secrets: []string{secret}}))
	judge := must(official.NewWebhook(secret))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for n := range 200 {
				id := strings.Repeat("x", n) // grows past the pooled scratch space
				if signer.Sign(id, sentAt, body) != must(judge.Sign(id, time.Unix(sentAt, 0), body)) {
					t.Errorf("wrong signature for an id of %d bytes", n)
				}
			}
		})
	}
	group.Wait()
}

func TestCheckSecret(t *testing.T) {
	t.Parallel()
	encoded := func(size int) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat("\xfb", size))) }
	for _, c := range []struct {
		secret        string
		standard, hex bool
	}{
		{"whsec_" + encoded(24), true, true},
		{encoded(16), true, true},
		{encoded(64), true, true},
		{"whsec_" + encoded(15), false, true},
		{strings.TrimRight(encoded(32), "="), false, true},
		{strings.ReplaceAll(encoded(32), "+", "-"), false, true},
		{"correct horse battery stäple", false, true},
		{strings.Repeat("é", 256), false, true},
		{strings.Repeat("a", 260), false, false},
		{"fifteen-letters", false, false},
		{encoded(32) + "\n", false, false},
		{encoded(32) + "\xff", false, false},
	} {
		for f, want := range map[signature.Format]bool{signature.Standard: c.standard, signature.Hex: c.hex, signature.XWebhook: c.hex} {
			err := signature.CheckSecret(f, c.secret)
			if (err == nil) != want || err != nil && strings.Contains(err.Error(), c.secret) {
				t.Errorf("CheckSecret(%s, %q) = %v, want accepted: %t", f, c.secret, err, want)
			}
		}
	}
}

func TestUnusableKeysAreRefused(t *testing.T) {
	t.Parallel()
	private, public := signature.NewKeyPair()
	for want, c := range map[string]struct {
		format signature.Format
		keys   signature.Keys
	}{
		"is required":       {signature.Standard, signature.Keys{}},
		"unknown format":    {"md5", signature.Keys{Secrets: []string{signature.NewSecret(signature.Hex)}}},
		"only the standard": {signature.Hex, signature.Keys{PrivateKeys: []string{private}, EndpointID: endpointID}},
		"needs an endpoint": {signature.Standard, signature.Keys{PrivateKeys: []string{private}}},
		"without dots":      {signature.Standard, signature.Keys{PrivateKeys: []string{private}, EndpointID: "a.b"}},
		"must be whsk_":     {signature.Standard, signature.Keys{PrivateKeys: []string{public}, EndpointID: endpointID}},
		"32 bytes":          {signature.Standard, signature.Keys{PrivateKeys: []string{"whsk_AAAA"}, EndpointID: endpointID}},
	} {
		if _, err := signature.NewSigner(c.format, c.keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := signature.NewVerifier(signature.Standard, signature.Trusted{PublicKeys: []string{private}, EndpointID: endpointID}); err == nil {
		t.Error("a private key passed for a public one")
	}
}

func TestVerifyWithSecrets(t *testing.T) {
	t.Parallel()
	for _, f := range formats {
		trusted, other := signature.NewSecret(f), signature.NewSecret(f)
		verifier := must(signature.NewVerifier(f, signature.Trusted{Secrets: []string{signature.NewSecret(f), trusted}}))
		by := func(secrets ...string) signature.Keys { return signature.Keys{Secrets: secrets} }
		good := signed(f, by(trusted), sentAt).Get(f.Headers().Signature)
		for name, c := range map[string]struct {
			header http.Header
			want   error
		}{
			"during a rotation":  {signed(f, by(other, trusted), sentAt), nil},
			"an unknown version": {headerWith(f, deliveryID, "1790000000", "v9,abc "+good), nil},
			"5 minutes old":      {signed(f, by(trusted), sentAt-300), nil},
			"5 minutes ahead":    {signed(f, by(trusted), sentAt+300), nil},
			"too old":            {signed(f, by(trusted), sentAt-301), signature.ErrTimestamp},
			"too new":            {signed(f, by(trusted), sentAt+301), signature.ErrTimestamp},
			"the least int64":    {signed(f, by(trusted), -1<<63), signature.ErrTimestamp},
			"another secret":     {signed(f, by(other), sentAt), signature.ErrMismatch},
			"another timestamp":  {headerWith(f, deliveryID, "1790000001", good), signature.ErrMismatch},
			"cut short":          {headerWith(f, deliveryID, "1790000000", good[:len(good)-1]), signature.ErrMismatch},
			"no id":              {headerWith(f, "", "1790000000", good), signature.ErrMissingHeader},
			"no signature":       {headerWith(f, deliveryID, "1790000000", ""), signature.ErrMissingHeader},
			"a date":             {headerWith(f, deliveryID, "2026-09-21", good), signature.ErrMalformedHeader},
			"many signatures":    {headerWith(f, deliveryID, "1790000000", strings.Repeat("v2a,x ", 99)+good), signature.ErrMalformedHeader},
		} {
			if err := verifier.VerifyAt(c.header, body, time.Unix(sentAt, 0)); !errors.Is(err, c.want) {
				t.Errorf("%s, %s: got %v, want %v", f, name, err, c.want)
			}
		}
		if err := verifier.Verify(signed(f, by(trusted), time.Now().Unix()), body[1:]); !errors.Is(err, signature.ErrMismatch) {
			t.Errorf("%s, another body: got %v", f, err)
		}
	}
}

func TestVerifyWithPublicKeys(t *testing.T) {
	t.Parallel()
	private, public := signature.NewKeyPair()
	_, other := signature.NewKeyPair()
	header := signed(signature.Standard, signature.Keys{PrivateKeys: []string{private}, EndpointID: endpointID}, time.Now().Unix())
	if err := must(official.NewWebhookAsymmetric(endpointID, []string{public})).Verify(body, header); err != nil {
		t.Errorf("official library: %v", err)
	}
	for _, c := range []struct {
		trusted signature.Trusted
		want    error
	}{
		{signature.Trusted{PublicKeys: []string{other, public}, EndpointID: endpointID}, nil},
		{signature.Trusted{PublicKeys: []string{other}, EndpointID: endpointID}, signature.ErrMismatch},
		{signature.Trusted{PublicKeys: []string{public}, EndpointID: "another"}, signature.ErrMismatch},
	} {
		if err := must(signature.NewVerifier(signature.Standard, c.trusted)).Verify(header, body); !errors.Is(err, c.want) {
			t.Errorf("%v: got %v, want %v", c.trusted, err, c.want)
		}
	}
}

func TestChallenge(t *testing.T) {
	t.Parallel()
	secret := signature.NewSecret(signature.Standard)
	private, public := signature.NewKeyPair()
	signer := must(signature.NewSigner(signature.Standard, signature.Keys{
		Secrets: []string{signature.NewSecret(signature.Standard), secret}, PrivateKeys: []string{private}, EndpointID: endpointID,
	}))
	challenge := signature.NewChallenge()

	bySecret := must(official.NewWebhook(secret)).EndpointVerificationResponse(challenge)
	if got := must(signature.ChallengeResponse(signature.Standard, secret, challenge)); got != bySecret {
		t.Errorf("response by secret = %s, want %s", got, bySecret)
	}
	byKey := must(official.NewWebhookAsymmetric(endpointID, []string{public})).EndpointVerificationResponse(challenge)
	verifier := must(signature.NewVerifier(signature.Standard, signature.Trusted{PublicKeys: []string{public}, EndpointID: endpointID}))
	if got := verifier.ChallengeResponse(challenge); got != byKey {
		t.Errorf("response by key = %s, want %s", got, byKey)
	}

	for _, c := range []struct {
		challenge, response, body string
		want                      bool
	}{
		{challenge, bySecret, "", true},
		{challenge, byKey, "ok", true},
		{challenge, "", challenge + "\r\n", true},
		{challenge, "", "", false},
		{challenge, challenge, "", false},
		{challenge, "", "Your headers: " + challenge, false},
		{signature.NewChallenge(), bySecret, challenge, false},
		{"", "", "", false},
	} {
		header := http.Header{}
		header.Set(official.HeaderWebhookChallengeResponse, c.response)
		if got := signer.ChallengeMet(c.challenge, header, []byte(c.body)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

// Whatever the headers hold, only the genuine request may pass.
func FuzzVerify(f *testing.F) {
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	private := "whsk_" + base64.StdEncoding.EncodeToString(make([]byte, 32))
	public := must(official.NewWebhookAsymmetricSigner(private)).PublicKey()
	verifier := must(signature.NewVerifier(signature.Standard,
		signature.Trusted{Secrets: []string{secret}, PublicKeys: []string{public}, EndpointID: endpointID}))
	const payload = "1790000000.{}"
	genuine := must(signature.NewSigner(signature.Standard,
		signature.Keys{Secrets: []string{secret}, PrivateKeys: []string{private}, EndpointID: endpointID})).Sign(deliveryID, sentAt, []byte(payload))
	for _, signatures := range append(strings.Fields(genuine), genuine, "v1,", "v2a,AAAA  v1=00", "") {
		f.Add(deliveryID, "1790000000", signatures, payload)
	}
	f.Add(deliveryID+".1790000000", "1790000000", genuine, "{}") // the same signed text, cut elsewhere

	f.Fuzz(func(t *testing.T, id, timestamp, signatures, body string) {
		err := verifier.VerifyAt(headerWith(signature.Standard, id, timestamp, signatures), []byte(body), time.Unix(sentAt, 0))
		seconds, _ := strconv.ParseInt(timestamp, 10, 64)
		unchanged := id == deliveryID && seconds == sentAt && body == payload
		if err == nil && (!unchanged || len(signatures) < len("v1,")+43) {
			t.Error("a forged request passed")
		}
		if err != nil && unchanged && signatures == genuine {
			t.Errorf("the genuine request failed: %v", err)
		}
	})
}

func BenchmarkSign(b *testing.B) {
	private, _ := signature.NewKeyPair()
	body := make([]byte, 1024)
	for name, keys := range map[string]signature.Keys{
		"hmac":    {Secrets: []string{signature.NewSecret(signature.Standard)}},
		"ed25519": {PrivateKeys: []string{private}, EndpointID: endpointID},
	} {
		signer := must(signature.NewSigner(signature.Standard, keys))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				signer.Sign(deliveryID, sentAt, body)
			}
		})
	}
}
