package hookline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/store"
)

// The limits of publishing.
const (
	MaxDataBytes   = 1 << 20
	MaxBatchEvents = 1000
	MaxBatchBytes  = 16 << 20

	maxNameBytes = 512 // of a subject or an idempotency key
)

// NewEvent is an event to publish.
type NewEvent struct {
	// Type is dot-separated words, such as "booking.created".
	Type string `json:"type"`
	// Data is a JSON object. Receivers get these very bytes.
	Data json.RawMessage `json:"data"`
	// Subject names what the event is about, and is the handle for cancelling and erasing.
	Subject string `json:"subject,omitempty"`
	// DeliverAt, if in the future, makes the event wait. It goes to the subscriptions that match then.
	DeliverAt time.Time `json:"deliver_at,omitzero"`
	// IdempotencyKey makes a repeat return the first event. With other content it gives [ErrConflict].
	IdempotencyKey string `json:"idempotency_key,omitempty"`
}

// Tx is a transaction of the application's on Hookline's database: a *sql.Tx or, on
// PostgreSQL, also a pgx.Tx. No Go type covers both, so any other value is refused when used.
type Tx any

// Publish returns once the event and its deliveries are on disk. It keeps no part of event.
func (e *Engine) Publish(ctx context.Context, scope string, event NewEvent) (Event, error) {
	published, _, err := e.publish(ctx, e.node.DB, scope, []NewEvent{event}, e.node.Publish)
	if err != nil {
		return Event{}, err
	}
	return published[0], nil
}

// PublishBatch publishes all of the events or none.
func (e *Engine) PublishBatch(ctx context.Context, scope string, events []NewEvent) ([]Event, error) {
	published, at, err := e.publish(ctx, e.node.DB, scope, events, e.node.Publish)
	if field, ok := errors.AsType[*FieldError](err); ok && at >= 0 {
		field.Field = fmt.Sprintf("events[%d].%s", at, field.Field)
	}
	return published, err
}

// PublishTx writes the event in the application's transaction: it is sent after the commit,
// to the subscriptions that existed when it was written, and never after a rollback.
// A [FieldError] or [ErrOff] leaves the transaction usable.
func (e *Engine) PublishTx(ctx context.Context, tx Tx, scope string, event NewEvent) (Event, error) {
	conn, err := e.borrow(tx)
	if err != nil {
		return Event{}, err
	}
	published, _, err := e.publish(ctx, conn, scope, []NewEvent{event}, func(ctx context.Context, rows []*store.Event) ([]*store.Event, error) {
		if rows[0].State == store.EventRouted {
			rows[0].State = store.EventPending
		}
		defer e.node.Expect()
		row, err := store.PutEvent(ctx, conn, rows[0], e.node.KeptSince())
		if errors.Is(err, store.ErrKeyReused) {
			err = &dispatch.KeyReusedError{}
		}
		return []*store.Event{row}, err
	})
	if err != nil {
		return Event{}, err
	}
	return published[0], nil
}

func (e *Engine) borrow(tx Tx) (store.Conn, error) {
	conn, err := e.node.DB.Borrow(tx)
	return conn, inField("tx", err)
}

// publish checks events and has them stored. With an error, at is the event to blame, or -1.
func (e *Engine) publish(ctx context.Context, c store.Conn, scope string, events []NewEvent,
	save func(context.Context, []*store.Event) ([]*store.Event, error),
) (published []Event, at int, err error) {
	if err := e.allowPublish(ctx, c, scope); err != nil {
		return nil, -1, err
	}
	var trace string
	if hook := e.config.Hooks.Publish; hook != nil {
		var done func(error)
		if trace, done = hook(ctx, scope, len(events)); done != nil {
			defer func() { done(err) }()
		}
	}
	if err := checkBatch(events); err != nil {
		return nil, -1, err
	}
	rows := make([]*store.Event, len(events))
	for i := range events {
		if rows[i], err = e.eventRow(scope, &events[i], trace); err != nil {
			return nil, i, err
		}
	}
	stored, err := save(ctx, rows)
	if reused, ok := errors.AsType[*dispatch.KeyReusedError](err); ok {
		return nil, reused.Index, refuse(ErrConflict, "idempotency_key", "was already used for an event with other content")
	} else if err != nil {
		return nil, -1, err
	}
	published = make([]Event, len(stored))
	for i, row := range stored {
		published[i], _ = showEvent(row)
		published[i].Repeat = row.ID != rows[i].ID
	}
	return published, -1, nil
}

func (e *Engine) allowPublish(ctx context.Context, c store.Conn, scope string) error {
	switch {
	case e.config.Off && e.actor.may(ActionPublish):
		return ErrOff
	case scope == SystemScope:
		return refuse(ErrForbidden, "scope", "%s is reserved for Hookline's own events", scope)
	}
	return e.allowOn(ctx, c, scope, ActionPublish)
}

func checkBatch(events []NewEvent) error {
	size := 0
	for i := range events {
		size += len(events[i].Data)
	}
	switch {
	case len(events) == 0:
		return invalid("events", "is empty")
	case len(events) > MaxBatchEvents:
		return refuse(ErrTooLarge, "events", "holds %d events, and the limit is 1,000", len(events))
	case len(events) > 1 && size > MaxBatchBytes:
		return refuse(ErrTooLarge, "events", "holds more than 16 MiB of data")
	}
	return nil
}

func (e *Engine) eventRow(scope string, in *NewEvent, trace string) (*store.Event, error) {
	row := &store.Event{
		Scope: scope, Type: in.Type, Subject: in.Subject, Key: in.IdempotencyKey,
		State: store.EventRouted, Trace: trace, Data: bytes.Trim(in.Data, " \t\r\n"),
	}
	if len(row.Data) > MaxDataBytes {
		return nil, refuse(ErrTooLarge, "data", "has %d bytes, and the limit is 1 MiB", len(row.Data))
	}
	err := cmp.Or(checkText("subject", in.Subject, maxNameBytes), checkText("idempotency_key", in.IdempotencyKey, maxNameBytes),
		inField(e.node.CheckEvent(row)))
	if err != nil {
		return nil, err
	}
	row.ID, row.Data = e.node.Clock.NewID(), bytes.Clone(row.Data)
	row.DueAt = e.node.Clock.Now()
	if at := in.DeliverAt; !at.IsZero() {
		if row.DeliverAt = at.UnixMicro(); at.UTC().Year() > 9999 || row.DeliverAt <= 0 {
			return nil, invalid("deliver_at", "must be between the years 1970 and 9999")
		}
		if row.DeliverAt > row.DueAt {
			row.DueAt, row.State = row.DeliverAt, store.EventScheduled
		}
	}
	return row, nil
}
