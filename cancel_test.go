package hookline_test

import (
	"testing"
	"time"

	"github.com/hookline/hookline"
)

func TestScheduling(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("an event waits durably, and goes to those who match when it falls due", func(t *testing.T, s *scope) {
			early, leaver := s.subscribe(), s.subscribe()
			soon, e := s.publish(s.later(time.Hour, "a", "")), s.publish(s.later(2*time.Hour, "a", ""))
			equal(t, e.State, hookline.EventScheduled)
			late := s.subscribe()
			must(leaver.edit(func(s *hookline.Subscription) { s.Events = []string{"b"} }))
			n.restart()
			n.clock.Advance(110 * time.Minute)
			s.awaitEvent(soon.ID, hookline.EventRouted)
			equal(t, s.event(e.ID).State, hookline.EventScheduled)
			n.clock.Advance(10 * time.Minute)
			early.await(e, hookline.DeliveryDelivered)
			late.await(e, hookline.DeliveryDelivered)
			equal(t, leaver.delivery(e).ID, "")
		})
		n.rule("never earlier", func(t *testing.T, s *scope) {
			h := s.subscribe()
			e := s.publish(s.later(glance, "a", ""))
			if at := h.await(e, hookline.DeliveryDelivered).Attempts[0].At; at.Before(e.DeliverAt) {
				t.Errorf("sent at %v, and due at %v", at, e.DeliverAt)
			}
		})
		n.rule("a past time is now", func(_ *testing.T, s *scope) {
			s.subscribe().gotOnly(s.publish(s.later(-40*day, "a", "")))
		})
		n.rule("cancelling", func(t *testing.T, s *scope) {
			h := s.subscribe()
			cancel := func(which hookline.Cancellation) int { return must(s.Cancel(s.ctx, s.name, which)) }
			at := func(eventType, subject string) hookline.Event {
				return s.publish(s.later(time.Hour, eventType, subject))
			}
			byID, sent := at("a", ""), s.publish(about("booking/1"))
			at("a", "booking/1")
			at("b", "booking/1")
			at("c", "booking/1")
			longer, otherCase := at("a", "booking/10"), at("a", "Booking/1")
			stranger := n.scope(t)
			equal(t, must(s.Cancel(s.ctx, stranger.name, hookline.Cancellation{ID: byID.ID})), 0)
			equal(t, must(s.Cancel(s.ctx, stranger.name, hookline.Cancellation{Subject: "booking/1"})), 0)
			equal(t, cancel(hookline.Cancellation{ID: byID.ID}), 1)
			equal(t, cancel(hookline.Cancellation{ID: byID.ID}), 0)
			equal(t, cancel(hookline.Cancellation{ID: sent.ID}), 0)
			equal(t, cancel(hookline.Cancellation{Subject: "booking/1", Type: "a"}), 1)
			equal(t, cancel(hookline.Cancellation{Subject: "booking/1"}), 2)
			equal(t, len(s.events(hookline.EventFilter{State: hookline.EventCancelled})), 4)
			n.clock.Advance(time.Hour)
			h.gotOnly(sent, longer, otherCase)
			blames(t, errOf(s.Cancel(s.ctx, s.name, hookline.Cancellation{ID: "42"})), "id")
		})
	})
}

func TestErasing(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, time.Hour)}, func(n *node) {
		n.rule("a subject", func(t *testing.T, s *scope) {
			h, stranger := s.subscribe(), n.scope(t)
			h.Answer(500)
			personal := event("a", `{"name":"erased-with-its-subject"}`)
			personal.Subject = "user/1"
			e, kept, theirs := s.publish(personal), s.publish(about("user/10")), stranger.publish(about("user/1"))
			s.publish(s.later(time.Hour, "a", "user/1"))
			d := h.awaitAttempts(e, 1)
			h.awaitAttempts(kept, 1)
			equal(t, n.stores("erased-with-its-subject"), true)

			check(s.Erase(s.ctx, s.name, "user/1"))
			is(t, errOf(s.GetEvent(s.ctx, s.name, e.ID)), hookline.ErrNotFound)
			is(t, errOf(s.GetDelivery(s.ctx, s.name, d.ID)), hookline.ErrNotFound)
			is(t, errOf(s.Resend(s.ctx, s.name, d.ID)), hookline.ErrNotFound)
			equal(t, s.events(hookline.EventFilter{}), []hookline.Event{kept})
			equal(t, len(h.deliveries("")), 1)
			stranger.event(theirs.ID)

			h.Answer(200)
			n.clock.Advance(2 * time.Hour)
			h.await(kept, hookline.DeliveryDelivered)
			fresh := s.publish(about("user/1"))
			s.awaitPurge("erased-with-its-subject")
			h.await(fresh, hookline.DeliveryDelivered)
			equal(t, len(h.Requests()), 4)
			blames(t, s.Erase(s.ctx, s.name, ""), "subject")
		})
		n.rule("what waits in memory is not sent", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{MaxConcurrency: 1}, nil)
			release := h.hold(200)
			first := s.emit()
			h.Next(t)
			s.publish(about("user/1"))
			check(s.Erase(s.ctx, s.name, "user/1"))
			release()
			h.gotOnly(first)
		})
		n.rule("a subscription", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{URL: "erased-with-its-subscription"}, nil)
			e := s.emit()
			d := h.await(e, hookline.DeliveryDelivered)
			must(s.DisableSubscription(s.ctx, s.name, h.id))
			check(s.DeleteSubscription(s.ctx, s.name, h.id, 0))
			is(t, errOf(s.GetSubscription(s.ctx, s.name, h.id)), hookline.ErrNotFound)
			is(t, errOf(s.GetDelivery(s.ctx, s.name, d.ID)), hookline.ErrNotFound)
			is(t, s.DeleteSubscription(s.ctx, s.name, h.id, 0), hookline.ErrNotFound)
			equal(t, len(s.event(e.ID).Deliveries)+len(s.notices()), 0)
			equal(t, n.stores("erased-with-its-subscription"), false)
			s.attach(h.Receiver, hookline.Settings{URL: "erased-with-its-subscription"}, nil)
		})
		n.rule("a scope", func(t *testing.T, s *scope) {
			h, stranger := s.subscribe(), n.scope(t)
			theirs := stranger.subscribe()
			s.emitMany(40) // more than one batch
			must(s.DisableSubscription(s.ctx, s.name, h.id))
			key, link := must(s.CreateKey(s.ctx, hookline.RoleAdmin, s.name)), must(s.CreateLink(s.ctx, s.name))
			session := must(s.OpenSession(s.ctx, link.Token))
			must(s.Authenticate(s.ctx, key.Key))

			check(s.EraseScope(s.ctx, s.name))
			subscriptions := must(s.ListSubscriptions(s.ctx, s.name, hookline.SubscriptionFilter{}, firstPage)).Items
			equal(t, len(subscriptions)+len(s.events(hookline.EventFilter{}))+len(s.notices()), 0)
			is(t, errOf(s.Authenticate(s.ctx, key.Key)), hookline.ErrUnauthenticated)
			is(t, errOf(s.OpenSession(s.ctx, link.Token)), hookline.ErrUnauthenticated)
			is(t, errOf(s.AuthenticateSession(s.ctx, session.Token)), hookline.ErrUnauthenticated)
			n.clock.Advance(time.Hour)
			s.awaitPurge(s.name)
			theirs.gotOnly()
			s.subscribe().gotOnly()
		})
		n.rule("a scope with a replay", func(_ *testing.T, s *scope) {
			s.subscribe().replay(longAgo)
			check(s.EraseScope(s.ctx, s.name))
			n.clock.Advance(time.Hour)
			s.awaitPurge(s.name)
		})
	})
}
