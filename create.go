package hookline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// CreateOptions are the rarer choices of [Engine.CreateSubscription].
type CreateOptions struct {
	Paused bool
	// IdempotencyKey makes a repeat return the first subscription, without its secret.
	IdempotencyKey string
	// Secret and Verified are for an operator who moves a receiver in from another
	// sender: keep its secret, and skip verification.
	Secret   string
	Verified bool
}

// WithSecret is a subscription and its new secret, which is never shown again.
type WithSecret struct {
	Subscription Subscription `json:"subscription"`
	Secret       string       `json:"secret,omitempty"`
}

// CreateSubscription subscribes a URL. It gets every event published after this returns,
// on any node; until it is verified they are held. Options may be nil.
func (e *Engine) CreateSubscription(ctx context.Context, scope string, settings Settings, options *CreateOptions) (WithSecret, error) {
	o := cmp.Or(options, &CreateOptions{})
	if err := cmp.Or(e.allow(ctx, scope, ActionManage), e.checkOptions(o)); err != nil {
		return WithSecret{}, err
	}
	row := store.Subscription{ID: e.node.Clock.NewID(), Scope: scope, Version: 1, RequestKey: o.IdempotencyKey}
	if _, err := e.apply(ctx, &row, settings); err != nil {
		return WithSecret{}, err
	}
	if row.RequestKey != "" {
		row.RequestHash = requestHash(&row, o)
	}
	secret := cmp.Or(strings.TrimSpace(o.Secret), signature.NewSecret(row.Settings.Format))
	if err := signature.CheckSecret(row.Settings.Format, secret); err != nil {
		return WithSecret{}, inField("secret", err)
	}
	e.setSecret(&row, secret, nil)
	row.Verified, row.UpdatedAt = o.Verified, row.ID.Time().UnixMicro()
	e.setActive(&row, !o.Paused)

	var first *store.Subscription
	var probes []store.Head
	err := e.change(ctx, scope, ActionManage, func(tx store.Tx) (err error) {
		if err := tx.Run(ctx, store.TouchScope(scope)); err != nil {
			return err
		}
		if first, err = e.admit(ctx, tx, &row); err != nil || first != nil {
			return err
		}
		tx.Defer(store.SaveSubscription(&row))
		probes = e.startVerification(tx, &row)
		return nil
	})
	switch {
	case err != nil:
		return WithSecret{}, err
	case first != nil:
		return WithSecret{Subscription: e.showWhole(first)}, nil
	}
	e.node.Changed(scope)
	e.node.Queued(probes...)
	return WithSecret{Subscription: e.showWhole(&row), Secret: secret}, nil
}

func (e *Engine) checkOptions(o *CreateOptions) error {
	switch operator := e.actor.Role == RoleOperator; {
	case o.Secret != "" && !operator:
		return refuse(ErrForbidden, "secret", "only an operator can import a secret")
	case o.Verified && !operator:
		return refuse(ErrForbidden, "verified", "only an operator can skip verification")
	}
	return checkText("idempotency_key", o.IdempotencyKey, maxNameBytes)
}

// requestHash covers nothing that is sealed, since a hash would let it be guessed.
func requestHash(row *store.Subscription, o *CreateOptions) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(struct { //nolint:errchkjson // its filters were checked
		URL              string
		Settings         store.Settings
		Paused, Verified bool
	}{row.URL, row.Settings, o.Paused, o.Verified})
	return hex.EncodeToString(hash.Sum(nil))
}

// samePrivate reports whether two rows have the same query and headers, or one cannot be opened to tell.
func (e *Engine) samePrivate(a, b *store.Subscription) bool {
	first, err1 := a.OpenPrivate(e.node.Keys)
	second, err2 := b.OpenPrivate(e.node.Keys)
	return err1 != nil || err2 != nil || first.Query == second.Query && maps.Equal(first.Headers, second.Headers)
}

// admit checks a row against the others of its scope, which tx has locked.
// If a new row repeats a request, it returns the subscription that the request made.
func (e *Engine) admit(ctx context.Context, tx store.Tx, row *store.Subscription) (*store.Subscription, error) {
	total, rivals, err := store.Rivals(ctx, tx, row.Scope, row.URL, row.RequestKey)
	if err != nil {
		return nil, err
	}
	isNew, url := row.Version == 1, e.showWhole(row).URL
	var taken error
	for i := range rivals {
		switch rival := &rivals[i]; {
		case rival.ID == row.ID:
		case isNew && row.RequestKey != "" && rival.RequestKey == row.RequestKey:
			if rival.RequestHash != row.RequestHash || rival.Version == 1 && !e.samePrivate(rival, row) {
				return nil, refuse(ErrConflict, "idempotency_key", "was already used for a subscription with other settings")
			}
			return rival, nil
		case e.showWhole(rival).URL == url:
			taken = refuse(ErrConflict, "url", "is subscribed in this scope already, as %s", rival.ID)
		}
	}
	if taken == nil && isNew && total >= e.config.MaxSubscriptions {
		return nil, invalid("subscriptions", "the scope has reached its limit of %d; delete one first", e.config.MaxSubscriptions)
	}
	return nil, taken
}
