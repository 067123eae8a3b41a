package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	// A batch that waits longer for a lock, or runs longer, is put off.
	purgeLockWait = time.Second
	purgeTimeout  = 5 * time.Second
	purgeDeferral = 10 * time.Second
	// An event may have one delivery or hundreds, so batches of them are sized to take about purgeTarget.
	purgeTarget        = 25 * time.Millisecond
	minPurge, maxPurge = 32, 4096
	// spared is how long a deleted subscription or an unread probe stays for those who may still ask.
	spared = 2 * time.Minute
)

// deferral is a batch that was put off.
type deferral struct{ phase, code string }

func (d *deferral) Error() string { return d.phase + ": " + d.code }

// purge deletes a batch of everything that is hidden or no longer needed.
func (u *Upkeep) purge(ctx context.Context) (time.Duration, error) {
	pause := interval
	for _, phase := range []func(context.Context) (int, error){u.purgeErased, u.purgeExpired, u.purgeLeftovers} {
		deleted, err := phase(ctx)
		if d, ok := errors.AsType[*deferral](err); ok {
			u.Log.Warn("webhook_cleanup_deferred", "phase", d.phase, "code", d.code)
			return purgeDeferral, nil
		} else if err != nil {
			return 0, err
		}
		// Deleting a few rows the moment they expire would cost a commit for each.
		if deleted >= minPurge/4 {
			pause = 0
		}
	}
	return pause, nil
}

func (u *Upkeep) batch(ctx context.Context, phase string, work func(context.Context, store.Tx, int) (int, error)) (deleted int, err error) {
	limited, cancel := context.WithTimeout(ctx, purgeTimeout)
	defer cancel()
	// On SQLite the wait for the lock comes before the transaction begins.
	waiting := time.AfterFunc(purgeLockWait, cancel)
	defer waiting.Stop()
	var began time.Time
	err = u.DB.Write(limited, purgeLockWait, func(tx store.Tx) error {
		waiting.Stop()
		// Begin by itself, or PostgreSQL would prepare the first statement before its limit on lock waits applies.
		if err := tx.Run(limited); err != nil {
			return err
		}
		began = time.Now()
		deleted, err = work(limited, tx, u.purgeSize)
		return err
	})
	if took := time.Since(began); err != nil || took > 2*purgeTarget {
		u.purgeSize = max(minPurge, u.purgeSize/2)
	} else if took < purgeTarget && deleted >= u.purgeSize {
		u.purgeSize = min(maxPurge, u.purgeSize*2)
	}
	switch {
	case err == nil || ctx.Err() != nil:
	case errors.Is(err, store.ErrBusy), errors.Is(limited.Err(), context.Canceled):
		err = &deferral{phase, "lock_timeout"}
	case limited.Err() != nil:
		err = &deferral{phase, "timeout"}
	}
	return deleted, err
}

func (u *Upkeep) purgeErased(ctx context.Context) (int, error) {
	erasures, err := store.ListErasures(ctx, u.DB, minPurge)
	if err != nil || len(erasures) == 0 {
		return 0, err
	}
	return u.batch(ctx, "erasures", func(ctx context.Context, tx store.Tx, size int) (deleted int, err error) {
		for _, x := range erasures {
			n, err := store.PurgeErased(ctx, tx, x, size-deleted)
			if deleted += n; err != nil || deleted >= size {
				return deleted, err
			}
		}
		return deleted, nil
	})
}

func (u *Upkeep) purgeExpired(ctx context.Context) (int, error) {
	keptSince := u.KeptSince()
	if found, err := store.HasExpired(ctx, u.DB, keptSince); !found {
		return 0, err
	}
	return u.batch(ctx, "events", func(ctx context.Context, tx store.Tx, size int) (int, error) {
		deleted, unserved, err := store.PurgeExpired(ctx, tx, keptSince, size)
		for _, s := range unserved {
			tx.Defer(store.InsertDailyNotice(u.NewNotice(&s, store.NoticeExpired, ""), s.ID.String()))
		}
		return deleted, err
	})
}

func (u *Upkeep) purgeLeftovers(ctx context.Context) (total int, err error) {
	now := u.Clock.Now()
	present, err := store.Present(ctx, u.DB, store.LeftBehind(now, u.KeptSince(), now-(spared+u.Timeout).Microseconds()))
	for i := 0; i < len(present) && err == nil; i++ {
		var deleted int
		deleted, err = u.batch(ctx, present[i].Table, present[i].Delete)
		total += deleted
	}
	return total, err
}
