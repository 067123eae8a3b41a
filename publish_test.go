package hookline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestPublish(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("accepted means stored with its deliveries", func(t *testing.T, s *scope) {
			n.restart(noSending)
			h := s.subscribe()
			in := about("booking/42")
			e := s.publish(in)
			equal(t, h.delivery(e).Status, hookline.DeliveryPending)
			must(uuid.Parse(e.ID))
			equal(t, e, hookline.Event{ID: e.ID, Scope: s.name, Type: in.Type, Subject: in.Subject, State: hookline.EventRouted, CreatedAt: e.CreatedAt.UTC()})
			n.restart()
			d := h.await(e, hookline.DeliveryDelivered)
			equal(t, []string{d.EventID, d.EventType, d.Subject, d.ID}, []string{e.ID, in.Type, in.Subject, h.Next(t).DeliveryID()})
			equal(t, []int{d.AttemptCount, d.LastStatusCode, len(d.Attempts)}, []int{1, 200, 1})
		})
		n.rule("the caller may reuse its buffer", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{MaxConcurrency: 1}, nil)
			h.await(s.emit(), hookline.DeliveryDelivered)
			release := h.hold(200)
			s.emit()
			in := event("a", `{"n":1}`)
			s.publish(in)
			copy(in.Data, `{"n":2}`)
			release()
			equal(t, string(open(h.Take(t, 3)[2]).Data), `{"n":1}`)
		})
		n.rule("patterns", func(t *testing.T, s *scope) {
			hooks := map[string]*hook{"*": s.subscribe("*"), "family": s.subscribe("booking.*", "booking.created"), "one": s.subscribe("booking.created")}
			n.scope(t).subscribe()
			for eventType, want := range map[string][]string{
				"booking.created": {"*", "family", "one"}, "booking.seat.moved": {"*", "family"},
				"booking": {"*"}, "bookings.created": {"*"}, "Booking.created": {"*"},
			} {
				e := s.publish(event(eventType, `{}`))
				equal(t, len(s.event(e.ID).Deliveries), len(want))
				for _, name := range want {
					hooks[name].await(e, hookline.DeliveryDelivered)
				}
			}
		})
		n.rule("filters", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{Filters: hookline.Filters{"inbox.id": hookline.OneOf(7, 8), "tags": hookline.Is("vip")}}, nil)
			for data, wanted := range map[string]bool{
				`{"inbox":{"id":7},"tags":"vip"}`:         true,
				`{"inbox":{"id":"8"},"tags":["a","vip"]}`: true,
				`{"inbox":{"id":9},"tags":"vip"}`:         false,
				`{"inbox":{"id":7},"tags":["a"]}`:         false,
				`{"inbox":{"id":7}}`:                      false,
			} {
				if got := h.delivery(s.publish(event("a", data))).ID != ""; got != wanted {
					t.Errorf("%s: routed is %v", data, got)
				}
			}
		})
		n.rule("a subscription gets what follows its creation on any node", func(t *testing.T, s *scope) {
			other := hooklinetest.Start(t, n.db, hookline.Config{NoSending: true, Clock: n.clock.Now})
			first := s.subscribe()
			before := must(other.Publish(s.ctx, s.name, about("")))
			second := s.subscribe()
			after := must(other.Publish(s.ctx, s.name, about("")))
			first.await(before, hookline.DeliveryDelivered)
			second.gotOnly(after)
		})
		n.rule("a batch is all or none", func(t *testing.T, s *scope) {
			h := s.subscribe()
			blames(t, errOf(s.PublishBatch(s.ctx, s.name, []hookline.NewEvent{about(""), event("a", `[]`)})), "events[1].data")
			equal(t, len(s.events(hookline.EventFilter{})), 0)
			batch := must(s.PublishBatch(s.ctx, s.name, []hookline.NewEvent{about("1"), about("2")}))
			equal(t, []string{batch[0].Subject, batch[1].Subject}, []string{"1", "2"})
			h.gotOnly(batch...)
		})
		n.rule("a type is listed alike whether it is rare or common in other scopes", func(t *testing.T, s *scope) {
			s.publish(event("rare", `{}`))
			first, second := s.emit(), s.emit()
			for _, elsewhere := range []int{10, 3000} {
				n.scope(t).emitMany(elsewhere)
				equal(t, s.events(hookline.EventFilter{Type: first.Type}), []hookline.Event{second, first})
			}
		})
		n.rule("lists are filtered, and paged newest first", func(t *testing.T, s *scope) {
			s.emitMany(50)
			a, b, c := s.publish(about("x")), s.publish(event("other", `{}`)), s.publish(s.later(day, "other", "x"))
			equal(t, s.events(hookline.EventFilter{Subject: "x"}), []hookline.Event{c, a})
			equal(t, s.events(hookline.EventFilter{Type: "other"}), []hookline.Event{c, b})
			equal(t, s.events(hookline.EventFilter{State: hookline.EventScheduled}), []hookline.Event{c})
			equal(t, s.events(hookline.EventFilter{Subject: "x", State: hookline.EventRouted}), []hookline.Event{a})
			list := func(p hookline.Page) (hookline.List[hookline.Event], error) {
				return s.ListEvents(s.ctx, s.name, hookline.EventFilter{}, p)
			}
			first, whole := must(list(firstPage)), must(list(hookline.Page{Limit: 100}))
			rest := must(list(hookline.Page{After: first.NextCursor, Limit: 3}))
			equal(t, []int{len(first.Items), len(rest.Items)}, []int{50, 3})
			equal(t, append(first.Items, rest.Items...), whole.Items)
			equal(t, rest.NextCursor, "")
			blames(t, errOf(list(hookline.Page{Limit: 101})), "limit")
			blames(t, errOf(list(hookline.Page{Limit: -1})), "limit")
			blames(t, errOf(list(hookline.Page{After: "2"})), "after")
			blames(t, errOf(s.ListEvents(s.ctx, s.name, hookline.EventFilter{State: "sent"}, firstPage)), "state")
			blames(t, errOf(s.ListEvents(s.ctx, s.name, hookline.EventFilter{Subject: "\x00"}, firstPage)), "subject")
		})
	})
}

func TestIdempotency(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("repeats at once make one event", func(t *testing.T, s *scope) {
			h := s.subscribe()
			other := hooklinetest.Start(t, n.db, hookline.Config{NoSending: true})
			answers, errs := make([]hookline.Event, 16), make([]error, 16)
			var all sync.WaitGroup
			for i := range answers {
				via := []*hookline.Engine{s.Engine, other.Engine}[i%2]
				all.Go(func() { answers[i], errs[i] = via.Publish(s.ctx, s.name, keyed("k", `{"n":1}`)) })
			}
			all.Wait()
			fresh := 0
			for i, e := range answers {
				check(errs[i])
				if equal(t, e.ID, answers[0].ID); !e.Repeat {
					fresh++
				}
			}
			equal(t, fresh, 1)
			h.gotOnly(answers[0])
		})
		n.rule("other content is a conflict", func(t *testing.T, s *scope) {
			s.publish(keyed("k", `{"n":1}`))
			for _, change := range []func(*hookline.NewEvent){
				func(e *hookline.NewEvent) { e.Data = json.RawMessage(`{"n":2}`) },
				func(e *hookline.NewEvent) { e.Type = "other" },
				func(e *hookline.NewEvent) { e.Subject = "other" },
				func(e *hookline.NewEvent) { e.DeliverAt = s.Now().Add(day) },
			} {
				e := keyed("k", `{"n":1}`)
				change(&e)
				_, err := s.Publish(s.ctx, s.name, e)
				is(t, err, hookline.ErrConflict)
				blames(t, err, "idempotency_key")
			}
			equal(t, n.scope(t).publish(keyed("k", `{"n":2}`)).Repeat, false)
		})
		n.rule("in batches", func(t *testing.T, s *scope) {
			h := s.subscribe()
			old := s.publish(keyed("old", `{}`))
			for _, last := range []hookline.NewEvent{keyed("old", `{"n":1}`), keyed("new", `{"n":1}`)} {
				_, err := s.PublishBatch(s.ctx, s.name, []hookline.NewEvent{keyed("new", `{}`), about(""), last})
				is(t, err, hookline.ErrConflict)
				blames(t, err, "events[2].idempotency_key")
			}
			batch := must(s.PublishBatch(s.ctx, s.name, []hookline.NewEvent{keyed("new", `{}`), keyed("old", `{}`), keyed("new", `{}`)}))
			equal(t, []string{batch[1].ID, batch[2].ID}, []string{old.ID, batch[0].ID})
			equal(t, []bool{batch[0].Repeat, batch[1].Repeat, batch[2].Repeat}, []bool{false, true, true})
			h.gotOnly(old, batch[0])
		})
		n.rule("a key counts only while its event is kept", func(t *testing.T, s *scope) {
			n.idle() // so that nothing is purged
			e := keyed("k", `{}`)
			e.Subject = "booking/1"
			s.publish(e)
			check(s.Erase(s.ctx, s.name, e.Subject))
			equal(t, s.publish(e).Repeat, false)
			n.clock.Advance(29 * day)
			equal(t, s.publish(e).Repeat, true)
			n.clock.Advance(2 * day)
			equal(t, s.publish(keyed("k", `{"n":1}`)).Repeat, false)
		})
	})
}

// sized returns a JSON object of n bytes, and nested one of n levels.
func sized(n int) string  { return `{"a":"` + strings.Repeat("x", n-8) + `"}` }
func nested(n int) string { return `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + `}` }

// publishCase is an input to publishing, and the field that it must be refused for, if any.
type publishCase struct {
	name, field, scope string
	event              hookline.NewEvent
}

func publishCases() (cases []publishCase) {
	x := func(n int) string { return strings.Repeat("x", n) }
	add := func(field string, good, bad []string, set func(*publishCase, string)) {
		for i, value := range slices.Concat(good, bad) {
			c := publishCase{name: fmt.Sprintf("%s %.20q (%d bytes)", field, value, len(value)), scope: "edges", event: about("")}
			if i >= len(good) {
				c.field = field
			}
			set(&c, value)
			cases = append(cases, c)
		}
	}
	add("scope", []string{"aZ0_.:@-", "...", x(128)}, []string{"", ".", "..", "a b", "a/b", "é", "a\n", x(129), hookline.SystemScope},
		func(c *publishCase, v string) { c.scope = v })
	add("type", []string{"a", "aZ.0_-.c", x(128)}, []string{"", "a.", ".a", "a..b", "a.*", "a b", "é", "a\n", x(129)},
		func(c *publishCase, v string) { c.event.Type = v })
	add("data", []string{`{}`, " {\"a\": 1}\r\n", `{"a":"\u0000\ud800","a":1e999}`, `{"a":"` + strings.Repeat("[", 200) + `"}`, sized(1 << 20), nested(100)},
		[]string{"", `[]`, `null`, `"a"`, `{`, `{"a":01}`, `{}{}`, "\ufeff{}", sized(1<<20 + 1), nested(101)},
		func(c *publishCase, v string) { c.event.Data = json.RawMessage(v) })
	add("subject", []string{" é/'\"", x(512)}, []string{x(513), strings.Repeat("é", 257)}, func(c *publishCase, v string) { c.event.Subject = v })
	add("idempotency_key", []string{x(512)}, []string{x(513)}, func(c *publishCase, v string) { c.event.IdempotencyKey = v })
	add("deliver_at", []string{"1999-01-01T00:00:00Z", "9999-12-31T23:59:59Z"}, []string{"1969-12-31T00:00:00Z", "9999-12-31T23:59:59-01:00"},
		func(c *publishCase, v string) { c.event.DeliverAt = must(time.Parse(time.RFC3339, v)) })
	return cases
}

func TestPublishLimits(t *testing.T) {
	n := onSQLite(t, hookline.Config{})
	for _, c := range publishCases() {
		n.rule(c.name, func(t *testing.T, s *scope) {
			if _, err := s.Publish(s.ctx, c.scope, c.event); c.field == "" {
				check(err)
			} else {
				blames(t, err, c.field)
			}
		})
	}
	n.rule("text that no database keeps", func(t *testing.T, s *scope) {
		blames(t, errOf(s.Publish(s.ctx, s.name, event("a", "{\"a\":\"\xff\"}"))), "data", "UTF-8")
		blames(t, errOf(s.Publish(s.ctx, s.name, about("\xff"))), "subject", "UTF-8")
		blames(t, errOf(s.Publish(s.ctx, s.name, keyed("\x00", `{}`))), "idempotency_key", "NUL")
	})
	n.rule("sizes", func(t *testing.T, s *scope) {
		full := slices.Repeat([]hookline.NewEvent{event("a", sized(1<<20))}, 16)
		is(t, errOf(s.Publish(s.ctx, s.name, event("a", sized(1<<20+1)))), hookline.ErrTooLarge)
		is(t, errOf(s.PublishBatch(s.ctx, s.name, append(full, about("")))), hookline.ErrTooLarge)
		is(t, errOf(s.PublishBatch(s.ctx, s.name, slices.Repeat([]hookline.NewEvent{about("")}, 1001))), hookline.ErrTooLarge)
		blames(t, errOf(s.PublishBatch(s.ctx, s.name, nil)), "events")
		// At the limits a batch gets as far as the checks of its events. Storing it would only take time.
		for _, batch := range [][]hookline.NewEvent{full, slices.Repeat([]hookline.NewEvent{about("")}, 1000)} {
			batch[0].Type = ""
			blames(t, errOf(s.PublishBatch(s.ctx, s.name, batch)), "events[0].type")
		}
	})
}

func TestOverloadTurnsPublishersAway(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("and loses nothing that it accepted", func(t *testing.T, s *scope) {
			h := s.subscribe()
			unlock := s.lock("events")
			is(t, errOf(s.Publish(s.ctx, s.name, about(""))), hookline.ErrUnavailable)
			var slowed hookline.Event
			done := background(func() (err error) { slowed, err = s.Publish(s.ctx, s.name, about("")); return err })
			stillWaiting(t, done)
			unlock()
			check(<-done)
			h.gotOnly(slowed)
		})
	})
}

// lock keeps all others from writing to a table.
func (s *scope) lock(table string) (unlock func()) {
	tx := must(s.pool.BeginTx(s.ctx, nil)) // on SQLite, this alone takes the lock
	if s.onPostgres() {
		must(tx.Exec("LOCK TABLE " + s.table(table) + " IN EXCLUSIVE MODE"))
	}
	return func() { check(tx.Rollback()) }
}

func TestHooks(t *testing.T) {
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	published, attempts := make(chan error, 1), make(chan hookline.AttemptReport, 1)
	n := onSQLite(t, hookline.Config{Hooks: hookline.Hooks{
		Publish: func(_ context.Context, _ string, events int) (string, func(error)) {
			if events > 1 {
				return "", nil
			}
			return trace, func(err error) { published <- err }
		},
		Attempt: func(r hookline.AttemptReport) { attempts <- r },
	}})
	n.rule("see publishing and attempts", func(t *testing.T, s *scope) {
		s.emitMany(2)
		h := s.subscribe()
		is(t, errOf(s.Publish(s.ctx, s.name, event("", `{}`))), <-published)
		d := h.await(s.emit(), hookline.DeliveryDelivered)
		check(<-published)
		r := <-attempts
		equal(t, []string{r.Scope, r.SubscriptionID, r.DeliveryID, r.TraceParent}, []string{s.name, h.id, d.ID, trace})
		equal(t, []int{r.Number, r.StatusCode}, []int{1, 200})
	})
}
