package hookline

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// MaxCount is where the counts of an [Overview] stop, so that it stays cheap however much is waiting.
const MaxCount = 100_000

const (
	// activityDeliveries is how many deliveries in each state an [Activity] reads, shared among its subscriptions.
	activityDeliveries = 2000
	activityBuckets    = 60
)

// Overview is the state of the whole installation. A count of [MaxCount] means that many or more.
type Overview struct {
	// Backlog counts the pending deliveries, with those that wait for a retry or a verification.
	Backlog int
	// OldestDue is the age of the oldest first attempt or retry that is due and has not started.
	// Resends and replays, which yield to those, and deliveries held for verification do not count.
	OldestDue time.Duration
	// Scheduled and Rejected count the events in those states.
	Scheduled, Rejected int
	// FailingSubscriptions counts those with a FailingSince.
	FailingSubscriptions int
	Nodes                []Node
}

// Node is a running engine.
type Node struct {
	ID, Name string
	// Role is "sending", "leaving", "api" or "standby".
	Role string
	// Share is the part of the subscriptions that it sends for, from 0 to 1.
	Share float64
	// JoinedAt is when it started, or last came back after losing its lease.
	JoinedAt time.Time
}

// Overview is for operators. It takes a few look-ups for each subscription that has pending deliveries.
func (e *Engine) Overview(ctx context.Context) (Overview, error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return Overview{}, err
	}
	t, err := store.GetTotals(ctx, e.node.DB, MaxCount)
	if err != nil {
		return Overview{}, err
	}
	o := Overview{Backlog: t.Owed, Scheduled: t.Scheduled, Rejected: t.Rejected, FailingSubscriptions: t.Failing}
	if t.FirstDue.Valid {
		o.OldestDue = max(e.Now().Sub(timeOf(t.FirstDue.Int64)), 0)
	}
	nodes, err := store.LiveNodes(ctx, e.node.DB)
	for _, n := range nodes {
		o.Nodes = append(o.Nodes, Node{ID: n.ID.String(), Name: n.Name, Role: n.Role, Share: float64(n.Shards) / store.Shards, JoinedAt: n.ID.Time()})
	}
	return o, err
}

// ScopeSummary counts a scope's subscriptions: all, those with a FailingSince, and the disabled ones.
type ScopeSummary struct {
	Name                             string
	Subscriptions, Failing, Disabled int
}

// ListScopes lists, for operators and in order of name, the scopes that start with prefix and have a subscription.
func (e *Engine) ListScopes(ctx context.Context, prefix string, page Page) (List[ScopeSummary], error) {
	if err := cmp.Or(e.allowAll(ctx, ActionOperate), checkText("prefix", prefix, maxNameBytes)); err != nil {
		return List[ScopeSummary]{}, err
	}
	return pagedBy(page, func(after string, limit int) ([]store.ScopeCounts, error) {
		return store.ListScopes(ctx, e.node.DB, prefix, after, limit)
	}, func(row *store.ScopeCounts) (ScopeSummary, string) { return ScopeSummary(*row), row.Name })
}

// ListAllEvents lists the scheduled or the rejected events of all scopes, for operators: by scope, then oldest first.
func (e *Engine) ListAllEvents(ctx context.Context, state EventState, page Page) (List[Event], error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return List[Event]{}, err
	}
	if state != EventScheduled && state != EventRejected {
		return List[Event]{}, invalid("state", "must be scheduled or rejected")
	}
	return pagedBy(page, func(after string, limit int) ([]store.Event, error) {
		scope, last, _ := strings.Cut(after, "/")
		id, err := store.ParseID(last)
		if after != "" && err != nil {
			return nil, invalid("after", "must be the next_cursor of an earlier page")
		}
		return store.ListUnrouted(ctx, e.node.DB, store.EventState(state), scope, id, limit, e.node.KeptSince())
	}, func(row *store.Event) (Event, string) {
		event, _ := showEvent(row)
		return event, event.Scope + "/" + event.ID
	})
}

// pagedBy is paged for a list that is not in order of id, and so has a cursor of its own.
func pagedBy[R, T any](p Page, read func(after string, limit int) ([]R, error), show func(*R) (T, string)) (List[T], error) {
	cursor := strings.TrimSpace(p.After)
	if err := checkText("after", cursor, maxNameBytes); err != nil {
		return List[T]{}, err
	}
	list, err := paged(Page{Limit: p.Limit}, func(p store.Page) ([]R, error) { return read(cursor, p.Limit) }, func(row *R) (item T, _ store.ID) {
		item, cursor = show(row)
		return item, store.ID{}
	})
	if list.NextCursor != "" {
		list.NextCursor = cursor
	}
	return list, err
}

// Tally sums up attempts.
type Tally struct {
	Succeeded, Failed int
	// Median and P95 are of the attempts' durations.
	Median, P95 time.Duration
}

// Activity sums up the attempts of a recent period. Tests and verifications are not among them.
type Activity struct {
	Tally
	// Buckets are Step long each, and the first starts at Since. The last holds the present.
	Buckets []Tally
	Since   time.Time
	Step    time.Duration
	// Shortened is set if there were too many deliveries to read, so that
	// only those of events from Since onwards count, and not all of the period.
	Shortened bool
	// Subscriptions holds a tally by id. Each covers as much of the period as its own deliveries allow.
	Subscriptions map[string]Tally
}

// Activity sums up the attempts of the latest period, for one subscription or, with no id, for all of
// the scope's. It reads a few thousand deliveries at most, and shortens the period to what those cover.
func (e *Engine) Activity(ctx context.Context, scope, subscriptionID string, period time.Duration) (Activity, error) {
	ids, err := e.activityOf(ctx, scope, subscriptionID)
	if err != nil {
		return Activity{}, err
	}
	if period <= 0 {
		return Activity{}, invalid("period", "must be above zero")
	}
	recent, err := store.RecentAttempts(ctx, e.node.DB, ids, max(activityDeliveries/max(len(ids), 1), 20))
	if err != nil {
		return Activity{}, err
	}
	now := e.node.Clock.Now()
	asked := max(now-period.Microseconds(), e.node.KeptSince())
	a, from := Activity{Subscriptions: map[string]Tally{}}, asked
	var all []store.Attempt
	for i, r := range recent {
		own := attemptsSince(r.Attempts, max(asked, r.CutAt))
		a.Subscriptions[ids[i].String()], all, from = tally(own), append(all, own...), max(from, min(r.CutAt, now))
	}
	all = attemptsSince(all, from)
	a.Tally, a.Shortened, a.Since, a.Step = tally(all), from > asked, timeOf(from), bucketStep(time.Duration(now-from)*time.Microsecond)

	step := a.Step.Microseconds()
	buckets := make([][]store.Attempt, max((now-from+step-1)/step, 1))
	for _, attempt := range all {
		i := min(int((attempt.At-from)/step), len(buckets)-1)
		buckets[i] = append(buckets[i], attempt)
	}
	for _, bucket := range buckets {
		a.Buckets = append(a.Buckets, tally(bucket))
	}
	return a, nil
}

func (e *Engine) activityOf(ctx context.Context, scope, subscriptionID string) (ids []store.ID, err error) {
	if subscriptionID != "" {
		row, err := e.subscription(ctx, scope, ActionRead, subscriptionID)
		return []store.ID{row.ID}, err
	}
	if err := e.allow(ctx, scope, ActionRead); err != nil {
		return nil, err
	}
	rows, err := store.ScopeSubscriptions(ctx, e.node.DB, []string{scope})
	for i := range rows {
		ids = append(ids, rows[i].ID)
	}
	return ids, err
}

func attemptsSince(attempts []store.Attempt, since int64) []store.Attempt {
	return slices.DeleteFunc(attempts, func(a store.Attempt) bool { return a.At < since })
}

// bucketStep returns the least round step that covers a period in activityBuckets.
func bucketStep(period time.Duration) time.Duration {
	const s, m, h, day = time.Second, time.Minute, time.Hour, 24 * time.Hour
	for _, step := range []time.Duration{s, 2 * s, 5 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 15 * m, 30 * m, h, 3 * h, 6 * h, 12 * h} {
		if period <= activityBuckets*step {
			return step
		}
	}
	return (period/activityBuckets + day - 1).Truncate(day)
}

func tally(attempts []store.Attempt) (t Tally) {
	if len(attempts) == 0 {
		return t
	}
	durations := make([]time.Duration, len(attempts))
	for i, a := range attempts {
		if durations[i] = time.Duration(a.DurationMS) * time.Millisecond; a.Error != "" {
			t.Failed++
		}
	}
	slices.Sort(durations)
	percentile := func(p int) time.Duration { return durations[(len(durations)*p+99)/100-1] }
	t.Succeeded, t.Median, t.P95 = len(attempts)-t.Failed, percentile(50), percentile(95)
	return t
}
