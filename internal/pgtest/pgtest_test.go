package pgtest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func connect(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	testenv.Check(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

// value runs statements and returns the first value that the last one gives.
func value(t *testing.T, conn *pgconn.PgConn, statements string) string {
	t.Helper()
	results, err := conn.Exec(t.Context(), statements).ReadAll()
	testenv.Check(t, err)
	return string(results[len(results)-1].Rows[0][0])
}

func TestURLGivesEachTestItsOwnDatabase(t *testing.T) {
	defer goleak.VerifyNone(t)
	const create = "CREATE TABLE mine (); SELECT current_database()"
	outer := connect(t, pgtest.URL(t))
	value(t, outer, create)

	var name string
	t.Run("left connected", func(inner *testing.T) {
		name = value(inner, connect(t, pgtest.URL(inner)), create)
	})
	if value(t, outer, "SELECT count(*) FROM pg_database WHERE datname = '"+name+"'") != "0" {
		t.Error("the database outlived its test")
	}
}

func TestURLUsesTheNamedServer(t *testing.T) {
	cluster := pgtest.Private(t, pgtest.Options{Settings: []string{"cluster_name=named", "fsync=off"}})
	t.Setenv("HOOKLINE_TEST_POSTGRES", cluster.URL()+"&application_name=two%20words")
	got := value(t, connect(t, pgtest.URL(t)), "SELECT current_setting('cluster_name') || ', ' || current_setting('application_name')")
	if want := "named, two words"; got != want {
		t.Errorf("connected to %q, want %q", got, want)
	}
}

func TestClusterStopsCrashesAndRestarts(t *testing.T) {
	cluster := pgtest.Private(t, pgtest.Options{})
	url, err := cluster.CreateDatabase(t.Context())
	testenv.Check(t, err)
	fsync := value(t, connect(t, url), `
		CREATE TABLE durable AS SELECT 1 AS n;
		CREATE UNLOGGED TABLE fragile AS SELECT 1 AS n;
		SHOW fsync`)
	if fsync != "on" {
		t.Errorf("fsync is %s", fsync)
	}

	// Crash recovery, and only that, empties an unlogged table.
	for _, step := range []struct {
		name string
		end  func() error
		rows string
	}{{"Stop", cluster.Stop, "1 1"}, {"Crash", cluster.Crash, "1 0"}} {
		testenv.Check(t, step.end())
		if _, err := pgconn.Connect(t.Context(), url); err == nil {
			t.Fatalf("connected after %s", step.name)
		}
		testenv.Check(t, cluster.Restart(t.Context()))
		rows := value(t, connect(t, url), "SELECT (SELECT count(*) FROM durable) || ' ' || (SELECT count(*) FROM fragile)")
		if rows != step.rows {
			t.Errorf("after %s the tables have %q rows, want %q", step.name, rows, step.rows)
		}
	}
}

func TestDataDirectoryOutlivesItsCluster(t *testing.T) {
	dir, err := os.MkdirTemp("", "pgtest-") //nolint:usetesting // Only its owner can reach t.TempDir.
	testenv.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })

	first := pgtest.Private(t, pgtest.Options{Dir: dir})
	value(t, connect(t, first.URL()), "CREATE TABLE kept AS SELECT 7 AS n; TABLE kept")
	testenv.Check(t, first.Close())
	second := pgtest.Private(t, pgtest.Options{Dir: dir})
	if got := value(t, connect(t, second.URL()), "TABLE kept"); got != "7" {
		t.Errorf("read %q, want 7", got)
	}
	testenv.Check(t, second.Close())

	_, err = pgtest.Start(t.Context(), pgtest.Options{Dir: dir, Settings: []string{"no_such_setting=1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("a bad setting gave %v, want an error that names it", err)
	}
}

func TestBouncerPoolsByTransaction(t *testing.T) {
	url := pgtest.Bouncer(t, pgtest.URL(t))
	const backend = "SELECT pg_backend_pid()"
	first, second := connect(t, url), connect(t, url)
	if a, b := value(t, first, backend), value(t, second, backend); a != b {
		t.Errorf("idle clients got backends %s and %s, want one shared", a, b)
	}
	if value(t, first, "BEGIN; "+backend) == value(t, second, backend) {
		t.Error("a client got the backend of another's open transaction")
	}
}
