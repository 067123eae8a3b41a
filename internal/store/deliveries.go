package store

import (
	"context"
	"fmt"
	"slices"
)

// Delivery is a delivery as the log shows it.
type Delivery struct {
	ID, Subscription, Event ID
	Type, Subject           string
	State                   State
	DueAt, StartedAt        int64
	EventDueAt              int64
	Attempts                int
	Log                     Log
}

func (d *Delivery) fields() []any {
	return []any{&d.ID, &d.Subscription, &d.Event, &d.Type, &d.Subject, &d.State, &d.DueAt, &d.StartedAt, &d.EventDueAt, &d.Attempts, &d.Log}
}

// shownDeliveries selects the deliveries in the scope $2 whose event is kept and whose subscription exists.
const shownDeliveries = `SELECT d.id, d.subscription_id, d.event_id, e.type, e.subject, d.state, d.due_at, d.started_at, e.due_at, d.attempts, d.log
	FROM hookline.deliveries d CROSS JOIN hookline.events e CROSS JOIN hookline.subscriptions s
	WHERE e.id = d.event_id AND e.scope || '' = $2 AND s.id = d.subscription_id AND s.status <> 'deleted' AND ` + kept

// GetDelivery returns one delivery of the scope.
func GetDelivery(ctx context.Context, c Conn, scope string, id ID, keptSince int64) (Delivery, error) {
	return one(ctx, c, (*Delivery).fields, statement(shownDeliveries+` AND d.id = $3`, keptSince, scope, id))
}

// EventDeliveries returns the deliveries of one event.
func EventDeliveries(ctx context.Context, c Conn, scope string, event ID, keptSince int64) ([]Delivery, error) {
	found, err := list(ctx, c, (*Delivery).fields, statement(shownDeliveries+` AND d.id BETWEEN $3 AND $4`,
		keptSince, scope, firstDelivery(event), lastDelivery(event)))
	return slices.DeleteFunc(found, func(d Delivery) bool { return d.Event != event }), err
}

// ListDeliveries returns a subscription's deliveries in any of the states.
func ListDeliveries(ctx context.Context, c Conn, scope string, subscription ID, states []State, p Page, keptSince int64) ([]Delivery, error) {
	var found []Delivery
	var statements []Statement
	for _, state := range states {
		statements = append(statements, into(&found, (*Delivery).fields, statement(fmt.Sprintf(
			`%s AND d.state = '%s' AND d.subscription_id == $3 AND d.id < $4 ORDER BY d.subscription_id DESC, d.id DESC LIMIT $5`,
			shownDeliveries, state), keptSince, scope, subscription, p.Before, p.Limit)))
	}
	if err := c.Run(ctx, statements...); err != nil {
		return nil, err
	}
	// A delivery that moved on between two statements was read twice; the later reading stands.
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b Delivery) int { return b.ID.Compare(a.ID) })
	found = slices.CompactFunc(found, func(a, b Delivery) bool { return a.ID == b.ID })
	return found[:min(len(found), p.Limit)], nil
}

const newRun = `state = 'requeued', due_at = 0, run_start = d.attempts`

// Resend gives a finished delivery a new run of attempts, and reports whether it was finished.
func Resend(ctx context.Context, tx Tx, id ID) (bool, error) {
	return exists(ctx, tx, statement(`UPDATE hookline.deliveries AS d SET `+newRun+`
		WHERE d.id = $1 AND d.state || '' IN ('delivered', 'failed', 'skipped') RETURNING 1`, id))
}

// Requeue makes a subscription owed the events again, except those delivered or
// still pending, and returns how many it queued.
func Requeue(ctx context.Context, tx Tx, subscription ID, events []ID) (int, error) {
	return count(ctx, tx, bulk(`INSERT INTO hookline.deliveries AS d (id, subscription_id, event_id, state)
		SELECT batch.id, batch.subscription, batch.event, 'requeued' FROM batch WHERE true
		ON CONFLICT (id) DO UPDATE SET `+newRun+` WHERE d.state IN ('failed', 'skipped') RETURNING 1`,
		column("id", events, func(e ID) ID { return DeliveryID(e, subscription) }),
		column("subscription", events, func(ID) ID { return subscription }),
		column("event", events, itself)))
}

// Owed is an unfinished delivery and the type of its event.
type Owed struct {
	ID   ID
	Type string
}

// ListOwed pages through one of a subscription's queues in order of id.
func ListOwed(ctx context.Context, c Conn, subscription ID, state State, after ID, limit int) ([]Owed, error) {
	return list(ctx, c, func(o *Owed) []any { return []any{&o.ID, &o.Type} }, statement(fmt.Sprintf(
		`SELECT d.id, COALESCE(e.type, '') FROM hookline.deliveries d LEFT JOIN hookline.events e ON e.id = d.event_id
		WHERE d.state = '%s' AND d.subscription_id == $1 AND d.id > $2 ORDER BY d.subscription_id, d.id LIMIT $3`, state),
		subscription, after, limit))
}
