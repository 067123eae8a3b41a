package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"

	"github.com/hookline/hookline/internal/store"
)

// maxPrepared bounds a session's statements, since an authoriser may run any number of its own.
const maxPrepared = 256

// session is one connection with its prepared statements. It connects on first use.
type session struct {
	pool     *sql.DB
	setUp    string
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	plans    map[string]*batchPlan
	deferred []store.Statement
}

// use lends one of the sessions to work.
func use(ctx context.Context, sessions chan *session, work func(*session) error) error {
	select {
	case s := <-sessions:
		defer func() { sessions <- s }()
		if err := s.connect(ctx); err != nil {
			return classify(err)
		}
		return work(s)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", store.ErrBusy, ctx.Err())
	}
}

func (s *session) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	if s.conn, err = s.pool.Conn(ctx); err != nil {
		return err
	}
	s.prepared, s.plans = map[string]*sql.Stmt{}, map[string]*batchPlan{}
	if _, err = s.conn.ExecContext(ctx, s.setUp); err != nil {
		s.close()
	}
	return err
}

// close discards the connection, which ends any transaction and keeps its settings out of the pool.
func (s *session) close() {
	if s.conn != nil {
		s.forget()
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
		s.conn = nil
	}
}

func (s *session) forget() {
	for _, stmt := range s.prepared {
		_ = stmt.Close()
	}
	clear(s.prepared)
}

func (s *session) transact(ctx context.Context, work func(store.Tx) error) error {
	if err := s.Run(ctx, store.Statement{SQL: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	committed := false
	defer func() {
		s.deferred = nil
		if !committed && s.Run(context.WithoutCancel(ctx), store.Statement{SQL: "ROLLBACK"}) != nil {
			s.close()
		}
	}()
	if err := work(s); err != nil {
		return err
	}
	err := s.Run(ctx, append(s.deferred, store.Statement{SQL: "COMMIT"})...)
	committed = err == nil
	return err
}

func (s *session) Defer(statements ...store.Statement) {
	s.deferred = append(s.deferred, statements...)
}

func (s *session) Run(ctx context.Context, statements ...store.Statement) error {
	for _, statement := range statements {
		if err := ctx.Err(); err != nil {
			return classify(err)
		}
		if err := s.run(statement); err != nil {
			return classify(err)
		}
	}
	return nil
}

func (s *session) run(statement store.Statement) error {
	if statement.Columns != nil {
		return s.runBatch(statement)
	}
	_, err := s.execute(statement.SQL, arguments(statement), statement.Each)
	return err
}

// execute reports, without each, whether a row changed. It cannot be
// cancelled: the driver would start a goroutine for every row of a batch.
func (s *session) execute(text string, args []any, each func(store.Row) error) (changed bool, err error) {
	ctx, stmt := context.Background(), s.prepared[text]
	if stmt == nil {
		if len(s.prepared) >= maxPrepared {
			s.forget()
		}
		if stmt, err = s.conn.PrepareContext(ctx, translate(text)); err != nil {
			return false, err
		}
		s.prepared[text] = stmt
	}
	if each != nil {
		rows, err := stmt.QueryContext(ctx, args...) //nolint:rowserrcheck // EachRow checks
		if err != nil {
			return false, err
		}
		return false, store.EachRow(rows, each)
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// borrowed runs statements, which have no batch, in the application's transaction.
type borrowed struct{ tx *sql.Tx }

func (b borrowed) Run(ctx context.Context, statements ...store.Statement) error {
	for _, statement := range statements {
		rows, err := b.tx.QueryContext(ctx, translate(statement.SQL), arguments(statement)...) //nolint:rowserrcheck // EachRow checks
		if err == nil {
			err = store.EachRow(rows, statement.Each)
		}
		if err != nil {
			return classify(err)
		}
	}
	return nil
}
