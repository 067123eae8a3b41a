// Package pgtest runs real PostgreSQL and PgBouncer servers on loopback.
//
// Tests call [URL], [Private] and [Bouncer], which clean up after themselves and
// treat a missing program as [testenv.Check] does. Benchmarks and other programs
// call [Start] and [StartPooler]. The package keeps no goroutine running, so leak
// checks need no exception for it.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testenv"
)

const serverVariable = "HOOKLINE_TEST_POSTGRES"

// shared is the cluster behind URL, started by the first test that needs it.
var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs a package's tests and removes the shared cluster before the test
// binary exits. Without it, that happens just after the exit on Unix and never
// on Windows.
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	code := m.Run()
	if shared.cluster != nil {
		if err := shared.cluster.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return 1
		}
	}
	return code
}

// URL returns the URL of an empty database that is dropped when the test ends.
// It is on the server whose URL is in HOOKLINE_TEST_POSTGRES, or else on a cluster
// without fsync that the whole test binary shares.
func URL(t testing.TB) string {
	t.Helper()
	server, err := sharedServer()
	testenv.Check(t, err)
	ctx := context.WithoutCancel(t.Context()) // The test's own ends before clean-up.
	database, drop, err := CreateDatabase(ctx, server)
	testenv.Check(t, err)
	cleanUp(t, func() error { return drop(ctx) })
	return database
}

// Private starts a cluster that the test may stop, crash and restart.
func Private(t testing.TB, options Options) *Cluster {
	t.Helper()
	cluster, err := Start(t.Context(), options)
	testenv.Check(t, err)
	cleanUp(t, cluster.Close)
	return cluster
}

// Bouncer returns a URL that reaches database through PgBouncer in transaction mode.
func Bouncer(t testing.TB, database string) string {
	t.Helper()
	pooler, err := StartPooler(t.Context(), database)
	testenv.Check(t, err)
	cleanUp(t, pooler.Close)
	return pooler.URL()
}

func sharedServer() (string, error) {
	if server := os.Getenv(serverVariable); server != "" {
		return server, nil
	}
	shared.once.Do(func() {
		shared.cluster, shared.err = Start(context.Background(), Options{
			Settings: []string{"fsync=off", "full_page_writes=off"},
		})
	})
	if shared.err != nil {
		return "", fmt.Errorf("%s is unset and %w", serverVariable, shared.err)
	}
	return shared.cluster.URL(), nil
}

func cleanUp(t testing.TB, release func() error) {
	t.Cleanup(func() {
		if err := release(); err != nil {
			t.Error("pgtest:", err)
		}
	})
}
