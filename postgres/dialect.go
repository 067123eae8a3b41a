package postgres

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hookline/hookline/internal/store"
)

// pinned matches ==. Given =, the planner drops the column from ORDER BY and may walk the primary key instead.
var pinned = regexp.MustCompile(`== ([\w.$]+)`)

// translate turns the store's SQL into PostgreSQL's. A batch becomes an array for each column.
func (db *DB) translate(s store.Statement) string {
	if text, ok := db.translated.Load(s.SQL); ok {
		return text.(string) //nolint:forcetypeassert // only strings are stored
	}
	if !strings.Contains(s.SQL, "hookline.") {
		return s.SQL // an authoriser's own
	}
	var arrays, names []string
	for i, c := range s.Columns {
		arrays, names = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, elementType(c))), append(names, c.Name)
	}
	table := fmt.Sprintf(" unnest(%s) AS batch(%s) ", strings.Join(arrays, ", "), strings.Join(names, ", "))
	text := store.BatchTable.ReplaceAllString(s.SQL, "${1}"+strings.ReplaceAll(table, "$", "$$")+"${2}")
	text = pinned.ReplaceAllString(text, "BETWEEN $1 AND $1")
	db.translated.Store(s.SQL, text)
	return text
}

func elementType(c store.Column) string {
	switch c.Values.(type) {
	case []store.ID:
		return "uuid"
	case []int64:
		return "bigint"
	case []string:
		return "text"
	default:
		return "bytea"
	}
}

func arguments(s store.Statement) []any {
	args := append(make([]any, 0, len(s.Args)+len(s.Columns)), s.Args...)
	for _, c := range s.Columns {
		args = append(args, c.Values)
	}
	for i, arg := range args {
		switch arg := arg.(type) {
		case store.ID:
			args[i] = pgtype.UUID{Bytes: arg, Valid: true}
		case []store.ID:
			ids := make([]pgtype.UUID, len(arg))
			for j, id := range arg {
				ids[j] = pgtype.UUID{Bytes: id, Valid: true}
			}
			args[i] = ids
		}
	}
	return args
}

// row scans ids as bytes, where pgx would go through their text.
type row struct{ rows pgx.Rows }

func (r row) Scan(dest ...any) error {
	for i, d := range dest {
		if id, ok := d.(*store.ID); ok {
			dest[i] = (*scannedID)(id)
		}
	}
	return r.rows.Scan(dest...)
}

type scannedID store.ID

func (id *scannedID) ScanUUID(v pgtype.UUID) error {
	*id = v.Bytes
	return nil
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	kind := store.ErrUnavailable
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch class := failure.Code[:2]; {
		case failure.Code == "55P03", failure.Code == "23505", class == "40": // a lock wait, a taken key, a deadlock
			kind = store.ErrBusy
		case class == "22", class == "23", class == "54", class == "P0": // data, a constraint, a size, a trigger
			kind = store.ErrRefused
		}
	}
	return fmt.Errorf("%w: %w", kind, err)
}
