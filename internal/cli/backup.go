package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
)

type backupCmd struct {
	File  string        `arg:"" help:"Where to write the copy. It must not exist."`
	Store storeSettings `embed:""`
}

func (*backupCmd) Help() string {
	return `The server can keep running. To restore, put the copy in an empty data folder as hookline.db, with its key. Example:

	hookline backup /backups/hookline-monday.db`
}

func (c *backupCmd) Run(ctx context.Context, p *Process) error {
	if c.Store.DatabaseURL != "" {
		return badSetting("database_url", "backup copies a SQLite store. For PostgreSQL run: pg_dump --format=custom --schema=hookline --file=FILE URL")
	}
	if err := c.Store.mustExist(); err != nil {
		return err
	}
	db, err := c.Store.openSQLite()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Backup(ctx, c.File); errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already; name a new file", c.File)
	} else if err != nil {
		return err
	}
	key := "HOOKLINE_ENCRYPTION_KEY"
	if _, err := os.Stat(c.Store.keyFile()); err == nil {
		key = c.Store.keyFile() + " (or " + key + ", if you set it)"
	}
	fmt.Fprintf(p.Stdout, "Copied %s to %s.\nThe copy holds no encryption key, and a restore needs it. Keep it apart from the copy: %s\n", c.Store.file(), c.File, key)
	return nil
}
