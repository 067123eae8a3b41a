//go:build unix

package faults

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/testenv"
	"github.com/hookline/hookline/sqlite"
)

// The ways in which nodes reach a store.
const (
	onSQLite    = "sqlite"
	onPostgres  = "postgres"
	onPgBouncer = "pgbouncer"
)

// database is the nodes' store, and the test's own way into it.
type database struct {
	setting string // points a node at it
	url     string // of PostgreSQL, as the nodes reach it
	sql     *sql.DB
	file    *sqlite.DB // nil on PostgreSQL
}

// each runs a test in parallel for each way of reaching a store.
func each(t *testing.T, test func(t *testing.T, way string), ways ...string) {
	t.Parallel()
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

func newDatabase(t *testing.T, way string) *database {
	if way != onSQLite {
		return postgresAt(t, way, pgtest.URL(t))
	}
	dir, err := os.MkdirTemp(scratch, "data") //nolint:usetesting // scratch goes even if the test is killed
	testenv.Check(t, err)
	file, err := sqlite.Open(filepath.Join(dir, "hookline.db"))
	testenv.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	file.SQL().SetMaxIdleConns(0) // A killed node then leaves its log for the next to recover.
	return &database{setting: "HOOKLINE_DATA_DIR=" + dir, sql: file.SQL(), file: file}
}

func postgresAt(t *testing.T, way, url string) *database {
	pool, err := sql.Open("pgx", url)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	db := &database{sql: pool}
	if way == onPgBouncer {
		url = pgtest.Bouncer(t, url)
	}
	db.route(url)
	return db
}

// route has the nodes, though not the test, reach PostgreSQL by another URL.
func (db *database) route(url string) { db.url, db.setting = url, "HOOKLINE_DATABASE_URL="+url }

// embed returns the engine of an application that only publishes.
func embed(t *testing.T, db hookline.Database) *hookline.Engine {
	engine, err := hookline.New(t.Context(), db, hookline.Config{EncryptionKey: servetest.EncryptionKey, NoSending: true})
	testenv.Check(t, err)
	t.Cleanup(engine.Close)
	return engine
}

func (db *database) spell(query string) string {
	if db.file != nil {
		return strings.ReplaceAll(query, "hookline.", "hookline_")
	}
	return query
}

// count returns the number that a query selects, or -1 if the store cannot say.
func (db *database) count(query string) (n int) {
	if db.sql.QueryRow(db.spell(query)).Scan(&n) != nil {
		return -1
	}
	return n
}

// unfinished counts all that the nodes have yet to do.
func (db *database) unfinished() int {
	return db.count(`SELECT (SELECT count(*) FROM hookline.deliveries WHERE state IN ('queued', 'waiting', 'requeued'))
		+ (SELECT count(*) FROM hookline.events WHERE state IN ('pending', 'scheduled')) + (SELECT count(*) FROM hookline.erasures)`)
}

// read copies the store's rows into a history.
func (db *database) read(t *testing.T, h *History) {
	db.eachRow(t, `SELECT id, state, data FROM hookline.events WHERE scope <> '_system'`, func(row store.Row) error {
		var e StoredEvent
		var id store.ID
		var data string
		err := row.Scan(&id, &e.State, &data)
		e.ID, e.Serial = id.String(), serialAt(data, "n")
		h.Stored = append(h.Stored, e)
		return err
	})
	db.eachRow(t, `SELECT id, subscription_id, event_id, state, attempts, log FROM hookline.deliveries WHERE probe = ''`, func(row store.Row) error {
		var d Delivery
		var id, subscription, event store.ID
		var log store.Log
		err := row.Scan(&id, &subscription, &event, &d.State, &d.Attempts, &log)
		d.ID, d.Subscription, d.Event, d.Log = id.String(), subscription.String(), event.String(), log.Attempts()
		h.Deliveries = append(h.Deliveries, d)
		return err
	})
}

func (db *database) eachRow(t *testing.T, query string, visit func(store.Row) error) {
	rows, err := db.sql.Query(db.spell(query)) //nolint:rowserrcheck // EachRow does
	testenv.Check(t, err)
	testenv.Check(t, store.EachRow(rows, visit))
}

// inTx commits a transaction of the application's if work succeeds.
func (db *database) inTx(ctx context.Context, work func(*sql.Tx) error) error {
	if db.file != nil {
		return db.file.InTx(ctx, work)
	}
	tx, err := db.sql.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
