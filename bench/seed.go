package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline"
)

const (
	seedScope     = "seed"
	seedDataBytes = 200
	deadPath      = "/dead"
)

// A seed fills a store fast: the engine writes one row of each kind, and SQL copies them.
type seed struct {
	path     string        // of the subscription's URL
	wait     time.Duration // until the event falls due
	finished bool          // the event is delivered before it is copied
	copies   []copying
}

// copying says how the copies of a table's one row differ from it: the ids date from
// earlier, and other columns get the value of an expression in n, the number of the copy.
// All that the benchmark knows about the schema is here.
type copying struct {
	table   string
	ids     []string
	changed map[string]string
}

var (
	copyEvents        = copying{"events", []string{"id"}, map[string]string{"subject": "'order/' || n"}}
	copyDeliveries    = copying{"deliveries", []string{"id", "event_id"}, nil}
	copyScopes        = copying{"scopes", nil, map[string]string{"name": "'idle-' || n"}}
	copySubscriptions = copying{"subscriptions", []string{"id"}, map[string]string{"scope": "'idle-' || n"}}

	// A secret is bound to its row, so the copies of a subscription can only stay idle.
	seedSubscriptions = &seed{path: "/ok", finished: true, copies: []copying{copyScopes, copySubscriptions}}
	seedBacklog       = &seed{path: deadPath, copies: []copying{copyEvents, copyDeliveries}}
	seedScheduled     = &seed{path: "/ok", wait: 24 * time.Hour, copies: []copying{copyEvents}}
	seedFinished      = &seed{path: "/ok", finished: true, copies: []copying{copyEvents, copyDeliveries}}
)

// sow fills the store, and leaves it with no writing or vacuuming to catch up on.
func (r *run) sow(ctx context.Context) error {
	before := time.Now()
	e, err := r.embed(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(r.writeOriginals(ctx, e), e.close()); err != nil {
		return err
	}
	var statements []string
	for _, c := range r.Seed.copies {
		statement, err := r.store.copySQL(ctx, c, r.SeedRows-1, before)
		if err != nil {
			return err
		}
		statements = append(statements, statement)
	}
	if r.store.url != "" {
		statements = append(statements, "VACUUM ANALYZE", "CHECKPOINT")
	} else {
		statements = append([]string{"PRAGMA journal_mode = OFF"}, statements...)
	}
	if err := r.store.execute(ctx, statements...); err != nil {
		return fmt.Errorf("seed: %w", err)
	}
	for _, c := range r.Seed.copies {
		if rows, err := r.store.number(ctx, "SELECT count(*) FROM hookline."+c.table); err != nil || int(rows) != r.SeedRows {
			return cmp.Or(err, fmt.Errorf("seeded %.0f %s, not %d", rows, c.table, r.SeedRows))
		}
	}
	return nil
}

func (r *run) writeOriginals(ctx context.Context, e *embedded) error {
	settings := hookline.Settings{URL: r.lab.seedReceiver.URL + r.Seed.path, Events: []string{"*"}}
	created, err := e.CreateSubscription(ctx, seedScope, settings, &hookline.CreateOptions{Verified: true})
	if err != nil {
		return err
	}
	r.store.seeded = created.Subscription.ID
	event := hookline.NewEvent{Type: eventType, Subject: "order/0", Data: fmt.Appendf(nil, `{"seeded":true%s}`, sampleFields(seedDataBytes))}
	if r.Seed.wait > 0 {
		event.DeliverAt = time.Now().Add(r.Seed.wait)
	}
	if _, err := e.Publish(ctx, seedScope, event); err != nil || !r.Seed.finished {
		return err
	}
	e.start(ctx)
	return await(ctx, "the seed's delivery", func() bool {
		list, err := e.ListDeliveries(ctx, seedScope, r.store.seeded, hookline.DeliveryDelivered, hookline.Page{})
		return err == nil && len(list.Items) > 0
	})
}

// copySQL returns the statement that makes count copies, dated a millisecond apart up to before.
// An id starts with its millisecond and the rest is kept, so a delivery's id still derives from its event's.
func (s *storage) copySQL(ctx context.Context, c copying, count int, before time.Time) (string, error) {
	redate := `unhex(printf('%%012x', %d + n) || substr(hex(t.%s), 13))`
	if s.url != "" {
		redate = `(lpad(to_hex(%d + n), 12, '0') || substr(t.%s::text, 14))::uuid`
	}
	columns, err := s.columns(ctx, c.table)
	values := make([]string, len(columns))
	for i, column := range columns {
		if values[i] = cmp.Or(c.changed[column], "t."+column); slices.Contains(c.ids, column) {
			values[i] = fmt.Sprintf(redate, before.UnixMilli()-int64(count)-1, column)
		}
	}
	return fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %[1]d),
		t AS MATERIALIZED (SELECT * FROM hookline.%[2]s)
		INSERT INTO hookline.%[2]s SELECT %[3]s FROM t CROSS JOIN numbers WHERE n <= %[1]d`, count, c.table, strings.Join(values, ", ")), err
}

func (s *storage) columns(ctx context.Context, table string) ([]string, error) {
	db, err := sql.Open(s.source())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, s.spell("SELECT * FROM hookline."+table+" LIMIT 0"))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	return columns, errors.Join(err, rows.Err())
}
