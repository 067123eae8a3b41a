package store

import "context"

// Replay is one subscription's part of a replay.
type Replay struct {
	ID, Subscription ID
	Scope            string
	Since, Until     int64
	Reached          ID
}

// StartReplay starts r for its subscription or, if it names none, for every open one.
func StartReplay(r Replay) Statement {
	const insert = `INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at)
		SELECT $1, s.id, s.scope, $2, $3, $4, 0, false, 0 FROM hookline.subscriptions s WHERE `
	if r.Subscription == (ID{}) {
		return statement(insert+`s.status IN ('active', 'pending')`, r.ID, r.Since, r.Until, ID{})
	}
	return statement(insert+`s.id = $5`, r.ID, r.Since, r.Until, ID{}, r.Subscription)
}

// NextReplay returns the unfinished replay whose turn it is.
func NextReplay(ctx context.Context, c Conn) (Replay, error) {
	return one(ctx, c, func(r *Replay) []any { return []any{&r.ID, &r.Subscription, &r.Scope, &r.Since, &r.Until, &r.Reached} },
		statement(`SELECT id, subscription_id, scope, since, until, reached FROM hookline.replays WHERE done = false ORDER BY touched_at LIMIT 1`))
}

// ReplayEvents returns the next routed events of a replay, oldest first, with their data if
// wanted, and whether more may follow. A scheduled event counts from when it fell due.
func ReplayEvents(ctx context.Context, c Conn, r Replay, withData bool, limit int, keptSince int64) (events []Event, more bool, err error) {
	s := statement(`SELECT `+eventColumns+`, CASE WHEN $6 THEN e.data END FROM hookline.events e
		WHERE e.scope == $2 AND e.id > $3 AND e.id < $4 AND e.due_at + 0 <= $5 AND e.state || '' = 'routed' AND `+kept+`
		ORDER BY e.scope, e.id LIMIT $7`, max(keptSince, r.Since), r.Scope, r.Reached, r.ID, r.Until, withData, limit)
	bytes := 0
	s.Each = func(row Row) error {
		if more = bytes >= maxBatchBytes; more {
			return nil
		}
		var e Event
		err := row.Scan(e.fields()...)
		events, bytes = append(events, e), bytes+len(e.Data)
		return err
	}
	err = c.Run(ctx, s)
	return events, more || len(events) == limit, err
}

// HoldReplay locks a replay, and reports whether it still stands where r does.
func HoldReplay(ctx context.Context, tx Tx, r Replay) (bool, error) {
	return exists(ctx, tx, statement(`SELECT 1 FROM hookline.replays
		WHERE id = $1 AND subscription_id = $2 AND reached = $3 AND NOT done FOR UPDATE`, r.ID, r.Subscription, r.Reached))
}

// AdvanceReplay records a step of a replay, and puts it last in turn.
func AdvanceReplay(r Replay, queued int, done bool, now int64) Statement {
	return statement(`UPDATE hookline.replays SET reached = $3, queued = queued + $4, done = $5, touched_at = $6
		WHERE id = $1 AND subscription_id = $2`, r.ID, r.Subscription, r.Reached, queued, done, now)
}

// ReplayProgress sums up the parts of a replay.
type ReplayProgress struct {
	Since, Until            int64
	Parts, Finished, Queued int
	Reached                 ID // of one unfinished part
}

// GetReplay returns the progress of a replay within a scope, or within all.
func GetReplay(ctx context.Context, c Conn, scope string, id ID) (ReplayProgress, error) {
	return one(ctx, c, func(p *ReplayProgress) []any {
		return []any{&p.Since, &p.Until, &p.Parts, &p.Finished, &p.Queued, &p.Reached}
	},
		statement(`SELECT since, until, count(*), count(*) FILTER (WHERE done), CAST(sum(queued) AS bigint),
				(SELECT reached FROM hookline.replays WHERE id = $1 AND NOT done LIMIT 1)
			FROM hookline.replays WHERE id = $1 AND $2 IN ('', scope) GROUP BY since, until`, id, scope))
}
