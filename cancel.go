package hookline

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/store"
)

// Cancellation picks scheduled events: one by ID, or all with a Subject, of one Type if that is set.
type Cancellation struct {
	ID      string `json:"id,omitempty"`
	Subject string `json:"subject,omitempty"`
	Type    string `json:"type,omitempty"`
}

// Cancel cancels scheduled events, and returns how many. None of those is ever sent;
// an event that has fallen due already is not counted. It works while webhooks are off.
func (e *Engine) Cancel(ctx context.Context, scope string, which Cancellation) (n int, err error) {
	if err := e.allow(ctx, scope, ActionPublish); err != nil {
		return 0, err
	}
	err = e.change(ctx, scope, ActionPublish, func(tx store.Tx) error {
		n, err = e.cancel(ctx, tx, scope, which)
		return err
	})
	return n, err
}

// CancelTx is [Engine.Cancel] in the application's transaction. Until that ends, the events wait.
func (e *Engine) CancelTx(ctx context.Context, tx Tx, scope string, which Cancellation) (int, error) {
	conn, err := e.borrow(tx)
	if err != nil {
		return 0, err
	}
	if err := e.allowOn(ctx, conn, scope, ActionPublish); err != nil {
		return 0, err
	}
	return e.cancel(ctx, conn, scope, which)
}

func (e *Engine) cancel(ctx context.Context, c store.Conn, scope string, which Cancellation) (int, error) {
	switch {
	case (which.ID == "") == (which.Subject == ""):
		return 0, invalid("subject", "give either a subject or an id")
	case which.ID == "":
		if err := cmp.Or(checkText("subject", which.Subject, maxNameBytes), checkText("type", which.Type, maxNameBytes)); err != nil {
			return 0, err
		}
		return store.CancelSubject(ctx, c, scope, which.Subject, which.Type, e.node.Clock.Now())
	case which.Type != "":
		return 0, invalid("type", "goes with a subject, not with an id")
	}
	id, err := parseID(which.ID)
	if err != nil {
		return 0, invalid("id", "must be a UUID")
	}
	return store.CancelEvent(ctx, c, scope, id, e.node.Clock.Now())
}

// Erase hides every event published about a subject so far, with its deliveries, and starts
// no further attempt for them. They are deleted in the background.
func (e *Engine) Erase(ctx context.Context, scope, subject string) error {
	erasure, err := e.erasure(ctx, e.node.DB, scope, subject)
	if err != nil {
		return err
	}
	defer e.upkeep.Wake()
	return e.change(ctx, scope, ActionOperate, deferring(erasure))
}

// EraseTx is [Engine.Erase] in the application's transaction. Events published later in it are kept.
func (e *Engine) EraseTx(ctx context.Context, tx Tx, scope, subject string) error {
	conn, err := e.borrow(tx)
	if err != nil {
		return err
	}
	erasure, err := e.erasure(ctx, conn, scope, subject)
	if err != nil {
		return err
	}
	return conn.Run(ctx, erasure)
}

func (e *Engine) erasure(ctx context.Context, c store.Conn, scope, subject string) (store.Statement, error) {
	err := cmp.Or(e.allowOn(ctx, c, scope, ActionOperate), checkText("subject", subject, maxNameBytes))
	if err == nil && subject == "" {
		err = invalid("subject", "is required")
	}
	return store.Erase(store.Erasure{Scope: scope, Subject: subject, ID: e.node.Clock.NewID()}), err
}

// EraseScope hides a scope's events, subscriptions and notices, and ends its keys and
// sign-ins. When it returns no attempt for the scope is running, on any node.
func (e *Engine) EraseScope(ctx context.Context, scope string) error {
	if err := e.allow(ctx, scope, ActionOperate); err != nil {
		return err
	}
	var edits []store.Edit
	err := e.change(ctx, scope, ActionOperate, func(tx store.Tx) error {
		if err := tx.Run(ctx, append(store.DeleteScopeKeys(scope), store.TouchScope(scope))...); err != nil {
			return err
		}
		rows, err := store.ScopeSubscriptions(ctx, tx, []string{scope})
		edits = nil
		for i := range rows {
			row := &rows[i]
			wipe(row)
			row.Version, row.UpdatedAt = row.Version+1, e.node.Clock.Now()
			edits = append(edits, row.Edit())
			tx.Defer(store.SaveSubscription(row))
		}
		id := e.node.Clock.NewID()
		tx.Defer(store.Erase(store.Erasure{Scope: scope, ID: id}),
			store.Erase(store.Erasure{Scope: SystemScope, Subject: dispatch.SystemSubject(scope), ID: id}),
			store.DeleteNotices(scope, store.ID{}), store.DeleteScope(scope))
		return err
	})
	if err != nil {
		return err
	}
	e.upkeep.Wake()
	return cmp.Or(e.node.Settle(ctx, edits...), outwaitKeyCaches(ctx))
}
