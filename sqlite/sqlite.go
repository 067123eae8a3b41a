// Package sqlite keeps Hookline's data in a SQLite file, which the application may
// share: Hookline's tables all start with "hookline_".
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const readers = 4

// DB is a SQLite database for [hookline.New]. Its methods other than SQL, InTx,
// Backup and Close are for Hookline's own use.
type DB struct {
	path    string
	pool    *sql.DB
	writer  chan *session // holds the one connection that writes, so writers queue in order
	readers chan *session

	committed  loop.Signal
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open opens the database at path, making the file and its folder if need be.
// The file must be on a local disk. Every commit is synced.
func Open(path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(5000)", "page_size(8192)", "synchronous(FULL)", "secure_delete(FAST)", "temp_store(MEMORY)",
		fmt.Sprintf("wal_autocheckpoint(%d)", 3*longLog), "journal_size_limit(134217728)",
	}}
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + settings.Encode())
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	db := &DB{
		path: path, pool: sql.OpenDB(connector), writer: make(chan *session, 1), readers: make(chan *session, readers),
		committed: loop.NewSignal(), stop: stop,
	}
	db.writer <- &session{pool: db.pool, setUp: "PRAGMA cache_size = -16384"}
	for range readers {
		db.readers <- &session{pool: db.pool, setUp: "PRAGMA query_only = true"}
	}
	if err := db.useLog(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	db.background.Go(func() { db.checkpoints(ctx) })
	return db, nil
}

// useLog turns on the write-ahead log, which the file then remembers. SQLite does not wait
// for the lock that this takes, and processes that start together may both want it.
func (db *DB) useLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, store.LockWait)
	defer cancel()
	return loop.Until(ctx, func() (bool, error) {
		_, err := db.pool.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if err != nil && errors.Is(classify(err), store.ErrBusy) {
			return false, nil
		}
		return true, err
	})
}

// createPrivate makes an empty file that only its owner can read; SQLite gives its side files the same mode.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// SQL returns a pool on the same file, for the application's own tables.
func (db *DB) SQL() *sql.DB { return db.pool }

// InTx runs work in a transaction, and commits it if work returns nil. It takes its turn
// with Hookline's own writes, where a transaction begun on [DB.SQL] has to poll for the lock.
// Work must be short, and of Hookline's methods that write may call only the Tx ones.
func (db *DB) InTx(ctx context.Context, work func(*sql.Tx) error) error {
	return use(ctx, db.writer, func(s *session) error {
		tx, err := s.conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		if err := work(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// Backup writes a consistent copy of the database to a new file, while it stays in use.
// The copy does not hold the encryption key.
func (db *DB) Backup(ctx context.Context, path string) error {
	if err := createPrivate(path); err != nil {
		return err
	}
	if _, err := db.pool.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return syncFile(path)
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Close waits for running statements and closes the database. Close the engine first.
func (db *DB) Close() error {
	db.stop()
	db.background.Wait()
	err := db.pool.Close()
	for _, sessions := range []chan *session{db.writer, db.readers} {
		for range cap(sessions) {
			s := <-sessions
			s.close()
			defer func() { sessions <- s }()
		}
	}
	return err
}

// Run implements the store's database.
func (db *DB) Run(ctx context.Context, statements ...store.Statement) error {
	return use(ctx, db.readers, func(s *session) error { return s.Run(ctx, statements...) })
}

// Write implements the store's database. SQLite has no row locks to wait for.
func (db *DB) Write(ctx context.Context, _ time.Duration, work func(store.Tx) error) error {
	defer db.committed.Raise()
	return use(ctx, db.writer, func(s *session) error { return s.transact(ctx, work) })
}

// Remote implements the store's database.
func (*DB) Remote() bool { return false }

// Borrow implements the store's database.
func (*DB) Borrow(tx any) (store.Conn, error) {
	if tx, ok := tx.(*sql.Tx); ok && tx != nil {
		return borrowed{tx}, nil
	}
	return nil, fmt.Errorf("on SQLite it must be a *sql.Tx, not %T", tx)
}

// Prepare implements the store's database. A transaction already keeps all others out.
func (*DB) Prepare(ctx context.Context, tx store.Tx) error {
	return tx.Run(ctx, store.Statement{SQL: store.MetaTable, Script: true})
}

// Migration implements the store's database.
func (*DB) Migration(int) string { return "" }

// Notify implements the store's database. Other processes on the file find work by polling.
func (*DB) Notify(context.Context, []string) error { return nil }

// Listen implements the store's database.
func (*DB) Listen(ctx context.Context, _ func(string)) error {
	<-ctx.Done()
	return nil
}
