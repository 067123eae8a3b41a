package formattest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// data has what a careless store would change: spaces, key order, a long number and an escape.
const data = `{"z": 12345678901234567890.10, "inbox":{"id":7}, "note":"Zürich's \u0041"}`

// fixture is what goes with a dump. Its secrets and tokens open nothing else.
type fixture struct {
	Now      time.Time
	Secrets  map[string][]string // by subscription id, the oldest first
	Tokens   struct{ Key, Link, Session string }
	Contents contents
}

// newEvent returns the event with a name, which is its subject and its idempotency key.
func newEvent(name string) hookline.NewEvent {
	return hookline.NewEvent{Type: "booking.created", Subject: name, IdempotencyKey: name, Data: []byte(data)}
}

// generator fills a store through the public API.
type generator struct {
	*world
	fixture
	t   *testing.T
	db  *database
	ids map[string]string // of subscriptions, by the path of their URL
}

func generate(t *testing.T, db *database) {
	began := time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
	g := &generator{world: newWorld(t, began), t: t, db: db, ids: map[string]string{}}
	g.Secrets = map[string][]string{}
	lax := g.config
	lax.Catalog, lax.NoSending = nil, true
	lax.Hooks.Publish = func(context.Context, string, int) (string, func(error)) { return traceParent, func(error) {} }
	stopped := idle(t, db, lax)
	retired := newEvent("rejected")
	retired.Type = "booking.retired"
	g.publishTx(stopped, retired)

	g.finishedWork()
	g.unfinishedWork(stopped)
	g.access(stopped)
	replay, err := stopped.Replay(t.Context(), scope, g.ids["standard"], began)
	must(t, err)

	// Leases follow the database's own clock, and nodes name the machine.
	db.exec(t, fmt.Sprintf(`DELETE FROM %snodes; UPDATE %[1]sshards SET node = NULL, free_at = 0`, db.prefix))
	dump := "-- Written by: go test ./internal/formattest -update\n" + db.definition(t, db) + db.rows(t)
	g.Now = g.clock.Now().Add(time.Second).UTC()
	g.Contents = read(t, idle(t, db, g.config), replay.ID)
	text, err := json.MarshalIndent(g.fixture, "", " ")
	must(t, err)
	path := db.fixturePath(store.Format)
	must(t, os.WriteFile(path+".sql", []byte(dump), 0o644), os.WriteFile(path+".json", append(text, '\n'), 0o644))
}

// finishedWork runs an engine until there are subscriptions in each status, and deliveries with each outcome.
func (g *generator) finishedWork() {
	t, ctx := g.t, g.t.Context()
	engine := hooklinetest.Start(t, g.db.Database, g.config).Engine
	defer engine.Close()
	subscribe := func(name string, s hookline.Settings) {
		s.URL, s.Events, s.Headers = "http://"+address+"/"+name+query, []string{"booking.*"}, map[string]string{"Authorization": header}
		created, err := engine.CreateSubscription(ctx, scope, s, &hookline.CreateOptions{Verified: name != "unverified", IdempotencyKey: name})
		must(t, err)
		g.ids[name], g.Secrets[created.Subscription.ID] = created.Subscription.ID, []string{created.Secret}
	}
	subscribe("standard", hookline.Settings{
		Signing: hookline.SignBoth, Filters: hookline.Filters{"inbox_ids": hookline.OneOf(7, 8)},
		Description: "Zürich's CRM", ContactEmail: "ops@example.com", MaxConcurrency: 20, RateLimit: 50,
	})
	subscribe("hex", hookline.Settings{Format: signature.Hex})
	subscribe("x-webhook", hookline.Settings{Format: signature.XWebhook, Template: `{"inbox":{{inbox.id}}}`})
	rotated, err := engine.RotateSecret(ctx, scope, g.ids["standard"], 24*time.Hour)
	must(t, err)
	g.Secrets[g.ids["standard"]] = append(g.Secrets[g.ids["standard"]], rotated.Secret)

	g.awaitAttempts(engine, g.publish(engine, newEvent("delivered")), 1)
	g.receiver.Answer(http.StatusInternalServerError)
	failed := g.publish(engine, newEvent("failed"))
	g.awaitAttempts(engine, failed, 1)
	g.clock.Advance(2 * time.Hour)
	g.awaitAttempts(engine, failed, 2)

	for _, name := range []string{"paused", "disabled", "deleted"} {
		subscribe(name, hookline.Settings{})
	}
	g.awaitAttempts(engine, g.publish(engine, newEvent("retrying")), 1)
	_, pauseErr := engine.PauseSubscription(ctx, scope, g.ids["paused"])
	_, disableErr := engine.DisableSubscription(ctx, scope, g.ids["disabled"])
	must(t, pauseErr, disableErr)
	subscribe("unverified", hookline.Settings{})
	hooklinetest.Eventually(t, "the rejection", func() bool {
		rejected, err := engine.ListEvents(ctx, scope, hookline.EventFilter{State: hookline.EventRejected}, hookline.Page{})
		return err == nil && len(rejected.Items) == 1
	})
}

// unfinishedWork leaves all that a running engine would see to at once.
func (g *generator) unfinishedWork(engine *hookline.Engine) {
	t, ctx := g.t, g.t.Context()
	must(t, engine.DeleteSubscription(ctx, scope, g.ids["deleted"], 0))
	for _, name := range []string{"scheduled", "cancelled"} {
		event := newEvent(name)
		event.DeliverAt = g.clock.Now().Add(time.Hour)
		g.publish(engine, event)
	}
	_, err := engine.Cancel(ctx, scope, hookline.Cancellation{Subject: "cancelled"})
	g.publish(engine, newEvent("erased"))
	must(t, err, engine.Erase(ctx, scope, "erased"))
	g.publishTx(engine, newEvent("unrouted"))

	delivery := func(eventName, subscription string) store.ID {
		event, eventErr := store.ParseID(g.publish(engine, newEvent(eventName))) // a repeat finds the first
		to, err := store.ParseID(g.ids[subscription])
		must(t, eventErr, err)
		return store.DeliveryID(event, to)
	}
	_, err = engine.Resend(ctx, scope, delivery("delivered", "hex").String())
	crashed := store.Statement{ // as a crash during the attempt leaves it
		SQL: `UPDATE hookline.deliveries SET attempts = 1, started_at = $1 WHERE id = $2`, Args: []any{g.clock.Now().UnixMicro(), delivery("queued", "hex")},
	}
	must(t, err, g.db.Write(ctx, store.LockWait, func(tx store.Tx) error { return tx.Run(ctx, crashed) }))
}

func (g *generator) access(engine *hookline.Engine) {
	ctx := g.t.Context()
	key, keyErr := engine.CreateKey(ctx, hookline.RoleAdmin, scope)
	_, operatorErr := engine.CreateKey(ctx, hookline.RoleOperator, "")
	_, publisherErr := engine.CreateKey(ctx, hookline.RolePublisher, "")
	used, usedErr := engine.CreateLink(ctx, scope)
	session, sessionErr := engine.OpenSession(ctx, used.Token)
	link, linkErr := engine.CreateLink(ctx, scope)
	must(g.t, keyErr, operatorErr, publisherErr, usedErr, sessionErr, linkErr)
	g.Tokens.Key, g.Tokens.Link, g.Tokens.Session = key.Key, link.Token, session.Token
}

func (g *generator) publish(engine *hookline.Engine, event hookline.NewEvent) string {
	published, err := engine.Publish(g.t.Context(), scope, event)
	must(g.t, err)
	return published.ID
}

func (g *generator) publishTx(engine *hookline.Engine, event hookline.NewEvent) {
	tx, err := g.db.sql.BeginTx(g.t.Context(), nil)
	must(g.t, err)
	_, err = engine.PublishTx(g.t.Context(), tx, scope, event)
	must(g.t, err, tx.Commit())
}

func (g *generator) awaitAttempts(engine *hookline.Engine, eventID string, n int) {
	event, err := engine.GetEvent(g.t.Context(), scope, eventID)
	must(g.t, err)
	for _, d := range event.Deliveries {
		hooklinetest.Eventually(g.t, "the attempts of "+event.Subject, func() bool {
			d, err := engine.GetDelivery(g.t.Context(), scope, d.ID)
			return err == nil && len(d.Attempts) == n
		})
	}
}
