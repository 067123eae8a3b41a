package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookline/hookline"
)

type subscriptionsCmd struct {
	List    subscriptionsList    `cmd:"" help:"List a scope's subscriptions or, with no scope, all."`
	Get     subscriptionsGet     `cmd:"" help:"Show a subscription."`
	Create  subscriptionsCreate  `cmd:"" help:"Subscribe a URL, and show its secret once."`
	Update  subscriptionsUpdate  `cmd:"" help:"Change the fields that are given."`
	Pause   subscriptionsPause   `cmd:"" help:"Stop sending, and skip what is queued."`
	Resume  subscriptionsResume  `cmd:"" help:"Send new events again."`
	Delete  subscriptionsDelete  `cmd:"" help:"Delete a subscription and its deliveries."`
	Rotate  subscriptionsRotate  `cmd:"" help:"Replace the secret."`
	Verify  subscriptionsVerify  `cmd:"" help:"Verify the URL now."`
	Test    subscriptionsTest    `cmd:"" help:"Send a test event, and show the answer."`
	Replay  subscriptionsReplay  `cmd:"" help:"Queue past events that were not delivered."`
	Disable subscriptionsDisable `cmd:"" help:"Stop a subscription until an operator resumes it."`
}

func (*subscriptionsCmd) Help() string {
	return `Examples:

	hookline subscriptions create -s acme https://example.com/hooks --events 'booking.*'
	hookline subscriptions test -s acme ID --type booking.created
	hookline subscriptions list --failing`
}

// oneSubscription is the part that commands for one subscription share.
type oneSubscription struct {
	ID id     `arg:"" help:"The subscription's id."`
	In scoped `embed:""`
}

func (s *oneSubscription) path() string { return "/subscriptions/" + s.ID.String() }

type subscriptionsList struct {
	Status  string `help:"Only pending, active, paused or disabled ones."`
	Failing bool   `help:"Only those whose attempts are failing."`
	Paging  paging `embed:""`
	In      scoped `embed:""`
}

func (c *subscriptionsList) Run(ctx context.Context, p *Process) error {
	var from connector = &c.In
	if c.In.Scope == "" {
		from = &c.In.Client
	}
	filters := map[string]string{"status": strings.ToLower(c.Status)}
	if c.Failing {
		filters["failing"] = "true"
	}
	return list(ctx, p, from, "/subscriptions", filters, c.Paging, columns[hookline.Subscription]{
		[]string{"ID", "SCOPE", "STATUS", "URL", "EVENTS"},
		func(s hookline.Subscription) []string {
			return []string{s.ID, s.Scope, statusOf(s), s.URL, strings.Join(s.Events, ",")}
		},
	})
}

type subscriptionsGet struct{ oneSubscription }

func (c *subscriptionsGet) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, get(c.path()), showSubscription)
}

type subscriptionsPause struct{ oneSubscription }

func (c *subscriptionsPause) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, patch(c.path(), map[string]bool{"active": false}), showSubscription)
}

type subscriptionsResume struct{ oneSubscription }

func (c *subscriptionsResume) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, patch(c.path(), map[string]bool{"active": true}), showSubscription)
}

type subscriptionsDisable struct{ oneSubscription }

func (c *subscriptionsDisable) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, post(c.path()+"/disable", nothing{}), showSubscription)
}

type subscriptionsDelete struct{ oneSubscription }

func (c *subscriptionsDelete) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, remove(c.path()), confirm("Deleted "+c.ID.String()+"."))
}

type subscriptionsRotate struct {
	oneSubscription
	Grace duration `placeholder:"24h" help:"Sign with the old secret too for this long, up to 7d. By default it ends at once."`
}

func (c *subscriptionsRotate) Run(ctx context.Context, p *Process) error {
	body := map[string]time.Duration{"grace_seconds": (c.Grace.Duration + time.Second - 1) / time.Second}
	return run(ctx, p, &c.In, post(c.path()+"/rotate-secret", body), showSecret)
}

type subscriptionsVerify struct{ oneSubscription }

func (c *subscriptionsVerify) Run(ctx context.Context, p *Process) error {
	type verification struct {
		Subscription hookline.Subscription
		Result       hookline.Result
	}
	v, err := show(ctx, p, &c.In, post(c.path()+"/verify", nothing{}), func(p *Process, v verification) {
		p.fields([]field{{"Result", outcome(v.Result)}, {"Status", statusOf(v.Subscription)}})
	})
	return failIf(v.Result, err)
}

type subscriptionsTest struct {
	oneSubscription
	Type string `short:"t" required:"" help:"The event type."`
	Data string `short:"d" placeholder:"JSON" help:"Data, if the catalogue has no example: a JSON object, @FILE or @-."`
}

func (c *subscriptionsTest) Run(ctx context.Context, p *Process) (err error) {
	body := struct {
		Type string          `json:"type"`
		Data json.RawMessage `json:"data,omitempty"`
	}{Type: c.Type}
	if c.Data != "" {
		if body.Data, err = p.jsonOf("--data", c.Data); err != nil {
			return err
		}
	}
	return failIf(show(ctx, p, &c.In, post(c.path()+"/test", body), func(p *Process, r hookline.Result) {
		p.fields([]field{{"Result", outcome(r)}})
	}))
}

// failIf makes the exit code follow the receiver's answer.
func failIf(result hookline.Result, err error) error {
	if err == nil && result.Error != "" {
		return errReported
	}
	return err
}

func outcome(r hookline.Result) string {
	verdict := "succeeded"
	if r.Error != "" {
		verdict = "failed (" + string(r.Error) + ")"
	}
	if r.StatusCode != 0 {
		verdict += " with " + strconv.Itoa(r.StatusCode)
	}
	return fmt.Sprintf("%s in %d ms", verdict, r.DurationMS)
}

func statusOf(s hookline.Subscription) string {
	switch {
	case s.DisabledReason != "":
		return fmt.Sprintf("%s (%s)", s.Status, s.DisabledReason)
	case !s.FailingSince.IsZero():
		return fmt.Sprintf("%s (failing)", s.Status)
	}
	return string(s.Status)
}

func showSubscription(p *Process, s hookline.Subscription) {
	filters := ""
	if len(s.Filters) > 0 {
		filters = string(encode(s.Filters))
	}
	p.fields([]field{
		{"ID", s.ID}, {"Scope", s.Scope}, {"URL", s.URL}, {"Description", s.Description},
		{"Status", statusOf(s)}, {"Failing since", stamp(s.FailingSince)},
		{"Events", strings.Join(s.Events, ", ")}, {"Filters", filters}, {"Template", s.Template},
		{"Format", string(s.Format)}, {"Signing", string(s.Signing)}, {"Public key", s.PublicKey},
		{"Headers", strings.Join(slices.Sorted(maps.Keys(s.Headers)), ", ")}, {"Contact", s.ContactEmail},
		{"Limits", fmt.Sprintf("%d at once, %d a second", s.MaxConcurrency, s.RateLimit)},
		{"Created", stamp(s.CreatedAt)},
	})
}

func showSecret(p *Process, s hookline.WithSecret) {
	showSubscription(p, s.Subscription)
	if s.Secret != "" {
		fmt.Fprintf(p.Stdout, "\nThe secret is shown only this once:\n\n  %s\n", harmless(s.Secret, ""))
	}
}
