package plantest

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
)

const scope = "acme"

func newEvent(name string) hookline.NewEvent {
	return hookline.NewEvent{Type: "booking.created", Subject: name, IdempotencyKey: name, Data: []byte(`{"inbox":1}`)}
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }

// keepBusy takes an engine through all that it does with events and deliveries, and leaves some of each.
func keepBusy(t *testing.T, db *recorder) {
	ctx, page := t.Context(), hookline.Page{}
	engine := hooklinetest.Start(t, db, hookline.Config{Verification: hookline.VerifyPing, RetrySchedule: []time.Duration{time.Hour}})
	began := engine.Now()
	gone := func(what, table, condition string) {
		t.Helper()
		hooklinetest.Eventually(t, what, func() bool {
			found := false
			must(t, db.Database.Run(ctx, store.Statement{
				SQL: fmt.Sprintf(`SELECT 1 FROM hookline.%s WHERE %s LIMIT 1`, table, condition), Each: func(store.Row) error { found = true; return nil },
			}))
			return !found
		})
	}
	publish := func(prefix string) hookline.Event {
		var batch []hookline.NewEvent
		for i := range 20 {
			batch = append(batch, newEvent(fmt.Sprint(prefix, i)))
		}
		events, err := engine.PublishBatch(ctx, scope, batch)
		must(t, err)
		return events[0]
	}

	_, first := engine.Subscribe(t, scope)
	broken, second := engine.Subscribe(t, scope)
	healthy, failing := first.Subscription.ID, second.Subscription.ID
	must(t, errorOf(engine.SendTest(ctx, scope, failing, "booking.created", nil)))
	broken.Answer(http.StatusInternalServerError)
	event := publish("a")
	publish("a")
	var scheduled hookline.Event
	for _, name := range []string{"due", "cancelled by subject", "cancelled by id"} {
		later := newEvent(name)
		later.DeliverAt = began.Add(time.Hour)
		var err error
		scheduled, err = engine.Publish(ctx, scope, later)
		must(t, err)
	}
	must(t, errorOf(engine.Cancel(ctx, scope, hookline.Cancellation{ID: scheduled.ID})))
	inTx(t, db.Database, func(tx hookline.Tx) {
		must(t, errorOf(engine.PublishTx(ctx, tx, scope, newEvent("a0"))))
		must(t, errorOf(engine.CancelTx(ctx, tx, scope, hookline.Cancellation{Subject: "cancelled by subject"})))
		must(t, engine.EraseTx(ctx, tx, scope, "a1"))
		must(t, errorOf(engine.PublishTx(ctx, tx, scope, newEvent("a1"))))
	})
	gone("the erasure", "erasures", "true")
	gone("first attempts", "deliveries", "state = 'queued'")
	engine.Clock.Advance(2 * time.Hour)
	gone("the scheduled event", "events", "state = 'scheduled'")
	gone("more first attempts", "deliveries", "state = 'queued'")

	event, err := engine.GetEvent(ctx, scope, event.ID)
	must(t, err)
	for _, d := range event.Deliveries {
		if d.SubscriptionID == healthy {
			must(t, errorOf(engine.Resend(ctx, scope, d.ID)))
		}
	}
	for _, filter := range []hookline.EventFilter{{}, {Type: "booking.created"}, {Subject: "a0"}, {State: hookline.EventScheduled}, {State: hookline.EventRouted}} {
		must(t, errorOf(engine.ListEvents(ctx, scope, filter, page)))
	}
	common := hookline.NewEvent{Type: "common", Data: []byte(`{}`)}
	for range 3 {
		must(t, errorOf(engine.PublishBatch(ctx, "crowded", slices.Repeat([]hookline.NewEvent{common}, 1000))))
	}
	must(t, errorOf(engine.ListEvents(ctx, scope, hookline.EventFilter{Type: common.Type}, page)))
	must(t, errorOf(engine.ListDeliveries(ctx, scope, failing, "", page)))
	must(t, errorOf(engine.ListAllEvents(ctx, hookline.EventScheduled, page)))
	must(t, errorOf(engine.Activity(ctx, scope, "", time.Hour)))
	must(t, errorOf(engine.Overview(ctx)))

	must(t, errorOf(engine.PauseSubscription(ctx, scope, failing)))
	must(t, errorOf(engine.UpdateSubscription(ctx, scope, failing, func(s *hookline.Subscription) error {
		s.Active, s.Filters = true, hookline.Filters{"inbox": hookline.Is(1)}
		return nil
	})))
	must(t, errorOf(engine.ReplayAll(ctx, began, time.Time{})))
	gone("the replay", "replays", "NOT done")
	must(t, engine.DeleteSubscription(ctx, scope, failing, 0))
	must(t, errorOf(engine.Publish(ctx, "erased", newEvent("a"))))
	must(t, engine.EraseScope(ctx, "erased"))
	gone("the scope's erasure", "erasures", "true")
	engine.Clock.Advance(31 * 24 * time.Hour)
	gone("expiry", "events", "scope = '"+scope+"'")
	gone("the deleted subscription", "subscriptions", "status = 'deleted'")

	publish("b")
	engine.Close()
	hooklinetest.Start(t, db, hookline.Config{Off: true}).Close()
}

func inTx(t *testing.T, db hookline.Database, work func(hookline.Tx)) {
	switch db := db.(type) {
	case *sqlite.DB:
		must(t, db.InTx(t.Context(), func(tx *sql.Tx) error { work(tx); return nil }))
	case *postgres.DB:
		must(t, pgx.BeginFunc(t.Context(), db.Pool(), func(tx pgx.Tx) error { work(tx); return nil }))
	}
}
