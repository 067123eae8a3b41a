// Package dispatch takes an event from publishing to its last attempt.
//
// One goroutine, the writer, owns all scheduling state. Each of its transactions holds
// whatever was waiting: new events, the outcomes of attempts that ended, and the
// claims of attempts about to start. Everything else talks to it through the inbox.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline/internal/catalog"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/seal"
	"github.com/hookline/hookline/internal/store"
)

// Config is a node's checked settings and shared parts.
type Config struct {
	DB     store.Database
	Clock  *store.Clock
	Keys   *seal.Keyring
	Policy egress.Policy
	Client *egress.Client
	Rules  *catalog.Rules
	Log    *slog.Logger
	Faults *loop.Faults

	Enabled, Sending bool
	Challenge        bool // verify by challenge, not by ping
	UserAgent        string
	RetrySchedule    []time.Duration
	Timeout          time.Duration
	DisableAfter     time.Duration // never if negative
	Retention        time.Duration
	OnAttempt        func(Report) // may be nil
}

// KeptSince returns the time before which events have expired.
func (c *Config) KeptSince() int64 { return c.Clock.Now() - c.Retention.Microseconds() }

// Write runs statements in one transaction.
func (c *Config) Write(ctx context.Context, statements ...store.Statement) error {
	return c.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
		tx.Defer(statements...)
		return nil
	})
}

// Dispatcher is the delivery engine of one node.
type Dispatcher struct {
	*Config
	inbox  inbox
	intake *semaphore.Weighted // the bytes of events that wait for the writer
	news   outbox
	scopes scopeCache // the writer's

	wakeRouter, wakePoll, wakeLeases loop.Signal
	newShards                        atomic.Bool // the next poll is to find retries too
	expecting                        atomic.Bool // an event for the router may commit at any moment

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// New starts a dispatcher that accepts events. It sends none until Run.
func New(c *Config) *Dispatcher {
	ctx, stop := context.WithCancel(context.Background())
	d := &Dispatcher{
		Config: c, intake: semaphore.NewWeighted(intakeBytes), stop: stop, scopes: scopeCache{config: c},
		wakeRouter: loop.NewSignal(), wakePoll: loop.NewSignal(), wakeLeases: loop.NewSignal(),
	}
	d.inbox.signal, d.news.signal = loop.NewSignal(), loop.NewSignal()
	d.stopped.Go(func() { newWriter(d).run(ctx) })
	d.stopped.Go(func() { d.Faults.Repeat(ctx, "notify", d.news.signal, d.announce) })
	return d
}

// Run routes and sends until ctx ends. Then running attempts get one timeout to finish.
func (d *Dispatcher) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { d.Faults.Repeat(ctx, "route", d.wakeRouter, newRouter(d).step) })
	if d.Enabled {
		loops.Go(func() { d.Faults.Repeat(ctx, "retry rejected events", nil, d.retryRejected) })
	}
	if d.Sending {
		loops.Go(func() { d.poll(ctx) })
		loops.Go(func() { d.listen(ctx) })
	}
	(&keeper{Dispatcher: d}).run(ctx)
}

// Close stores what was accepted and stops the writer. Run must have returned.
func (d *Dispatcher) Close() {
	d.stop()
	d.stopped.Wait()
}

// inbox is all that waits for the writer.
type inbox struct {
	signal loop.Signal

	mu       sync.Mutex
	closed   bool
	requests []*request
	ended    []*job
	calls    []func(*writer)
}

// put changes the inbox and wakes the writer. It reports false once the writer has stopped.
func (in *inbox) put(change func()) bool {
	in.mu.Lock()
	open := !in.closed
	if open {
		change()
	}
	in.mu.Unlock()
	in.signal.Raise()
	return open
}

// call has the writer run f between two transactions.
func (d *Dispatcher) call(f func(*writer)) {
	d.inbox.put(func() { d.inbox.calls = append(d.inbox.calls, f) })
}
