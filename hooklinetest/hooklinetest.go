// Package hooklinetest helps to test an application that publishes webhooks: a real
// engine on a temporary database, a clock to move, and a receiver that records.
package hooklinetest

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/sqlite"
)

// Engine is a running engine that is closed when its test ends.
type Engine struct {
	*hookline.Engine
	// Clock is the engine's clock, unless its configuration brought one.
	Clock *Clock
}

// New runs an engine on an empty SQLite database; see [Start].
func New(t testing.TB, config hookline.Config) *Engine {
	t.Helper()
	return Start(t, SQLite(t), config)
}

// SQLite returns an empty database that is removed when the test ends.
func SQLite(t testing.TB) *sqlite.DB {
	t.Helper()
	db, err := sqlite.Open(filepath.Join(t.TempDir(), "hookline.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Start runs an engine on a database. Where the configuration is silent, the engine may
// send to 127.0.0.1, resolves no name, verifies nothing, and logs errors to the test.
func Start(t testing.TB, db hookline.Database, config hookline.Config) *Engine {
	t.Helper()
	clock := &Clock{}
	if config.Clock == nil {
		config.Clock = clock.Now
	}
	if config.Resolver == nil {
		config.Resolver = Hosts{}
	}
	config.PrivateTargets = cmp.Or(config.PrivateTargets, "127.0.0.1:1-65535")
	config.EncryptionKey = cmp.Or(config.EncryptionKey, EncryptionKey)
	config.Verification = cmp.Or(config.Verification, hookline.VerifyOff)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})))
	engine, err := hookline.New(t.Context(), db, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	go engine.Run(context.Background()) //nolint:errcheck // it fails only when called twice
	return &Engine{Engine: engine, Clock: clock}
}

// EncryptionKey is the key of engines that are given none. It is no secret.
const EncryptionKey = "dGhpcyBrZXkgaXMgb25seSBnb29kIGZvciB0ZXN0cyE="

// Subscribe subscribes a new receiver to the event types or patterns, or to all if none is given.
func (e *Engine) Subscribe(t testing.TB, scope string, events ...string) (*Receiver, hookline.WithSecret) {
	t.Helper()
	if len(events) == 0 {
		events = []string{"*"}
	}
	receiver := NewReceiver(t)
	created, err := e.CreateSubscription(t.Context(), scope, hookline.Settings{URL: receiver.URL, Events: events}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return receiver, created
}

// Clock runs with real time, and can be put forward. Its zero value is the present.
type Clock struct{ ahead atomic.Int64 }

// Now is for [hookline.Config.Clock].
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Advance puts the clock forward. An engine acts on what fell due within about a second.
func (c *Clock) Advance(d time.Duration) { c.ahead.Add(int64(d)) }
