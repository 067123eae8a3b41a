package cli

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/hookline/hookline/signature"
)

const (
	maxWebhookBytes = 16 << 20
	rememberedIDs   = 100_000
)

// receiver is the other end of a subscription, for listen and demo.
type receiver struct {
	verifiers map[signature.Format]*signature.Verifier // empty if nothing is verified
	answer    func(*arrival)                           // sees one request at a time, and may change its status

	mu           sync.Mutex
	seen, before map[[sha256.Size]byte]bool // two generations of ids, which bounds their memory
}

// arrival is a request that reached a receiver.
type arrival struct {
	format           signature.Format
	id, eventType    string
	header           http.Header
	body             []byte
	verified, repeat bool
	refusal          error
	status           int
}

func newReceiver(trusted signature.Trusted, answer func(*arrival)) (*receiver, error) {
	r := &receiver{verifiers: map[signature.Format]*signature.Verifier{}, answer: answer}
	if len(trusted.Secrets)+len(trusted.PublicKeys) == 0 {
		return r, nil
	}
	// A secret may suit some formats and not others.
	var first error
	for _, format := range []signature.Format{signature.Standard, signature.Hex, signature.XWebhook} {
		verifier, err := signature.NewVerifier(format, trusted)
		if first = cmp.Or(first, err); err == nil {
			r.verifiers[format] = verifier
		}
	}
	if len(r.verifiers) == 0 {
		return nil, first
	}
	return r, nil
}

func formatOf(header http.Header) signature.Format {
	switch {
	case header.Get(signature.XWebhook.Headers().Signature) != "":
		return signature.XWebhook
	case strings.HasPrefix(header.Get(signature.Hex.Headers().Signature), "v1="):
		return signature.Hex
	}
	return signature.Standard
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, "the body is too large or cut short", http.StatusRequestEntityTooLarge)
		return
	}
	a := r.inspect(req.Header, body)
	r.mu.Lock()
	a.repeat = a.refusal == nil && a.id != "" && r.remember(a.id)
	r.answer(a)
	r.mu.Unlock()

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	challenge, reply := req.Header.Get(signature.ChallengeHeader), ""
	switch {
	case a.refusal != nil:
		reply = a.refusal.Error()
	case a.verified && challenge != "":
		w.Header().Set(signature.ChallengeResponseHeader, r.verifiers[a.format].ChallengeResponse(challenge))
	default:
		reply = challenge // the answer of a receiver with no secret
	}
	w.WriteHeader(a.status)
	fmt.Fprint(w, reply)
}

func (r *receiver) inspect(header http.Header, body []byte) *arrival {
	format := formatOf(header)
	var envelope struct{ Event, Type string }
	_ = json.Unmarshal(body, &envelope) // a template's body need have neither
	a := &arrival{
		format: format, id: header.Get(format.Headers().ID), eventType: cmp.Or(envelope.Event, envelope.Type),
		header: header, body: body, status: http.StatusOK,
	}
	if verifier := r.verifiers[format]; verifier != nil {
		a.refusal = verifier.Verify(header, body)
		a.verified = a.refusal == nil
	} else if len(r.verifiers) > 0 {
		a.refusal = errors.New("the secret or key cannot be one of this format")
	}
	if a.refusal != nil {
		a.status = http.StatusUnauthorized
	}
	return a
}

// remember reports whether an id has come before.
func (r *receiver) remember(id string) bool {
	if r.seen == nil || len(r.seen) >= rememberedIDs {
		r.before, r.seen = r.seen, map[[sha256.Size]byte]bool{}
	}
	key := sha256.Sum256([]byte(id))
	known := r.seen[key] || r.before[key]
	r.seen[key] = true
	return known
}

func (a *arrival) summary(p *Process) string {
	verdict := p.paint(yellow, "not verified")
	if a.verified {
		verdict = p.paint(green, "verified")
	} else if a.refusal != nil {
		verdict = p.paint(red, "refused: "+a.refusal.Error())
	}
	if a.repeat {
		verdict += ", " + p.paint(yellow, "a repeat of this id")
	}
	return fmt.Sprintf("%s  %s  %s  %s, answered %d", p.paint(bold, harmless(cmp.Or(a.eventType, "-"), "")), harmless(cmp.Or(a.id, "-"), ""), a.format, verdict, a.status)
}

// text is the body, indented so that none of its lines can pass for a summary.
func (a *arrival) text() string {
	return "  " + strings.ReplaceAll(harmless(string(bytes.TrimSpace(a.body)), "\n\t"), "\n", "\n  ")
}
