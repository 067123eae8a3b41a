package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestThirteenAttempts(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		receiver, _ := s.subscribe(eventCreated)
		receiver.Answer(http.StatusServiceUnavailable)
		s.book(24)
		id := receiver.Next(t).DeliveryID()
		for made := 1; made <= 13; made++ {
			var d hookline.Delivery
			hooklinetest.Eventually(t, fmt.Sprint("attempt ", made), func() bool {
				var err error
				d, err = s.engine.GetDelivery(t.Context(), "demo", id)
				check(t, err)
				return len(d.Attempts) == made
			})
			if (d.Status == hookline.DeliveryFailed) != (made == 13) {
				t.Fatalf("after %d attempts it is %s", made, d.Status)
			}
			s.engine.Clock.Advance(2 * time.Hour)
		}
	})
}

func TestTenFixedURLsSavedWithoutLookUpOrVerification(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		unresolvable := func(n int) string { return subscription(fmt.Sprintf("https://hooks.example.com/%d", n), "*") }
		var last hookline.Subscription
		for n := range 10 {
			last = decode[hookline.WithSecret](t, s.expect(http.StatusCreated, owner, "POST "+subscriptions, unresolvable(n))).Subscription
			if last.Status != hookline.StatusActive {
				t.Fatalf("a new subscription is %s", last.Status)
			}
		}
		for request, want := range map[string]string{"POST " + subscriptions: "limit of 10", "PATCH " + subscriptions + "/" + last.ID: "cannot be changed"} {
			if w := s.send(owner, request, unresolvable(10)); w.Code/100 != 4 || !bytes.Contains(w.Body.Bytes(), []byte(want)) {
				t.Errorf("%s: got %d %s", request, w.Code, w.Body)
			}
		}
		s.expect(http.StatusCreated, outsider, "POST /v1/scopes/other/subscriptions", unresolvable(10))
	})
}

func TestOwnersAndAdminsManageWebhooks(t *testing.T) {
	onEachStore(t, func(_ *testing.T, s *site) {
		for user, status := range map[string]int{
			owner: http.StatusCreated, admin: http.StatusCreated, member: http.StatusForbidden, outsider: http.StatusNotFound, "nobody": http.StatusUnauthorized,
		} {
			s.expect(status, user, "POST "+subscriptions, subscription("https://hooks.example.com/"+user, "*"))
		}
		for _, page := range []string{subscriptions, "/webhooks/scopes/demo"} {
			s.expect(http.StatusOK, admin, "GET "+page, "")
			s.expect(http.StatusForbidden, member, "GET "+page, "")
		}
		for _, user := range []string{member, admin, outsider} {
			s.expect(http.StatusForbidden, user, "PUT /members/"+member, `{"role":"admin"}`)
		}
		s.expect(http.StatusOK, owner, "PUT /members/"+member, `{"role":"admin"}`)
		s.expect(http.StatusOK, member, "GET "+subscriptions, "")
	})
}

// The authoriser is asked when a call begins, and again in its transaction. The demotion comes just after either.
func TestDemotionRace(t *testing.T) {
	onEachStore(t, func(t *testing.T, s *site) {
		race := func(afterCheck int, patience time.Duration) (demotion, change error) {
			actor, checks := user{admin, "demo"}.actor(), 0
			authorize := actor.Authorize
			actor.Authorize = func(ctx context.Context, db hookline.Querier, scope string, action hookline.Action) error {
				err := authorize(ctx, db, scope, action)
				if checks++; checks == afterCheck {
					ctx, cancel := context.WithTimeout(ctx, patience)
					defer cancel()
					demotion = s.setRole(ctx, user{owner, "demo"}, admin, "member")
				}
				return err
			}
			settings := hookline.Settings{URL: fmt.Sprint("https://hooks.example.com/", afterCheck), Events: []string{"*"}}
			_, change = s.webhooks.As(actor).CreateSubscription(t.Context(), "demo", settings, nil)
			return demotion, change
		}
		if demotion, change := race(2, 300*time.Millisecond); demotion == nil || change != nil {
			t.Errorf("a demotion must wait for a change under way; it gave %v, and the change %v", demotion, change)
		}
		if demotion, change := race(1, time.Minute); demotion != nil || !errors.Is(change, hookline.ErrForbidden) {
			t.Errorf("a demotion that comes first must stop the change; it gave %v, and the change %v", demotion, change)
		}
		if saved := decode[hookline.List[hookline.Subscription]](t, s.expect(http.StatusOK, owner, "GET "+subscriptions, "")).Items; len(saved) != 1 {
			t.Errorf("saved are %+v", saved)
		}
	})
}
