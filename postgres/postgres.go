// Package postgres keeps Hookline's data in the schema "hookline" of a PostgreSQL
// database, version 15 or later, which any number of nodes may share.
package postgres

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookline/hookline/internal/store"
)

//go:embed 1.sql
var format1 string

// minPool leaves connections for the writer and the lease beside a burst of reads.
const minPool = 16

// DB is a PostgreSQL database for [hookline.New]. Its methods other than Pool
// and Close are for Hookline's own use.
type DB struct {
	pool       *pgxpool.Pool
	owned      bool
	pooler     bool          // connections end at PgBouncer or the like, and keep no state
	readers    chan struct{} // keeps reads from taking every connection
	translated sync.Map      // the store's SQL to PostgreSQL's
}

// Open connects to the database at a postgres:// URL, directly or through a pooler
// in transaction mode. There it prepares no statements and finds work by polling.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = max(config.MaxConns, minPool)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	pooler, err := inspect(ctx, conn)
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		return nil, err
	}
	if pooler {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	return newDB(pool, pooler, true), nil
}

// Wrap uses a pool of the application's, which [DB.Close] leaves open.
func Wrap(ctx context.Context, pool *pgxpool.Pool) (*DB, error) {
	var pooler bool
	err := pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
		pooler, err = inspect(ctx, conn.Conn())
		return err
	})
	if err != nil {
		return nil, err
	}
	return newDB(pool, pooler, false), nil
}

func newDB(pool *pgxpool.Pool, pooler, owned bool) *DB {
	return &DB{pool: pool, pooler: pooler, owned: owned, readers: make(chan struct{}, max(1, pool.Config().MaxConns/2))}
}

// inspect checks the server's version, and tells a pooler by the process id that it makes up.
func inspect(ctx context.Context, conn *pgx.Conn) (pooler bool, err error) {
	var version int
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, pg_backend_pid()`,
		pgx.QueryExecModeSimpleProtocol).Scan(&version, &pid)
	if err == nil && version < 15 {
		err = fmt.Errorf("the server runs PostgreSQL %d, and Hookline needs 15 or later", version)
	}
	return pid != conn.PgConn().PID(), err
}

// Pool returns the pool, for the application's own tables.
func (db *DB) Pool() *pgxpool.Pool { return db.pool }

// Close closes the connections that Open made. Close the engine first.
func (db *DB) Close() error {
	if db.owned {
		db.pool.Close()
	}
	return nil
}

// Remote implements the store's database.
func (*DB) Remote() bool { return true }

// Borrow implements the store's database.
func (db *DB) Borrow(tx any) (store.Conn, error) {
	switch tx := tx.(type) {
	case pgx.Tx:
		return borrowedPgx{db, tx}, nil
	case *sql.Tx:
		if tx != nil {
			return borrowedSQL{db, tx}, nil
		}
	}
	return nil, fmt.Errorf("on PostgreSQL it must be a pgx.Tx or a *sql.Tx, not %T", tx)
}

// Prepare implements the store's database. It creates only what is missing, so
// a role that owns the schema needs no right to the database itself.
func (*DB) Prepare(ctx context.Context, tx store.Tx) error {
	return tx.Run(ctx, store.Statement{Script: true, SQL: `SELECT pg_advisory_xact_lock(hashtextextended('hookline migration', 0));
		DO $$ BEGIN
			IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'hookline') THEN CREATE SCHEMA hookline; END IF;
		END $$;` + store.MetaTable})
}

// Migration implements the store's database.
func (*DB) Migration(format int) string { return map[int]string{1: format1}[format] }

// Notify implements the store's database. It is a transaction of its own, because
// transactions that notify commit one at a time.
func (db *DB) Notify(ctx context.Context, messages []string) error {
	return db.Run(ctx, store.Statement{SQL: `SELECT pg_notify('hookline', message) FROM unnest($1::text[]) message`, Args: []any{messages}})
}

// Listen implements the store's database.
func (db *DB) Listen(ctx context.Context, hear func(string)) error {
	if db.pooler {
		<-ctx.Done()
		return nil
	}
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN hookline`); err != nil {
		return classify(err)
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return classify(err)
		}
		if notification != nil { // nil where the application's pool handles notifications itself
			hear(notification.Payload)
		}
	}
}

// LockSending implements the store's database. Leases alone say who sends.
func (*DB) LockSending() (sole bool, unlock func(), err error) { return false, func() {}, nil }

// StoredKey implements the store's database.
func (*DB) StoredKey() (string, error) {
	return "", errors.New("required with PostgreSQL, and the same on every node; make one with: openssl rand -base64 32")
}
