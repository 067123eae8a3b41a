package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Format is the newest storage format, which [Migrate] brings a store to.
const Format = 1

//go:embed schema/*.sql
var schema embed.FS

// Migrate brings the store to [Format] in one transaction, so nodes may start together.
func Migrate(ctx context.Context, db Database) error {
	return db.Write(ctx, time.Minute, func(tx Tx) error {
		if err := db.Prepare(ctx, tx); err != nil {
			return err
		}
		stored, err := Meta(ctx, tx, "format", "0")
		if err != nil {
			return err
		}
		format, err := strconv.Atoi(stored)
		if err != nil || format > Format {
			return fmt.Errorf("the store has format %s, and this Hookline reads up to format %d: run the newer Hookline that wrote it", stored, Format)
		}
		for format++; format <= Format; format++ {
			shared, err := schema.ReadFile(fmt.Sprintf("schema/%d.sql", format))
			if err != nil {
				return err
			}
			script := Statement{SQL: string(shared) + db.Migration(format), Script: true}
			if err := tx.Run(ctx, script, SetMeta("format", strconv.Itoa(format))); err != nil {
				return err
			}
		}
		return nil
	})
}

// MetaTable is the one table that comes before any migration.
const MetaTable = `CREATE TABLE IF NOT EXISTS hookline.meta (name text PRIMARY KEY, value text NOT NULL);`

// Meta reads one of the store's own settings.
func Meta(ctx context.Context, c Conn, name, unset string) (string, error) {
	value, err := one(ctx, c, scalar[string], statement(`SELECT value FROM hookline.meta WHERE name = $1`, name))
	if errors.Is(err, ErrNotFound) {
		return unset, nil
	}
	return value, err
}

// SetMeta writes one of the store's own settings.
func SetMeta(name, value string) Statement {
	return statement(`INSERT INTO hookline.meta (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// InitMeta writes a setting unless it has a value.
func InitMeta(name, value string) Statement {
	return statement(`INSERT INTO hookline.meta (name, value) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, name, value)
}
