package hookline

import (
	"context"
	"fmt"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	linkLife    = 15 * time.Minute
	sessionLife = 8 * time.Hour
)

// SignIn is a short-lived token for the portal. It ends with the key that asked for it, and with its scope.
type SignIn struct {
	Token     string
	ExpiresAt time.Time
}

// CreateLink returns the token of a link that signs its holder in as the admin of a scope
// or, with no scope, as an operator. It lasts 15 minutes. An actor with an [Authorizer]
// gets none, since the session would outlast a demotion.
func (e *Engine) CreateLink(ctx context.Context, scope string) (SignIn, error) {
	role, action := RoleAdmin, ActionManage
	if scope == "" {
		role, action = RoleOperator, ActionOperate
	}
	if err := e.Can(ctx, scope, action); err != nil {
		return SignIn{}, err
	}
	if err := checkGrant(role, scope); err != nil {
		return SignIn{}, err
	}
	if from := e.actor.token; from.Kind == store.Session && from.Role == string(role) {
		return SignIn{}, fmt.Errorf("%w: a session cannot prolong itself", ErrForbidden)
	}
	if e.actor.Authorize != nil {
		return SignIn{}, fmt.Errorf("%w: a link would escape the application's authoriser; sign in through the application", ErrForbidden)
	}
	return e.signIn(ctx, store.Key{Kind: store.Link, Role: string(role), Scope: scope}, action, linkLife)
}

// OpenSession trades a link's token for a session's, which lasts 8 hours.
func (e *Engine) OpenSession(ctx context.Context, link string) (SignIn, error) {
	actor, err := e.holder(ctx, store.Link, link)
	if err != nil {
		return SignIn{}, err
	}
	return e.As(actor).signIn(ctx, store.Key{Kind: store.Session, Role: string(actor.Role), Scope: actor.Scope}, ActionRead, sessionLife)
}

func (e *Engine) signIn(ctx context.Context, row store.Key, action Action, life time.Duration) (SignIn, error) {
	row.Origin, row.ExpiresAt = e.actor.token.Origin, e.node.Clock.Now()+life.Microseconds()
	token, insert := e.newToken(&row)
	if err := e.change(ctx, row.Scope, action, deferring(insert)); err != nil {
		return SignIn{}, err
	}
	return SignIn{Token: token, ExpiresAt: timeOf(row.ExpiresAt)}, nil
}

// AuthenticateSession returns who holds a session, for [Engine.As], or [ErrUnauthenticated].
func (e *Engine) AuthenticateSession(ctx context.Context, session string) (Actor, error) {
	return e.holder(ctx, store.Session, session)
}

// CloseSession ends the session that the engine's actor came from, if any.
func (e *Engine) CloseSession(ctx context.Context) error {
	return write(ctx, e.node.DB, func(tx store.Tx) error {
		_, err := store.DeleteKey(ctx, tx, store.Session, e.actor.token.ID)
		return err
	})
}
