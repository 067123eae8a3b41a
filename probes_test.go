package hookline_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	official "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

// refusing subscribes a receiver that answers 401 from the start.
func (s *scope) refusing(settings hookline.Settings) *hook {
	r := hooklinetest.NewReceiver(s.t)
	r.Answer(http.StatusUnauthorized)
	return s.attach(r, settings, nil)
}

func (h *hook) verify() (hookline.Status, hookline.ErrorCode) {
	after, result, err := h.s.VerifySubscription(h.s.ctx, h.s.name, h.id)
	check(err)
	return after.Status, result.Error
}

// types returns the type of each event that arrived, in order.
func (h *hook) types() (types []string) {
	for _, r := range h.Requests() {
		types = append(types, open(r).Event)
	}
	return types
}

func TestVerificationByPing(t *testing.T) {
	onBoth(t, hookline.Config{Verification: hookline.VerifyPing, RetrySchedule: retries(1, time.Hour)}, func(n *node) {
		n.rule("events are held until a signed ping gets a 2xx, which is repeated soon", func(t *testing.T, s *scope) {
			h := s.refusing(hookline.Settings{})
			e, ping := s.emit(), h.Next(t)
			equal(t, open(ping).Event, "webhook.verification")
			equal(t, signedBy(h.secret, ping), true)
			equal(t, open(h.Next(t)).Event, "webhook.verification")
			equal(t, fmt.Sprintln(h.get().Status, h.get().Active, h.delivery(e).Status, h.delivery(e).AttemptCount), "pending true pending 0\n")
			h.Answer(204)
			n.clock.Advance(time.Minute)
			equal(t, h.await(e, hookline.DeliveryDelivered).AttemptCount, 1)
			equal(t, h.get().Status, hookline.StatusActive)
			equal(t, len(h.deliveries("")), 1)
		})
		n.rule("the schedule runs out, and verifying at once heals it", func(t *testing.T, s *scope) {
			h := s.refusing(hookline.Settings{})
			e := s.emit()
			hooklinetest.Eventually(t, "the last ping", func() bool { n.clock.Advance(2 * time.Hour); return !h.get().Active })
			equal(t, h.get().DisabledReason, "verification_failed")
			equal(t, s.notices(), []hookline.NoticeKind{"subscription.disabled"})
			equal(t, fmt.Sprintln(h.verify()), "disabled http_status\n")
			h.Answer(200)
			equal(t, fmt.Sprintln(h.verify()), "active \n")
			equal(t, h.delivery(e).Status, hookline.DeliverySkipped)
		})
		n.rule("an import skips it, and a new URL needs it again", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{}, &hookline.CreateOptions{Verified: true})
			h.pause()
			h.resume()
			h.await(s.emit(), hookline.DeliveryDelivered)
			equal(t, must(h.edit(func(s *hookline.Subscription) { s.URL += "?new" })).Status, hookline.StatusPending)
			h.await(s.emit(), hookline.DeliveryDelivered)
			equal(t, h.types(), []string{"booking.created", "webhook.verification", "booking.created"})
		})
		n.rule("pausing and resuming is no way round it", func(t *testing.T, s *scope) {
			h := s.refusing(hookline.Settings{})
			h.pause()
			h.resume()
			equal(t, h.get().Status, hookline.StatusPending)
			h.pause()
		})
		n.rule("with a template, the ping is its rendering", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{Template: `{"text":"{{note}}"}`}, nil)
			equal(t, string(h.Next(t).Body), `{"text":"note"}`)
			h.awaitStatus(hookline.StatusActive)
		})
		n.rule("a test verifies first", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{}, &hookline.CreateOptions{Paused: true})
			h.Answer(401)
			equal(t, must(s.SendTest(s.ctx, s.name, h.id, "a", nil)).StatusCode, 401)
			h.Answer(202)
			equal(t, must(s.SendTest(s.ctx, s.name, h.id, "a", nil)).StatusCode, 202)
			equal(t, h.types(), []string{"webhook.verification", "webhook.verification", "a"})
			equal(t, h.get().Status, hookline.StatusPaused)
		})
	})
}

func TestVerificationByChallenge(t *testing.T) {
	n := onSQLite(t, hookline.Config{Verification: hookline.VerifyChallenge})
	for name, answer := range map[string]func(w http.ResponseWriter, secret, challenge string){
		"the standard exchange": func(w http.ResponseWriter, secret, challenge string) {
			w.Header().Set(official.HeaderWebhookChallengeResponse, must(official.NewWebhook(secret)).EndpointVerificationResponse(challenge))
		},
		"the token as the body": func(w http.ResponseWriter, _, challenge string) { _, _ = io.WriteString(w, challenge) },
	} {
		n.rule(name, func(t *testing.T, s *scope) {
			h := s.subscribe()
			e := s.emit()
			equal(t, fmt.Sprintln(h.verify()), "pending challenge_failed\n")
			stale := h.Next(t).Header.Get("Webhook-Challenge")
			h.Handle(func(w http.ResponseWriter, _ *http.Request) { answer(w, h.secret, stale) })
			equal(t, fmt.Sprintln(h.verify()), "pending challenge_failed\n")
			h.Handle(func(w http.ResponseWriter, r *http.Request) { answer(w, h.secret, r.Header.Get("Webhook-Challenge")) })
			equal(t, fmt.Sprintln(h.verify()), "active \n")
			h.await(e, hookline.DeliveryDelivered)
		})
	}
}

func TestSendTest(t *testing.T) {
	onBoth(t, hookline.Config{Catalog: bookings(), RetrySchedule: retries(1, time.Millisecond)}, func(n *node) {
		n.rule("posts the example, else the data, else a sample", func(t *testing.T, s *scope) {
			h := s.subscribe()
			for _, c := range []struct{ eventType, data, want string }{
				{"booking.moved", `{"mine":1}`, `{"bookingId":"b_1","inbox":{"id":1}}`},
				{"booking.created", `{"mine":1}`, `{"mine":1}`},
				{"booking.created", ``, `{"test":true}`},
			} {
				result := must(s.SendTest(s.ctx, s.name, h.id, c.eventType, json.RawMessage(c.data)))
				r := h.Next(t)
				equal(t, result, hookline.Result{StatusCode: 200, DurationMS: result.DurationMS})
				equal(t, open(r), envelope{c.eventType, json.RawMessage(c.want)})
				equal(t, signedBy(h.secret, r), true)
			}
			equal(t, len(h.deliveries(""))+len(s.events(hookline.EventFilter{})), 0)
			blames(t, errOf(s.SendTest(s.ctx, s.name, h.id, "unknown", nil)), "type")
			blames(t, errOf(s.SendTest(s.ctx, s.name, h.id, "booking.created", json.RawMessage(`[]`))), "data")
		})
		n.rule("is never retried, and never counts towards disabling", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(http.StatusGone)
			for range 3 {
				equal(t, must(s.SendTest(s.ctx, s.name, h.id, "booking.created", nil)).Error, "http_status")
				n.clock.Advance(3 * day)
			}
			equal(t, fmt.Sprintln(h.get().Status, h.get().FailingSince.IsZero(), len(h.Requests()), s.notices()), "active true 3 []\n")
		})
		n.rule("sends nothing to what an operator disabled", func(t *testing.T, s *scope) {
			h := s.subscribe()
			must(s.DisableSubscription(s.ctx, s.name, h.id))
			is(t, errOf(s.SendTest(s.ctx, s.name, h.id, "booking.created", nil)), hookline.ErrConflict)
		})
		n.rule("is sent by another node, and says when there is none", func(t *testing.T, s *scope) {
			h := s.subscribe()
			other := hooklinetest.Start(t, n.db, hookline.Config{NoSending: true, Clock: n.clock.Now})
			equal(t, must(other.SendTest(s.ctx, s.name, h.id, "a", nil)).StatusCode, 200)
			n.Close()
			is(t, errOf(other.SendTest(s.ctx, s.name, h.id, "a", nil)), hookline.ErrUnavailable)
		})
	})
}
