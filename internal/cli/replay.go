package cli

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/hookline/hookline"
)

type subscriptionsReplay struct {
	oneSubscription
	Since moment `required:"" placeholder:"TIME" help:"A time, or how long ago, such as 2h."`
}

func (*subscriptionsReplay) Help() string {
	return `It waits until all are queued. The server goes on if this command is stopped. Example:

	hookline subscriptions replay -s acme ID --since 1d`
}

func (c *subscriptionsReplay) Run(ctx context.Context, p *Process) error {
	r, err := c.In.connect(p)
	if err != nil {
		return err
	}
	replay, raw, err := fetch[hookline.Replay](ctx, r, post(c.path()+"/replay", map[string]time.Time{"since": c.Since.ago()}))
	if err != nil {
		return err
	}
	bar, poll := p.progress(100), get("/replays/"+url.PathEscape(replay.ID))
	for err == nil && !replay.Done {
		bar.Describe(fmt.Sprint(replay.Queued, " queued"))
		_ = bar.Set(int(100 * replay.Progress))
		if err = sleep(ctx, 200*time.Millisecond); err == nil {
			replay, raw, err = fetch[hookline.Replay](ctx, r, poll)
		}
	}
	_ = bar.Clear()
	switch {
	case err != nil:
		return fmt.Errorf("stopped watching the replay, which goes on: %w", err)
	case r.json:
		r.printJSON(raw)
	default:
		fmt.Fprintf(p.Stdout, "Queued %s.\n", count(replay.Queued, "delivery"))
	}
	return nil
}
