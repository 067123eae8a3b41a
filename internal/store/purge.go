package store

import (
	"context"
	"encoding/binary"
	"fmt"
)

// firstID sorts before every id made at the time or later.
func firstID(at int64) (id ID) {
	binary.BigEndian.PutUint64(id[:], uint64(max(at, 0)/1000)<<16)
	return id
}

// Erasure hides the events about a subject, or with none all of a scope's, that were made before it.
type Erasure struct {
	Scope, Subject string
	ID             ID
}

// Erase hides events at once. It locks nothing, so it may stay uncommitted for long.
func Erase(x Erasure) Statement {
	return statement(`INSERT INTO hookline.erasures (scope, subject, id) VALUES ($1, $2, $3)`, x.Scope, x.Subject, x.ID)
}

// DeleteNotices deletes a scope's notices, or only those about one subscription.
func DeleteNotices(scope string, subscription ID) Statement {
	return statement(`DELETE FROM hookline.notices WHERE scope = $1 AND (subscription_id = $2 OR $3)`, scope, subscription, subscription == ID{})
}

// ListErasures returns erasures that are not purged yet.
func ListErasures(ctx context.Context, c Conn, limit int) ([]Erasure, error) {
	return list(ctx, c, func(x *Erasure) []any { return []any{&x.Scope, &x.Subject, &x.ID} },
		statement(`SELECT scope, subject, id FROM hookline.erasures LIMIT $1`, limit))
}

// PurgeErased deletes up to limit events that an erasure hides, and the erasure
// with the last of them. It returns how many rows that was.
func PurgeErased(ctx context.Context, tx Tx, x Erasure, limit int) (int, error) {
	hidden := `e.scope == $1 AND $2 = '' AND e.id < $3 ORDER BY e.scope, e.id`
	if x.Subject != "" {
		hidden = `e.scope = $1 AND e.subject == $2 AND e.subject <> '' AND e.id < $3 ORDER BY e.subject, e.id`
	}
	events, err := lockEvents(ctx, tx, hidden+` LIMIT $4`, x.Scope, x.Subject, x.ID, limit)
	if err != nil {
		return 0, err
	}
	var ended []int
	err = tx.Run(ctx, deleteDeliveriesOf(events, ""), deleteEvents(events),
		into(&ended, scalar, statement(`DELETE FROM hookline.erasures WHERE scope = $1 AND subject = $2 AND id = $3
			AND (SELECT 1 FROM hookline.events e WHERE `+hidden+` LIMIT 1) IS NULL RETURNING 1`, x.Scope, x.Subject, x.ID)))
	return len(events) + len(ended), err
}

// An event in another state is routed before it can expire.
const expired = `e.state IN ('routed', 'cancelled', 'rejected') AND e.due_at < $1 ORDER BY e.state, e.due_at`

// HasExpired reports whether an event fell due before keptSince.
func HasExpired(ctx context.Context, c Conn, keptSince int64) (bool, error) {
	return exists(ctx, c, statement(`SELECT 1 FROM hookline.events e WHERE `+expired+` LIMIT 1`, keptSince))
}

// PurgeExpired deletes up to limit expired events. It returns how many, and
// the subscriptions that were still owed one of them.
func PurgeExpired(ctx context.Context, tx Tx, keptSince int64, limit int) (int, []Subscription, error) {
	events, err := lockEvents(ctx, tx, expired+` LIMIT $2`, keptSince, limit)
	if err != nil {
		return 0, nil, err
	}
	var owed []ID
	seen := map[ID]bool{}
	deliveries := deleteDeliveriesOf(events, `RETURNING subscription_id, state`)
	deliveries.Each = func(row Row) error {
		var d Delivery
		err := row.Scan(&d.Subscription, &d.State)
		if d.State.Owed() && !seen[d.Subscription] {
			owed, seen[d.Subscription] = append(owed, d.Subscription), true
		}
		return err
	}
	if err := tx.Run(ctx, deliveries, deleteEvents(events)); err != nil {
		return 0, nil, err
	}
	subscriptions, err := list(ctx, tx, (*Subscription).fields,
		bulk(selectSubscriptions+`, batch WHERE s.id = batch.id AND s.status <> 'deleted'`, column("id", owed, itself)))
	return len(events), subscriptions, err
}

func deleteDeliveriesOf(events []ID, returning string) Statement {
	return bulk(`DELETE FROM hookline.deliveries AS d USING batch WHERE d.id BETWEEN batch.low AND batch.high AND d.event_id = batch.event `+returning,
		column("low", events, firstDelivery), column("high", events, lastDelivery), column("event", events, itself))
}

func deleteEvents(events []ID) Statement {
	return bulk(`DELETE FROM hookline.events AS e USING batch WHERE e.id = batch.event`, column("event", events, itself))
}

const (
	anyState = `state IN ('probing', 'waiting', 'queued', 'requeued', 'delivered', 'failed', 'skipped', 'probed')`
	// someDelivery is null if the subscription t has no deliveries.
	someDelivery = `(SELECT 1 FROM hookline.deliveries d WHERE ` + anyState + ` AND d.subscription_id = t.id ORDER BY d.state LIMIT 1)`
)

// Leftovers names rows that nothing needs any more.
type Leftovers struct {
	Table      string
	key, where string
	args       []any
}

// LeftBehind lists all that is to be deleted apart from events. Deleted subscriptions and
// unread probes are spared if they date from after settledBy, since a node may still ask for them.
func LeftBehind(now, keptSince, settledBy int64) []Leftovers {
	return []Leftovers{
		{"replays", "id, subscription_id", `subscription_id IN (SELECT id FROM hookline.subscriptions WHERE status = 'deleted')`, nil},
		{"subscriptions", "id", `status = 'deleted' AND updated_at < $1 AND ` + someDelivery + ` IS NULL`, []any{settledBy}},
		{"deliveries", "id", `state = 'probed' AND (probe = 'verification' OR event_id < $1) ORDER BY subscription_id`, []any{firstID(settledBy)}},
		{"notices", "id", `id < $1`, []any{firstID(keptSince)}},
		{"replays", "id, subscription_id", `done = true AND touched_at < $1`, []any{keptSince}},
		{"keys", "id", `expires_at <> 0 AND expires_at < $1`, []any{now}},
	}
}

func (l Leftovers) sql(limit string) string {
	return fmt.Sprintf(`SELECT %s FROM hookline.%s t WHERE %s LIMIT %s`, l.key, l.Table, l.where, limit)
}

// Present returns those of the leftovers that have rows, and the deliveries of some deleted subscriptions.
func Present(ctx context.Context, c Conn, all []Leftovers) (present []Leftovers, err error) {
	deleted := statement(`SELECT id FROM hookline.subscriptions t WHERE status = 'deleted' AND ` + someDelivery + ` IS NOT NULL LIMIT 32`)
	deleted.Each = func(row Row) error {
		var id ID
		err := row.Scan(&id)
		present = append(present, Leftovers{"deliveries", "id", anyState + ` AND subscription_id = $1 ORDER BY state`, []any{id}})
		return err
	}
	statements := []Statement{deleted}
	for _, l := range all {
		s := statement(l.sql("1"), l.args...)
		s.Each = func(Row) error { present = append(present, l); return nil }
		statements = append(statements, s)
	}
	err = c.Run(ctx, statements...)
	return present, err
}

// Delete deletes up to limit of the rows, and returns how many.
func (l Leftovers) Delete(ctx context.Context, tx Tx, limit int) (int, error) {
	return count(ctx, tx, statement(fmt.Sprintf(`DELETE FROM hookline.%s WHERE (%s) IN (%s FOR UPDATE SKIP LOCKED) RETURNING 1`,
		l.Table, l.key, l.sql(fmt.Sprint("$", len(l.args)+1))), append(l.args, limit)...))
}

// DeleteScope removes a scope from the list of scopes, and so outdates every cache of it.
func DeleteScope(scope string) Statement {
	return statement(`DELETE FROM hookline.scopes WHERE name = $1`, scope)
}
