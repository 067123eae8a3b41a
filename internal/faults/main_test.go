//go:build unix

package faults

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/servetest"
)

// scratch holds the binary and every SQLite store, and is removed however the tests end.
var scratch string

// binary is built by the first test that needs it.
var binary = sync.OnceValues(func() (string, error) { return servetest.Build(context.Background(), scratch) })

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so all run at once unless the command line says otherwise.
	err := flag.Set("test.parallel", "64")
	if err == nil {
		scratch, err = os.MkdirTemp("", "hookline-faults-")
	}
	if err == nil {
		_, err = servetest.IfOrphaned(`sleep 1; rm -rf "$1"`, scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	pgtest.Main(m)
}
