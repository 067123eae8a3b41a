package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
)

//go:embed schema.sql
var schema string

// database is one database, as the application and as Hookline see it.
type database struct {
	sql    *sql.DB
	shared hookline.Database
	inTx   func(context.Context, func(*sql.Tx) error) error
	close  func() error
}

func openDatabase(ctx context.Context, location string) (db *database, err error) {
	if strings.Contains(location, "://") {
		db, err = openPostgres(ctx, location)
	} else {
		db, err = openSQLite(location)
	}
	if err != nil {
		return nil, err
	}
	if _, err := db.sql.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func openSQLite(path string) (*database, error) {
	db, err := sqlite.Open(path)
	if err != nil {
		return nil, err
	}
	return &database{sql: db.SQL(), shared: db, inTx: db.InTx, close: db.Close}, nil
}

func openPostgres(ctx context.Context, url string) (*database, error) {
	db, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDBFromPool(db.Pool())
	inTx := func(ctx context.Context, work func(*sql.Tx) error) error {
		tx, err := pool.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		if err := work(tx); err != nil {
			return err
		}
		return tx.Commit()
	}
	return &database{sql: pool, shared: db, inTx: inTx, close: func() error { return errors.Join(pool.Close(), db.Close()) }}, nil
}
