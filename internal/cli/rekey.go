package cli

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/hookline/hookline"
)

type rekeyCmd struct {
	EncryptionKey string        `setting:"text" placeholder:"NEW,OLD" help:"The new key, then the old ones."`
	Lost          bool          `help:"The old key is lost: move to the new one anyway. Secrets that it sealed must then be rotated."`
	Store         storeSettings `embed:""`
}

func (*rekeyCmd) Help() string {
	return `Restart every node with the list NEW,OLD, run this, then drop OLD. Examples:

	HOOKLINE_ENCRYPTION_KEY="$NEW,$OLD" hookline rekey
	HOOKLINE_ENCRYPTION_KEY="$NEW" hookline rekey --lost`
}

func (c *rekeyCmd) Run(ctx context.Context, p *Process) error {
	if err := c.Store.mustExist(); err != nil {
		return err
	}
	db, err := c.Store.open(ctx, c.EncryptionKey, p.logger(slog.LevelInfo))
	if err != nil {
		return err
	}
	defer db.Close()
	done, err := hookline.Rekey(ctx, db, c.EncryptionKey, c.Lost)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "Sealed %s under the first key.\n", count(done.Resealed, "subscription"))
	if done.Unreadable == 0 {
		fmt.Fprintln(p.Stdout, "The store needs no other key now.")
		return nil
	}
	fmt.Fprintf(p.Stdout, "No key given opens %s. Each sends nothing until \"hookline subscriptions rotate\" gives it a new secret.\n", count(done.Unreadable, "subscription"))
	if !c.Lost {
		return errReported
	}
	return nil
}
