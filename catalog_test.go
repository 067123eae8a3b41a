package hookline_test

import (
	"testing"

	"github.com/hookline/hookline"
)

func bookings() *hookline.Catalog {
	return must(hookline.ParseCatalog([]byte(`
filters:
  inbox_ids: inbox.id
events:
  booking.created:
    description: A booking was made.
  booking.moved:
    example: {bookingId: b_1, inbox: {id: 1}}
    schema: {type: object, required: [bookingId]}
`)))
}

// withType returns a change of configuration that adds a type to the catalogue.
func withType(eventType string) func(*hookline.Config) {
	return func(c *hookline.Config) {
		c.Catalog = bookings()
		c.Catalog.Events[eventType] = hookline.EventType{}
	}
}

func TestCatalogue(t *testing.T) {
	n := onSQLite(t, hookline.Config{Catalog: bookings()})
	n.rule("is the law", func(t *testing.T, s *scope) {
		equal(t, s.Catalog(s.name), bookings())
		equal(t, len(s.Catalog(hookline.SystemScope).Events), 2)
		blames(t, errOf(s.Publish(s.ctx, s.name, event("booking.craeted", `{}`))), "type", "booking.craeted")
		blames(t, errOf(s.Publish(s.ctx, s.name, event("booking.moved", `{}`))), "data", "bookingId")
		blames(t, errOf(s.create(hookline.Settings{URL: unusedURL, Events: []string{"invoice.*"}}, nil)), "events", "invoice.*")
		blames(t, errOf(s.create(hookline.Settings{URL: unusedURL, Filters: hookline.Filters{"inbox.id": hookline.Is(1)}}, nil)), "filters", "inbox.id")
		blames(t, errOf(s.create(hookline.Settings{URL: unusedURL, Template: `{"id":{{bookingId}}}`}, nil)), "template", "booking.moved")
	})
	n.rule("names its filters", func(t *testing.T, s *scope) {
		h := s.subscribeWith(hookline.Settings{Filters: hookline.Filters{"inbox_ids": hookline.OneOf(1, 2)}}, nil)
		h.await(s.publish(event("booking.created", `{"inbox":{"id":2}}`)), hookline.DeliveryDelivered)
		equal(t, h.delivery(s.publish(event("booking.created", `{"inbox_ids":2}`))).ID, "")
	})
	n.rule("patterns take types added later", func(_ *testing.T, s *scope) {
		h := s.subscribe("booking.*")
		n.restart(withType("booking.added"))
		h.gotOnly(s.publish(event("booking.added", `{}`)))
	})
	n.rule("a subscription outlives a retired type and filter", func(t *testing.T, s *scope) {
		h := s.subscribeWith(hookline.Settings{Events: []string{"booking.added", "booking.created"}, Filters: hookline.Filters{"inbox_ids": hookline.Is(1)}}, nil)
		n.restart(func(c *hookline.Config) { c.Catalog = &hookline.Catalog{Events: bookings().Events} })
		must(h.edit(func(s *hookline.Subscription) { s.Description = "new" }))
		h.await(s.publish(event("booking.created", `{"inbox":{"id":1}}`)), hookline.DeliveryDelivered)
		equal(t, h.delivery(s.emit()).ID, "")
	})
	n.rule("an event is rejected if its type has gone when it falls due, and sent when it is back", func(t *testing.T, s *scope) {
		n.restart(withType("booking.added"))
		h, e := s.subscribe(), s.publish(s.later(day, "booking.added", ""))
		n.restart()
		n.clock.Advance(day)
		says(t, s.awaitEvent(e.ID, hookline.EventRejected).Reason, "booking.added")
		n.restart(withType("booking.added"))
		h.gotOnly(e)
	})
}
