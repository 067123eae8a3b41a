package hookline

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// MaxGrace is the longest that an old secret can outlive its rotation.
const MaxGrace = 7 * 24 * time.Hour

const (
	// maxSecrets bounds the signatures on one request.
	maxSecrets = 5
	// sweepWait is how long an edit waits for a backlog to be marked skipped. None of it is sent meanwhile.
	sweepWait = 2 * time.Second
)

var errRetry = errors.New("the subscription changed meanwhile")

// UpdateSubscription saves what edit does to a subscription's Settings and Active. It calls edit
// again if somebody else saves first; edit can refuse that by setting Version to the one it expects,
// which gives [ErrStale].
//
// When it returns, attempts under the old state have ended and no more will start, on any node.
// Deliveries that the subscription no longer wants are skipped, and resuming does not revive them.
// A change of nothing but pausing always works; any other has the URL checked again.
func (e *Engine) UpdateSubscription(ctx context.Context, scope, id string, edit func(*Subscription) error) (Subscription, error) {
	return e.edit(ctx, scope, ActionManage, id, func(row *store.Subscription) error {
		before, after := e.showWhole(row), e.showWhole(row)
		if err := edit(&after); err != nil {
			return err
		}
		switch {
		case after.Version != row.Version:
			return ErrStale
		case after.Active && row.Reason == store.AdminAction && e.actor.Role != RoleOperator:
			return refuse(ErrForbidden, "active", "an operator disabled this subscription, and only an operator can turn it on")
		}
		if after.Active || !reflect.DeepEqual(after.Settings, before.Settings) {
			moved, err := e.apply(ctx, row, after.Settings)
			if err != nil {
				return err
			}
			if moved {
				row.Verified, row.Health = false, store.Health{}
			}
		}
		if after.Active || row.Status != store.Disabled {
			e.setActive(row, after.Active)
		}
		return nil
	})
}

// PauseSubscription is [Engine.UpdateSubscription] that sets Active to false.
func (e *Engine) PauseSubscription(ctx context.Context, scope, id string) (Subscription, error) {
	return e.UpdateSubscription(ctx, scope, id, func(s *Subscription) error { s.Active = false; return nil })
}

// ResumeSubscription is [Engine.UpdateSubscription] that sets Active to true.
func (e *Engine) ResumeSubscription(ctx context.Context, scope, id string) (Subscription, error) {
	return e.UpdateSubscription(ctx, scope, id, func(s *Subscription) error { s.Active = true; return nil })
}

func (e *Engine) setActive(row *store.Subscription, active bool) {
	if active && !row.Status.Open() {
		row.Health = store.Health{}
	}
	switch row.Verified, row.Reason = row.Verified || e.config.Verification == VerifyOff, ""; {
	case !active:
		row.Status = store.Paused
	case row.Verified:
		row.Status = store.Active
	default:
		row.Status = store.Pending
	}
}

// DisableSubscription stops a subscription until an operator turns it on, and tells its owner.
func (e *Engine) DisableSubscription(ctx context.Context, scope, id string) (Subscription, error) {
	return e.edit(ctx, scope, ActionOperate, id, func(row *store.Subscription) error {
		row.Status, row.Reason = store.Disabled, store.AdminAction
		return nil
	})
}

// DeleteSubscription hides a subscription and its deliveries at once, and waits as
// [Engine.UpdateSubscription] does. Unless version is 0, it must be the present one.
func (e *Engine) DeleteSubscription(ctx context.Context, scope, id string, version int64) error {
	defer e.upkeep.Wake()
	_, err := e.edit(ctx, scope, ActionManage, id, func(row *store.Subscription) error {
		if version != 0 && version != row.Version {
			return ErrStale
		}
		wipe(row)
		return nil
	})
	return err
}

// wipe leaves of a subscription only what it takes to purge its deliveries.
func wipe(row *store.Subscription) {
	*row = store.Subscription{ID: row.ID, Scope: row.Scope, Version: row.Version, Status: store.Deleted}
}

// RotateSecret makes a new secret and key pair. With no grace all older ones end at once, as a leak
// demands; with one, requests are signed by the outgoing secret too until it ends.
// It waits as [Engine.UpdateSubscription] does, and heals a secret that cannot be decrypted.
func (e *Engine) RotateSecret(ctx context.Context, scope, id string, grace time.Duration) (WithSecret, error) {
	var secret string
	s, err := e.edit(ctx, scope, ActionManage, id, func(row *store.Subscription) error {
		if grace < 0 || grace > MaxGrace {
			return invalid("grace_seconds", "must be from 0 to 604800, which is 7 days")
		}
		var older []store.Secret
		if secrets, err := row.OpenSecrets(e.node.Keys); err == nil && grace > 0 {
			now := e.node.Clock.Now()
			secrets[0].Until = now + grace.Microseconds()
			older = slices.DeleteFunc(secrets, func(s store.Secret) bool { return s.Until <= now })
		}
		secret = signature.NewSecret(row.Settings.Format)
		e.setSecret(row, secret, older[:min(len(older), maxSecrets-1)])
		return nil
	})
	if err != nil {
		return WithSecret{}, err
	}
	return WithSecret{Subscription: s, Secret: secret}, nil
}

func (e *Engine) setSecret(row *store.Subscription, secret string, older []store.Secret) {
	current := store.Secret{Secret: secret}
	current.PrivateKey, row.Settings.PublicKey = signature.NewKeyPair()
	row.SealSecrets(e.node.Keys, append([]store.Secret{current}, older...))
}

// edit is the one way in which a caller changes a subscription. The change is worked out with
// no transaction open, since it may look up a name, and is saved only if nothing came between.
func (e *Engine) edit(ctx context.Context, scope string, action Action, id string, change func(*store.Subscription) error) (Subscription, error) {
	for {
		old, err := e.subscription(ctx, scope, action, id)
		if err != nil {
			return Subscription{}, err
		}
		row := old
		if err := change(&row); err != nil {
			return Subscription{}, err
		}
		if old.Sweep && row.Status.Open() { // or it would revive what the last edit dropped
			if err := e.upkeep.Sweep(ctx, &old); err != nil {
				return Subscription{}, err
			}
		}
		row.Version, row.UpdatedAt = old.Version+1, e.node.Clock.Now()
		var probes []store.Head
		err = e.change(ctx, scope, action, func(tx store.Tx) (err error) {
			probes, err = e.save(ctx, tx, &old, &row)
			return err
		})
		if errors.Is(err, errRetry) {
			continue
		} else if err != nil {
			return Subscription{}, err
		}
		e.node.Changed(scope)
		e.node.Queued(probes...)
		if err := e.node.Settle(ctx, row.Edit()); err != nil {
			return Subscription{}, err
		}
		if row.Sweep {
			// The edit stands, and what is left to skip is skipped in the background.
			_ = e.upkeep.SweepFor(ctx, &row, sweepWait)
		}
		return e.showWhole(&row), nil
	}
}

func (e *Engine) save(ctx context.Context, tx store.Tx, old, row *store.Subscription) (probes []store.Head, err error) {
	if err := tx.Run(ctx, store.TouchScope(row.Scope)); err != nil {
		return nil, err
	}
	now, err := store.LockSubscription(ctx, tx, row.Scope, row.ID)
	if err != nil {
		return nil, err
	}
	// Verifying and rekeying change a row and leave its version.
	if now.Version != old.Version || now.Verified != old.Verified || !bytes.Equal(now.Secrets, old.Secrets) {
		return nil, errRetry
	}
	if row.Status == store.Deleted {
		tx.Defer(store.SaveSubscription(row), store.DeleteNotices(row.Scope, row.ID))
		return nil, nil
	}
	if e.showWhole(row).URL != e.showWhole(old).URL {
		if _, err := e.admit(ctx, tx, row); err != nil {
			return nil, err
		}
	}
	if row.Health == old.Health {
		row.Health = now.Health
	}
	row.WarnedAt = now.WarnedAt
	dropped := slices.ContainsFunc(old.Settings.Events, func(p string) bool { return !slices.Contains(row.Settings.Events, p) })
	row.Sweep = now.Sweep || old.Status.Open() && (dropped || !row.Status.Open())
	tx.Defer(store.SaveSubscription(row), store.StopVerification(row.ID))
	if row.Reason == store.AdminAction && old.Reason != store.AdminAction {
		tx.Defer(e.node.Announce(row, store.NoticeDisabled, row.Reason)...)
	}
	return e.startVerification(tx, row), nil
}
