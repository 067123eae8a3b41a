package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookline/hookline/internal/store"
)

const planLife = time.Second

// Settings are made in each transaction, which is all that a pooler keeps.
const (
	// Queues fill and empty faster than statistics follow, so the planner is held to
	// index look-ups, and charged dearly for each entry that it reads. The store's SQL is written for that.
	steadyPlans = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('enable_sort', 'off', true),
		set_config('enable_material', 'off', true), set_config('cpu_index_tuple_cost', '1', true), set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`
	// The server ends the transaction of a frozen node, so that its locks hold up no other.
	// A commit is flushed even where the server's default says not to wait.
	writeSettings = steadyPlans + `, set_config('lock_timeout', $1, true), set_config('idle_in_transaction_session_timeout', '5s', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
)

// Run implements the store's database.
func (db *DB) Run(ctx context.Context, statements ...store.Statement) error {
	select {
	case db.readers <- struct{}{}:
		defer func() { <-db.readers }()
	case <-ctx.Done():
		return classify(ctx.Err())
	}
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	defer conn.Release()
	batch := &pgx.Batch{} // one round trip is one transaction
	batch.Queue(steadyPlans)
	db.replan(conn.Conn(), batch)
	db.queue(batch, statements...)
	return classify(conn.SendBatch(ctx, batch).Close())
}

// replan drops a connection's plans when they are planLife old. Otherwise one made for an
// almost empty table, which may read all of it, is kept until the table is next analysed.
func (db *DB) replan(conn *pgx.Conn, batch *pgx.Batch) {
	const key = "hookline planned"
	data := conn.PgConn().CustomData()
	if planned, _ := data[key].(time.Time); !db.pooler && time.Since(planned) > planLife {
		data[key] = time.Now()
		batch.Queue(`DISCARD PLANS`)
	}
}

// Write implements the store's database. BEGIN travels with the first statement and COMMIT with the last.
func (db *DB) Write(ctx context.Context, lockWait time.Duration, work func(store.Tx) error) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	defer conn.Release() // closes a connection that is still in a transaction
	t := &tx{db: db, conn: conn.Conn(), unsent: &pgx.Batch{}}
	t.unsent.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	t.unsent.Queue(writeSettings, strconv.FormatInt(lockWait.Milliseconds(), 10))
	db.replan(t.conn, t.unsent)
	if err = work(t); err == nil {
		err = t.Run(ctx, append(t.deferred, store.Statement{SQL: `COMMIT`})...)
	}
	if err != nil && conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, `ROLLBACK`)
	}
	return err
}

type tx struct {
	db       *DB
	conn     *pgx.Conn
	unsent   *pgx.Batch
	deferred []store.Statement
}

func (t *tx) Defer(statements ...store.Statement) { t.deferred = append(t.deferred, statements...) }

func (t *tx) Run(ctx context.Context, statements ...store.Statement) error {
	for _, s := range statements {
		if !s.Script {
			t.db.queue(t.unsent, s)
			continue
		}
		if err := t.flush(ctx); err != nil {
			return err
		}
		if _, err := t.conn.PgConn().Exec(ctx, s.SQL).ReadAll(); err != nil {
			return classify(err)
		}
	}
	return t.flush(ctx)
}

func (t *tx) flush(ctx context.Context) error {
	batch := t.unsent
	if batch.Len() == 0 {
		return nil
	}
	t.unsent = &pgx.Batch{}
	return classify(t.conn.SendBatch(ctx, batch).Close())
}

func (db *DB) queue(batch *pgx.Batch, statements ...store.Statement) {
	for _, s := range statements {
		if s.Empty() {
			continue
		}
		queued := batch.Queue(db.translate(s), arguments(s)...)
		if s.Each == nil {
			continue
		}
		queued.Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := s.Each(row{rows}); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	}
}

// borrowedPgx and borrowedSQL run statements in the application's transaction, and change none of its settings.
type borrowedPgx struct {
	db *DB
	tx pgx.Tx
}

func (b borrowedPgx) Run(ctx context.Context, statements ...store.Statement) error {
	batch := &pgx.Batch{}
	b.db.queue(batch, statements...)
	return classify(b.tx.SendBatch(ctx, batch).Close())
}

type borrowedSQL struct {
	db *DB
	tx *sql.Tx
}

func (b borrowedSQL) Run(ctx context.Context, statements ...store.Statement) error {
	for _, s := range statements {
		rows, err := b.tx.QueryContext(ctx, b.db.translate(s), arguments(s)...) //nolint:rowserrcheck // EachRow checks
		if err == nil {
			err = store.EachRow(rows, s.Each)
		}
		if err != nil {
			return fmt.Errorf("in the application's transaction: %w", classify(err))
		}
	}
	return nil
}
