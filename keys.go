package hookline

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	// keyCacheLife is how long a node trusts a key that it has looked up. Revoking waits that long.
	keyCacheLife = 250 * time.Millisecond
	keyCacheSize = 10_000
)

// Key is an API key. Only a hash of it is kept.
type Key struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role"`
	Scope     string    `json:"scope,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Key is the bearer token. It is set by [Engine.CreateKey] alone.
	Key string `json:"key,omitempty"`
}

func showKey(row *store.Key) (Key, store.ID) {
	return Key{ID: row.ID.String(), Role: Role(row.Role), Scope: row.Scope, CreatedAt: row.ID.Time()}, row.ID
}

// newToken completes a row, and returns its token and the statement that stores it.
func (e *Engine) newToken(row *store.Key) (string, store.Statement) {
	row.ID = e.node.Clock.NewID()
	if row.Kind == store.APIKey {
		row.Origin = row.ID
	}
	token := "hl_" + rand.Text() + rand.Text()
	hash := sha256.Sum256([]byte(token))
	return token, store.InsertKey(*row, hash[:])
}

// CreateKey makes an API key. An admin's needs a scope, a publisher's may have one, and an operator's has none.
func (e *Engine) CreateKey(ctx context.Context, role Role, scope string) (Key, error) {
	if err := cmp.Or(e.allowAll(ctx, ActionOperate), checkGrant(role, scope)); err != nil {
		return Key{}, err
	}
	row := store.Key{Kind: store.APIKey, Role: string(role), Scope: scope}
	token, insert := e.newToken(&row)
	if err := e.change(ctx, "", ActionOperate, deferring(insert)); err != nil {
		return Key{}, err
	}
	key, _ := showKey(&row)
	key.Key = token
	return key, nil
}

func checkGrant(role Role, scope string) error {
	switch {
	case role != RoleOperator && role != RoleAdmin && role != RolePublisher:
		return invalid("role", "must be operator, admin or publisher")
	case role == RoleOperator && scope != "":
		return invalid("scope", "must be empty, since an operator has every scope")
	case role == RoleAdmin && scope == "":
		return invalid("scope", "is required for an admin")
	case scope == SystemScope:
		return invalid("scope", "%s is for operators", scope)
	case scope == "":
		return nil
	}
	return checkScope(scope)
}

// FirstKey makes an operator key if there is none, neither stored nor in the configuration.
// Of nodes that start together one gets it; otherwise the key is empty.
func (e *Engine) FirstKey(ctx context.Context) (key string, err error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil || e.config.APIKey != "" {
		return "", err
	}
	err = e.change(ctx, "", ActionOperate, func(tx store.Tx) error {
		if err := tx.Run(ctx, store.SetMeta("first_key", "")); err != nil { // its row is the lock
			return err
		}
		found, err := store.HasKey(ctx, tx, string(RoleOperator))
		if key = ""; !found {
			var insert store.Statement
			key, insert = e.newToken(&store.Key{Kind: store.APIKey, Role: string(RoleOperator)})
			tx.Defer(insert)
		}
		return err
	})
	return key, err
}

// ListKeys lists the stored API keys.
func (e *Engine) ListKeys(ctx context.Context, page Page) (List[Key], error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return List[Key]{}, err
	}
	return paged(page, func(p store.Page) ([]store.Key, error) { return store.ListKeys(ctx, e.node.DB, p) }, showKey)
}

// RevokeKey ends a key and the sign-ins that came from it. When it returns, no node accepts them.
func (e *Engine) RevokeKey(ctx context.Context, id string) error {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return err
	}
	key, err := parseID(id)
	if err != nil {
		return err
	}
	err = e.change(ctx, "", ActionOperate, func(tx store.Tx) error {
		found, err := store.DeleteKey(ctx, tx, store.APIKey, key)
		if err == nil && !found {
			return ErrNotFound
		}
		return err
	})
	if err != nil {
		return err
	}
	return outwaitKeyCaches(ctx)
}

func outwaitKeyCaches(ctx context.Context) error {
	loop.Sleep(ctx, keyCacheLife, nil)
	return ctx.Err()
}

// Authenticate returns who holds an API key, for [Engine.As], or [ErrUnauthenticated].
func (e *Engine) Authenticate(ctx context.Context, key string) (Actor, error) {
	hash := sha256.Sum256([]byte(key))
	if e.config.APIKey != "" && subtle.ConstantTimeCompare(hash[:], e.keys.configured[:]) == 1 {
		return Actor{Role: RoleOperator}, nil
	}
	if actor, ok := e.keys.get(hash); ok {
		return actor, nil
	}
	asked := time.Now()
	actor, err := e.holder(ctx, store.APIKey, key)
	if err == nil {
		e.keys.put(hash, cachedKey{actor, asked})
	}
	return actor, err
}

func (e *Engine) holder(ctx context.Context, kind store.KeyKind, token string) (Actor, error) {
	hash := sha256.Sum256([]byte(token))
	row, err := store.FindKey(ctx, e.node.DB, hash[:])
	switch {
	case err != nil && !errors.Is(err, ErrNotFound):
		return Actor{}, err
	case row.Kind != kind, row.ExpiresAt != 0 && row.ExpiresAt <= e.node.Clock.Now():
		return Actor{}, ErrUnauthenticated
	}
	return Actor{Role: Role(row.Role), Scope: row.Scope, token: row}, nil
}

type keyHash = [sha256.Size]byte

type cachedKey struct {
	actor Actor
	asked time.Time
}

type keyCache struct {
	configured keyHash

	mu    sync.Mutex
	known map[keyHash]cachedKey
}

func (c *keyCache) get(hash keyHash) (Actor, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key, ok := c.known[hash]
	return key.actor, ok && time.Since(key.asked) < keyCacheLife
}

func (c *keyCache) put(hash keyHash, key cachedKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) >= keyCacheSize {
		c.known = map[keyHash]cachedKey{}
	}
	c.known[hash] = key
}
