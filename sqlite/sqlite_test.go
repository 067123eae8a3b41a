package sqlite_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/sqlite"
)

func open(t *testing.T, path string) *sqlite.DB {
	db, err := sqlite.Open(path)
	if err != nil {
		t.Error(err)
		return nil
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestOpeningTogetherGivesDurableConnections(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "a folder?#%", "hookline.db")
	var opening sync.WaitGroup
	for range 8 {
		opening.Go(func() {
			db := open(t, path)
			if db == nil {
				return
			}
			var mode string
			var synchronous int
			err := db.Write(t.Context(), store.LockWait, func(tx store.Tx) error {
				return tx.Run(t.Context(), store.Statement{
					SQL:  `SELECT * FROM pragma_journal_mode, pragma_synchronous`,
					Each: func(row store.Row) error { return row.Scan(&mode, &synchronous) },
				})
			})
			if err != nil || mode != "wal" || synchronous != 2 {
				t.Errorf("journal_mode %q, synchronous %d, error %v; want wal and 2, which is FULL", mode, synchronous, err)
			}
		})
	}
	opening.Wait()
}

func TestLogMovesIntoTheDatabaseInTheBackground(t *testing.T) {
	t.Parallel()
	const size = 20 << 20 // too little for SQLite's own checkpoint
	path := filepath.Join(t.TempDir(), "hookline.db")
	err := open(t, path).Write(t.Context(), store.LockWait, func(tx store.Tx) error {
		tx.Defer(store.Statement{SQL: `CREATE TABLE big (data)`}, store.Statement{SQL: `INSERT INTO big VALUES (zeroblob($1))`, Args: []any{size}})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	hooklinetest.Eventually(t, "the checkpoint", func() bool {
		file, err := os.Stat(path)
		return err == nil && file.Size() > size
	})
}
