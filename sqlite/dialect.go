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
	parameter = regexp.MustCompile(`\$(\d)`)
)

// translate turns the store's SQL into SQLite's.
func translate(sql string) string { return parameter.ReplaceAllString(spelling.Replace(sql), "?$1") }

func arguments(s store.Statement) []any {
	args := make([]any, len(s.Args))
	for i, arg := range s.Args {
		if id, ok := arg.(store.ID); ok {
			arg = id[:]
		}
		args[i] = arg
	}
	return args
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
