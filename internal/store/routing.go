package store

import (
	"context"
	"database/sql"
	"fmt"
)

// maxBatchBytes bounds the event data that one step of background work takes on.
const maxBatchBytes = 8 << 20

type sizedEvent struct {
	id   ID
	size int
}

func (e *sizedEvent) fields() []any { return []any{&e.id, &e.size} }

// lockEvents locks the events that meet a condition and that nobody else has locked,
// and returns as many of their ids as fit in a batch.
func lockEvents(ctx context.Context, tx Tx, condition string, args ...any) (ids []ID, err error) {
	events, err := list(ctx, tx, (*sizedEvent).fields,
		statement(`SELECT e.id, length(e.data) FROM hookline.events e WHERE `+condition+` FOR UPDATE SKIP LOCKED`, args...))
	for bytes := 0; len(events) > 0 && bytes < maxBatchBytes; events = events[1:] {
		ids, bytes = append(ids, events[0].id), bytes+events[0].size
	}
	return ids, err
}

// FirstUnrouted returns when the first pending and the first scheduled event fall due, where there is one.
func FirstUnrouted(ctx context.Context, c Conn) (map[EventState]int64, error) {
	const first = `(SELECT due_at FROM hookline.events WHERE state = '%s' ORDER BY due_at LIMIT 1)`
	due, err := one(ctx, c, func(due *[2]sql.NullInt64) []any { return []any{&due[0], &due[1]} },
		statement(fmt.Sprintf(`SELECT `+first+`, `+first, EventPending, EventScheduled)))
	found := map[EventState]int64{}
	for i, state := range []EventState{EventPending, EventScheduled} {
		if due[i].Valid {
			found[state] = due[i].Int64
		}
	}
	return found, err
}

// TakeUnrouted marks as routed, and returns, events in a state that are due by the given
// time. It finds them by state, so an event is not missed however late it commits.
// Erased ones are cancelled and left out; taken counts them too.
func TakeUnrouted(ctx context.Context, tx Tx, state EventState, due int64, limit int) (events []Event, taken int, err error) {
	ids, err := lockEvents(ctx, tx, fmt.Sprintf(`e.state = '%s' AND e.due_at <= $1 ORDER BY e.due_at LIMIT $2`, state), due, limit)
	if err != nil {
		return nil, 0, err
	}
	batch := column("event", ids, itself)
	tx.Defer(bulk(`UPDATE hookline.events AS e SET state = CASE WHEN `+notErased+` THEN 'routed' ELSE 'cancelled' END
		FROM batch WHERE e.id = batch.event`, batch))
	events, err = list(ctx, tx, (*Event).fields, bulk(`SELECT `+eventColumns+`, e.data FROM hookline.events e, batch
		WHERE e.id = batch.event AND `+notErased, batch))
	return events, len(ids), err
}

// SetAside gives a taken event a state other than routed, by the catalogue with a fingerprint.
func SetAside(event ID, state EventState, reason, catalog string) Statement {
	return statement(`UPDATE hookline.events SET state = $2, reason = $3, catalog = $4 WHERE id = $1`, event, state, reason, catalog)
}

// RetryRejected puts back up to limit events that another catalogue rejected, and returns how many.
func RetryRejected(ctx context.Context, tx Tx, catalog string, limit int) (int, error) {
	return count(ctx, tx, statement(`UPDATE hookline.events SET reason = '', state = CASE WHEN deliver_at = 0 THEN 'pending' ELSE 'scheduled' END
		WHERE id IN (SELECT id FROM hookline.events WHERE state = 'rejected' AND catalog <> $1 LIMIT $2 FOR UPDATE SKIP LOCKED) RETURNING 1`,
		catalog, limit))
}
