package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// EventState says how far an event has come.
type EventState string

// The states of an event.
const (
	EventRouted    EventState = "routed"    // its deliveries exist
	EventPending   EventState = "pending"   // written in the application's transaction, not routed yet
	EventScheduled EventState = "scheduled" // to be routed at DueAt
	EventCancelled EventState = "cancelled"
	EventRejected  EventState = "rejected" // refused by the catalogue when it came to be routed
)

// SystemScope receives Hookline's own events.
const SystemScope = "_system"

// ErrKeyReused reports an idempotency key that came again with other content.
var ErrKeyReused = errors.New("the idempotency key was already used for an event with other content")

// Event is a row of the events table.
type Event struct {
	ID               ID
	DueAt, DeliverAt int64
	Scope, Type      string
	Subject, Key     string
	State            EventState
	Reason, Trace    string
	Data             []byte
}

const eventColumns = `e.id, e.due_at, e.deliver_at, e.scope, e.type, e.subject, e.idempotency_key, e.state, e.reason, e.trace`

func (e *Event) summary() []any {
	return []any{&e.ID, &e.DueAt, &e.DeliverAt, &e.Scope, &e.Type, &e.Subject, &e.Key, &e.State, &e.Reason, &e.Trace}
}

func (e *Event) fields() []any { return append(e.summary(), &e.Data) }

// Repeats reports whether the event has the content of first.
func (e *Event) Repeats(first *Event) bool {
	return e.Type == first.Type && e.Subject == first.Subject && e.DeliverAt == first.DeliverAt && bytes.Equal(e.Data, first.Data)
}

// notErased is the condition that no erasure covers the event e.
const notErased = `NOT EXISTS (SELECT 1 FROM hookline.erasures x
	WHERE x.scope = e.scope AND x.subject IN ('', e.subject) AND x.id > e.id)`

// kept is the condition that the event e is neither erased nor due before the time in $1.
// The sum keeps the planner from taking it for a range to scan.
const kept = `e.due_at + 0 >= $1 AND ` + notErased

const insertEvent = `INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, trace, data)`

// InsertEvents stores events. A key that is taken gives ErrBusy.
func InsertEvents(events []*Event) Statement {
	return bulk(insertEvent+` SELECT batch.id, batch.due_at, batch.deliver_at, batch.scope, batch.type,
		batch.subject, batch.key, batch.state, batch.trace, batch.data FROM batch`,
		column("id", events, func(e *Event) ID { return e.ID }),
		column("due_at", events, func(e *Event) int64 { return e.DueAt }),
		column("deliver_at", events, func(e *Event) int64 { return e.DeliverAt }),
		column("scope", events, func(e *Event) string { return e.Scope }),
		column("type", events, func(e *Event) string { return e.Type }),
		column("subject", events, func(e *Event) string { return e.Subject }),
		column("key", events, func(e *Event) string { return e.Key }),
		column("state", events, func(e *Event) string { return string(e.State) }),
		column("trace", events, func(e *Event) string { return e.Trace }),
		column("data", events, func(e *Event) []byte { return e.Data }))
}

// KeyHolder is the event that has an idempotency key. One that is no longer Kept must give it up.
type KeyHolder struct {
	Event
	Kept bool
}

func (h *KeyHolder) fields() []any { return append(h.Event.fields(), &h.Kept) }

// KeyHolders finds the events that have the keys of the given ones.
func KeyHolders(holders *[]KeyHolder, events []*Event, keptSince int64) Statement {
	return into(holders, (*KeyHolder).fields, bulk(`SELECT `+eventColumns+`, e.data, e.due_at >= batch.since AND `+notErased+`
		FROM hookline.events e, batch
		WHERE e.id = (SELECT k.id FROM hookline.events k WHERE k.scope = batch.scope AND k.idempotency_key = batch.key AND k.idempotency_key <> '')`,
		column("scope", events, func(e *Event) string { return e.Scope }),
		column("key", events, func(e *Event) string { return e.Key }),
		column("since", events, func(*Event) int64 { return keptSince })))
}

// FreeKey takes the idempotency key from an event that waits to be purged.
func FreeKey(event ID) Statement {
	return statement(`UPDATE hookline.events SET idempotency_key = '' WHERE id = $1`, event)
}

// PutEvent stores one event, or returns the one that it repeats. It waits for an open
// transaction that holds the same key, and a reused key does not abort the caller's.
func PutEvent(ctx context.Context, c Conn, e *Event, keptSince int64) (*Event, error) {
	for {
		inserted, err := exists(ctx, c, statement(insertEvent+` VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
			ON CONFLICT (scope, idempotency_key) WHERE idempotency_key <> '' DO NOTHING RETURNING 1`,
			e.ID, e.DueAt, e.DeliverAt, e.Scope, e.Type, e.Subject, e.Key, e.State, e.Trace, e.Data))
		if err != nil || inserted {
			return e, err
		}
		first, err := one(ctx, c, (*KeyHolder).fields, statement(`SELECT `+eventColumns+`, e.data, `+kept+` FROM hookline.events e
			WHERE e.scope = $2 AND e.idempotency_key = $3 AND e.idempotency_key <> ''`, keptSince, e.Scope, e.Key))
		switch {
		case errors.Is(err, ErrNotFound): // purged in between
		case err != nil:
			return nil, err
		case !first.Kept:
			if err := c.Run(ctx, FreeKey(first.ID)); err != nil {
				return nil, err
			}
		case e.Repeats(&first.Event):
			return &first.Event, nil
		default:
			return nil, ErrKeyReused
		}
	}
}

// GetEvent returns a kept event of the scope, with its data.
func GetEvent(ctx context.Context, c Conn, scope string, id ID, keptSince int64) (Event, error) {
	return one(ctx, c, (*Event).fields, statement(`SELECT `+eventColumns+`, e.data FROM hookline.events e
		WHERE e.id = $2 AND e.scope || '' = $3 AND `+kept, keptSince, id, scope))
}

// EventData returns the data of an event, kept or not.
func EventData(ctx context.Context, c Conn, id ID) ([]byte, error) {
	return one(ctx, c, scalar[[]byte], statement(`SELECT data FROM hookline.events WHERE id = $1`, id))
}

// EventFilter narrows a list of events; empty fields do not.
type EventFilter struct {
	Type, Subject string
	State         EventState
}

// rareType is how many events of a type, in all scopes, are read in place of the scope's own.
const rareType = 2000

// ListEvents returns kept events of the scope, without their data.
func ListEvents(ctx context.Context, c Conn, scope string, f EventFilter, p Page, keptSince int64) ([]Event, error) {
	index, order := `e.scope == $2`, `e.scope DESC`
	switch {
	case f.Subject != "":
		index, order = `e.scope = $2 AND e.subject == $4 AND e.subject <> ''`, `e.subject DESC`
	case f.State != "" && f.State != EventRouted:
		index = `e.state = $5 AND e.state <> 'routed' AND e.scope == $2`
	case f.Type != "":
		common, err := exists(ctx, c, statement(`SELECT 1 FROM hookline.events e WHERE e.type == $1 AND e.id < $2
			ORDER BY e.type DESC, e.id DESC LIMIT 1 OFFSET $3`, f.Type, p.Before, rareType))
		if err != nil {
			return nil, err
		}
		// Each index also holds the other's first column. As a range, that is tested there and chooses no index.
		if index += ` AND e.type BETWEEN $3 AND $3`; !common {
			index, order = `e.type == $3 AND e.scope BETWEEN $2 AND $2`, `e.type DESC`
		}
	}
	return list(ctx, c, (*Event).summary, statement(fmt.Sprintf(`SELECT %s FROM hookline.events e
		WHERE %s AND e.id < $6 AND $3 IN ('', e.type) AND $4 IN ('', e.subject) AND $5 IN ('', e.state) AND %s
		ORDER BY %s, e.id DESC LIMIT $7`, eventColumns, index, kept, order),
		keptSince, scope, f.Type, f.Subject, f.State, p.Before, p.Limit))
}

const cancel = `UPDATE hookline.events AS e SET state = 'cancelled', due_at = $1
	WHERE e.state || '' IN ('scheduled', 'rejected') AND e.deliver_at <> 0 AND ` + notErased

// CancelEvent cancels a scheduled event, and returns 1 if it was still waiting.
func CancelEvent(ctx context.Context, c Conn, scope string, id ID, now int64) (int, error) {
	return count(ctx, c, statement(cancel+` AND e.id = $2 AND e.scope || '' = $3 RETURNING 1`, now, id, scope))
}

// CancelSubject cancels the scheduled events about a subject, of one type if that is given.
func CancelSubject(ctx context.Context, c Conn, scope, subject, eventType string, now int64) (int, error) {
	return count(ctx, c, statement(cancel+` AND e.scope = $2 AND e.subject = $3 AND e.subject <> ''
		AND $4 IN ('', e.type) RETURNING 1`, now, scope, subject, eventType))
}
