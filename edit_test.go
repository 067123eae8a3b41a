package hookline_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestBarrier(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		// The changes are made on a node that does not send.
		other := hooklinetest.Start(n.t, n.db, hookline.Config{NoSending: true})
		for name, c := range map[string]struct {
			change func(*scope, *hook) error
			// next checks the request that follows the change, where one may.
			next func(*hook, hooklinetest.Request) bool
		}{
			"pause":   {change: func(s *scope, h *hook) error { return errOf(other.PauseSubscription(s.ctx, s.name, h.id)) }},
			"disable": {change: func(s *scope, h *hook) error { return errOf(other.DisableSubscription(s.ctx, s.name, h.id)) }},
			"delete":  {change: func(s *scope, h *hook) error { return other.DeleteSubscription(s.ctx, s.name, h.id, 0) }},
			"erase":   {change: func(s *scope, _ *hook) error { return other.EraseScope(s.ctx, s.name) }},
			"rotate": {
				func(s *scope, h *hook) error {
					rotated, err := other.RotateSecret(s.ctx, s.name, h.id, 0)
					h.secret = rotated.Secret
					return err
				},
				func(h *hook, r hooklinetest.Request) bool { return signedBy(h.secret, r) },
			},
			"edit": {
				func(_ *scope, h *hook) error {
					return errOf(h.editAs(other.Engine, func(s *hookline.Subscription) { s.URL, s.Template = h.URL+"new", `{"new":1}` }))
				},
				func(_ *hook, r hooklinetest.Request) bool { return r.URL == "/new" && string(r.Body) == `{"new":1}` },
			},
		} {
			n.rule(name+" waits for the running attempt, and no other starts under the old state", func(t *testing.T, s *scope) {
				h := s.subscribeWith(hookline.Settings{MaxConcurrency: 1}, nil)
				release := h.hold(200)
				s.emitMany(3)
				h.Next(t)
				done := background(func() error { return c.change(s, h) })
				hooklinetest.Eventually(t, "the commit", func() bool {
					now, err := s.GetSubscription(s.ctx, s.name, h.id)
					return err != nil || now.Version > 1
				})
				stillWaiting(t, done)
				release()
				check(<-done)
				if c.next == nil {
					n.scope(t).subscribe().gotOnly()
					equal(t, len(h.Requests()), 1)
					return
				}
				for _, r := range h.Take(t, 2) {
					equal(t, c.next(h, r), true)
				}
			})
		}
	})
}

func TestSkipping(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, time.Hour)}, func(n *node) {
		for name, stop := range map[string]func(*scope, *hook){
			"pausing":         func(_ *scope, h *hook) { h.pause() },
			"disabling":       func(s *scope, h *hook) { must(s.DisableSubscription(s.ctx, s.name, h.id)) },
			"dropping a type": func(_ *scope, h *hook) { must(h.edit(func(s *hookline.Subscription) { s.Events = []string{"other"} })) },
		} {
			n.rule(name+" skips what is queued, and only a resend revives it", func(t *testing.T, s *scope) {
				h := s.subscribe()
				h.Answer(500)
				e := s.emit()
				d := h.awaitAttempts(e, 1)
				stop(s, h)
				h.await(e, hookline.DeliverySkipped)
				equal(t, h.delivery(s.emit()).ID, "")
				h.Answer(200)
				must(h.edit(func(s *hookline.Subscription) { s.Active, s.Events = true, []string{"*"} }))
				n.clock.Advance(2 * time.Hour)
				h.await(s.emit(), hookline.DeliveryDelivered)
				equal(t, fmt.Sprint(h.delivery(e).Status, len(h.Requests())), "skipped2")
				must(s.Resend(s.ctx, s.name, d.ID))
				h.await(e, hookline.DeliveryDelivered)
			})
		}
		n.rule("dropping one type keeps the others, with no node sending", func(_ *testing.T, s *scope) {
			n.restart(noSending)
			h := s.subscribe("booking.*", "invoice.*")
			kept, dropped := s.emit(), s.publish(event("invoice.paid", `{}`))
			must(h.edit(func(s *hookline.Subscription) { s.Events = []string{"booking.created"} }))
			h.await(dropped, hookline.DeliverySkipped)
			n.restart()
			h.gotOnly(kept)
		})
	})
}
