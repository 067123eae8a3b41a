package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
)

type event struct {
	ID             string              `json:"id" format:"uuid" doc:"The event's id."`
	Scope          string              `json:"scope" example:"acme" doc:"The scope that it was published into."`
	Type           string              `json:"type" example:"booking.created" doc:"The event's type."`
	Subject        string              `json:"subject,omitempty" doc:"What the event is about."`
	State          hookline.EventState `json:"state" enum:"routed,pending,scheduled,cancelled,rejected" doc:"A routed event has its deliveries; a pending one was written in a transaction and is about to get them."`
	Reason         string              `json:"reason,omitempty" doc:"Why Hookline rejected or cancelled it."`
	IdempotencyKey string              `json:"idempotency_key,omitempty" doc:"The key that it was published with."`
	DeliverAt      time.Time           `json:"deliver_at,omitzero" doc:"When it falls due, if it was scheduled."`
	CreatedAt      time.Time           `json:"created_at" doc:"When it was published."`
	Data           json.RawMessage     `json:"data,omitempty" doc:"Only when fetched singly and, for an admin, only if it was routed to one of the scope's subscriptions."`
	Deliveries     []delivery          `json:"deliveries,omitzero" nullable:"false" doc:"Only when fetched singly."`
}

func showEvent(e hookline.Event) event {
	return event{
		ID: e.ID, Scope: e.Scope, Type: e.Type, Subject: e.Subject, State: e.State, Reason: e.Reason,
		IdempotencyKey: e.IdempotencyKey, DeliverAt: e.DeliverAt, CreatedAt: e.CreatedAt, Data: e.Data,
	}
}

type (
	eventQuery struct {
		Type    string              `query:"type" doc:"Only events of this type."`
		Subject string              `query:"subject" doc:"Only events with exactly this subject."`
		State   hookline.EventState `query:"state" enum:"routed,pending,scheduled,cancelled,rejected" doc:"Only events in this state."`
		Limit   int                 `query:"limit" minimum:"1" maximum:"100"`
		After   string              `query:"after"`
	}
	cancellation struct {
		ID      string `json:"id,omitempty" doc:"One event. Give this or subject."`
		Subject string `json:"subject,omitempty" example:"booking/42" doc:"Every scheduled event with this subject."`
		Type    string `json:"type,omitempty" doc:"With subject: only those of this type."`
	}
	cancelled struct {
		Cancelled int `json:"cancelled" doc:"How many events will now never be sent."`
	}
	erasure struct {
		Subject string `json:"subject" example:"booking/42" doc:"Matched exactly."`
	}
	eventType struct {
		Type        string          `json:"type" example:"booking.created" doc:"The type's name."`
		Description string          `json:"description" doc:"What it means."`
		Example     json.RawMessage `json:"example,omitempty" doc:"The data that a test sends."`
		Schema      anyJSON         `json:"schema,omitempty" doc:"The JSON Schema that its data meets."`
	}
	eventTypes struct {
		Items      []eventType       `json:"items" nullable:"false" doc:"One page of the types, by name."`
		NextCursor *string           `json:"next_cursor" doc:"Pass it as after to get the next page. Null on the last page."`
		Filters    map[string]string `json:"filters,omitempty" doc:"The names that subscriptions may filter on, each with its path in the data."`
	}
)

func (s *server) eventRoutes() {
	route(s, endpoint{
		route: "GET " + inScope + "/events", id: "listEvents", tag: tagEvents, needs: hookline.ActionRead, summary: "List events",
		about: "Newest first, without their data.",
	}, func(c call, in *eventQuery) (*reply[list[event]], error) {
		filter := hookline.EventFilter{Type: in.Type, Subject: in.Subject, State: in.State}
		page, err := c.engine.ListEvents(c, c.scope, filter, hookline.Page{After: in.After, Limit: in.Limit})
		return showList(page, showEvent), err
	})
	route(s, endpoint{
		route: "GET " + inScope + "/events/{id}", id: "getEvent", tag: tagEvents, needs: hookline.ActionRead, summary: "Get an event",
		about: "With its data and its deliveries.",
	}, func(c call, _ *none) (*reply[event], error) {
		e, err := c.engine.GetEvent(c, c.scope, c.id)
		shown := showEvent(e)
		shown.Deliveries = showEach(e.Deliveries, showDelivery)
		return &reply[event]{shown}, err
	})
	route(s, endpoint{
		route: "POST " + inScope + "/events/cancel", id: "cancelEvents", tag: tagEvents, needs: hookline.ActionPublish, summary: "Cancel scheduled events",
		about: "By id, or by subject with an optional type. An event that has fallen due already is not counted.",
	}, func(c call, in *struct{ Body cancellation }) (*reply[cancelled], error) {
		n, err := c.engine.Cancel(c, c.scope, hookline.Cancellation(in.Body))
		return &reply[cancelled]{cancelled{n}}, err
	})
	route(s, endpoint{
		route: "POST " + inScope + "/events/erase", id: "eraseSubject", tag: tagEvents, summary: "Erase a subject",
		about: "Hides every event about the subject at once, with its deliveries, and deletes them in the background.",
	}, func(c call, in *struct{ Body erasure }) (*none, error) {
		return nil, c.engine.Erase(c, c.scope, in.Body.Subject)
	})
	route(s, endpoint{
		route: "GET /v1/event-types", id: "listEventTypes", tag: tagEvents, needs: anyKey, summary: "List event types",
		about: "The catalogue, by name. It is empty if there is none, and then any type is accepted.",
	}, listEventTypes)
}

func listEventTypes(c call, in *pageQuery) (*reply[eventTypes], error) {
	page := eventTypes{Items: []eventType{}}
	catalog := c.engine.Catalog("")
	if catalog == nil {
		return &reply[eventTypes]{page}, nil
	}
	page.Filters = catalog.Filters
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog.Events)), func(name string) bool { return name <= in.After })
	if limit := cmp.Or(in.Limit, defaultLimit); len(names) > limit {
		names, page.NextCursor = names[:limit], &names[limit-1]
	}
	for _, name := range names {
		t := catalog.Events[name]
		page.Items = append(page.Items, eventType{Type: name, Description: t.Description, Example: t.Example, Schema: anyJSON(t.Schema)})
	}
	return &reply[eventTypes]{page}, nil
}

// anyJSON is raw JSON that need not be an object.
type anyJSON []byte

func (j anyJSON) MarshalJSON() ([]byte, error)    { return j, nil }
func (anyJSON) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }
