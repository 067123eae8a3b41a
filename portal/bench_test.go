package portal

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

var (
	benchDeliveries = flag.Int("deliveries", 1000, "deliveries in the benchmark's store")
	benchScopes     = flag.Int("scopes", 10, "scopes in the benchmark's store")
)

// bigSubscriptions is how many subscriptions the scope acme has. Each other scope has one.
const bigSubscriptions = 10

func BenchmarkPages(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		benchmarkPages(b, hooklinetest.SQLite(b), `unhex(printf('%012x70008000%012x', MS, TAIL))`)
	})
	b.Run("postgres", func(b *testing.B) {
		benchmarkPages(b, enginetest.Postgres(b, pgtest.URL(b)), `(lpad(to_hex(MS), 12, '0') || '70008000' || lpad(to_hex(TAIL), 12, '0'))::uuid`,
			store.Statement{SQL: "ANALYZE"})
	})
}

// seed stores a day of deliveries, four fifths of them in acme. A fifth are pending, and every subscription
// has some of those, which is the worst case for the overview. The SQL for an id takes its time and its last bytes.
func seed(b *testing.B, db hookline.Database, idSQL string, afterwards []store.Statement) {
	start, scopes := time.Now().Add(-day).UnixMilli(), *benchScopes
	id := func(ms, tail string) string { return strings.NewReplacer("MS", ms, "TAIL", tail).Replace(idSQL) }
	var statements []store.Statement
	for i := range bigSubscriptions + scopes {
		s := &store.Subscription{
			ID: must(store.ParseID(fmt.Sprintf("%012x70008000%012x", start, i))), Scope: "acme", Version: 1, Status: store.Active, Verified: true,
			URL: fmt.Sprint("https://example.com/", i), Settings: store.Settings{Events: []string{"*"}, Format: signature.Standard, Signing: store.SignHMAC},
		}
		if i >= bigSubscriptions {
			s.Scope = fmt.Sprint("scope", i)
		}
		if i%10 == 1 {
			s.FailingSince = start * 1000
		}
		statements = append(statements, store.SaveSubscription(s))
	}
	// fill stores events, and for each a delivery to the subscription with the number "to", for every fan.k below fan.
	fill := func(events, fan int, offset int64, scope, to, turn string) {
		with := fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT CAST(0 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < %d - 1),
			fan(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM fan WHERE k < %d - 1) `, events, fan)
		ms := fmt.Sprintf("(%d + n * %d / %d * 2)", start+offset, day.Milliseconds()/2, events)
		statements = append(statements, store.Statement{SQL: with + `INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, trace, data)
			SELECT ` + id(ms, "0") + `, ` + ms + ` * 1000, 0, ` + scope + `, 'booking.created', 'booking/' || n, '', 'routed', '', $1 FROM numbers`, Args: []any{[]byte(`{"id":"b_1"}`)}})
		statements = append(statements, store.Statement{SQL: with + `INSERT INTO hookline.deliveries (id, subscription_id, event_id, due_at, attempts, state, log)
				SELECT ` + id(ms, to) + `, ` + id(fmt.Sprint(start), to) + `, ` + id(ms, "0") + `, ` + ms + ` * 1000, 1,
					CASE ` + turn + ` % 10 WHEN 0 THEN 'queued' WHEN 1 THEN 'waiting' WHEN 2 THEN 'failed' ELSE 'delivered' END,
					CASE ` + turn + ` % 10 WHEN 0 THEN '' ELSE (` + ms + ` * 1000) || ',' || (n % 200) || $1 END
				FROM numbers CROSS JOIN fan`, Args: []any{",200,\n"}})
	}
	other := fmt.Sprintf("(%d + n %% %d)", bigSubscriptions, scopes)
	fill(*benchDeliveries*4/5/bigSubscriptions, bigSubscriptions, 2, `'acme'`, "k", "n")
	fill(*benchDeliveries/5, 1, 3, `'scope' || `+other, other, fmt.Sprint("n / ", scopes))
	statements = append(statements, store.Statement{SQL: fmt.Sprintf(`UPDATE hookline.events SET state = 'scheduled', due_at = %[1]d, deliver_at = %[1]d
		WHERE id IN (SELECT id FROM hookline.events WHERE scope > 'scope' LIMIT %d)`, time.Now().Add(day).UnixMicro(), scopes)})
	check(db.Write(b.Context(), store.LockWait, func(tx store.Tx) error { return tx.Run(b.Context(), append(statements, afterwards...)...) }))
}

func benchmarkPages(b *testing.B, db hookline.Database, idSQL string, afterwards ...store.Statement) {
	began := time.Now()
	check(store.Migrate(b.Context(), db))
	seed(b, db, idSQL, afterwards)
	b.Logf("seeded in %v", time.Since(began).Round(time.Second))
	s := siteOn(b, db, hookline.Config{Catalog: catalogue(), NoSending: true})
	subscription := must(s.ListSubscriptions(b.Context(), "acme", hookline.SubscriptionFilter{}, hookline.Page{})).Items[0]
	delivery := must(s.ListDeliveries(b.Context(), "acme", subscription.ID, hookline.DeliveryFailed, hookline.Page{})).Items[0]
	c, one := s.as(""), acme+"/subscriptions/"+subscription.ID
	for _, page := range [][2]string{
		{"subscriptions", acme}, {"subscription", one}, {"failed-deliveries", one + "?status=failed&after=" + delivery.ID},
		{"editor", one + "/edit"}, {"delivery", acme + "/deliveries/" + delivery.ID}, {"events", acme + "/events"},
		{"events-by-subject", acme + "/events?subject=booking/7"}, {"events-of-an-absent-type", acme + "/events?type=invoice.paid"},
		{"event", acme + "/events/" + delivery.EventID}, {"notices", acme + "/notices"}, {"catalogue", acme + "/catalogue"},
		{"overview", base + "/overview"}, {"scopes", base + "/scopes"}, {"scopes-by-prefix", base + "/scopes?prefix=scope19"},
		{"failing-subscriptions", base + "/subscriptions"}, {"all-subscriptions", base + "/subscriptions?show=all"},
		{"scheduled-events", base + "/events"}, {"keys", base + "/keys"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				c.get(page[1]).is(http.StatusOK)
			}
		})
	}
}
