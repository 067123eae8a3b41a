package store

import "context"

// KeyKind keeps a token from being used for anything but what it was made for.
type KeyKind string

// The kinds of token.
const (
	APIKey  KeyKind = "key"
	Link    KeyKind = "link"
	Session KeyKind = "session"
)

// Key is a bearer token, of which only a hash is kept.
type Key struct {
	ID          ID
	Kind        KeyKind
	Role, Scope string
	Origin      ID // the API key that it is, or that it came from
	ExpiresAt   int64
}

const keyColumns = `id, kind, role, scope, origin, expires_at`

func (k *Key) fields() []any {
	return []any{&k.ID, &k.Kind, &k.Role, &k.Scope, &k.Origin, &k.ExpiresAt}
}

// InsertKey stores a token's hash.
func InsertKey(k Key, hash []byte) Statement {
	return statement(`INSERT INTO hookline.keys (`+keyColumns+`, hash) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		k.ID, k.Kind, k.Role, k.Scope, k.Origin, k.ExpiresAt, hash)
}

// FindKey returns the token with a hash, expired or not.
func FindKey(ctx context.Context, c Conn, hash []byte) (Key, error) {
	return one(ctx, c, (*Key).fields, statement(`SELECT `+keyColumns+` FROM hookline.keys WHERE hash = $1`, hash))
}

// HoldKey reports whether a token exists, and keeps it from being deleted until tx ends.
func HoldKey(ctx context.Context, tx Tx, id ID) (bool, error) {
	return exists(ctx, tx, statement(`SELECT 1 FROM hookline.keys WHERE id = $1 FOR SHARE`, id))
}

// ListKeys returns the API keys.
func ListKeys(ctx context.Context, c Conn, p Page) ([]Key, error) {
	return list(ctx, c, (*Key).fields, statement(`SELECT `+keyColumns+` FROM hookline.keys
		WHERE kind == $1 AND id < $2 ORDER BY kind DESC, id DESC LIMIT $3`, APIKey, p.Before, p.Limit))
}

// HasKey reports whether there is an API key with a role.
func HasKey(ctx context.Context, c Conn, role string) (bool, error) {
	return exists(ctx, c, statement(`SELECT 1 FROM hookline.keys WHERE kind = $1 AND role = $2 LIMIT 1`, APIKey, role))
}

// DeleteKey deletes a token and all that came from it, and reports whether it existed.
func DeleteKey(ctx context.Context, tx Tx, kind KeyKind, id ID) (bool, error) {
	found, err := exists(ctx, tx, statement(`DELETE FROM hookline.keys WHERE id = $1 AND kind || '' = $2 RETURNING 1`, id, kind))
	if found {
		tx.Defer(deleteKeys(`origin`, id)...)
	}
	return found, err
}

// DeleteScopeKeys deletes every token of a scope.
func DeleteScopeKeys(scope string) []Statement { return deleteKeys(`scope`, scope) }

// deleteKeys deletes once for each kind: while one statement waits for a key or a link
// that is in use, that use may add a link or a session which only the next can see.
func deleteKeys[V ID | string](column string, value V) []Statement {
	s := statement(`DELETE FROM hookline.keys WHERE `+column+` = $1`, value)
	return []Statement{s, s, s}
}
