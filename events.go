package hookline

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// EventState says how far an event has come.
type EventState string

// The states of an event.
const (
	EventRouted    = EventState(store.EventRouted)    // its deliveries exist
	EventPending   = EventState(store.EventPending)   // written in a transaction, and about to be routed
	EventScheduled = EventState(store.EventScheduled) // waiting for DeliverAt
	EventCancelled = EventState(store.EventCancelled)
	EventRejected  = EventState(store.EventRejected) // refused by the catalogue when it came to be routed
)

// Event is a published event.
type Event struct {
	ID             string     `json:"id"`
	Scope          string     `json:"scope"`
	Type           string     `json:"type"`
	Subject        string     `json:"subject,omitempty"`
	State          EventState `json:"state"`
	Reason         string     `json:"reason,omitempty"` // why Hookline rejected or cancelled it
	DeliverAt      time.Time  `json:"deliver_at,omitzero"`
	IdempotencyKey string     `json:"idempotency_key,omitempty"`
	CreatedAt      time.Time  `json:"created_at"`

	// Data and Deliveries are set by [Engine.GetEvent] alone.
	Data       json.RawMessage `json:"data,omitempty"`
	Deliveries []Delivery      `json:"deliveries,omitzero"`
	// Repeat is set by publishing, when the idempotency key belonged to this event already.
	Repeat bool `json:"-"`
}

// EventFilter narrows a list of events; empty fields do not.
type EventFilter struct {
	Type, Subject string
	State         EventState
}

func showEvent(row *store.Event) (Event, store.ID) {
	return Event{
		ID: row.ID.String(), Scope: row.Scope, Type: row.Type, Subject: row.Subject, State: EventState(row.State),
		Reason: row.Reason, DeliverAt: timeOf(row.DeliverAt), IdempotencyKey: row.Key, CreatedAt: row.ID.Time(),
	}, row.ID
}

// GetEvent returns an event with its deliveries and its data. An admin gets the data only
// if the event was routed to one of the scope's subscriptions.
func (e *Engine) GetEvent(ctx context.Context, scope, id string) (Event, error) {
	key, err := e.allowID(ctx, scope, ActionRead, id)
	if err != nil {
		return Event{}, err
	}
	row, err := store.GetEvent(ctx, e.node.DB, scope, key, e.node.KeptSince())
	if err != nil {
		return Event{}, err
	}
	deliveries, err := store.EventDeliveries(ctx, e.node.DB, scope, key, e.node.KeptSince())
	if err != nil {
		return Event{}, err
	}
	event, _ := showEvent(&row)
	event.Deliveries = make([]Delivery, len(deliveries))
	for i := range deliveries {
		event.Deliveries[i], _ = showDelivery(&deliveries[i])
	}
	if e.actor.Role == RoleOperator || len(deliveries) > 0 {
		event.Data = row.Data
	}
	return event, nil
}

// ListEvents lists a scope's events.
func (e *Engine) ListEvents(ctx context.Context, scope string, filter EventFilter, page Page) (List[Event], error) {
	err := cmp.Or(e.allow(ctx, scope, ActionRead), checkText("type", filter.Type, maxNameBytes), checkText("subject", filter.Subject, maxNameBytes))
	if err == nil && !slices.Contains([]EventState{"", EventRouted, EventPending, EventScheduled, EventCancelled, EventRejected}, filter.State) {
		err = invalid("state", "must be routed, pending, scheduled, cancelled or rejected")
	}
	if err != nil {
		return List[Event]{}, err
	}
	return paged(page, func(p store.Page) ([]store.Event, error) {
		return store.ListEvents(ctx, e.node.DB, scope, store.EventFilter{Type: filter.Type, Subject: filter.Subject, State: store.EventState(filter.State)}, p, e.node.KeptSince())
	}, showEvent)
}
