package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
)

// keepAbove is the number of seeded rows from which a store serves every round of its case.
// Seeding it again would take long, and what a round adds matters little beside it.
const keepAbove = 50_000

// storage is a data directory and, for senders on PostgreSQL, a database.
type storage struct {
	cleanUps
	dir, url string
	seeded   string // the id of the subscription in seedScope
}

func onPostgres(sender string) bool { return sender == riverSender || sender == postgresSender }

// findStorage gives the run an empty store or a seeded one.
func (r *run) findStorage(ctx context.Context) (err error) {
	key := cell{r.Name, r.sender}
	if r.store = r.lab.kept[key]; r.store != nil {
		return nil
	}
	s := &storage{}
	if r.store = s; r.SeedRows > keepAbove {
		r.lab.kept[key] = s
	} else {
		r.onClose(s.close)
	}
	if s.dir, err = os.MkdirTemp(r.lab.dir, "data"); err != nil {
		return err
	}
	s.onClose(func() error { return os.RemoveAll(s.dir) })
	if onPostgres(r.sender) {
		var drop func(context.Context) error
		if s.url, drop, err = pgtest.CreateDatabase(ctx, r.lab.cluster.URL()); err != nil {
			return err
		}
		s.onClose(func() error { return drop(context.WithoutCancel(ctx)) })
	}
	if r.Seed == nil {
		return nil
	}
	return r.sow(ctx)
}

func (l *lab) dropKept() (err error) {
	for _, s := range l.kept {
		err = errors.Join(err, s.close())
	}
	clear(l.kept)
	return err
}

func (s *storage) file() string { return filepath.Join(s.dir, "hookline.db") }

// source returns the arguments of [sql.Open].
func (s *storage) source() (driver, name string) {
	if s.url != "" {
		return "pgx", s.url
	}
	return "sqlite", s.file() + "?_pragma=busy_timeout(5000)"
}

// spell turns PostgreSQL's table names into the store's.
func (s *storage) spell(query string) string {
	if s.url != "" {
		return query
	}
	return strings.ReplaceAll(query, "hookline.", "hookline_")
}

func (s *storage) number(ctx context.Context, query string) (float64, error) {
	driver, name := s.source()
	return queryOne[float64](ctx, driver, name, s.spell(query))
}

func queryOne[T any](ctx context.Context, driver, name, query string) (value T, err error) {
	db, err := sql.Open(driver, name)
	if err != nil {
		return value, err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, query).Scan(&value)
	return value, err
}

func (s *storage) execute(ctx context.Context, statements ...string) error {
	db, err := sql.Open(s.source())
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, s.spell(statement)); err != nil {
			return err
		}
	}
	return nil
}

// size returns the bytes in the database, or in SQLite's file with its log.
func (s *storage) size(ctx context.Context) (size float64, err error) {
	if s.url != "" {
		return s.number(ctx, "SELECT pg_database_size(current_database())")
	}
	for _, path := range []string{s.file(), s.file() + "-wal"} {
		info, err := os.Stat(path)
		if err != nil {
			return 0, err
		}
		size += float64(info.Size())
	}
	return size, nil
}

// embedded is an engine in this process.
type embedded struct {
	*hookline.Engine
	db interface {
		hookline.Database
		Close() error
	}
}

// embed opens an engine on the run's store. It sends nothing until it is started.
func (r *run) embed(ctx context.Context) (e *embedded, err error) {
	e = &embedded{}
	if r.store.url != "" {
		e.db, err = postgres.Open(ctx, r.store.url)
	} else {
		e.db, err = sqlite.Open(r.store.file())
	}
	if err != nil {
		return nil, err
	}
	e.Engine, err = hookline.New(ctx, e.db, hookline.Config{
		EncryptionKey: servetest.EncryptionKey, PrivateTargets: r.privateTargets(),
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		return nil, errors.Join(err, e.db.Close())
	}
	return e, nil
}

func (e *embedded) start(ctx context.Context) {
	go func() { _ = e.Run(ctx) }() // fails only if it is running already
}

func (e *embedded) close() error {
	e.Close()
	return e.db.Close()
}
