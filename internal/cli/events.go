package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookline/hookline"
)

type eventsCmd struct {
	List   eventsList   `cmd:"" help:"List a scope's events."`
	Get    eventsGet    `cmd:"" help:"Show an event, its data and its deliveries."`
	Cancel eventsCancel `cmd:"" help:"Cancel scheduled events, by id or by subject."`
	Erase  eventsErase  `cmd:"" help:"Erase every event about a subject."`
}

func (*eventsCmd) Help() string {
	return `Examples:

	hookline events list -s acme --state scheduled
	hookline events cancel -s acme --subject booking/42 --type booking.reminder`
}

type eventsList struct {
	Type    string `short:"t" help:"Only this type."`
	Subject string `help:"Only this subject."`
	State   string `help:"Only routed, pending, scheduled, cancelled or rejected ones."`
	Paging  paging `embed:""`
	In      scoped `embed:""`
}

func (c *eventsList) Run(ctx context.Context, p *Process) error {
	filters := map[string]string{"type": c.Type, "subject": c.Subject, "state": strings.ToLower(c.State)}
	return list(ctx, p, &c.In, "/events", filters, c.Paging, columns[hookline.Event]{
		[]string{"ID", "CREATED", "TYPE", "STATE", "SUBJECT", "DELIVER AT"},
		func(e hookline.Event) []string {
			return []string{e.ID, stamp(e.CreatedAt), e.Type, string(e.State), e.Subject, stamp(e.DeliverAt)}
		},
	})
}

type eventsGet struct {
	ID id     `arg:"" help:"The event's id."`
	In scoped `embed:""`
}

func (c *eventsGet) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, get("/events/"+c.ID.String()), func(p *Process, e hookline.Event) {
		data := ""
		if e.Data != nil {
			data = string(encode(e.Data))
		}
		p.fields([]field{
			{"ID", e.ID}, {"Type", e.Type}, {"Subject", e.Subject}, {"State", string(e.State)}, {"Reason", e.Reason},
			{"Deliver at", stamp(e.DeliverAt)}, {"Idempotency key", e.IdempotencyKey}, {"Created", stamp(e.CreatedAt)}, {"Data", data},
		})
		if len(e.Deliveries) > 0 {
			fmt.Fprintln(p.Stdout)
			deliveryColumns.print(p, e.Deliveries)
		}
	})
}

type eventsCancel struct {
	ID      string `arg:"" optional:"" help:"The event's id."`
	Subject string `help:"Cancel all about this subject."`
	Type    string `short:"t" help:"With a subject, only this type."`
	In      scoped `embed:""`
}

func (c *eventsCancel) Run(ctx context.Context, p *Process) error {
	if (c.ID == "") == (c.Subject == "") {
		return usage("give either an event's id or --subject")
	}
	call := post("/events/cancel", hookline.Cancellation{ID: c.ID, Subject: c.Subject, Type: c.Type})
	return run(ctx, p, &c.In, call, func(p *Process, answer struct{ Cancelled int }) {
		fmt.Fprintf(p.Stdout, "Cancelled %s.\n", count(answer.Cancelled, "event"))
	})
}

type eventsErase struct {
	Subject string `required:"" help:"The subject, matched exactly."`
	In      scoped `embed:""`
}

func (c *eventsErase) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.In, post("/events/erase", map[string]string{"subject": c.Subject}), confirm("Erased all events about "+c.Subject+"."))
}
