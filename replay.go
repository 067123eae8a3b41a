package hookline

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// Replay is the progress of queueing past events again. Their deliveries go out behind fresh ones.
type Replay struct {
	ID            string    `json:"id"`
	Since         time.Time `json:"since"`
	Until         time.Time `json:"until"`
	Subscriptions int       `json:"subscriptions"`
	Queued        int       `json:"queued"`   // deliveries so far
	Progress      float64   `json:"progress"` // an estimate, from 0 to 1
	Done          bool      `json:"done"`     // all are queued, not yet all sent
}

// Replay queues every kept event since a time, and since the subscription was made, that matches it now
// and is neither delivered nor pending. It works in the background and survives a restart.
func (e *Engine) Replay(ctx context.Context, scope, subscriptionID string, since time.Time) (Replay, error) {
	row, err := e.subscription(ctx, scope, ActionManage, subscriptionID)
	if err != nil {
		return Replay{}, err
	}
	return e.replay(ctx, row.ID, since, time.Time{}, func(start store.Statement) error {
		return e.enqueue(ctx, scope, row.ID, deferring(start))
	})
}

// ReplayAll is [Engine.Replay] for every subscription that is not paused or disabled. A zero until means now.
func (e *Engine) ReplayAll(ctx context.Context, since, until time.Time) (Replay, error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return Replay{}, err
	}
	return e.replay(ctx, store.ID{}, since, until, func(start store.Statement) error {
		if e.config.Off {
			return ErrOff
		}
		return e.change(ctx, "", ActionOperate, deferring(start))
	})
}

func (e *Engine) replay(ctx context.Context, subscription store.ID, since, until time.Time, start func(store.Statement) error) (Replay, error) {
	r := store.Replay{ID: e.node.Clock.NewID(), Subscription: subscription, Since: max(since.UnixMicro(), 1), Until: e.node.Clock.Now()}
	switch {
	case since.IsZero():
		return Replay{}, invalid("since", "is required")
	case since.UTC().Year() > 9999:
		return Replay{}, invalid("since", "must be before the year 10000")
	case until.IsZero():
	case until.Before(since):
		return Replay{}, invalid("until", "is before since")
	default:
		r.Until = min(r.Until, until.UnixMicro())
	}
	if err := start(store.StartReplay(r)); err != nil {
		return Replay{}, err
	}
	e.upkeep.Wake()
	progress, err := store.GetReplay(ctx, e.node.DB, "", r.ID)
	if errors.Is(err, ErrNotFound) { // there is no subscription to replay to
		progress, err = store.ReplayProgress{Since: r.Since, Until: r.Until}, nil
	}
	return e.showReplay(r.ID, progress), err
}

// GetReplay returns the progress of a replay within a scope or, for an operator who gives none, within all.
func (e *Engine) GetReplay(ctx context.Context, scope, id string) (Replay, error) {
	action := ActionRead
	if scope == "" {
		action = ActionOperate
	}
	if err := e.Can(ctx, scope, action); err != nil {
		return Replay{}, err
	}
	key, err := parseID(id)
	if err != nil {
		return Replay{}, err
	}
	progress, err := store.GetReplay(ctx, e.node.DB, scope, key)
	if err != nil {
		return Replay{}, err
	}
	return e.showReplay(key, progress), nil
}

func (e *Engine) showReplay(id store.ID, p store.ReplayProgress) Replay {
	r := Replay{
		ID: id.String(), Since: timeOf(p.Since), Until: timeOf(p.Until),
		Subscriptions: p.Parts, Queued: p.Queued, Progress: 1, Done: p.Finished == p.Parts,
	}
	if !r.Done {
		from := max(p.Since, e.node.KeptSince())
		part := min(max(float64(p.Reached.Time().UnixMicro()-from)/float64(max(p.Until-from, 1)), 0), 0.99)
		r.Progress = (float64(p.Finished) + part*float64(p.Parts-p.Finished)) / float64(p.Parts)
	}
	return r
}
