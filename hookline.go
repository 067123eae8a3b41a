// Package hookline sends webhooks. An application publishes an event, and Hookline delivers
// it to every subscribed URL: signed, retried, logged, and never to a private address.
//
// Open a database with package sqlite or postgres, make an [Engine] with [New], and call
// [Engine.Run]. Packages api and portal serve the same engine over HTTP.
package hookline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/upkeep"
)

// Database is a *sqlite.DB or a *postgres.DB.
type Database = store.Database

// Engine is one Hookline node. It is safe for concurrent use. The engine that [New]
// returns may do everything; [Engine.As] narrows it to what one caller may do.
type Engine struct {
	*core
	actor Actor
}

// core is what all views of an engine share.
type core struct {
	config Config
	node   *dispatch.Dispatcher
	upkeep *upkeep.Upkeep
	keys   keyCache

	open    context.Context // ends with Close
	close   context.CancelFunc
	running sync.Mutex
	started atomic.Bool
}

// New checks the configuration, brings the database's tables up to date, and returns an
// engine that accepts events. It sends them once [Engine.Run] is called, on any node.
// A bad setting gives a [FieldError].
func New(ctx context.Context, db Database, config Config) (*Engine, error) {
	shared, err := config.build(db)
	if err != nil {
		return nil, err
	}
	e := &Engine{actor: Actor{Role: RoleOperator}, core: &core{config: config, node: dispatch.New(shared)}}
	e.keys.configured = sha256.Sum256([]byte(config.APIKey))
	e.upkeep = upkeep.New(e.node, config.Mail)
	e.open, e.close = context.WithCancel(context.Background())
	if err := e.prepare(ctx); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Engine) prepare(ctx context.Context) error {
	n := e.node
	if err := store.Migrate(ctx, n.DB); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if err := checkEncryptionKey(ctx, n.DB, n.Keys); err != nil {
		return err
	}
	if err := n.Clock.Sync(ctx, n.DB); err != nil {
		return err
	}
	// The SQL functions read these settings.
	err := n.Write(ctx, store.SetMeta("enabled", strconv.FormatBool(n.Enabled)),
		store.SetMeta("retention", strconv.FormatInt(n.Retention.Microseconds(), 10)))
	if err != nil || n.Enabled {
		return err
	}
	return e.upkeep.SkipAll(ctx)
}

// Run delivers events and does the background work until ctx ends or the engine is closed.
// Running attempts then get one timeout to finish. It outlasts a database outage.
func (e *Engine) Run(ctx context.Context) error {
	if e.started.Swap(true) {
		return errors.New("the engine is running already")
	}
	defer e.started.Store(false)
	e.running.Lock()
	defer e.running.Unlock()
	if e.open.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.open, cancel)()
	var parts sync.WaitGroup
	parts.Go(func() { e.upkeep.Run(ctx) })
	e.node.Run(ctx)
	parts.Wait()
	return nil
}

// Close stops [Engine.Run] as the end of its context would, and waits for it. The database stays open.
func (e *Engine) Close() {
	e.close()
	e.running.Lock()
	defer e.running.Unlock()
	e.node.Close()
	e.node.Client.Close()
}

// Ready reports an error while the engine is closed or cannot reach its database.
func (e *Engine) Ready(ctx context.Context) error {
	if e.open.Err() != nil {
		return dispatch.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := store.Meta(ctx, e.node.DB, "format", "")
	return err
}

// Now returns the time by which due times and expiry go: the database's.
func (e *Engine) Now() time.Time { return timeOf(e.node.Clock.Now()) }

// timeOf turns a stored time into a public one, and none into the zero time.
func timeOf(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
