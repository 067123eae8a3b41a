//go:build unix

package faults

import (
	"context"
	"flag"
	"log"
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
	must(flag.Set("test.parallel", "64"))
	var err error
	scratch, err = os.MkdirTemp("", "hookline-faults-")
	must(err)
	dismiss, err := servetest.IfOrphaned(`sleep 1; rm -rf "$1"`, scratch)
	must(err)
	code := pgtest.Main(m)
	must(os.RemoveAll(scratch))
	dismiss()
	os.Exit(code)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
