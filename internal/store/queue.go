package store

import (
	"cmp"
	"fmt"
)

// State says where a delivery is.
type State string

// The first four states are the queues, in the order in which they are served.
const (
	Probing   State = "probing"  // a test or a verification, due at DueAt
	Waiting   State = "waiting"  // a retry, due at DueAt
	Queued    State = "queued"   // not tried yet
	Requeued  State = "requeued" // resent or replayed
	Delivered State = "delivered"
	Failed    State = "failed"
	Skipped   State = "skipped"
	Probed    State = "probed" // a finished probe, kept until its result is read
)

// Owed reports whether a delivery in the state is still to be sent.
func (s State) Owed() bool { return s == Waiting || s == Queued || s == Requeued }

// Timed reports whether the queue is in order of DueAt. The others are in order of id.
func (s State) Timed() bool { return s == Probing || s == Waiting }

func (s State) order() string {
	if s.Timed() {
		return `d.subscription_id, d.due_at, d.id`
	}
	return `d.subscription_id, d.id`
}

// Position is a place in a queue.
type Position struct {
	DueAt int64
	ID    ID
}

// Compare orders positions as the queue does.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.DueAt, other.DueAt), p.ID.Compare(other.ID))
}

// Work is an unfinished delivery with all that it takes to send it.
type Work struct {
	Position
	Subscription       ID
	State              State
	StartedAt          int64
	Attempts, RunStart int64
	Log                Log
	Probe              Probe
	Event              Event // Data may be nil; an event that is gone has no Type
	Size               int   // of the event's data
}

func (w *Work) fields() []any {
	return []any{&w.ID, &w.DueAt, &w.StartedAt, &w.Attempts, &w.RunStart, &w.Log, &w.Probe,
		&w.Event.ID, &w.Event.DueAt, &w.Event.Type, &w.Event.Subject, &w.Event.Trace, &w.Size, &w.Event.Data}
}

// Head says that a subscription's queue has work at From or after it.
type Head struct {
	Scope        string
	Subscription ID
	State        State
	From         Position
}

// Head returns where the work is.
func (w *Work) Head() Head { return Head{w.Event.Scope, w.Subscription, w.State, w.Position} }

// Heads finds the start of every subscription's queue in a state. It takes
// a few index look-ups for each, however many deliveries there are.
func Heads(heads *[]Head, state State) Statement {
	fields := func(h *Head) []any {
		h.State = state
		return []any{&h.Scope, &h.Subscription, &h.From.DueAt, &h.From.ID}
	}
	return into(heads, fields, statement(fmt.Sprintf(`%s
		SELECT s.scope, s.id, head.due_at, head.id FROM owed CROSS JOIN hookline.subscriptions s CROSS JOIN hookline.deliveries head
		WHERE s.id = owed.id AND head.id = (SELECT d.id FROM hookline.deliveries d
			WHERE d.state = '%s' AND d.subscription_id == owed.id ORDER BY %s LIMIT 1)`, withOwed(state), state, state.order())))
}

// withOwed defines the table "owed" of the subscriptions that have deliveries in a state, by skipping from each to the next in the index.
func withOwed(state State) string {
	return fmt.Sprintf(`WITH RECURSIVE owed(id) AS (
		SELECT (SELECT d.subscription_id FROM hookline.deliveries d WHERE d.state = '%[1]s' ORDER BY d.subscription_id LIMIT 1)
		UNION ALL
		SELECT (SELECT d.subscription_id FROM hookline.deliveries d WHERE d.state = '%[1]s' AND d.subscription_id > owed.id
			ORDER BY d.subscription_id LIMIT 1) FROM owed WHERE owed.id IS NOT NULL)`, state)
}

// ReadQueue reads up to limit deliveries from a head onwards. Those due by now
// come with their event's data, if it has at most inline bytes.
func ReadQueue(work *[]Work, h Head, now int64, inline, limit int) Statement {
	from := `d.id >= $3 AND d.due_at + 0 >= $2`
	if h.State.Timed() {
		from = `(d.due_at, d.id) >= ($2, $3)`
	}
	fields := func(w *Work) []any {
		w.Subscription, w.State, w.Event.Scope = h.Subscription, h.State, h.Scope
		return w.fields()
	}
	return into(work, fields, statement(fmt.Sprintf(`SELECT d.id, d.due_at, d.started_at, d.attempts, d.run_start, d.log, d.probe,
			d.event_id, COALESCE(e.due_at, 0), COALESCE(e.type, d.probe_type, ''), COALESCE(e.subject, ''), COALESCE(e.trace, ''),
			COALESCE(length(e.data), length(d.probe_data), 0),
			CASE WHEN d.due_at <= $4 AND length(e.data) <= $5 THEN e.data ELSE d.probe_data END
		FROM hookline.deliveries d LEFT JOIN hookline.events e ON e.id = d.event_id
		WHERE d.state = '%s' AND d.subscription_id == $1 AND %s ORDER BY %s LIMIT $6`, h.State, from, h.State.order()),
		h.Subscription, h.From.DueAt, h.From.ID, now, inline, limit))
}

// NewWork returns the delivery that an event owes to a subscription.
func NewWork(e *Event, subscription ID) Work {
	return Work{Position: Position{ID: DeliveryID(e.ID, subscription)}, Subscription: subscription, State: Queued, Event: *e, Size: len(e.Data)}
}

func workID(w *Work) ID          { return w.ID }
func workAttempts(w *Work) int64 { return w.Attempts }
func workStart(w *Work) int64    { return w.StartedAt }

// InsertWork stores new deliveries, with the first attempt counted for those that have started.
func InsertWork(work []*Work) Statement {
	return bulk(`INSERT INTO hookline.deliveries (id, subscription_id, event_id, started_at, attempts, state)
		SELECT batch.id, batch.subscription, batch.event, batch.started_at, batch.attempts, 'queued' FROM batch`,
		column("id", work, workID),
		column("subscription", work, func(w *Work) ID { return w.Subscription }),
		column("event", work, func(w *Work) ID { return w.Event.ID }),
		column("started_at", work, workStart),
		column("attempts", work, workAttempts))
}

// Claim counts the attempts that work is about to make, and lists the deliveries that may go:
// not one that was skipped, erased or tried by another node since it was read.
func Claim(claimed *[]ID, work []*Work) Statement {
	return into(claimed, scalar, bulk(`UPDATE hookline.deliveries AS d SET attempts = batch.attempts, started_at = batch.started_at FROM batch
		WHERE d.id = batch.delivery AND d.attempts = batch.attempts - 1 AND d.started_at = 0 AND d.state || '' = batch.state
		AND (NOT EXISTS (SELECT 1 FROM hookline.erasures) OR NOT EXISTS (SELECT 1 FROM hookline.erasures x
			WHERE x.scope = batch.scope AND x.subject IN ('', batch.subject) AND x.id > batch.event))
		RETURNING batch.delivery`,
		column("delivery", work, workID),
		column("attempts", work, workAttempts),
		column("started_at", work, workStart),
		column("state", work, func(w *Work) string { return string(w.State) }),
		column("scope", work, func(w *Work) string { return w.Event.Scope }),
		column("subject", work, func(w *Work) string { return w.Event.Subject }),
		column("event", work, func(w *Work) ID { return w.Event.ID })))
}

// Outcome is how an attempt ended, and where that leaves its delivery.
type Outcome struct {
	Work    *Work
	Attempt Attempt
	Next    State
	DueAt   int64
}

// Record logs outcomes. Only the first outcome of an attempt counts, so a node that lost its
// lease overwrites nothing. A delivery skipped meanwhile stays so, unless it got through.
func Record(outcomes []Outcome) Statement {
	return bulk(`UPDATE hookline.deliveries AS d SET started_at = 0, due_at = batch.due_at, log = d.log || batch.line,
			state = CASE WHEN d.state = 'skipped' AND batch.state <> 'delivered' THEN d.state ELSE batch.state END
		FROM batch WHERE d.id = batch.delivery AND d.attempts = batch.attempts AND d.started_at <> 0`,
		column("delivery", outcomes, func(o Outcome) ID { return o.Work.ID }),
		column("attempts", outcomes, func(o Outcome) int64 { return o.Work.Attempts }),
		column("due_at", outcomes, func(o Outcome) int64 { return o.DueAt }),
		column("line", outcomes, func(o Outcome) string { return o.Attempt.line() }),
		column("state", outcomes, func(o Outcome) string { return string(o.Next) }))
}

// Skip ends unfinished deliveries. It passes over those that another transaction holds.
func Skip(deliveries []ID) Statement {
	return bulk(`UPDATE hookline.deliveries AS d SET due_at = 0, state = CASE WHEN d.probe = '' THEN 'skipped' ELSE 'probed' END
		FROM batch WHERE d.id = (SELECT free.id FROM hookline.deliveries free WHERE free.id = batch.delivery
			AND free.state || '' IN ('probing', 'waiting', 'queued', 'requeued') FOR UPDATE SKIP LOCKED)`,
		column("delivery", deliveries, itself))
}
