package sqlite

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hookline/hookline/internal/store"
)

var (
	spelling = strings.NewReplacer(
		"hookline.now()", "CAST(round(unixepoch('subsec') * 1000) * 1000 AS integer)",
		"hookline.", "hookline_",
		" FOR UPDATE SKIP LOCKED", "", " FOR UPDATE", "", " FOR SHARE", "", // a writer holds the whole database
		` COLLATE "C"`, "",
		"/* clustered */", "WITHOUT ROWID",
	)
	// A failed statement fails its transaction, so SQLite need not prepare to undo it alone.
	orFail     = regexp.MustCompile(`^(INSERT|UPDATE) `)
	parameter  = regexp.MustCompile(`\$(\d)`)
	batchField = regexp.MustCompile(`batch\.\w+`)
)

// translate turns the store's SQL into SQLite's. A batch becomes a statement for one of its rows.
func translate(s store.Statement) string {
	text := parameter.ReplaceAllString(spelling.Replace(s.SQL), "?$1")
	if s.Columns == nil {
		return text
	}
	numbers := map[string]string{}
	for i, c := range s.Columns {
		numbers["batch."+c.Name] = fmt.Sprint("?", i+1)
	}
	text = store.BatchTable.ReplaceAllString(orFail.ReplaceAllString(text, "$1 OR FAIL "), " ")
	return batchField.ReplaceAllStringFunc(text, func(field string) string { return numbers[field] })
}

// eachBinding calls run with the statement's arguments, or with each row of its batch.
func eachBinding(s store.Statement, run func(args []any) error) error {
	if s.Columns == nil {
		args := make([]any, len(s.Args))
		for i, arg := range s.Args {
			if id, ok := arg.(store.ID); ok {
				arg = id[:]
			}
			args[i] = arg
		}
		return run(args)
	}
	args := make([]any, len(s.Columns))
	for row := range s.Columns[0].Len {
		for i, c := range s.Columns {
			switch values := c.Values.(type) {
			case []store.ID:
				args[i] = values[row][:]
			case []int64:
				args[i] = values[row]
			case []string:
				args[i] = values[row]
			case [][]byte:
				args[i] = values[row]
			}
		}
		if err := run(args); err != nil {
			return err
		}
	}
	return nil
}

func classify(err error) error {
	kind := store.ErrUnavailable
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
			kind = store.ErrBusy
		case sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_TOOBIG:
			kind = store.ErrRefused
		}
	}
	return fmt.Errorf("%w: %w", kind, err)
}
