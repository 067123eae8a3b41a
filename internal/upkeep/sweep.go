package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/store"
)

var errEdited = errors.New("the subscription was edited")

// Sweep marks as skipped the deliveries that a subscription no longer wants.
// It stops early if the subscription is edited, since that edit sweeps for itself.
func (u *Upkeep) Sweep(ctx context.Context, s *store.Subscription) error {
	if err := u.sweep(ctx, s); !errors.Is(err, errEdited) && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

func (u *Upkeep) sweep(ctx context.Context, s *store.Subscription) error {
	// Rows in use are passed over and rows move between queues, so only a pass that finds none is the last.
	for again := true; again; {
		again = false
		for _, state := range []store.State{store.Requeued, store.Queued, store.Waiting} {
			found, err := u.sweepQueue(ctx, s, state)
			if err != nil {
				return err
			}
			again = again || found
		}
	}
	return u.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
		// The scope is locked first, as in an edit. If it was erased meanwhile, the rollback leaves no trace of it.
		if err := tx.Run(ctx, store.TouchScope(s.Scope)); err != nil {
			return err
		}
		tx.Defer(store.Swept(s))
		return holdUnswept(ctx, tx, s)
	})
}

// holdUnswept locks a subscription, and fails unless it is still as it was read.
func holdUnswept(ctx context.Context, tx store.Tx, s *store.Subscription) error {
	now, err := store.LockSubscription(ctx, tx, s.Scope, s.ID)
	if err == nil && (now.Version != s.Version || !now.Sweep) {
		return errEdited
	}
	return err
}

func (u *Upkeep) sweepQueue(ctx context.Context, s *store.Subscription, state store.State) (found bool, err error) {
	for after := (store.ID{}); ; {
		owed, err := store.ListOwed(ctx, u.DB, s.ID, state, after, batchSize)
		if err != nil || len(owed) == 0 {
			return found, err
		}
		var unwanted []store.ID
		for _, o := range owed {
			if after = o.ID; !s.Wants(o.Type) {
				unwanted = append(unwanted, o.ID)
			}
		}
		if len(unwanted) == 0 {
			continue
		}
		found = true
		err = u.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
			tx.Defer(store.Skip(unwanted))
			return holdUnswept(ctx, tx, s)
		})
		if err != nil {
			return found, err
		}
	}
}

// SweepFor is Sweep for a limited time. Any node carries on from there.
func (u *Upkeep) SweepFor(ctx context.Context, s *store.Subscription, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := u.Sweep(limited, s); limited.Err() == nil {
		return err
	}
	return nil
}

func (u *Upkeep) sweepSome(ctx context.Context) error {
	s, err := store.NextUnswept(ctx, u.DB)
	if err != nil {
		return err
	}
	return u.SweepFor(ctx, &s, 25*time.Second)
}

// SkipAll marks every delivery that is still owed as skipped.
func (u *Upkeep) SkipAll(ctx context.Context) (err error) {
	for skipped := 1; skipped > 0 && err == nil; {
		err = u.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
			skipped, err = store.SweepAll(ctx, tx, 10*batchSize)
			return err
		})
	}
	return err
}
