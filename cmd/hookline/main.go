// Hookline sends webhooks: signed, retried, logged, and never to a private address.
// Run "hookline demo" to see it work, and "hookline --help" for the rest.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/hookline/hookline/internal/cli"
)

// version is set by release builds.
var version string

func main() {
	go paceCollector()
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	os.Exit(cli.Run(untilSignal(), os.Args[1:], cli.Process{
		Version: version, Getenv: os.Getenv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}))
}

// untilSignal returns a context that the first signal ends. A second ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(1)
	}()
	return ctx
}
