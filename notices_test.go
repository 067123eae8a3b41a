package hookline_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

// failDaily has one delivery fail with each status, a day and a minute apart, and returns the subscription after the last.
func (h *hook) failDaily(statuses ...int) hookline.Subscription {
	h.s.t.Helper()
	for i, status := range statuses {
		if i > 0 {
			h.s.clock.Advance(day + time.Minute)
		}
		h.Answer(status)
		h.awaitAttempts(h.s.emit(), 1)
	}
	return h.get()
}

func TestAutoDisable(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: noRetries}, func(n *node) {
		for name, c := range map[string]struct {
			statuses []int
			reason   hookline.DisabledReason
		}{
			"four days are not enough":    {[]int{500, 500, 500, 500, 500}, ""},
			"five days of failure":        {[]int{401, 401, 500, 401, 401, 401}, "repeated_failure"},
			"only 401 and 403":            {[]int{401, 403, 401, 403, 401, 403}, "signature_rejected"},
			"a success starts them again": {[]int{500, 500, 200, 500, 500, 500, 500}, ""},
			"out of attempts on a 410":    {[]int{410}, "gone"},
		} {
			n.rule(name, func(t *testing.T, s *scope) {
				after := s.subscribe().failDaily(c.statuses...)
				equal(t, after.DisabledReason, c.reason)
				equal(t, after.Active, c.reason == "")
			})
		}
		n.rule("one failure and five idle days", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.failDaily(500)
			n.clock.Advance(6 * day)
			equal(t, h.failDaily(500).Status, hookline.StatusActive)
		})
		n.rule("turning it on again starts afresh", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.failDaily(500, 500, 500, 500, 500, 500)
			h.resume()
			after := h.failDaily(500)
			equal(t, fmt.Sprintln(after.Status, after.DisabledReason), "active \n")
		})
		n.rule("a 410 with attempts left", func(t *testing.T, s *scope) {
			n.restart(func(c *hookline.Config) { c.RetrySchedule = retries(2, time.Hour) })
			h := s.subscribe()
			equal(t, h.failDaily(410).Status, hookline.StatusActive)
			h.pause()
		})
		n.rule("an outage of ours is not five days of failure", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(500)
			e := s.emit()
			h.awaitAttempts(e, 1)
			n.Close()
			n.clock.Advance(6 * day)
			n.restart()
			h.awaitAttempts(e, 2)
			equal(t, h.get().Status, hookline.StatusActive)
		})
		n.rule("it can be turned off", func(t *testing.T, s *scope) {
			n.restart(func(c *hookline.Config) { c.DisableAfter = hookline.Never })
			equal(t, s.subscribe().failDaily(500, 500, 500, 500, 500, 500, 410).Status, hookline.StatusActive)
		})
	})
}

func TestNotices(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: noRetries, Catalog: bookings()}, func(n *node) {
		var mailDown atomic.Bool
		mails := make(chan hookline.Mail, 10)
		n.restart(func(c *hookline.Config) {
			c.Mail = func(_ context.Context, m hookline.Mail) error {
				if mailDown.Swap(false) {
					return errors.New("the mail server is down")
				}
				mails <- m
				return nil
			}
		})
		nextMail := func(t *testing.T) hookline.Mail {
			hooklinetest.Eventually(t, "a mail", func() bool { return len(mails) > 0 })
			return <-mails
		}
		n.rule("a warning once a day, then one notice: in the list, by mail and in _system", func(t *testing.T, s *scope) {
			system := &scope{node: n, t: t, ctx: s.ctx, name: hookline.SystemScope}
			operator := system.subscribeWith(hookline.Settings{Events: []string{"subscription.*"}, Filters: hookline.Filters{"scope": hookline.Is(s.name)}}, nil)
			h := s.subscribeWith(hookline.Settings{ContactEmail: "ops@example.com"}, nil)
			h.failDaily(500)
			n.clock.Advance(23 * time.Hour)
			h.failDaily(500)
			equal(t, s.notices(), []hookline.NoticeKind{"subscription.failing"})
			equal(t, must(s.ListAllSubscriptions(s.ctx, hookline.SubscriptionFilter{Failing: true}, firstPage)).Items, []hookline.Subscription{h.get()})
			equal(t, open(operator.Next(t)).Event, "subscription.failing")
			n.clock.Advance(time.Hour)
			h.failDaily(500)
			equal(t, open(operator.Next(t)).Event, "subscription.failing")

			release := h.hold(http.StatusGone)
			s.emitMany(3)
			h.Take(t, 6)
			release()
			hooklinetest.Eventually(t, "the attempts to end", func() bool { return len(h.deliveries(hookline.DeliveryPending)) == 0 })
			equal(t, s.notices(), []hookline.NoticeKind{"subscription.failing", "subscription.failing", "subscription.disabled"})
			notice := must(s.ListNotices(s.ctx, s.name, firstPage)).Items[0]
			equal(t, fmt.Sprintln(notice.SubscriptionID, notice.Reason), h.id+" gone\n")
			disabled := open(operator.Next(t))
			says(t, disabled.Event+string(disabled.Data), "subscription.disabled", s.name, h.id, `"gone"`)
			for _, subject := range []string{"failing", "failing", "turned off"} {
				m := nextMail(t)
				equal(t, m.To, "ops@example.com")
				says(t, m.Subject+m.Text, subject, h.id)
			}
			is(t, errOf(s.Publish(s.ctx, hookline.SystemScope, event("subscription.failing", `{}`))), hookline.ErrForbidden)
		})
		n.rule("mail that fails is tried again", func(t *testing.T, s *scope) {
			mailDown.Store(true)
			h := s.subscribeWith(hookline.Settings{ContactEmail: "late@example.com"}, nil)
			for range 2 {
				equal(t, must(s.DisableSubscription(s.ctx, s.name, h.id)).DisabledReason, "admin_action")
			}
			equal(t, s.notices(), []hookline.NoticeKind{"subscription.disabled"})
			hooklinetest.Eventually(t, "the first try", func() bool { return strings.Contains(n.log.String(), "the mail server is down") })
			n.clock.Advance(5 * time.Minute)
			equal(t, nextMail(t).To, "late@example.com")
		})
	})
}
