package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

type demoCmd struct {
	Stay *bool `negatable:"" help:"Keep serving the portal until Ctrl-C. The default on a terminal."`
}

func (*demoCmd) Help() string {
	return "It runs a real server and a receiver on free loopback ports, reads no setting, and removes its data when it ends."
}

const (
	demoScope = "acme"
	demoFlaky = "booking.rescheduled" // its first attempt is refused
)

var demoEvents = []hookline.NewEvent{
	{Type: "booking.created", Subject: "booking/42", Data: json.RawMessage(`{"bookingId":"b_42","startsAt":"09:00"}`)},
	{Type: demoFlaky, Subject: "booking/42", Data: json.RawMessage(`{"bookingId":"b_42","startsAt":"14:30"}`)},
	{Type: "booking.cancelled", Subject: "booking/42", Data: json.RawMessage(`{"bookingId":"b_42"}`)},
}

func (c *demoCmd) Run(ctx context.Context, p *Process) error {
	d := &demo{Process: p, stay: isTerminal(p.Stdout)}
	if c.Stay != nil {
		d.stay = *c.Stay
	}
	dir, err := os.MkdirTemp("", "hookline-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if d.customer, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	defer d.customer.Close()

	server := serveCmd{
		Listen: "127.0.0.1:0", Role: roleAll, LogLevel: slog.LevelError, Enabled: true, ResolveOnSave: true, ConnectionReuse: true,
		Store: storeSettings{DataDir: dir}, Policy: policySettings{PrivateTargets: d.customer.Addr().String()},
		RetrySchedule: []time.Duration{time.Second, 5 * time.Second, 30 * time.Second},
	}
	unconfigured := *p
	unconfigured.Getenv = func(string) string { return "" }
	running, stop := context.WithCancel(ctx)
	defer stop()
	d.parts, running = errgroup.WithContext(running)
	d.parts.Go(func() error {
		return server.run(running, &unconfigured, func(engine *hookline.Engine, baseURL string) error {
			d.engine = engine
			d.parts.Go(func() error {
				err := d.tell(running, baseURL)
				if !d.stay {
					stop()
				}
				return err
			})
			return nil
		})
	})
	if err := d.parts.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// demo plays an application and its customer.
type demo struct {
	*Process
	stay     bool
	customer net.Listener
	engine   *hookline.Engine
	parts    *errgroup.Group
}

func (d *demo) say(s style, verb, format string, args ...any) {
	fmt.Fprintf(d.Stdout, "  %s %s\n", d.paint(s, fmt.Sprintf("%-10s", verb)), fmt.Sprintf(format, args...))
}

func (d *demo) tell(ctx context.Context, baseURL string) error {
	fmt.Fprintf(d.Stdout, "%s\nA server on %s sends webhooks to a customer, %s, who checks each signature.\n\n", d.paint(bold, "Hookline demo"), baseURL, demoScope)
	created, err := d.engine.CreateSubscription(ctx, demoScope, hookline.Settings{
		URL: "http://" + d.customer.Addr().String() + "/hooks", Events: []string{"booking.*"}, Description: "The demo's receiver",
	}, &hookline.CreateOptions{Verified: true})
	if err != nil {
		return err
	}
	d.say(bold, "subscribed", "%s to booking.*", created.Subscription.URL)
	d.say(faint, "secret", "%s", created.Secret)

	// The receiver only reports, so that one goroutine prints, in order.
	arrivals, refusedOnce := make(chan *arrival, 16), false
	receiver, err := newReceiver(signature.Trusted{Secrets: []string{created.Secret}}, func(a *arrival) {
		if a.eventType == demoFlaky && !refusedOnce {
			a.status, refusedOnce = http.StatusServiceUnavailable, true
		}
		select {
		case arrivals <- a:
		default: // the story is over, and this is a test or a resend from the portal
		}
	})
	if err != nil {
		return err
	}
	d.parts.Go(func() error { return serveHTTP(ctx, d.customer, receiver, time.Second, d.logger(slog.LevelError)) })

	for _, event := range demoEvents {
		if err := d.follow(ctx, event, arrivals); err != nil {
			return err
		}
	}
	if err := showSignIn(ctx, d.Process, d.engine, baseURL, demoScope); err != nil {
		return err
	}
	if !d.stay {
		fmt.Fprintln(d.Stdout, "\nThe demo ends here, and its link with it. To look round the portal, run: hookline demo --stay")
		return nil
	}
	if err := showSignIn(ctx, d.Process, d.engine, baseURL, ""); err != nil {
		return err
	}
	fmt.Fprintln(d.Stdout, "\nPress Ctrl-C to stop and remove the demo's data.")
	return nil
}

// follow publishes an event and shows its attempts until the log has it as delivered.
func (d *demo) follow(ctx context.Context, event hookline.NewEvent, arrivals <-chan *arrival) error {
	if _, err := d.engine.Publish(ctx, demoScope, event); err != nil {
		return err
	}
	fmt.Fprintln(d.Stdout)
	d.say(bold, "published", "%s %s", event.Type, event.Data)
	for {
		var a *arrival
		select {
		case a = <-arrivals:
		case <-ctx.Done():
			return ctx.Err()
		}
		if a.refusal != nil {
			return fmt.Errorf("the receiver refused a request: %w", a.refusal)
		}
		d.say(faint, "signed", "Webhook-Signature: %s", a.header.Get(a.format.Headers().Signature))
		d.say(green, "verified", "by the receiver, as delivery %s", a.id)
		if a.status == http.StatusOK {
			return d.showDelivered(ctx, a.id)
		}
		d.say(yellow, "failed", "the receiver answered %d; Hookline will retry in a second", a.status)
	}
}

func (d *demo) showDelivered(ctx context.Context, id string) error {
	for {
		delivery, err := d.engine.GetDelivery(ctx, demoScope, id)
		if err != nil {
			return err
		}
		if n := len(delivery.Attempts); delivery.Status == hookline.DeliveryDelivered && n > 0 {
			last, retried := delivery.Attempts[n-1], ""
			if n > 1 {
				retried = ", retried under the same id"
			}
			d.say(green, "delivered", "%d in %d ms, on attempt %d%s", last.StatusCode, last.DurationMS, last.Number, retried)
			return nil
		}
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}
