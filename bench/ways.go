package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"

	"github.com/jackc/pgx/v5"
	"github.com/valyala/fasthttp"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/sqlite"
)

// A way opens one of the ways in which events reach a sender.
type way func(context.Context, *run) (inlet, error)

// sendFunc publishes for one of the publishers, and keeps no part of events.
type sendFunc func(ctx context.Context, publisher int, scope string, events []hookline.NewEvent) error

// An inlet has had all its events accepted once it is closed.
type inlet struct {
	send sendFunc
	cleanUps
}

func overHTTP(_ context.Context, r *run) (inlet, error) { return inlet{send: r.post}, nil }

func (r *run) post(_ context.Context, publisher int, scope string, events []hookline.NewEvent) error {
	resource, before, after := "events", "", ""
	if len(events) > 1 {
		resource, before, after = "events/batch", `{"events":[`, "]}"
	}
	return r.call(http.MethodPost, r.url(publisher, scope, resource), func(req *fasthttp.Request) {
		req.AppendBodyString(before)
		for i := range events {
			if i > 0 {
				req.AppendBodyString(",")
			}
			req.AppendBodyString(opening(&events[i]))
			req.AppendBody(events[i].Data)
			req.AppendBodyString("}")
		}
		req.AppendBodyString(after)
	})
}

// opening returns an event's JSON up to its data. An encoder would scan the data, on the sender's cores.
func opening(e *hookline.NewEvent) string {
	if e.IdempotencyKey != "" {
		return `{"type":"` + e.Type + `","idempotency_key":"` + e.IdempotencyKey + `","data":`
	}
	return `{"type":"` + e.Type + `","data":`
}

func throughLibrary(_ context.Context, r *run) (inlet, error) {
	return inlet{send: func(ctx context.Context, _ int, scope string, events []hookline.NewEvent) (err error) {
		if len(events) == 1 {
			_, err = r.engine.Publish(ctx, scope, events[0])
		} else {
			_, err = r.engine.PublishBatch(ctx, scope, events)
		}
		return err
	}}, nil
}

func inTransaction(ctx context.Context, r *run) (inlet, error) {
	publish := func(ctx context.Context, tx hookline.Tx, scope string, event hookline.NewEvent) error {
		_, err := r.engine.PublishTx(ctx, tx, scope, event)
		return err
	}
	if db, ok := r.engine.db.(*sqlite.DB); ok {
		return inlet{send: func(ctx context.Context, _ int, scope string, events []hookline.NewEvent) error {
			return db.InTx(ctx, func(tx *sql.Tx) error { return publish(ctx, tx, scope, events[0]) })
		}}, nil
	}
	return r.onConnections(ctx, func(ctx context.Context, conn *pgx.Conn, scope string, event hookline.NewEvent) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return publish(ctx, tx, scope, event) })
	})
}

func throughSQL(ctx context.Context, r *run) (inlet, error) {
	return r.onConnections(ctx, func(ctx context.Context, conn *pgx.Conn, scope string, event hookline.NewEvent) error {
		_, err := conn.Exec(ctx, "SELECT hookline.publish($1, $2, $3)", scope, event.Type, string(event.Data))
		return err
	})
}

// onConnections gives each publisher its own connection to PostgreSQL, opened before the clock starts.
func (r *run) onConnections(ctx context.Context, publish func(context.Context, *pgx.Conn, string, hookline.NewEvent) error) (in inlet, err error) {
	conns := make([]*pgx.Conn, r.Publishers)
	for i := range conns {
		if conns[i], err = pgx.Connect(ctx, r.store.url); err != nil {
			return in, errors.Join(err, in.close())
		}
		in.onClose(func() error { return conns[i].Close(ctx) })
	}
	in.send = func(ctx context.Context, publisher int, scope string, events []hookline.NewEvent) error {
		return publish(ctx, conns[publisher], scope, events[0])
	}
	return in, nil
}

// throughCLI streams to one command, and so into one scope.
func throughCLI(ctx context.Context, r *run) (in inlet, err error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, r.lab.binary, "publish", "--scope", r.scope(0))
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOOKLINE_URL="+r.nodes[0].URL(), "HOOKLINE_API_KEY="+servetest.APIKey), &complaints
	lines, err := cmd.StdinPipe()
	if err != nil {
		return in, err
	}
	in.onClose(func() error {
		if err := errors.Join(lines.Close(), cmd.Wait()); err != nil {
			return fmt.Errorf("hookline publish: %w: %s", err, &complaints)
		}
		return nil
	})
	in.send = func(_ context.Context, _ int, _ string, events []hookline.NewEvent) error {
		_, err := fmt.Fprintf(lines, "%s%s}\n", opening(&events[0]), []byte(events[0].Data))
		return err
	}
	return in, cmd.Start()
}
