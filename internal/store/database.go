// Package store holds Hookline's rows and all of its SQL.
//
// The SQL is written once, for PostgreSQL, with three conventions that each
// [Database] translates:
//
//   - hookline.name is a table, and hookline.now() the database's clock.
//     Times are microseconds since 1970.
//   - "batch", named last in a FROM or USING clause, is the table made of a
//     statement's Columns.
//   - a == b is an equality on a column that ORDER BY also names. It keeps the
//     planner on the index that starts with that column, whatever its statistics say.
package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"
)

var (
	// ErrNotFound means that a query for one row gave none.
	ErrNotFound = errors.New("not found")
	// ErrTemporary is wrapped by the errors that may pass by themselves.
	ErrTemporary = errors.New("try again later")
)

// Every failure of a Database wraps one of these.
var (
	// ErrBusy means that the work lost a race or a wait for a lock, and was not done.
	ErrBusy = fmt.Errorf("the database is busy, %w", ErrTemporary)
	// ErrRefused means that the database refused one of the values, and the work was not done.
	ErrRefused = errors.New("the database refused a value")
	// ErrUnavailable leaves open whether a commit took effect.
	ErrUnavailable = fmt.Errorf("the database is unavailable, %w", ErrTemporary)
)

// Database is what SQLite and PostgreSQL each supply. Its own Run only reads.
type Database interface {
	Conn
	// Write runs work in a transaction that is on disk when Write returns nil.
	// A wait of more than lockWait for another transaction's rows gives ErrBusy.
	Write(ctx context.Context, lockWait time.Duration, work func(Tx) error) error
	// Remote reports whether each Run is a round trip. Only then may a transaction assume anything.
	Remote() bool
	// Borrow runs statements in a transaction that belongs to the application.
	Borrow(tx any) (Conn, error)
	// Prepare makes the meta table if need be, and keeps other migrations out until tx ends.
	Prepare(ctx context.Context, tx Tx) error
	// Migration returns what the dialect adds to the shared schema of a storage format.
	Migration(format int) string
	// Notify offers messages of under 8,000 bytes to every Listen. They may be lost.
	Notify(ctx context.Context, messages []string) error
	// Listen hands over notifications until ctx ends or the connection breaks.
	Listen(ctx context.Context, hear func(message string)) error
	// LockSending reports whether this process is now the only one that can send, so
	// that leases left by others are void. It gives ErrBusy while another process is.
	LockSending() (sole bool, unlock func(), err error)
	// StoredKey returns the encryption key kept beside the data, making one if there is none.
	StoredKey() (string, error)
}

// Conn runs statements in order, in one round trip where it can.
type Conn interface {
	Run(ctx context.Context, statements ...Statement) error
}

// Tx is an open transaction.
type Tx interface {
	Conn
	// Defer sends statements with the commit, which saves a round trip.
	Defer(statements ...Statement)
}

// Statement is SQL with either Args, for $1 and so on, or Columns.
type Statement struct {
	SQL     string
	Args    []any
	Columns []Column
	Each    func(Row) error // called for each row of the result; may be nil
	Script  bool            // SQL holds several statements and takes no values
}

// Row is one row of a result.
type Row interface {
	Scan(dest ...any) error
}

// Column is one column of a statement's batch table.
type Column struct {
	Name   string
	Len    int
	Values any // []ID, []int64, []string or [][]byte
}

// Empty reports whether the statement has a batch with no rows, and so nothing to do.
func (s Statement) Empty() bool {
	return s.Columns != nil && s.Columns[0].Len == 0
}

// BatchTable matches the batch table where a statement names it. Its groups are what comes before and after.
var BatchTable = regexp.MustCompile(`(FROM|USING|,)\s+batch(\s|\)|$)`)

// LockWait is how long ordinary transactions wait for a row.
const LockWait = 5 * time.Second

func column[R any, V ID | int64 | string | []byte](name string, rows []R, value func(R) V) Column {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return Column{Name: name, Len: len(values), Values: values}
}

func itself[V any](v V) V { return v }

func statement(sql string, args ...any) Statement {
	return Statement{SQL: sql, Args: args}
}

func bulk(sql string, columns ...Column) Statement {
	return Statement{SQL: sql, Columns: columns}
}

// into makes the statement append its result to rows; fields lists where a row's columns go.
func into[T any](rows *[]T, fields func(*T) []any, s Statement) Statement {
	s.Each = func(row Row) error {
		var zero T
		*rows = append(*rows, zero)
		return row.Scan(fields(&(*rows)[len(*rows)-1])...)
	}
	return s
}

func scalar[T any](v *T) []any { return []any{v} }

func list[T any](ctx context.Context, c Conn, fields func(*T) []any, s Statement) ([]T, error) {
	var rows []T
	err := c.Run(ctx, into(&rows, fields, s))
	return rows, err
}

func one[T any](ctx context.Context, c Conn, fields func(*T) []any, s Statement) (row T, err error) {
	rows, err := list(ctx, c, fields, s)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// count returns how many rows the statement gives.
func count(ctx context.Context, c Conn, s Statement) (n int, err error) {
	s.Each = func(Row) error { n++; return nil }
	err = c.Run(ctx, s)
	return n, err
}

func exists(ctx context.Context, c Conn, s Statement) (bool, error) {
	n, err := count(ctx, c, s)
	return n > 0, err
}

// Page selects up to Limit rows with ids below Before, newest first.
type Page struct {
	Before ID
	Limit  int
}
