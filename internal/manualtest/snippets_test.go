package manualtest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/portal"
	"github.com/hookline/hookline/postgres"
	"github.com/hookline/hookline/sqlite"
	"github.com/hookline/hookline/telemetry"
)

// These are only compiled.
var (
	_ = func() (*sqlite.DB, error) {
		db, err := sqlite.Open("data/app.db")
		return db, err
	}
	_ = func(ctx context.Context) (*postgres.DB, error) {
		db, err := postgres.Open(ctx, "postgres://app@localhost/app")
		return db, err
	}
	_ = func(ctx context.Context, db hookline.Database, key string) error {
		engine, err := hookline.New(ctx, db, hookline.Config{EncryptionKey: key})
		if err != nil {
			return err
		}
		defer engine.Close()
		return engine.Run(ctx)
	}
	_ = func(ctx context.Context, db hookline.Database, config hookline.Config, tracerProvider trace.TracerProvider, registry prometheus.Registerer) (*hookline.Engine, error) {
		metrics := telemetry.NewMetrics()
		config.Hooks = telemetry.Hooks(metrics, tracerProvider)
		engine, err := hookline.New(ctx, db, config)
		if err != nil {
			return nil, err
		}
		metrics.Watch(engine) // adds the gauges
		registry.MustRegister(metrics)
		return engine, nil
	}
)

func book(ctx context.Context, db *sqlite.DB, engine *hookline.Engine) error {
	return db.InTx(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO bookings (id) VALUES (42)`); err != nil {
			return err
		}
		_, err := engine.PublishTx(ctx, tx, "acme", hookline.NewEvent{
			Type: "booking.created", Subject: "booking/42", Data: []byte(`{"bookingId":42}`),
		})
		return err
	})
}

func actorFor(user, organisation string) hookline.Actor {
	return hookline.Actor{
		Role: hookline.RoleAdmin, Scope: organisation,
		Authorize: func(ctx context.Context, db hookline.Querier, scope string, _ hookline.Action) error {
			var role string
			err := db.QueryRow(ctx, `SELECT role FROM members WHERE id = $1 AND organisation = $2 FOR SHARE`, user, scope).Scan(&role)
			if errors.Is(err, sql.ErrNoRows) || err == nil && role != "admin" {
				return hookline.ErrForbidden
			}
			return err
		},
	}
}

func mount(mux *http.ServeMux, engine *hookline.Engine, signedIn func(*http.Request) (user, organisation string, ok bool)) {
	authenticate := func(r *http.Request) (hookline.Actor, error) {
		user, organisation, ok := signedIn(r)
		if !ok {
			return hookline.Actor{}, hookline.ErrUnauthenticated
		}
		return actorFor(user, organisation), nil
	}
	rest := http.StripPrefix("/hooks", api.New(engine, api.Options{Authenticate: authenticate}))
	mux.Handle("/hooks/", http.NewCrossOriginProtection().Handler(rest))
	mux.Handle("/webhooks/", portal.New(engine, portal.Options{BasePath: "/webhooks", Authenticate: authenticate}))
}

func linkToPortal(ctx context.Context, mux *http.ServeMux, engine *hookline.Engine) (string, error) {
	mux.Handle("/webhooks/", portal.New(engine, portal.Options{BasePath: "/webhooks"}))

	signIn, err := engine.CreateLink(ctx, "acme")
	if err != nil {
		return "", err
	}
	return portal.Link("https://app.example.com/webhooks", signIn.Token), nil
}

func TestReminder(t *testing.T) {
	engine := hooklinetest.New(t, hookline.Config{})
	receiver, _ := engine.Subscribe(t, "acme", "booking.*")

	reminder := hookline.NewEvent{Type: "booking.starts_soon", Data: []byte(`{}`), DeliverAt: time.Now().Add(time.Hour)}
	if _, err := engine.Publish(t.Context(), "acme", reminder); err != nil {
		t.Fatal(err)
	}
	engine.Clock.Advance(time.Hour)

	if body := receiver.Next(t).Body; !bytes.Contains(body, []byte("booking.starts_soon")) {
		t.Errorf("got %s", body)
	}
}
