package signature_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/hookline/hookline/signature"
)

// A receiver verifies the raw bytes before it reads them, and answers a
// challenge only after that.
func ExampleVerifier() {
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	verifier, err := signature.NewVerifier(signature.Standard, signature.Trusted{Secrets: []string{secret}})
	if err != nil {
		log.Fatal(err)
	}
	receive := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20))
		if err == nil {
			err = verifier.Verify(r.Header, body)
		}
		if err != nil {
			http.Error(w, "not a genuine webhook", http.StatusUnauthorized)
			return
		}
		if challenge := r.Header.Get(signature.ChallengeHeader); challenge != "" {
			w.Header().Set(signature.ChallengeResponseHeader, verifier.ChallengeResponse(challenge))
		}
		w.WriteHeader(http.StatusNoContent)
	}

	// The sender's side: one signature, sent with the signed body and with another.
	signer, err := signature.NewSigner(signature.Standard, signature.Keys{Secrets: []string{secret}})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now().Unix()
	for _, body := range []string{`{"amount":1}`, `{"amount":1000}`} {
		request := httptest.NewRequest(http.MethodPost, "/hook", strings.NewReader(body))
		request.Header.Set("Webhook-Id", "msg_1")
		request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now, 10))
		request.Header.Set("Webhook-Signature", signer.Sign("msg_1", now, []byte(`{"amount":1}`)))
		response := httptest.NewRecorder()
		receive(response, request)
		fmt.Println(response.Code)
	}
	// Output:
	// 204
	// 401
}

func ExampleSigner_Sign() {
	signer, err := signature.NewSigner(signature.Standard, signature.Keys{Secrets: []string{"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(signer.Sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, []byte(`{"test": 2432232314}`)))
	// Output: v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=
}

func ExampleChallengeResponse() {
	secret := signature.NewSecret(signature.Hex)
	signer, err := signature.NewSigner(signature.Hex, signature.Keys{Secrets: []string{secret}})
	if err != nil {
		log.Fatal(err)
	}
	challenge := signature.NewChallenge()

	response, err := signature.ChallengeResponse(signature.Hex, secret, challenge) // at the receiver
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(signer.ChallengeMet(challenge, http.Header{signature.ChallengeResponseHeader: {response}}, nil))
	// Output: true
}
