package plantest

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/postgres"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// multiply makes 10,000 delivered events of the scenario's 20.
const multiply = `INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, trace, data)
		SELECT gen_random_uuid(), due_at + n, 0, scope, type, subject || n, '', state, '', data FROM hookline.events, generate_series(1, 500) n;
	INSERT INTO hookline.deliveries (id, subscription_id, event_id, state)
		SELECT gen_random_uuid(), s.id, e.id, 'delivered' FROM hookline.events e, hookline.subscriptions s;`

// planner returns a statement's plan, and those of its steps that read a whole big table.
type planner func(*testing.T, store.Statement) (plan string, scans []string)

func TestNoStatementScansEventsOrDeliveries(t *testing.T) {
	enginetest.Each(t, func(t *testing.T, db hookline.Database) {
		seen := &recorder{Database: db, statements: map[string]store.Statement{}}
		keepBusy(t, seen)
		if len(seen.statements) < 40 {
			t.Fatalf("only %d statements were seen", len(seen.statements))
		}
		pg, isPostgres := db.(*postgres.DB)
		if !isPostgres {
			checkPlans(t, seen.statements, sqlitePlanner(db))
			return
		}
		// A connection keeps its plans until the statistics change, however the tables grow meanwhile.
		for _, stage := range []struct{ name, setUp string }{
			{"without statistics", `SELECT`}, {"analysed small", `ANALYZE`}, {"analysed large", multiply + `ANALYZE`},
		} {
			_, err := pg.Pool().Exec(t.Context(), stage.setUp)
			must(t, err)
			t.Run(stage.name, func(t *testing.T) { checkPlans(t, seen.statements, postgresPlanner(t, pg)) })
		}
	})
}

func checkPlans(t *testing.T, statements map[string]store.Statement, explain planner) {
	for _, planted := range []string{
		`SELECT 1 FROM hookline.events e WHERE e.trace = 'a'`,
		`SELECT due_at FROM hookline.events WHERE due_at = 1`, // in an index, but not first
		`DELETE FROM hookline.deliveries AS d WHERE d.attempts = 1`,
	} {
		if plan, scans := explain(t, store.Statement{SQL: planted}); len(scans) == 0 {
			t.Errorf("the check misses the scan in %s\n%s", planted, plan)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(statements)) {
		plan, scans := explain(t, statements[text])
		if text = strings.Join(strings.Fields(text), " "); len(scans) > 0 {
			t.Errorf("a full scan (%s) in %s\n%s", strings.Join(scans, "; "), text, plan)
		} else if testing.Verbose() {
			t.Logf("%s\n%s", text, plan)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorder is a database that keeps one of each statement on events or deliveries.
type recorder struct {
	hookline.Database
	mu         sync.Mutex
	statements map[string]store.Statement
}

func (r *recorder) note(statements []store.Statement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range statements {
		if !s.Script && !s.Empty() && bigTable.MatchString(s.SQL) {
			r.statements[s.SQL] = s
		}
	}
}

func (r *recorder) Run(ctx context.Context, statements ...store.Statement) error {
	return recordedConn{r.Database, r}.Run(ctx, statements...)
}

func (r *recorder) Write(ctx context.Context, lockWait time.Duration, work func(store.Tx) error) error {
	return r.Database.Write(ctx, lockWait, func(tx store.Tx) error { return work(recordedTx{recordedConn{tx, r}, tx}) })
}

func (r *recorder) Borrow(tx any) (store.Conn, error) {
	conn, err := r.Database.Borrow(tx)
	return recordedConn{conn, r}, err
}

type recordedConn struct {
	conn store.Conn
	by   *recorder
}

func (c recordedConn) Run(ctx context.Context, statements ...store.Statement) error {
	c.by.note(statements)
	return c.conn.Run(ctx, statements...)
}

type recordedTx struct {
	recordedConn
	tx store.Tx
}

func (t recordedTx) Defer(statements ...store.Statement) {
	t.by.note(statements)
	t.tx.Defer(statements...)
}
