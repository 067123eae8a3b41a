package main

import (
	"bytes"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

func TestEachChangeIsOneSignedEventWithoutPersonalData(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		receiver, created := s.subscribe("booking.*")
		verifier, err := signature.NewVerifier(signature.Hex, signature.Trusted{Secrets: []string{created.Secret}})
		check(t, err)
		expect := func(want webhook) {
			t.Helper()
			request := receiver.Next(t)
			check(t, verifier.VerifyAt(request.Header, request.Body, request.At))
			if decode[webhook](t, request.Body) != want || bytes.Contains(request.Body, []byte(guestEmail)) {
				t.Errorf("got %s, want %+v", request.Body, want)
			}
		}
		first := s.book(24)
		expect(webhook{eventCreated, summary{ID: first.ID, Status: confirmed, Source: "web", slot: first.slot}})
		next := s.move(first, 48)
		expect(webhook{eventRescheduled, summary{ID: next.ID, PreviousID: first.ID, Status: confirmed, Source: "web", slot: next.slot}})
		s.expect(http.StatusConflict, member, "POST /bookings/"+first.ID+"/cancel", "")
		s.expect(http.StatusNotFound, outsider, "POST /bookings/"+next.ID+"/cancel", "")
		s.expect(http.StatusOK, member, "POST /bookings/"+next.ID+"/cancel", "")
		expect(webhook{eventCancelled, summary{ID: next.ID, PreviousID: first.ID, Status: cancelled, Source: "web", slot: next.slot}})
		if routed := s.events(hookline.EventFilter{State: hookline.EventRouted}); len(routed) != 3 || next.ID == first.ID {
			t.Errorf("three changes made the events %+v", routed)
		}
	})
}

func TestBookingAndEventsCommitTogetherOrNotAtAll(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		config := webhookConfig(true)
		delete(config.Catalog.Events, eventStartsSoon) // fails the last step, after the row and the first event
		s.restart(config)
		s.expect(http.StatusInternalServerError, member, "POST /bookings", newBooking(24))
		if bookings, events := s.countBookings(), s.events(hookline.EventFilter{}); bookings != 0 || len(events) != 0 {
			t.Errorf("a rollback left %d bookings and %+v", bookings, events)
		}
	})
}

func TestRepeatedCreateIsOneEvent(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		body, answers := newBooking(24), make([]string, 4)
		var calls sync.WaitGroup
		for i := range answers {
			calls.Go(func() { answers[i] = s.send(member, "POST /bookings", body, "Idempotency-Key", "k").Body.String() })
		}
		calls.Wait()
		s.expect(http.StatusConflict, member, "POST /bookings", newBooking(25), "Idempotency-Key", "k")
		if events := s.events(hookline.EventFilter{Type: eventCreated}); len(slices.Compact(answers)) != 1 || s.countBookings() != 1 || len(events) != 1 {
			t.Errorf("got the answers %q and the events %+v", answers, events)
		}
		for _, bad := range []string{`{`, `{"guestEmail":"` + guestEmail + `"}`, `{` + times(1) + `}`, `{` + times(1) + `,"guestEmail":"a@b","source":"x"}`} {
			s.expect(http.StatusBadRequest, member, "POST /bookings", bad)
		}
	})
}

func TestReminderMovesWithARescheduleAndDiesWithACancellation(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		receiver, _ := s.subscribe(eventStartsSoon)
		s.expect(http.StatusOK, member, "POST /bookings/"+s.book(12).ID+"/cancel", "")
		moved := s.move(s.book(24), 48)
		waiting := s.events(hookline.EventFilter{State: hookline.EventScheduled})
		if len(waiting) != 1 || !waiting[0].DeliverAt.Equal(moved.StartsAt.Add(-15*time.Minute)) {
			t.Fatalf("for a start at %v there wait %+v", moved.StartsAt, waiting)
		}
		s.engine.Clock.Advance(48 * time.Hour)
		if got := decode[webhook](t, receiver.Next(t).Body); got != (webhook{eventStartsSoon, moved.summary}) {
			t.Errorf("got %+v", got)
		}
		if sent := s.events(hookline.EventFilter{Type: eventStartsSoon, State: hookline.EventRouted}); len(sent) != 1 {
			t.Errorf("the reminders %+v were sent", sent)
		}
	})
}

func TestDeletingABookingErasesItsEvents(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		kept, deleted := s.book(24), s.move(s.book(24), 48)
		s.expect(http.StatusNotFound, outsider, "DELETE /bookings/"+deleted.ID, "")
		s.expect(http.StatusOK, member, "DELETE /bookings/"+deleted.ID, "")
		events := s.events(hookline.EventFilter{})
		if s.countBookings() != 1 || len(events) != 2 || events[0].Subject != "booking/"+kept.ID || events[1].Subject != events[0].Subject {
			t.Errorf("left are %d bookings and %+v", s.countBookings(), events)
		}
	})
}

func TestBookingsWorkWithWebhooksOff(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		early := s.book(24)
		before := len(s.events(hookline.EventFilter{}))
		s.restart(webhookConfig(false))
		s.move(early, 36)
		s.book(24)
		s.restart(webhookConfig(true))
		events, waiting := s.events(hookline.EventFilter{}), s.events(hookline.EventFilter{State: hookline.EventScheduled})
		if s.countBookings() != 3 || len(events) != before || len(waiting) != 0 {
			t.Errorf("got %d bookings and %+v", s.countBookings(), events)
		}
	})
}
