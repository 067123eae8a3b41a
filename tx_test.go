package hookline_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/postgres"
)

func onPostgres(t *testing.T, config hookline.Config) (n *node, url string) {
	t.Parallel()
	url = pgtest.URL(t)
	return start(t, enginetest.Postgres(t, url), config), url
}

// appTx is an open transaction of the application's, of either kind.
type appTx struct {
	tx               hookline.Tx
	commit, rollback func() error
}

func (s *scope) begin() appTx {
	tx := must(s.pool.BeginTx(s.ctx, nil))
	return appTx{tx, tx.Commit, tx.Rollback}
}

func (s *scope) publishIn(tx appTx, e hookline.NewEvent) hookline.Event {
	return must(s.PublishTx(s.ctx, tx.tx, s.name, e))
}

func TestTransactions(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		kinds := map[string]func(*scope) appTx{"sql.Tx": (*scope).begin}
		if db, ok := n.db.(*postgres.DB); ok {
			kinds["pgx.Tx"] = func(s *scope) appTx {
				tx := must(db.Pool().Begin(s.ctx))
				rollback := func() error { return tx.Rollback(context.Background()) }
				s.t.Cleanup(func() { _ = rollback() })
				return appTx{tx, func() error { return tx.Commit(s.ctx) }, rollback}
			}
		}
		for kind, begin := range kinds {
			n.rule(kind+": all is undone by a rollback and done by a commit", func(t *testing.T, s *scope) {
				h := s.subscribe()
				scheduled, personal := s.publish(s.later(time.Hour, "a", "booking/1")), s.publish(about("user/1"))
				h.await(personal, hookline.DeliveryDelivered)
				h.Next(t)
				work := func() (tx appTx, last hookline.Event) {
					tx = begin(s)
					equal(t, must(s.CancelTx(s.ctx, tx.tx, s.name, hookline.Cancellation{Subject: "booking/1"})), 1)
					s.publishIn(tx, about("user/1"))
					check(s.EraseTx(s.ctx, tx.tx, s.name, "user/1"))
					return tx, s.publishIn(tx, about("user/1"))
				}
				tx, _ := work()
				check(tx.rollback())
				equal(t, s.events(hookline.EventFilter{}), []hookline.Event{personal, scheduled})
				tx, last := work()
				check(tx.commit())
				equal(t, h.Next(t).Header.Get("Webhook-Event-Id"), last.ID)
				equal(t, s.event(scheduled.ID).State, hookline.EventCancelled)
				equal(t, len(s.events(hookline.EventFilter{Subject: "user/1"})), 1)
			})
			n.rule(kind+": a refusal leaves it usable", func(t *testing.T, s *scope) {
				h, first := s.subscribe(), s.publish(keyed("k", `{}`))
				tx := begin(s)
				blames(t, errOf(s.PublishTx(s.ctx, tx.tx, s.name, event("a", `[]`))), "data")
				is(t, errOf(s.PublishTx(s.ctx, tx.tx, s.name, keyed("k", `{"n":1}`))), hookline.ErrConflict)
				is(t, errOf(s.admin().PublishTx(s.ctx, tx.tx, s.name, about(""))), hookline.ErrForbidden)
				is(t, errOf(s.admin().CancelTx(s.ctx, tx.tx, s.name, hookline.Cancellation{Subject: "a"})), hookline.ErrForbidden)
				is(t, s.admin().EraseTx(s.ctx, tx.tx, s.name, "a"), hookline.ErrForbidden)
				repeat, scheduled := s.publishIn(tx, keyed("k", `{}`)), s.publishIn(tx, s.later(day, "a", ""))
				check(tx.commit())
				equal(t, repeat.ID == first.ID && repeat.Repeat, true)
				equal(t, s.event(scheduled.ID).State, hookline.EventScheduled)
				n.clock.Advance(day)
				h.gotOnly(first, scheduled)
			})
		}
		n.rule("an event goes only to subscriptions that existed when it was written", func(t *testing.T, s *scope) {
			old := s.subscribe()
			n.idle()
			tx := s.begin()
			e := s.publishIn(tx, about(""))
			check(tx.commit())
			equal(t, s.event(e.ID).State, hookline.EventPending)
			late := s.subscribe()
			n.restart()
			old.await(e, hookline.DeliveryDelivered)
			equal(t, late.delivery(e).ID, "")
		})
		n.rule("anything else is no transaction", func(t *testing.T, s *scope) {
			for _, tx := range []hookline.Tx{nil, s.pool, (*sql.Tx)(nil)} {
				blames(t, errOf(s.PublishTx(s.ctx, tx, s.name, about(""))), "tx")
			}
		})
	})
}

func TestOpenTransactions(t *testing.T) {
	n, _ := onPostgres(t, hookline.Config{})
	for name, commits := range map[string]bool{"commits": true, "rolls back": false} {
		n.rule("a publish that collides with its key waits alone until it "+name, func(t *testing.T, s *scope) {
			h, tx := s.subscribe(), s.begin()
			held := s.publishIn(tx, keyed("k", `{}`))
			var collided hookline.Event
			done := background(func() (err error) { collided, err = s.Publish(s.ctx, s.name, keyed("k", `{}`)); return err })
			stillWaiting(t, done)
			other := s.publish(keyed("other", `{}`))
			h.await(other, hookline.DeliveryDelivered)
			check(map[bool]func() error{true: tx.commit, false: tx.rollback}[commits]())
			check(<-done)
			equal(t, collided.ID == held.ID, commits)
			h.gotOnly(other, collided)
		})
	}
	n.rule("an event that is being cancelled waits, and holds up no other", func(t *testing.T, s *scope) {
		h := s.subscribe()
		held, other := s.publish(s.later(time.Hour, "a", "")), s.publish(s.later(2*time.Hour, "a", ""))
		tx := s.begin()
		equal(t, must(s.CancelTx(s.ctx, tx.tx, s.name, hookline.Cancellation{ID: held.ID})), 1)
		n.clock.Advance(2 * time.Hour)
		h.await(other, hookline.DeliveryDelivered)
		equal(t, s.event(held.ID).State, hookline.EventScheduled)
		check(tx.rollback())
		h.gotOnly(held, other)
	})
	n.rule("an erasure that is not committed holds up nothing", func(_ *testing.T, s *scope) {
		h, tx := s.subscribe(), s.begin()
		e := s.publish(about("user/1"))
		check(s.EraseTx(s.ctx, tx.tx, s.name, "user/1"))
		h.gotOnly(e)
		check(tx.commit())
		s.awaitPurge("user/1")
	})
}
