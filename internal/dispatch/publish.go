package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	intakeBytes = 64 << 20
	// patience is how long a publisher waits for room, or for a busy database, before it is turned away.
	patience = 5 * time.Second
	// keyPatience is how long it waits for an open transaction that holds its idempotency key.
	keyPatience = 25 * time.Second
)

// Reasons for which nothing was stored.
var (
	ErrOverloaded = fmt.Errorf("events are coming in faster than they can be stored, %w", store.ErrTemporary)
	ErrClosed     = fmt.Errorf("the engine is closed, %w", store.ErrTemporary)
)

// KeyReusedError is [store.ErrKeyReused] for one of several events.
type KeyReusedError struct{ Index int }

func (e *KeyReusedError) Error() string { return store.ErrKeyReused.Error() }

// request is one call of Publish.
type request struct {
	events []*store.Event // all of one scope
	alone  bool           // gets a transaction with no other request
	weight int64

	// The publisher matches its own events against the cached scope, which costs no other
	// publisher time. The writer does it again only if the scope has changed.
	scope   *scope
	matched [][]*endpoint
	rows    int

	stored []*store.Event
	err    error
	done   chan struct{}
}

func (r *request) match(s *scope) {
	r.scope, r.matched, r.rows = s, make([][]*endpoint, len(r.events)), len(r.events)
	for i, e := range r.events {
		if s != nil && e.State == store.EventRouted {
			r.matched[i] = s.match(e)
			r.rows += len(r.matched[i])
		}
	}
}

func hasKey(e *store.Event) bool { return e.Key != "" }

// Publish stores events of one scope, all or none, with their deliveries. It
// returns them, with the first event in the place of each that repeats a key.
func (d *Dispatcher) Publish(ctx context.Context, events []*store.Event) ([]*store.Event, error) {
	began, alone := time.Now(), false
	for {
		stored, err := d.submit(ctx, events, alone)
		switch {
		case errors.Is(err, store.ErrRefused) && !alone:
			alone = true // the fault may be another request's
		case !errors.Is(err, store.ErrBusy):
			return stored, err
		case time.Since(began) > patience:
			return nil, ErrOverloaded
		case slices.ContainsFunc(events, hasKey):
			if err := d.awaitKeys(ctx, events); err != nil {
				return nil, err
			}
		}
	}
}

func (d *Dispatcher) submit(ctx context.Context, events []*store.Event, alone bool) ([]*store.Event, error) {
	r := &request{events: events, alone: alone, done: make(chan struct{})}
	for _, e := range events {
		r.weight += int64(len(e.Data) + jobOverhead)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !d.intake.TryAcquire(r.weight) {
		if err := within(ctx, patience, func(ctx context.Context) error { return d.intake.Acquire(ctx, r.weight) }); err != nil {
			return nil, err
		}
	}
	r.match(d.scopes.get(events[0].Scope))
	if !d.inbox.put(func() { d.inbox.requests = append(d.inbox.requests, r) }) {
		d.answer([]*request{r}, ErrClosed)
	}
	select {
	case <-r.done:
		return r.stored, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// answer ends requests, with err if their transaction failed.
func (d *Dispatcher) answer(requests []*request, err error) {
	var weight int64
	for _, r := range requests {
		if weight += r.weight; err != nil {
			r.stored, r.err = nil, err
		}
		close(r.done)
	}
	d.intake.Release(weight)
}

// within gives wait a limited time, and reports running out of it as overload.
func within(ctx context.Context, limit time.Duration, wait func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := wait(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return ErrOverloaded
	}
	return err
}

// awaitKeys waits, holding up nobody, until no open transaction has one of the events' keys.
func (d *Dispatcher) awaitKeys(ctx context.Context, events []*store.Event) error {
	errFree := errors.New("the keys are free") // rolls the trial back
	trial := func(tx store.Tx) error {
		for _, e := range events {
			if _, err := store.PutEvent(ctx, tx, e, d.KeptSince()); err != nil && !errors.Is(err, store.ErrKeyReused) {
				return err
			}
		}
		return errFree
	}
	return within(ctx, keyPatience, func(ctx context.Context) error {
		return loop.Until(ctx, func() (bool, error) {
			err := d.DB.Write(ctx, time.Millisecond, trial)
			if errors.Is(err, errFree) || errors.Is(err, store.ErrBusy) {
				return errors.Is(err, errFree), nil
			}
			return false, err
		})
	})
}

type scopedKey struct{ scope, key string }

// keyring holds the events that have the idempotency keys of a transaction.
type keyring map[scopedKey]*store.Event

// resolve fills r.stored with each event or the one that it repeats, or leaves it nil if one reuses a key.
func (k keyring) resolve(r *request) {
	if r.stored = r.events; !slices.ContainsFunc(r.events, hasKey) {
		return
	}
	r.stored = slices.Clone(r.events)
	taken := keyring{}
	for i, e := range r.events {
		key := scopedKey{e.Scope, e.Key}
		switch first := cmp.Or(k[key], taken[key]); {
		case !hasKey(e):
		case first == nil:
			taken[key] = e
		case e.Repeats(first):
			r.stored[i] = first
		default:
			r.stored, r.err = nil, &KeyReusedError{i}
			return
		}
	}
	maps.Copy(k, taken)
}
