package hookline_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
)

const (
	day = 24 * time.Hour
	// glance is how long a test watches for something that must not happen, where no later event can show it.
	glance = 300 * time.Millisecond
)

var (
	noRetries = []time.Duration{}
	firstPage = hookline.Page{}
)

// retries returns a schedule of n waits.
func retries(n int, wait time.Duration) (schedule []time.Duration) {
	for range n {
		schedule = append(schedule, wait)
	}
	return schedule
}

// node is a running engine whose clock, log and database outlast a restart.
type node struct {
	*hookline.Engine
	t      *testing.T
	db     hookline.Database
	config hookline.Config
	clock  *hooklinetest.Clock
	log    *logBook
	pool   *sql.DB // the application's own way into the database
}

func start(t *testing.T, db hookline.Database, config hookline.Config) *node {
	t.Helper()
	n := &node{t: t, db: db, config: config, clock: &hooklinetest.Clock{}, log: &logBook{}}
	n.config.Clock, n.config.Logger = n.clock.Now, slog.New(slog.NewTextHandler(n.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	if config.Timeout == 0 {
		n.config.Timeout = time.Minute // no held request runs out on a slow machine
	}
	switch db := db.(type) {
	case *sqlite.DB:
		n.pool = db.SQL()
	case *postgres.DB:
		n.pool = stdlib.OpenDBFromPool(db.Pool())
		t.Cleanup(func() { _ = n.pool.Close() })
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the engine's log:\n%s", n.log)
		}
	})
	n.Engine = hooklinetest.Start(t, db, n.config).Engine
	return n
}

// onBoth runs a test with a node on each store, and onSQLite where storage does not matter.
func onBoth(t *testing.T, config hookline.Config, test func(*node)) {
	enginetest.Each(t, func(t *testing.T, db hookline.Database) { test(start(t, db, config)) })
}

func onSQLite(t *testing.T, config hookline.Config) *node {
	t.Parallel()
	return start(t, hooklinetest.SQLite(t), config)
}

// restart replaces the engine with a new one. Changes to the configuration hold until the next restart.
func (n *node) restart(changes ...func(*hookline.Config)) {
	n.Close()
	config := n.config
	for _, change := range changes {
		change(&config)
	}
	n.Engine = hooklinetest.Start(n.t, n.db, config).Engine
}

// idle replaces the engine with one that does not run, and so does nothing in the background.
func (n *node) idle() {
	n.Close()
	config := n.config
	config.EncryptionKey, config.PrivateTargets = hooklinetest.EncryptionKey, "127.0.0.1:1-65535"
	config.Verification = hookline.VerifyOff
	n.Engine = must(hookline.New(n.t.Context(), n.db, config))
	n.t.Cleanup(n.Close)
}

func noSending(c *hookline.Config) { c.NoSending = true }

func (n *node) onPostgres() bool {
	_, ok := n.db.(*postgres.DB)
	return ok
}

// table returns the name of one of Hookline's tables.
func (n *node) table(name string) string {
	if n.onPostgres() {
		return "hookline." + name
	}
	return "hookline_" + name
}

var tables = strings.Fields("scopes subscriptions events deliveries erasures replays notices keys meta")

func (s *scope) awaitPurge(text string) {
	s.t.Helper()
	for _, table := range tables {
		hooklinetest.Eventually(s.t, "the purge of "+table, func() bool { return !strings.Contains(dump(s.pool, s.table(table)), text) })
	}
}

// stores reports whether a text is in any of Hookline's tables.
func (n *node) stores(text string) bool {
	for _, table := range tables {
		if strings.Contains(dump(n.pool, n.table(table)), text) {
			return true
		}
	}
	return false
}

func dump(pool *sql.DB, table string) string {
	rows, err := pool.Query("SELECT * FROM " + table)
	check(err)
	defer rows.Close()
	var all strings.Builder
	cells := make([]any, len(must(rows.Columns())))
	for i := range cells {
		cells[i] = new(sql.RawBytes)
	}
	for rows.Next() {
		check(rows.Scan(cells...))
		for _, cell := range cells {
			fmt.Fprintf(&all, "%s\n", cell)
		}
	}
	check(rows.Err())
	return all.String()
}

// scope is one test's own scope on a node.
type scope struct {
	*node
	t    *testing.T
	ctx  context.Context
	name string
}

func (n *node) scope(t *testing.T) *scope {
	return &scope{node: n, t: t, ctx: t.Context(), name: "scope-" + rand.Text()}
}

// rule runs a subtest in a new scope. Rules run in turn, so each may move the clock or restart the node.
func (n *node) rule(name string, test func(*testing.T, *scope)) {
	n.t.Run(name, func(t *testing.T) {
		defer func() {
			if p := recover(); p != nil {
				t.Fatal(p)
			}
		}()
		test(t, n.scope(t))
	})
}

// hook is a subscription and its receiver.
type hook struct {
	*hooklinetest.Receiver
	s          *scope
	id, secret string
}

// create subscribes a URL to all events, unless the settings name some.
func (s *scope) create(settings hookline.Settings, options *hookline.CreateOptions) (hookline.WithSecret, error) {
	if settings.Events == nil {
		settings.Events = []string{"*"}
	}
	return s.CreateSubscription(s.ctx, s.name, settings, options)
}

func (s *scope) subscribe(events ...string) *hook {
	return s.subscribeWith(hookline.Settings{Events: events}, nil)
}

// subscribeWith takes the settings' URL as a path on a new receiver.
func (s *scope) subscribeWith(settings hookline.Settings, options *hookline.CreateOptions) *hook {
	return s.attach(hooklinetest.NewReceiver(s.t), settings, options)
}

func (s *scope) attach(r *hooklinetest.Receiver, settings hookline.Settings, options *hookline.CreateOptions) *hook {
	settings.URL = r.URL + settings.URL
	created := must(s.create(settings, options))
	return &hook{Receiver: r, s: s, id: created.Subscription.ID, secret: created.Secret}
}

func event(eventType, data string) hookline.NewEvent {
	return hookline.NewEvent{Type: eventType, Data: json.RawMessage(data)}
}

func about(subject string) hookline.NewEvent {
	return hookline.NewEvent{Type: "booking.created", Data: json.RawMessage(`{}`), Subject: subject}
}

func keyed(key, data string) hookline.NewEvent {
	return hookline.NewEvent{Type: "booking.created", Data: json.RawMessage(data), IdempotencyKey: key}
}

// later returns an event that falls due after a time.
func (s *scope) later(d time.Duration, eventType, subject string) hookline.NewEvent {
	return hookline.NewEvent{Type: eventType, Data: json.RawMessage(`{}`), Subject: subject, DeliverAt: s.Now().Add(d)}
}

func (s *scope) publish(e hookline.NewEvent) hookline.Event { return must(s.Publish(s.ctx, s.name, e)) }

// emit publishes an event whose content does not matter.
func (s *scope) emit() hookline.Event { return s.publish(about("")) }

func (s *scope) emitMany(n int) {
	for batch := range slices.Chunk(slices.Repeat([]hookline.NewEvent{about("")}, n), 100) {
		must(s.PublishBatch(s.ctx, s.name, batch))
	}
}

func (s *scope) event(id string) hookline.Event { return must(s.GetEvent(s.ctx, s.name, id)) }

func (s *scope) events(filter hookline.EventFilter) []hookline.Event {
	return must(s.ListEvents(s.ctx, s.name, filter, firstPage)).Items
}

func (s *scope) awaitEvent(id string, state hookline.EventState) (e hookline.Event) {
	s.t.Helper()
	hooklinetest.Eventually(s.t, "the event to be "+string(state), func() bool { e = s.event(id); return e.State == state })
	return e
}

// notices returns the kinds of the scope's notices, oldest first.
func (s *scope) notices() (kinds []hookline.NoticeKind) {
	for _, n := range must(s.ListNotices(s.ctx, s.name, firstPage)).Items {
		kinds = append([]hookline.NoticeKind{n.Kind}, kinds...)
	}
	return kinds
}

func (h *hook) get() hookline.Subscription { return must(h.s.GetSubscription(h.s.ctx, h.s.name, h.id)) }
func (h *hook) pause()                     { must(h.s.PauseSubscription(h.s.ctx, h.s.name, h.id)) }
func (h *hook) resume()                    { must(h.s.ResumeSubscription(h.s.ctx, h.s.name, h.id)) }

func (h *hook) rotate(grace time.Duration) string {
	return must(h.s.RotateSecret(h.s.ctx, h.s.name, h.id, grace)).Secret
}

func (h *hook) edit(change func(*hookline.Subscription)) (hookline.Subscription, error) {
	return h.editAs(h.s.Engine, change)
}

func (h *hook) editAs(e *hookline.Engine, change func(*hookline.Subscription)) (hookline.Subscription, error) {
	return e.UpdateSubscription(h.s.ctx, h.s.name, h.id, func(s *hookline.Subscription) error { change(s); return nil })
}

func (h *hook) awaitStatus(status hookline.Status) {
	h.s.t.Helper()
	hooklinetest.Eventually(h.s.t, "the subscription to be "+string(status), func() bool { return h.get().Status == status })
}

// delivery returns what an event owes the subscription, with its attempts, or the zero value.
func (h *hook) delivery(e hookline.Event) hookline.Delivery {
	for _, d := range h.s.event(e.ID).Deliveries {
		if d.SubscriptionID == h.id {
			return must(h.s.GetDelivery(h.s.ctx, h.s.name, d.ID))
		}
	}
	return hookline.Delivery{}
}

func (h *hook) await(e hookline.Event, status hookline.DeliveryStatus) (d hookline.Delivery) {
	h.s.t.Helper()
	hooklinetest.Eventually(h.s.t, "the delivery to be "+string(status), func() bool { d = h.delivery(e); return d.Status == status })
	return d
}

func (h *hook) awaitAttempts(e hookline.Event, n int) (d hookline.Delivery) {
	h.s.t.Helper()
	hooklinetest.Eventually(h.s.t, fmt.Sprint("attempt ", n), func() bool { d = h.delivery(e); return len(d.Attempts) >= n })
	return d
}

func (h *hook) deliveries(status hookline.DeliveryStatus) []hookline.Delivery {
	return must(h.s.ListDeliveries(h.s.ctx, h.s.name, h.id, status, hookline.Page{Limit: 100})).Items
}

// gotOnly checks that just these events arrived, once each and in any order. An event sent behind them shows that no more is coming.
func (h *hook) gotOnly(events ...hookline.Event) {
	h.s.t.Helper()
	want, got := map[string]int{}, map[string]int{}
	for _, e := range append(events, h.s.emit()) {
		h.await(e, hookline.DeliveryDelivered)
		want[e.ID]++
	}
	for _, r := range h.Requests() {
		got[r.Header.Get("Webhook-Event-Id")]++
	}
	equal(h.s.t, got, want)
}

// hold makes the receiver keep each request until release is called, and then answer with a status.
func (h *hook) hold(status int) (release func()) {
	gate := make(chan struct{})
	h.Handle(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
			w.WriteHeader(status)
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(gate) })
}

// errorsOf returns how each attempt ended.
func errorsOf(d hookline.Delivery) (codes []hookline.ErrorCode) {
	for _, a := range d.Attempts {
		codes = append(codes, a.Error)
	}
	return codes
}

// envelope is a body in the standard format.
type envelope struct {
	Event string
	Data  json.RawMessage
}

func open(r hooklinetest.Request) (e envelope) {
	check(json.Unmarshal(r.Body, &e))
	return e
}

// background runs a call that may block.
func background(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func stillWaiting(t *testing.T, done <-chan error) {
	t.Helper()
	select {
	case err := <-done:
		t.Fatalf("the call did not wait, and gave %v", err)
	case <-time.After(glance):
	}
}

type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
