package hookline_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/store"
)

func TestOverview(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, time.Hour)}, func(n *node) {
		t, s := n.t, n.scope(n.t)
		overview := func() hookline.Overview { return must(n.Overview(s.ctx)) }
		equal(t, overview().OldestDue, 0)

		// Neither a retry that is not due nor an attempt that has started is overdue.
		failing, slow := s.subscribe("a"), s.subscribe("b")
		failing.Answer(http.StatusBadGateway)
		failing.awaitAttempts(s.publish(event("a", `{}`)), 1)
		release := slow.hold(http.StatusOK)
		running := s.publish(event("b", `{}`))
		slow.Next(t)
		s.publish(s.later(48*time.Hour, "c", ""))
		hooklinetest.Eventually(t, "the failure to show", func() bool { return overview().FailingSubscriptions == 1 })
		o := overview()
		equal(t, fmt.Sprint(o.Backlog, o.OldestDue, o.Scheduled, o.Rejected, len(o.Nodes), o.Nodes[0].Share), "2 0s 1 0 1 1")
		release()
		slow.await(running, hookline.DeliveryDelivered)

		n.restart(noSending)
		n.clock.Advance(3 * time.Hour)
		between(t, overview().OldestDue, 100*time.Minute, 130*time.Minute)
		failing.pause()
		s.publish(event("b", `{}`))
		n.clock.Advance(20 * time.Minute)
		between(t, overview().OldestDue, 20*time.Minute, 30*time.Minute)

		s.publish(event("b", `{}`))
		equal(t, must(store.GetTotals(s.ctx, n.db, 1)).Owed, 1)
		is(t, errOf(s.admin().Overview(s.ctx)), hookline.ErrForbidden)
	})
}

func TestListsAcrossScopes(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		t, ctx := n.t, n.t.Context()
		for i, name := range []string{"ab", "a_", "a", "a-", "a", "B", "b", "az"} {
			created := must(n.CreateSubscription(ctx, name, hookline.Settings{URL: fmt.Sprint(unusedURL, i), Events: []string{"other"}}, nil))
			must(n.Publish(ctx, name, hookline.NewEvent{Type: "x", Data: []byte(`{}`), Subject: fmt.Sprint(i), DeliverAt: n.Now().Add(time.Hour)}))
			switch name {
			case "ab":
				must(n.DisableSubscription(ctx, name, created.Subscription.ID))
			case "az":
				check(n.EraseScope(ctx, name))
			}
		}
		scopes := func(prefix string) string {
			return fmt.Sprint(oneByOne(func(p hookline.Page) (hookline.List[hookline.ScopeSummary], error) {
				return n.ListScopes(ctx, prefix, p)
			}))
		}
		equal(t, scopes(""), "[{B 1 0 0} {a 2 0 0} {a- 1 0 0} {a_ 1 0 0} {ab 1 0 1} {b 1 0 0}]")
		equal(t, scopes("a_"), "[{a_ 1 0 0}]")
		equal(t, scopes("%"), "[]")

		var subjects string
		for _, e := range oneByOne(func(p hookline.Page) (hookline.List[hookline.Event], error) {
			return n.ListAllEvents(ctx, hookline.EventScheduled, p)
		}) {
			subjects += e.Subject
		}
		equal(t, subjects, "5243106")

		blames(t, errOf(n.ListAllEvents(ctx, hookline.EventRouted, hookline.Page{})), "state")
		blames(t, errOf(n.ListAllEvents(ctx, hookline.EventRejected, hookline.Page{After: "a"})), "after")
		blames(t, errOf(n.ListScopes(ctx, "\xff", hookline.Page{})), "prefix")
		admin := n.As(hookline.Actor{Role: hookline.RoleAdmin, Scope: "a"})
		is(t, errOf(admin.ListScopes(ctx, "a", hookline.Page{})), hookline.ErrForbidden)
		is(t, errOf(admin.ListAllEvents(ctx, hookline.EventScheduled, hookline.Page{})), hookline.ErrForbidden)
	})
}

// oneByOne reads a whole list in pages of one.
func oneByOne[T any](read func(hookline.Page) (hookline.List[T], error)) (items []T) {
	for page := (hookline.Page{Limit: 1}); ; {
		list := must(read(page))
		if items, page.After = append(items, list.Items...), list.NextCursor; page.After == "" {
			return items
		}
	}
}

func TestActivity(t *testing.T) {
	onBoth(t, hookline.Config{NoSending: true}, func(n *node) {
		t, s := n.t, n.scope(n.t)
		quiet, busy, now := s.subscribe(), s.subscribe(), n.Now()
		// log stores a finished delivery for each age, whose one attempt took as many milliseconds as its place in the list.
		log := func(h *hook, state store.State, code string, ages ...time.Duration) {
			var work []*store.Work
			var outcomes []store.Outcome
			for i, age := range ages {
				at := now.Add(-age)
				w := store.NewWork(&store.Event{ID: store.NewClock(func() time.Time { return at }).NewID()}, must(store.ParseID(h.id)))
				w.Attempts, w.StartedAt = 1, at.UnixMicro()
				work = append(work, &w)
				outcomes = append(outcomes, store.Outcome{Work: &w, Next: state, Attempt: store.Attempt{At: w.StartedAt, DurationMS: int64(i + 1), Error: code}})
			}
			check(n.db.Write(s.ctx, store.LockWait, func(tx store.Tx) error { return tx.Run(s.ctx, store.InsertWork(work), store.Record(outcomes)) }))
		}
		const m = time.Minute
		log(quiet, store.Delivered, "", 70*m, 70*m, 70*m, 25*time.Hour)
		log(quiet, store.Failed, "timeout", 10*m)
		a := must(s.admin().Activity(s.ctx, s.name, "", 24*time.Hour))
		equal(t, fmt.Sprint(a.Tally, a.Step, len(a.Buckets), a.Shortened), "{3 1 1ms 3ms} 30m0s 48 false")
		equal(t, fmt.Sprint(a.Buckets[45:]), "[{3 0 2ms 3ms} {0 0 0s 0s} {0 1 1ms 1ms}]")

		// With more than it reads, the period shrinks to what it has seen all of.
		var ages []time.Duration
		for i := range 1200 {
			ages = append(ages, time.Duration(i+1)*time.Second)
		}
		log(busy, store.Delivered, "", ages...)
		a = must(n.Activity(s.ctx, s.name, "", 24*time.Hour))
		between(t, now.Sub(a.Since), 1001*time.Second, 1002*time.Second)
		equal(t, fmt.Sprint(a.Shortened, a.Succeeded, a.Failed, a.Subscriptions[quiet.id].Succeeded), "true 1000 1 3")
		a = must(n.Activity(s.ctx, s.name, busy.id, time.Hour))
		equal(t, fmt.Sprint(a.Shortened, a.Tally), "false {1200 0 600ms 1.14s}")

		other := n.scope(t)
		is(t, errOf(other.admin().Activity(s.ctx, s.name, "", time.Hour)), hookline.ErrNotFound)
		is(t, errOf(n.Activity(s.ctx, other.name, busy.id, time.Hour)), hookline.ErrNotFound)
		blames(t, errOf(n.Activity(s.ctx, s.name, "", 0)), "period")
	})
}
