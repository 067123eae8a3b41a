package upkeep

import (
	"context"
	"errors"

	"github.com/hookline/hookline/internal/store"
)

// replay takes one step of the replay whose turn it is.
func (u *Upkeep) replay(ctx context.Context) error {
	r, err := store.NextReplay(ctx, u.DB)
	if err != nil {
		return err
	}
	s, err := store.GetSubscription(ctx, u.DB, r.Scope, r.Subscription)
	if errors.Is(err, store.ErrNotFound) || err == nil && !s.Status.Open() {
		return u.Write(ctx, store.AdvanceReplay(r, 0, true, u.Clock.Now()))
	} else if err != nil {
		return err
	}
	filter, err := u.Filter(&s)
	if err != nil {
		return err
	}
	events, more, err := store.ReplayEvents(ctx, u.DB, r, len(s.Settings.Filters) > 0, batchSize, u.KeptSince())
	if err != nil {
		return err
	}
	next := r
	var wanted []store.ID
	for _, e := range events {
		if next.Reached = e.ID; s.Predates(&e) && s.Wants(e.Type) && filter.Match(e.Data) {
			wanted = append(wanted, e.ID)
		}
	}
	var queued int
	err = u.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
		// Another node may have taken this step, or an edit changed what is wanted.
		if held, err := store.HoldReplay(ctx, tx, r); err != nil || !held {
			return err
		}
		if now, err := store.LockSubscription(ctx, tx, s.Scope, s.ID); err != nil || now.Version != s.Version {
			return err
		}
		queued, err = store.Requeue(ctx, tx, s.ID, wanted)
		tx.Defer(store.AdvanceReplay(next, queued, !more, u.Clock.Now()))
		return err
	})
	if err == nil && queued > 0 {
		u.Queued(store.Head{Scope: s.Scope, Subscription: s.ID, State: store.Requeued, From: store.Position{ID: store.DeliveryID(wanted[0], s.ID)}})
	}
	return err
}
