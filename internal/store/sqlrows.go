package store

import (
	"database/sql"
	"errors"
)

// EachRow hands a database/sql result to a statement's Each, and closes it.
func EachRow(rows *sql.Rows, each func(Row) error) (err error) {
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for err == nil && rows.Next() {
		if each != nil {
			err = each(rows)
		}
	}
	return err
}
