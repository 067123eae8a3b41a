// Package enginetest runs one test on both stores.
package enginetest

import (
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/postgres"
)

// Each runs test in parallel on an empty SQLite database and an empty PostgreSQL one.
func Each(t *testing.T, test func(t *testing.T, db hookline.Database)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, hooklinetest.SQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t, pgtest.URL(t)))
	})
}

// Postgres opens the database at a URL until the test ends.
func Postgres(t testing.TB, url string) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}
