package plantest

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/postgres"
)

// bigTable matches a table that grows with traffic, and the word after it, which may be its alias.
var bigTable = regexp.MustCompile(`hookline\.(events|deliveries)\b(?:\s+AS)?\s*(\w*)`)

// ask runs statements in a transaction, where the engine's planner settings hold.
func ask(t *testing.T, db hookline.Database, statements ...store.Statement) {
	t.Helper()
	if err := db.Write(t.Context(), store.LockWait, func(tx store.Tx) error { return tx.Run(t.Context(), statements...) }); err != nil {
		t.Fatalf("%s: %v", statements[0].SQL, err)
	}
}

func sqlitePlanner(db hookline.Database) planner {
	return func(t *testing.T, s store.Statement) (plan string, scans []string) {
		var names, steps []string
		for _, table := range bigTable.FindAllStringSubmatch(s.SQL, -1) {
			names = append(names, "hookline_"+table[1], table[2])
		}
		s.SQL, s.Columns = "EXPLAIN QUERY PLAN "+s.SQL, slices.Clone(s.Columns)
		for i := range s.Columns {
			s.Columns[i].Len = 1
		}
		s.Each = func(row store.Row) error {
			var number int
			steps = append(steps, "")
			return row.Scan(&number, &number, &number, &steps[len(steps)-1])
		}
		ask(t, db, s)
		for _, step := range steps {
			// A step that narrows the table says by what, in brackets. An automatic index is built by a scan.
			words := append(strings.Fields(step), "")
			if slices.Contains(names, words[1]) && (words[0] == "SCAN" || words[0] == "SEARCH" && (!strings.Contains(step, "(") || strings.Contains(step, "AUTOMATIC"))) {
				scans = append(scans, step)
			}
		}
		return strings.Join(steps, "\n"), scans
	}
}

var postgresScan = regexp.MustCompile(`(?:Seq Scan|Scan(?: Backward)? using (\w+)) on (?:events|deliveries)\b.*(?:\n\s+Index Cond: (.*))?`)

// allFinished matches a bound on nothing but the state that nearly every row ends in.
var allFinished = regexp.MustCompile(`^\(state = (ANY \()?'[^']*(delivered|routed)[^']*'[^ ]*$`)

// postgresPlanner asks for the generic plan, which is the one that the engine gets. Told to avoid sequential
// scans, PostgreSQL walks a whole index in their place, so a scan must be bounded on its index's first column.
func postgresPlanner(t *testing.T, db *postgres.DB) planner {
	bounded := map[string]*regexp.Regexp{}
	ask(t, db, store.Statement{
		SQL: `SELECT relname::text, pg_get_indexdef(oid, 1, true) FROM pg_class WHERE relkind = 'i' AND relnamespace = 'hookline'::regnamespace`,
		Each: func(row store.Row) error {
			var index, column string
			err := row.Scan(&index, &column)
			bounded[index] = regexp.MustCompile(`\((ROW\()?` + regexp.QuoteMeta(column) + `\b`)
			return err
		},
	})
	return func(t *testing.T, s store.Statement) (plan string, scans []string) {
		name := "plan_" + rand.Text()
		explain := "EXPLAIN (COSTS OFF) EXECUTE " + name
		if n := len(s.Args) + len(s.Columns); n > 0 {
			explain += "(NULL" + strings.Repeat(", NULL", n-1) + ")"
		}
		ask(t, db, store.Statement{SQL: "PREPARE " + name + " AS " + translated(t, db, s), Script: true},
			store.Statement{SQL: explain, Each: func(row store.Row) error {
				var line string
				err := row.Scan(&line)
				plan += line + "\n"
				return err
			}})
		for _, scan := range postgresScan.FindAllStringSubmatch(plan, -1) {
			if index, condition := scan[1], scan[2]; index == "" || !bounded[index].MatchString(condition) || allFinished.MatchString(condition) {
				scans = append(scans, strings.Join(strings.Fields(scan[0]), " "))
			}
		}
		return plan, scans
	}
}

// translated returns the SQL that the driver sends for a statement, by lending it a transaction that only listens.
func translated(t *testing.T, db *postgres.DB, s store.Statement) string {
	tx := &listeningTx{}
	conn, err := db.Borrow(tx)
	must(t, err)
	must(t, conn.Run(t.Context(), s))
	return tx.sql
}

type listeningTx struct {
	pgx.Tx
	sql string
}

func (l *listeningTx) SendBatch(_ context.Context, batch *pgx.Batch) pgx.BatchResults {
	l.sql = batch.QueuedQueries[0].SQL
	return noResults{}
}

type noResults struct{ pgx.BatchResults }

func (noResults) Close() error { return nil }
