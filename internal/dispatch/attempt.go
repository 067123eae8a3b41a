package dispatch

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/render"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// The error codes of attempts, beside those of package egress.
const (
	ErrorHTTPStatus        = "http_status"
	ErrorChallenge         = "challenge_failed"
	ErrorTemplate          = "template_error"
	ErrorSecretUnavailable = "secret_unavailable"
)

// VerificationType is the event type of a verification request.
const VerificationType = "webhook.verification"

// Report describes an attempt that ended. It holds nothing secret.
type Report struct {
	Scope, SubscriptionID, DeliveryID, EventType string

	Probe       bool // a test or a verification, not an event
	Number      int
	Due, Start  time.Time // Due is when the event was published or fell due
	Duration    time.Duration
	StatusCode  int
	Error       string // a fixed code; empty for a success
	TraceParent string // as the event was published with
}

// scratch is the memory of one request.
type scratch struct {
	body    []byte
	headers []egress.Header
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// attempt makes the attempt that was claimed for j, and hands j back to the writer.
func (d *Dispatcher) attempt(ctx context.Context, j *job) {
	at, began := d.Clock.Now(), time.Now()
	response := d.send(ctx, j)
	took := time.Since(began)
	j.result = store.Attempt{At: at, DurationMS: took.Milliseconds(), Status: response.Status, Error: response.Error}
	j.retryAfter = response.RetryAfter
	if d.OnAttempt != nil {
		d.OnAttempt(Report{
			Scope: j.Event.Scope, SubscriptionID: j.Subscription.String(), DeliveryID: j.ID.String(), EventType: j.Event.Type,
			Probe: j.Probe != store.NoProbe, Number: int(j.Attempts), Due: time.UnixMicro(j.Event.DueAt), Start: time.UnixMicro(at),
			Duration: took, StatusCode: response.Status, Error: response.Error, TraceParent: j.Event.Trace,
		})
	}
	d.inbox.put(func() { d.inbox.ended = append(d.inbox.ended, j) })
}

// send is the one path of every request: render, sign, guard, send.
func (d *Dispatcher) send(ctx context.Context, j *job) egress.Response {
	to, settings := j.endpoint.open(d.Config), &j.endpoint.Settings
	if to.failure != "" {
		return egress.Response{Error: to.failure}
	}
	data, err := d.data(ctx, j)
	if err != nil {
		return egress.Response{Error: egress.ErrorInterrupted}
	}
	event := render.Event{
		Type: j.Event.Type, ID: j.Event.ID.String(), DeliveryID: j.ID.String(),
		CreatedAt: j.Event.ID.Time().Format(time.RFC3339Nano), Data: data,
	}
	s := scratches.Get().(*scratch) //nolint:forcetypeassert // the pool holds nothing else
	defer scratches.Put(s)
	s.headers = append(s.headers[:0], to.headers...)

	template, challenge := to.template, ""
	if d.Challenge && j.verifies() {
		template, challenge = nil, signature.NewChallenge()
		event.Type, event.Data = VerificationType, VerificationData(j.Subscription, challenge)
		s.headers = append(s.headers, egress.Header{Name: signature.ChallengeHeader, Value: challenge})
	}
	if template == nil {
		s.body = appendEnvelope(s.body[:0], settings.Format, &event, j)
	} else if s.body, err = template.Append(s.body[:0], event); err != nil {
		return egress.Response{Error: ErrorTemplate}
	}

	names, now := settings.Format.Headers(), time.Now().Unix()
	s.headers = append(s.headers,
		egress.Header{Name: names.ID, Value: event.DeliveryID},
		egress.Header{Name: names.Timestamp, Value: strconv.FormatInt(now, 10)},
		egress.Header{Name: names.Signature, Value: to.signer.Sign(event.DeliveryID, now, s.body)})
	if names.EventID != "" {
		s.headers = append(s.headers, egress.Header{Name: names.EventID, Value: event.ID})
	}

	response := d.Client.Post(ctx, egress.Request{Target: to.target, Headers: s.headers, Body: s.body, KeepReply: challenge != "", Fresh: j.Attempts > 1})
	switch {
	case response.Error != "":
	case response.Status/100 != 2:
		response.Error = ErrorHTTPStatus
	case challenge != "" && !to.signer.ChallengeMet(challenge, response.Header, response.Body):
		response.Error = ErrorChallenge
	}
	return response
}

// data returns the event's data, from the store if the lane did not keep it.
func (d *Dispatcher) data(ctx context.Context, j *job) ([]byte, error) {
	if j.Event.Data != nil {
		return j.Event.Data, nil
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	return store.EventData(ctx, d.DB, j.Event.ID)
}

// VerificationData returns the data of a verification request, with a challenge if there is one.
func VerificationData(subscription store.ID, challenge string) []byte {
	data := appendAll(nil, `{"subscription_id":"`, subscription.String())
	if challenge != "" {
		data = appendAll(data, `","challenge":"`, challenge)
	}
	return append(data, `"}`...)
}

// appendEnvelope wraps the data's own bytes. Ids, types and times need no escaping.
func appendEnvelope(body []byte, format signature.Format, e *render.Event, j *job) []byte {
	switch format {
	case signature.Standard:
		body = appendAll(body, `{"id":"`, e.DeliveryID, `","event":"`, e.Type, `","created_at":"`, e.CreatedAt, `"`)
	case signature.Hex:
		body = appendAll(body, `{"id":"`, e.ID, `","type":"`, e.Type, `","occurredAt":"`, e.CreatedAt, `"`)
	case signature.XWebhook:
		body = appendAll(body, `{"id":"`, e.DeliveryID, `","subscriptionId":"`, j.Subscription.String(), `","type":"`, e.Type,
			`","occurredAt":"`, e.CreatedAt, `","attempt":`, strconv.FormatInt(j.Attempts, 10))
	}
	return append(append(append(body, `,"data":`...), e.Data...), '}')
}

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
