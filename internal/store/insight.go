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
	return fmt.Sprintf(`%s SELECT min((SELECT %s FROM hookline.deliveries d
			WHERE d.state = '%s' AND d.subscription_id == owed.id AND d.started_at = 0 ORDER BY %s LIMIT 1)) AS at
		FROM owed CROSS JOIN hookline.subscriptions s WHERE s.id = owed.id AND s.status || '' = 'active'`, withOwed(state), due, state, state.order())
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

// RecentAttempts reads each subscription's latest deliveries, back to where one state has more than limit of them.
// The index alone shows where that is, so no row is read only to be left out.
func RecentAttempts(ctx context.Context, c Conn, subscriptions []ID, limit int) ([]Recent, error) {
	recent, cuts, seen := make([]Recent, len(subscriptions)), make([]ID, len(subscriptions)), map[ID]bool{}
	latest := func(columns string, skip, take int, each func(i int, row Row) error) error {
		var statements []Statement
		for i, subscription := range subscriptions {
			for _, state := range []State{Requeued, Waiting, Skipped, Failed, Delivered} {
				s := statement(fmt.Sprintf(`SELECT %s FROM hookline.deliveries d WHERE d.state = '%s' AND d.subscription_id == $1 AND d.id > $2
					ORDER BY d.subscription_id DESC, d.id DESC LIMIT $3 OFFSET $4`, columns, state), subscription, cuts[i], take, skip)
				s.Each = func(row Row) error { return each(i, row) }
				statements = append(statements, s)
			}
		}
		return c.Run(ctx, statements...)
	}
	err := latest(`d.id`, limit, 1, func(i int, row Row) error {
		var id ID
		err := row.Scan(&id)
		if id.Compare(cuts[i]) > 0 {
			cuts[i], recent[i].CutAt = id, id.Time().UnixMicro()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return recent, latest(`d.id, d.log`, 0, limit, func(i int, row Row) error {
		var id ID
		var log Log
		err := row.Scan(&id, &log)
		if !seen[id] { // a delivery may move on between two statements
			recent[i].Attempts, seen[id] = append(recent[i].Attempts, log.Attempts()...), true
		}
		return err
	})
}
