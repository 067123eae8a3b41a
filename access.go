package hookline

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/hookline/hookline/internal/store"
)

// SystemScope is where operators subscribe to Hookline's own events. Nobody publishes there.
const SystemScope = store.SystemScope

// Role is what an actor may do.
type Role string

// The roles.
const (
	RoleOperator  Role = "operator"  // everything
	RoleAdmin     Role = "admin"     // reads and manages the subscriptions of one scope
	RolePublisher Role = "publisher" // publishes and cancels, in one scope or all
)

// Action is a kind of call.
type Action string

// The actions.
const (
	ActionRead    Action = "read"    // subscriptions, events, deliveries and notices
	ActionManage  Action = "manage"  // changes to subscriptions; tests, resends, replays and sign-in links
	ActionPublish Action = "publish" // publishing and cancelling
	ActionOperate Action = "operate" // keys, erasing, disabling, and all that crosses scopes
)

// Actor is who makes a call. The zero value may do nothing.
type Actor struct {
	Role Role
	// Scope confines the actor. An admin needs one; an operator has none.
	Scope string
	// Authorize, if set, is asked as well.
	Authorize Authorizer

	token store.Key // what the actor signed in with, if it is stored
}

// Authorizer lets the application decide by its own tables; it refuses with an error, usually
// [ErrForbidden]. For a change it runs inside the change's transaction, so a row that it reads
// FOR SHARE stays as it is until the change commits. It may be asked more than once for a call.
// The scope is empty for calls that cross scopes.
type Authorizer func(ctx context.Context, db Querier, scope string, action Action) error

// Querier reads from the database that Hookline uses.
type Querier struct{ conn store.Conn }

// Row is the first row of a query.
type Row struct{ scan func(dest []any) error }

// QueryRow is like [sql.DB.QueryRowContext]. Parameters are $1, $2 and so on, and FOR SHARE
// is accepted, on SQLite too.
func (q Querier) QueryRow(ctx context.Context, query string, args ...any) Row {
	return Row{func(dest []any) error {
		result, first := sql.ErrNoRows, true
		err := q.conn.Run(ctx, store.Statement{SQL: query, Args: args, Each: func(row store.Row) error {
			if first {
				result, first = row.Scan(dest...), false
			}
			return nil
		}})
		if err != nil {
			return err
		}
		return result
	}}
}

// Scan runs the query and copies its first row. Without one it gives [sql.ErrNoRows].
func (r Row) Scan(dest ...any) error { return r.scan(dest) }

// As returns a view of the engine whose calls are held to what the actor may do.
func (e *Engine) As(actor Actor) *Engine { return &Engine{core: e.core, actor: actor} }

// Actor returns who the engine's calls are made as.
func (e *Engine) Actor() Actor { return e.actor }

// Can reports why the actor may not take an action in a scope or, with none, across scopes.
func (e *Engine) Can(ctx context.Context, scope string, action Action) error {
	if scope == "" {
		return e.allowAll(ctx, action)
	}
	return e.allow(ctx, scope, action)
}

func (a Actor) may(action Action) bool {
	switch a.Role {
	case RoleOperator:
		return true
	case RoleAdmin:
		return a.Scope != "" && (action == ActionRead || action == ActionManage)
	case RolePublisher:
		return action == ActionPublish
	default:
		return false
	}
}

func checkScope(scope string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.:@-", r)
	}
	if scope == "" || scope == "." || scope == ".." || len(scope) > 128 || strings.ContainsFunc(scope, foreign) {
		return invalid("scope", `must be 1 to 128 of A-Z a-z 0-9 _ . : @ - and not "." or ".."`)
	}
	return nil
}

// allow begins every call within a scope.
func (e *Engine) allow(ctx context.Context, scope string, action Action) error {
	return e.allowOn(ctx, e.node.DB, scope, action)
}

func (e *Engine) allowOn(ctx context.Context, c store.Conn, scope string, action Action) error {
	if err := checkScope(scope); err != nil {
		return err
	}
	if e.actor.Scope != "" && e.actor.Scope != scope {
		return ErrNotFound
	}
	if scope == SystemScope && e.actor.Role != RoleOperator {
		return fmt.Errorf("%w: the scope %s is for operators", ErrForbidden, scope)
	}
	return e.authorize(ctx, c, scope, action)
}

// allowAll begins every call that crosses scopes.
func (e *Engine) allowAll(ctx context.Context, action Action) error {
	if e.actor.Scope != "" {
		return fmt.Errorf("%w: this needs an operator", ErrForbidden)
	}
	return e.authorize(ctx, e.node.DB, "", action)
}

func (e *Engine) authorize(ctx context.Context, c store.Conn, scope string, action Action) error {
	if !e.actor.may(action) {
		return fmt.Errorf("%w: the role %q cannot %s", ErrForbidden, e.actor.Role, action)
	}
	if e.actor.Authorize == nil {
		return nil
	}
	return e.actor.Authorize(ctx, Querier{c}, scope, action)
}

// change runs work in a transaction in which the actor's right is checked again and held,
// so that a revocation or a demotion either comes first and stops it, or waits for it.
func (e *Engine) change(ctx context.Context, scope string, action Action, work func(store.Tx) error) error {
	return write(ctx, e.node.DB, func(tx store.Tx) error {
		if id := e.actor.token.ID; id != (store.ID{}) {
			if held, err := store.HoldKey(ctx, tx, id); err != nil {
				return err
			} else if !held {
				return ErrUnauthenticated
			}
		}
		if err := e.authorize(ctx, tx, scope, action); err != nil {
			return err
		}
		return work(tx)
	})
}

// write runs a transaction, and once more if it lost a race for a lock.
func write(ctx context.Context, db Database, work func(store.Tx) error) error {
	err := db.Write(ctx, store.LockWait, work)
	if errors.Is(err, store.ErrBusy) && ctx.Err() == nil {
		err = db.Write(ctx, store.LockWait, work)
	}
	return err
}

// deferring is the work of running statements.
func deferring(statements ...store.Statement) func(store.Tx) error {
	return func(tx store.Tx) error {
		tx.Defer(statements...)
		return nil
	}
}

// allowID begins every call about one thing in a scope.
func (e *Engine) allowID(ctx context.Context, scope string, action Action, id string) (store.ID, error) {
	if err := e.allow(ctx, scope, action); err != nil {
		return store.ID{}, err
	}
	return parseID(id)
}
