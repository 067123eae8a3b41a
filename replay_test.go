package hookline_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

var longAgo = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *scope) awaitReplay(scope string, started hookline.Replay) (r hookline.Replay) {
	s.t.Helper()
	hooklinetest.Eventually(s.t, "the replay", func() bool { r = must(s.GetReplay(s.ctx, scope, started.ID)); return r.Done })
	return r
}

// replay replays a subscription, and returns how many deliveries that queued.
func (h *hook) replay(since time.Time) int {
	return h.s.awaitReplay(h.s.name, must(h.s.Replay(h.s.ctx, h.s.name, h.id, since))).Queued
}

func TestResend(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, time.Millisecond)}, func(n *node) {
		n.rule("gives a new run of attempts under the same id, and repeats no number", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(500)
			e := s.emit()
			d := h.await(e, hookline.DeliveryFailed)
			equal(t, must(s.Resend(s.ctx, s.name, d.ID)).Status, hookline.DeliveryPending)
			equal(t, h.await(e, hookline.DeliveryFailed).AttemptCount, 4)
			h.Answer(200)
			for range 2 { // a delivered one too
				must(s.Resend(s.ctx, s.name, d.ID))
				d = h.await(e, hookline.DeliveryDelivered)
			}
			for i, r := range h.Take(t, 6) {
				equal(t, d.Attempts[i].Number, i+1)
				equal(t, r.DeliveryID(), d.ID)
			}
		})
		n.rule("is refused while pending or paused", func(t *testing.T, s *scope) {
			h := s.subscribe()
			release := h.hold(200)
			s.emit()
			id := h.Next(t).DeliveryID()
			is(t, errOf(s.Resend(s.ctx, s.name, id)), hookline.ErrConflict)
			release()
			h.pause()
			is(t, errOf(s.Resend(s.ctx, s.name, id)), hookline.ErrConflict)
			is(t, errOf(s.Replay(s.ctx, s.name, h.id, longAgo)), hookline.ErrConflict)
		})
	})
}

func TestReplay(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: noRetries}, func(n *node) {
		n.rule("of all scopes, between two times", func(t *testing.T, s *scope) {
			a, b, paused := s.subscribe(), n.scope(t).subscribe(), s.subscribe()
			for _, h := range []*hook{a, b, paused} {
				h.pause()
			}
			s.emit()
			n.clock.Advance(time.Hour)
			since := s.Now().Add(-time.Minute)
			ours, theirs := s.emit(), b.s.emit()
			until := s.Now().Add(time.Minute)
			n.clock.Advance(time.Hour)
			s.emit()
			a.resume()
			b.resume()
			r := s.awaitReplay("", must(s.ReplayAll(s.ctx, since, until)))
			equal(t, []float64{float64(r.Subscriptions), float64(r.Queued), r.Progress}, []float64{2, 2, 1})
			a.gotOnly(ours)
			b.gotOnly(theirs)
			blames(t, errOf(s.ReplayAll(s.ctx, until, since)), "until")
			blames(t, errOf(s.ReplayAll(s.ctx, time.Time{}, since)), "since")
		})
		n.rule("queues what matches now, and is neither delivered nor pending", func(t *testing.T, s *scope) {
			s.emit() // before the subscription
			h := s.subscribe("booking.*")
			h.await(s.emit(), hookline.DeliveryDelivered)
			h.Answer(500)
			failed, filtered := s.emit(), s.publish(event("booking.created", `{}`))
			wanted := s.publish(event("booking.created", `{"vip":true}`))
			for _, e := range []hookline.Event{failed, filtered, wanted} {
				h.await(e, hookline.DeliveryFailed)
			}
			unrouted := s.publish(event("invoice.paid", `{"vip":true}`))
			s.publish(event("other", `{"vip":true}`))
			s.publish(s.later(day, "booking.created", ""))
			s.publish(about("erased"))
			check(s.Erase(s.ctx, s.name, "erased"))
			must(h.edit(func(s *hookline.Subscription) {
				s.Events, s.Filters = []string{"booking.*", "invoice.*"}, hookline.Filters{"vip": hookline.Is(true)}
			}))
			release := h.hold(200)
			equal(t, h.replay(longAgo), 2)
			equal(t, h.replay(longAgo), 0)
			release()
			h.await(wanted, hookline.DeliveryDelivered)
			h.await(unrouted, hookline.DeliveryDelivered)
			must(h.edit(func(s *hookline.Subscription) { s.Filters = nil }))
			equal(t, h.replay(s.Now()), 0)
			equal(t, h.replay(longAgo), 2)
			h.await(failed, hookline.DeliveryDelivered)
		})
		n.rule("survives a restart, and holds up no fresh event", func(t *testing.T, s *scope) {
			const missed = 520 // more than one step
			h := s.subscribeWith(hookline.Settings{MaxConcurrency: 1}, &hookline.CreateOptions{Paused: true})
			s.emitMany(missed)
			h.resume()
			n.idle()
			started := must(s.Replay(s.ctx, s.name, h.id, longAgo))
			equal(t, started.Done, false)
			turn := make(chan struct{})
			h.Handle(func(_ http.ResponseWriter, r *http.Request) {
				select {
				case <-turn:
				case <-r.Context().Done():
				}
			})
			n.restart()
			equal(t, s.awaitReplay(s.name, started).Queued, missed)
			h.Next(t)
			fresh := s.emit()
			turn <- struct{}{}
			equal(t, h.Next(t).Header.Get("Webhook-Event-Id"), fresh.ID)
		})
	})
}
