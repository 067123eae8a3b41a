package main

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

const (
	eventCreated     = "booking.created"
	eventRescheduled = "booking.rescheduled"
	eventCancelled   = "booking.cancelled"
	eventStartsSoon  = "booking.starts_soon"

	reminderLead = 15 * time.Minute
)

//go:embed catalog.yaml
var catalogFile []byte

func webhookConfig(enabled bool) hookline.Config {
	catalog, err := hookline.ParseCatalog(catalogFile)
	if err != nil {
		panic(err) // the file is part of the program
	}
	const m, h = time.Minute, time.Hour
	return hookline.Config{
		Off:              !enabled,
		Catalog:          catalog,
		Format:           signature.Hex,
		RetrySchedule:    []time.Duration{m, 2 * m, 4 * m, 8 * m, 16 * m, 32 * m, h, h, h, h, h, h}, // thirteen attempts
		MaxSubscriptions: 10,
		ImmutableURLs:    true,
		Verification:     hookline.VerifyOff,
		NoResolveOnSave:  true,
	}
}

// actor lets a user at the organisation's webhooks while the members table says owner or admin.
// FOR SHARE holds the row through each change, so a demotion either stops the change or comes after it.
func (u user) actor() hookline.Actor {
	authorize := func(ctx context.Context, db hookline.Querier, organisation string, _ hookline.Action) error {
		var role string
		err := db.QueryRow(ctx, `SELECT role FROM members WHERE id = $1 AND organisation = $2 FOR SHARE`, u.id, organisation).Scan(&role)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if role != "owner" && role != "admin" {
			return fmt.Errorf("%w: only owners and admins manage webhooks", hookline.ErrForbidden)
		}
		return nil
	}
	return hookline.Actor{Role: hookline.RoleAdmin, Scope: u.organisation, Authorize: authorize}
}

// subject stays the same through reschedules, so one erasure covers a booking's whole history.
func (b booking) subject() string { return "booking/" + b.firstID }

// announce publishes a change in the transaction that makes it, and moves or ends the booking's reminder.
func (a *app) announce(ctx context.Context, tx *sql.Tx, eventType string, b booking) error {
	data, err := json.Marshal(b.summary)
	if err != nil {
		return err
	}
	// Cancelling works while webhooks are off, so no stale reminder waits for them to come back.
	if _, err := a.webhooks.CancelTx(ctx, tx, b.organisation, hookline.Cancellation{Subject: b.subject(), Type: eventStartsSoon}); err != nil {
		return err
	}
	events := []hookline.NewEvent{{Type: eventType, Subject: b.subject(), Data: data}}
	if b.Status == confirmed {
		events = append(events, hookline.NewEvent{Type: eventStartsSoon, Subject: b.subject(), Data: data, DeliverAt: b.StartsAt.Add(-reminderLead)})
	}
	for _, event := range events {
		if _, err := a.webhooks.PublishTx(ctx, tx, b.organisation, event); err != nil && !errors.Is(err, hookline.ErrOff) {
			return err
		}
	}
	return nil
}
