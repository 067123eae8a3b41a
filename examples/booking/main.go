// Booking is a small application that embeds Hookline: its bookings and their
// events commit in one transaction, and its own tables say who may manage webhooks.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hookline/hookline"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8090", "the address to serve")
	location := flag.String("database", "hookline-data/booking.db", "a SQLite file, or a postgres:// URL")
	enabled := flag.Bool("webhooks", false, "send webhooks")
	private := flag.String("private-targets", "", "private addresses that webhooks may reach, such as 127.0.0.1:9000")
	flag.Parse()

	config := webhookConfig(*enabled)
	config.PrivateTargets, config.EncryptionKey = *private, os.Getenv("HOOKLINE_ENCRYPTION_KEY")
	if err := run(*listen, *location, config); err != nil {
		slog.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func run(listen, location string, config hookline.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := openDatabase(ctx, location)
	if err != nil {
		return err
	}
	defer db.close() //nolint:errcheck // all that was committed is on disk
	engine, err := hookline.New(ctx, db.shared, config)
	if err != nil {
		return err
	}
	defer engine.Close()
	go engine.Run(context.Background()) //nolint:errcheck // it fails only when called twice

	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	slog.Info("serving", "address", listener.Addr(), "webhooks", !config.Off)
	server := &http.Server{Handler: (&app{db, engine}).handler(), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return errors.Join(err, server.Shutdown(context.Background()))
}

// app is the application: its database, and the engine that shares it.
type app struct {
	db       *database
	webhooks *hookline.Engine
}
