// Package upkeep does the long jobs in the background: skipping, replaying, purging and mail.
// Each goes in short transactions that any node may take, and survives a restart.
package upkeep

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	interval = time.Second
	// batchSize is how many rows a transaction takes on, where rows cost about the same.
	batchSize = 500
)

// Upkeep is the background work of one node.
type Upkeep struct {
	*dispatch.Dispatcher
	send                 func(context.Context, Mail) error
	wakePurge, wakeOther loop.Signal
	purgeSize            int
}

// New returns the upkeep for a dispatcher's store. Without send, mail is left to other nodes.
func New(d *dispatch.Dispatcher, send func(context.Context, Mail) error) *Upkeep {
	return &Upkeep{Dispatcher: d, send: send, wakePurge: loop.NewSignal(), wakeOther: loop.NewSignal(), purgeSize: minPurge}
}

// Wake says that there is work, which would otherwise be found within a second.
func (u *Upkeep) Wake() {
	u.wakePurge.Raise()
	u.wakeOther.Raise()
}

// Run works until ctx ends.
func (u *Upkeep) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { u.Faults.Repeat(ctx, "purge", u.wakePurge, u.purge) })
	loops.Go(func() { u.Faults.Repeat(ctx, "skip", nil, eagerly(u.sweepSome)) })
	if u.Enabled {
		loops.Go(func() { u.Faults.Repeat(ctx, "replay", u.wakeOther, eagerly(u.replay)) })
	}
	if u.send != nil {
		loops.Go(func() { u.Faults.Repeat(ctx, "mail", nil, eagerly(u.mail)) })
	}
}

// eagerly repeats a step at once, until it reports that it found nothing to do.
func eagerly(step func(context.Context) error) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		if err := step(ctx); !errors.Is(err, store.ErrNotFound) {
			return 0, err
		}
		return interval, nil
	}
}
