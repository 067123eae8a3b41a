package formattest

import (
	"database/sql"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/store"
)

// database is a store as the engine sees it, and as plain SQL does.
type database struct {
	hookline.Database
	*dialect
	sql *sql.DB
}

type dialect struct {
	name, prefix, quote string
	open                func(*testing.T) (hookline.Database, *sql.DB)
	// tables lists the tables, and describe gives a row for each part of the schema.
	tables, describe string
	// definition returns SQL that makes the schema.
	definition func(*testing.T, *database) string
}

var dialects = []*dialect{{
	name: "sqlite", prefix: "hookline_", quote: "quote",
	open: func(t *testing.T) (hookline.Database, *sql.DB) {
		db := hooklinetest.SQLite(t)
		return db, db.SQL()
	},
	tables:     `SELECT name FROM sqlite_schema WHERE type = 'table' AND name LIKE 'hookline%' ORDER BY name`,
	describe:   `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND tbl_name LIKE 'hookline%' ORDER BY rowid`,
	definition: func(t *testing.T, db *database) string { return strings.Join(db.texts(t, db.describe), ";\n") + ";\n" },
}, {
	name: "postgres", prefix: "hookline.", quote: "quote_nullable",
	open: func(t *testing.T) (hookline.Database, *sql.DB) {
		db := enginetest.Postgres(t, pgtest.URL(t))
		pool := stdlib.OpenDBFromPool(db.Pool())
		t.Cleanup(func() { must(t, pool.Close()) })
		return db, pool
	},
	tables: `SELECT 'hookline.' || tablename FROM pg_tables WHERE schemaname = 'hookline' ORDER BY 1`,
	describe: `WITH c AS (SELECT * FROM pg_class WHERE relnamespace = 'hookline'::regnamespace)
		SELECT concat_ws(' ', relname, relkind, relpersistence, reloptions, pg_get_indexdef(oid)) FROM c
		UNION ALL SELECT concat_ws(' ', relname, attnum, attname, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
			attstorage, pg_get_expr(adbin, adrelid)) FROM c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND relkind = 'r'
			LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		UNION ALL SELECT concat_ws(' ', conname, pg_get_constraintdef(oid)) FROM pg_constraint WHERE connamespace = 'hookline'::regnamespace
		UNION ALL SELECT pg_get_triggerdef(t.oid) FROM c JOIN pg_trigger t ON tgrelid = c.oid AND NOT tgisinternal
		UNION ALL SELECT concat_ws(' ', pg_get_functiondef(oid), proacl) FROM pg_proc WHERE pronamespace = 'hookline'::regnamespace`,
	// The scripts themselves, since what pg_dump writes may not load into an older server.
	definition: func(t *testing.T, db *database) string {
		script := "CREATE SCHEMA hookline;\n" + store.MetaTable + "\n"
		for format := 1; format <= store.Format; format++ {
			shared, err := os.ReadFile(fmt.Sprintf("../store/schema/%d.sql", format))
			must(t, err)
			script += string(shared) + db.Migration(format)
		}
		return script
	},
}}

func (d *dialect) empty(t *testing.T) *database {
	db := &database{dialect: d}
	db.Database, db.sql = d.open(t)
	return db
}

func (db *database) exec(t *testing.T, script string) {
	t.Helper()
	tx, err := db.sql.BeginTx(t.Context(), nil)
	must(t, err)
	defer tx.Rollback()
	_, err = tx.ExecContext(t.Context(), script)
	must(t, err)
	must(t, tx.Commit())
}

func (db *database) texts(t *testing.T, query string) (texts []string) {
	t.Helper()
	rows, err := db.sql.QueryContext(t.Context(), query) //nolint:rowserrcheck // EachRow checks it
	must(t, err)
	must(t, store.EachRow(rows, func(row store.Row) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	}))
	return texts
}

var layout = regexp.MustCompile(`(--.*|\s)+`)

// schema describes the schema, without its comments and layout.
func (db *database) schema(t *testing.T) []string {
	parts := db.texts(t, db.describe)
	for i := range parts {
		parts[i] = layout.ReplaceAllString(parts[i], " ")
	}
	return parts
}

// rows returns SQL that gives every table the rows that it has now.
func (db *database) rows(t *testing.T) string {
	var script strings.Builder
	for _, table := range db.texts(t, db.tables) {
		fmt.Fprintf(&script, "\nDELETE FROM %s;\n", table)
		columns := db.columns(t, table)
		quoted := db.quote + "(" + strings.Join(columns, ") || ', ' || "+db.quote+"(") + ")"
		if values := db.texts(t, "SELECT "+quoted+" FROM "+table); len(values) > 0 {
			slices.Sort(values)
			fmt.Fprintf(&script, "INSERT INTO %s (%s) VALUES\n(%s);\n", table, strings.Join(columns, ", "), strings.Join(values, "),\n("))
		}
	}
	return script.String()
}

func (db *database) columns(t *testing.T, table string) []string {
	rows, err := db.sql.QueryContext(t.Context(), "SELECT * FROM "+table+" LIMIT 0")
	must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	must(t, err, rows.Err())
	return columns
}
