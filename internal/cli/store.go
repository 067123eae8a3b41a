package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	driver "modernc.org/sqlite"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
)

const (
	storeFile = "hookline.db"
	// postgresPatience is for a database that starts beside Hookline.
	postgresPatience = 10 * time.Second
)

// storeSettings say where the data is.
type storeSettings struct {
	DataDir     string `setting:"text" default:"./hookline-data" help:"Folder of the SQLite file and any generated key."`
	DatabaseURL string `setting:"text" placeholder:"URL" help:"A postgres:// URL, to use PostgreSQL instead of SQLite."`
}

type database interface {
	hookline.Database
	Close() error
}

func (s *storeSettings) file() string    { return filepath.Join(s.DataDir, storeFile) }
func (s *storeSettings) keyFile() string { return s.file() + ".key" }

// open opens the store, which it creates if need be, for use with an encryption key or none.
func (s *storeSettings) open(ctx context.Context, encryptionKey string, log *slog.Logger) (database, error) {
	if s.DatabaseURL == "" {
		return s.openSQLite()
	}
	location, err := postgresURL(s.DatabaseURL)
	if err != nil {
		return nil, err
	}
	if encryptionKey == "" {
		return nil, badSetting("encryption_key", "is required with PostgreSQL; make one with: openssl rand -base64 32")
	}
	return openPostgres(ctx, location, log)
}

// mustExist keeps a mistyped folder from becoming a new, empty store.
func (s *storeSettings) mustExist() error {
	if _, err := os.Stat(s.file()); err != nil && s.DatabaseURL == "" {
		return badSetting("data_dir", "holds no store: %v", err)
	}
	return nil
}

// tuneForSQLite makes the settings that hold for the whole process, which the library leaves to its host.
var tuneForSQLite = sync.OnceFunc(func() {
	_, _ = driver.Fdatasync(true) // as durable as fsync, and quicker; fails only where the system has none
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) // the writer keeps one while it waits for the disk
	}
})

func (s *storeSettings) openSQLite() (*sqlite.DB, error) {
	tuneForSQLite()
	// An empty folder was made for Hookline; any other may be shared, and keeps its mode.
	if files, err := os.ReadDir(s.DataDir); err == nil && len(files) == 0 {
		_ = os.Chmod(s.DataDir, 0o700) // a volume may have another owner; the files are private anyway
	}
	db, err := sqlite.Open(s.file())
	if err != nil {
		return nil, badSetting("data_dir", "%v", err)
	}
	return db, nil
}

func postgresURL(text string) (string, error) {
	u, err := url.Parse(text)
	// An @ in the path means that part of a password was taken for the host.
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return "", badSetting("database_url", "must be like postgres://user:password@host/database, with special characters percent-encoded; for SQLite, leave it unset")
	}
	return u.Scheme + text[len(u.Scheme):], nil
}

// openPostgres rewords pgx's errors, which quote the URL or its login.
func openPostgres(ctx context.Context, location string, log *slog.Logger) (*postgres.DB, error) {
	deadline := time.Now().Add(postgresPatience)
	for first := true; ; first = false {
		db, err := postgres.Open(ctx, location)
		if errors.As(err, new(*pgconn.ParseConfigError)) {
			return nil, badSetting("database_url", "has a port or a parameter that is not valid")
		}
		failure, ok := errors.AsType[*pgconn.ConnectError](err)
		if !ok {
			return db, err
		}
		const classLogin, noDatabase = "28", "3D000"
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, classLogin) {
			return nil, badSetting("database_url", "PostgreSQL refused the login; check the user, the password and pg_hba.conf")
		} else if ok && refusal.Code == noDatabase {
			return nil, badSetting("database_url", "%s", refusal.Message)
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("cannot reach PostgreSQL at HOOKLINE_DATABASE_URL: %w", failure.Unwrap())
		}
		if first {
			log.Warn("waiting for PostgreSQL", "error", failure.Unwrap())
		}
		if err := sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
