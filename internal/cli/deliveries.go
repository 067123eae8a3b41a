package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/hookline/hookline"
)

type deliveriesCmd struct {
	List   deliveriesList   `cmd:"" help:"List a subscription's deliveries."`
	Get    deliveriesGet    `cmd:"" help:"Show a delivery and its attempts."`
	Resend deliveriesResend `cmd:"" help:"Give a finished delivery a new run of attempts."`
}

func (*deliveriesCmd) Help() string {
	return `Examples:

	hookline deliveries list -s acme SUBSCRIPTION_ID --status failed
	hookline deliveries resend -s acme ID`
}

type deliveriesList struct {
	oneSubscription
	Status string `help:"Only pending, delivered, failed or skipped ones."`
	Paging paging `embed:""`
}

func (c *deliveriesList) Run(ctx context.Context, p *Process) error {
	return list(ctx, p, &c.In, c.path()+"/deliveries", map[string]string{"status": strings.ToLower(c.Status)}, c.Paging, deliveryColumns)
}

type oneDelivery struct {
	ID id     `arg:"" help:"The delivery's id."`
	In scoped `embed:""`
}

type deliveriesGet struct{ oneDelivery }

func (c *deliveriesGet) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, get("/deliveries/"+c.ID.String()), showDelivery)
}

type deliveriesResend struct{ oneDelivery }

func (c *deliveriesResend) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, post("/deliveries/"+c.ID.String()+"/resend", nothing{}), showDelivery)
}

var deliveryColumns = columns[hookline.Delivery]{
	[]string{"ID", "CREATED", "TYPE", "STATUS", "ATTEMPTS", "LAST", "NEXT"},
	func(d hookline.Delivery) []string {
		last := string(d.LastError)
		if d.LastStatusCode != 0 && (last == "" || d.LastError == hookline.ErrorHTTPStatus) {
			last = strconv.Itoa(d.LastStatusCode)
		}
		return []string{d.ID, stamp(d.CreatedAt), d.EventType, string(d.Status), strconv.Itoa(d.AttemptCount), last, stamp(d.NextAttemptAt)}
	},
}

func showDelivery(p *Process, d hookline.Delivery) {
	p.fields([]field{
		{"ID", d.ID}, {"Subscription", d.SubscriptionID}, {"Event", d.EventID}, {"Type", d.EventType}, {"Subject", d.Subject},
		{"Status", string(d.Status)}, {"Next attempt", stamp(d.NextAttemptAt)}, {"Created", stamp(d.CreatedAt)},
	})
	if len(d.Attempts) > 0 {
		fmt.Fprintln(p.Stdout)
		columns[hookline.Attempt]{
			[]string{"ATTEMPT", "AT", "RESULT"},
			func(a hookline.Attempt) []string {
				return []string{strconv.Itoa(a.Number), stamp(a.At), outcome(a.Result)}
			},
		}.print(p, d.Attempts)
	}
}
