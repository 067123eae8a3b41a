package dispatch

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/store"
)

const (
	routeBatch = 256
	// Nothing says when an application commits, so the router looks: often after
	// a sign of life, and less and less often without one.
	minRoutePause = 2 * time.Millisecond
	maxRoutePause = 250 * time.Millisecond
)

// router routes the events that were stored without deliveries: those written in
// an application's transaction, scheduled ones, and Hookline's own.
type router struct {
	*Dispatcher
	scopes scopeCache // not the writer's, whose endpoints it changes
	pause  time.Duration
}

func newRouter(d *Dispatcher) *router {
	return &router{Dispatcher: d, scopes: scopeCache{config: d.Config}}
}

// Expect says that an event for the router is being written.
func (d *Dispatcher) Expect() {
	if !d.expecting.Swap(true) {
		d.wakeRouter.Raise()
	}
}

// step routes a batch of each kind, so that a mass of scheduled events holds up no others.
func (r *router) step(ctx context.Context) (time.Duration, error) {
	r.pause = min(r.pause*3/2, maxRoutePause)
	if r.expecting.Swap(false) || r.pause < minRoutePause {
		r.pause = minRoutePause
	}
	pause, now := r.pause, r.Clock.Now()
	first, err := store.FirstUnrouted(ctx, r.DB)
	if err != nil {
		return 0, err
	}
	for state, due := range first {
		by := now
		if state == store.EventPending {
			by = math.MaxInt64
		}
		if due > by {
			pause = min(pause, time.Duration(min(due-now, maxRoutePause.Microseconds()))*time.Microsecond)
			continue
		}
		taken, err := r.route(ctx, state, by)
		if err != nil {
			return 0, err
		}
		if taken > 0 {
			pause, r.pause = 0, 0
		}
	}
	return pause, nil
}

func (r *router) route(ctx context.Context, state store.EventState, by int64) (taken int, err error) {
	var heads []store.Head
	err = r.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
		var events []store.Event
		if events, taken, err = store.TakeUnrouted(ctx, tx, state, by, routeBatch); err != nil {
			return err
		}
		names := make([]string, len(events))
		for i := range events {
			names[i] = events[i].Scope
		}
		scopes := r.scopes.cached(names)
		if _, err := r.scopes.refresh(ctx, tx, scopes); err != nil {
			return err
		}
		var owed []*store.Work
		for i := range events {
			e := &events[i]
			if !r.admit(tx, e) {
				continue
			}
			for _, to := range scopes[e.Scope].match(e) {
				if to.Status.Open() && to.Predates(e) {
					work := store.NewWork(e, to.ID)
					owed, heads = append(owed, &work), append(heads, work.Head())
				}
			}
		}
		tx.Defer(store.InsertWork(owed))
		return nil
	})
	if err == nil {
		r.Queued(heads...)
	}
	return taken, err
}

// retryRejected offers this node's catalogue the events that another one rejected. It is
// repeated, because a node with the old catalogue may still be running.
func (d *Dispatcher) retryRejected(ctx context.Context) (time.Duration, error) {
	var retried int
	err := d.DB.Write(ctx, store.LockWait, func(tx store.Tx) (err error) {
		retried, err = store.RetryRejected(ctx, tx, d.Rules.Fingerprint(), routeBatch)
		return err
	})
	if retried > 0 {
		d.Expect()
	}
	if retried == routeBatch {
		return handover, err
	}
	return time.Minute, err
}

// admit reports whether an event is to be routed, and sets it aside if not.
func (r *router) admit(tx store.Tx, e *store.Event) bool {
	if !r.Enabled {
		tx.Defer(store.SetAside(e.ID, store.EventCancelled, "webhooks were switched off when it fell due", ""))
		return false
	}
	_, err := r.CheckEvent(e)
	if err == nil {
		return true
	}
	notice := store.Notice{
		ID: r.Clock.NewID(), Scope: e.Scope, Kind: store.NoticeRejected,
		Message: fmt.Sprintf("Events of type %s were rejected. They are tried again when the catalogue changes.", e.Type),
	}
	tx.Defer(store.SetAside(e.ID, store.EventRejected, err.Error(), r.Rules.Fingerprint()), store.InsertDailyNotice(notice, e.Type))
	return false
}

// CheckEvent holds an event's type and data to the rules, and names the field that breaks them.
func (c *Config) CheckEvent(e *store.Event) (field string, err error) {
	rules := c.RulesFor(e.Scope)
	if err := rules.CheckType(e.Type); err != nil {
		return "type", err
	}
	if err := match.CheckData(e.Data); err != nil {
		return "data", err
	}
	return "data", rules.CheckData(e.Type, e.Data)
}
