package store

import (
	"context"
	"database/sql"
	"fmt"
)

// Totals is the state of the whole store. Each count stops at a limit.
type Totals struct {
	Owed, Scheduled, Rejected, Failing int
	// FirstDue is when the longest-waiting first attempt or retry fell due, or will.
	FirstDue sql.NullInt64
}

// firstDue selects the earliest due time among the heads of active subscriptions' queues in a state,
// leaving out attempts that have started. Like [Heads], it takes a few look-ups for each queue.
func firstDue(state State, due string) string {
	return fmt.Sprintf(`WITH RECURSIVE owed(id) AS (
			SELECT (SELECT d.subscription_id FROM hookline.deliveries d WHERE d.state = '%[1]s' ORDER BY d.subscription_id LIMIT 1)
			UNION ALL
			SELECT (SELECT d.subscription_id FROM hookline.deliveries d WHERE d.state = '%[1]s' AND d.subscription_id > owed.id
				ORDER BY d.subscription_id LIMIT 1) FROM owed WHERE owed.id IS NOT NULL)
		SELECT min((SELECT %[2]s FROM hookline.deliveries d
			WHERE d.state = '%[1]s' AND d.subscription_id == owed.id AND d.started_at = 0 ORDER BY %[3]s LIMIT 1)) AS at
		FROM owed CROSS JOIN hookline.subscriptions s WHERE s.id = owed.id AND s.status || '' = 'active'`, state, due, state.order())
}

// GetTotals counts up to limit of each thing.
func GetTotals(ctx context.Context, c Conn, limit int) (Totals, error) {
	upTo := func(from string) string {
		return `(SELECT count(*) FROM (SELECT 1 FROM hookline.` + from + ` LIMIT $1) AS found)`
	}
	return one(ctx, c, func(t *Totals) []any { return []any{&t.Owed, &t.Scheduled, &t.Rejected, &t.Failing, &t.FirstDue} },
		statement(fmt.Sprintf(`SELECT %s, %s, %s, %s,
			(SELECT min(at) FROM (SELECT at FROM (%s) AS fresh UNION ALL SELECT at FROM (%s) AS retries) AS heads)`,
			upTo(`deliveries WHERE state IN ('queued', 'requeued', 'waiting')`),
			upTo(`events WHERE state = 'scheduled'`),
			upTo(`events WHERE state = 'rejected'`),
			upTo(`subscriptions WHERE failing_since <> 0`),
			firstDue(Queued, `(SELECT e.due_at FROM hookline.events e WHERE e.id = d.event_id)`),
			firstDue(Waiting, `d.due_at`)), limit))
}

// ScopeCounts counts the subscriptions of a scope.
type ScopeCounts struct {
	Name                             string
	Subscriptions, Failing, Disabled int
}

// ListScopes returns, in order of name, the scopes after one that start with prefix and have a subscription.
func ListScopes(ctx context.Context, c Conn, prefix, after string, limit int) ([]ScopeCounts, error) {
	// The least character of a name is "-", so nothing sorts between after and after + " ".
	from, to := prefix, prefix+"~"
	if after != "" {
		from = max(from, after+" ")
	}
	return list(ctx, c, func(s *ScopeCounts) []any { return []any{&s.Name, &s.Subscriptions, &s.Failing, &s.Disabled} },
		statement(`SELECT s.scope, count(*), count(*) FILTER (WHERE s.failing_since <> 0), count(*) FILTER (WHERE s.status = 'disabled')
			FROM hookline.subscriptions s WHERE s.scope >= $1 AND s.scope < $2 AND s.status <> 'deleted'
			GROUP BY s.scope ORDER BY s.scope LIMIT $3`, from, to, limit))
}

// ListUnrouted returns the kept events in a state other than routed, in order of scope and id, after a place in that order.
func ListUnrouted(ctx context.Context, c Conn, state EventState, afterScope string, after ID, limit int, keptSince int64) ([]Event, error) {
	return list(ctx, c, (*Event).summary, statement(`SELECT `+eventColumns+` FROM hookline.events e
		WHERE e.state = $2 AND e.state <> 'routed' AND (e.scope, e.id) > ($3, $4) AND `+kept+`
		ORDER BY e.scope, e.id LIMIT $5`, keptSince, state, afterScope, after, limit))
}

// Recent holds the attempts of a subscription's latest deliveries.
type Recent struct {
	Attempts []Attempt
	// CutAt is 0 if every delivery was read. Otherwise those of events from before this time were left out.
	CutAt int64
}

// RecentAttempts reads the latest limit deliveries in each state that can follow an attempt, for each of the subscriptions.
func RecentAttempts(ctx context.Context, c Conn, subscriptions []ID, limit int) ([]Recent, error) {
	recent := make([]Recent, len(subscriptions))
	var statements []Statement
	for i, subscription := range subscriptions {
		seen := map[ID]bool{} // a delivery may move on between two statements
		for _, state := range []State{Delivered, Failed, Skipped, Waiting, Requeued} {
			s := statement(fmt.Sprintf(`SELECT d.id, d.log FROM hookline.deliveries d WHERE d.state = '%s' AND d.subscription_id == $1
				ORDER BY d.subscription_id DESC, d.id DESC LIMIT $2`, state), subscription, limit+1)
			r, read := &recent[i], 0
			s.Each = func(row Row) error {
				var id ID
				var log Log
				err := row.Scan(&id, &log)
				if read++; read > limit {
					r.CutAt = max(r.CutAt, id.Time().UnixMicro())
				} else if !seen[id] {
					r.Attempts, seen[id] = append(r.Attempts, log.Attempts()...), true
				}
				return err
			}
			statements = append(statements, s)
		}
	}
	return recent, c.Run(ctx, statements...)
}
