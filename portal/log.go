package portal

import (
	"errors"
	"slices"

	"github.com/hookline/hookline"
)

func pending(d hookline.Delivery) bool { return d.Status == hookline.DeliveryPending }

type deliveryView struct {
	hookline.Delivery
	Subscription hookline.Subscription
	Event        hookline.Event
	Due          bool // its next attempt is
}

func (v *visit) delivery() error {
	d, err := v.engine.GetDelivery(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	slices.Reverse(d.Attempts)
	view := deliveryView{Delivery: d, Due: !d.NextAttemptAt.After(v.engine.Now())}
	if view.Subscription, err = v.engine.GetSubscription(v.ctx, v.Scope, d.SubscriptionID); err != nil {
		return err
	}
	if view.Event, err = v.engine.GetEvent(v.ctx, v.Scope, d.EventID); err != nil {
		return err
	}
	v.Live = pending(d)
	return show(v, "delivery", d.EventType, view)
}

func (v *visit) resend() error {
	d, err := v.engine.Resend(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	return v.redirect(v.in(v.Scope, "deliveries", d.ID), "resent")
}

type eventsView struct {
	hookline.EventFilter
	Groups []eventGroup
	States []link
	List   listing[hookline.Event]
}

// events takes the id of an event or a delivery in place of a subject, and goes straight there.
func (v *visit) events() error {
	view := eventsView{Groups: eventGroups(v.engine.Catalog(v.Scope))}
	view.Subject, view.Type = v.query("subject"), spelling(v.query("type"), offered(view.Groups))
	if event, err := v.engine.GetEvent(v.ctx, v.Scope, view.Subject); err == nil {
		return v.redirect(v.in(v.Scope, "events", event.ID), "")
	}
	if d, err := v.engine.GetDelivery(v.ctx, v.Scope, view.Subject); err == nil {
		return v.redirect(v.in(v.Scope, "deliveries", d.ID), "")
	}
	states, state := v.tabs("state", "", choice{"", "All"}, choice{"scheduled", "Scheduled"}, choice{"cancelled", "Cancelled"}, choice{"rejected", "Rejected"})
	view.States, view.State = states, hookline.EventState(state)
	list, err := v.engine.ListEvents(v.ctx, v.Scope, view.EventFilter, v.page())
	if err != nil {
		return err
	}
	view.List = listed(v, list)
	return show(v, "events", "Events", view)
}

type eventView struct {
	hookline.Event
	URLs map[string]string // by subscription
}

func (v *visit) event() error {
	event, err := v.engine.GetEvent(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	view := eventView{event, map[string]string{}}
	for _, d := range event.Deliveries {
		s, err := v.engine.GetSubscription(v.ctx, v.Scope, d.SubscriptionID)
		if err != nil && !errors.Is(err, hookline.ErrNotFound) {
			return err
		}
		view.URLs[d.SubscriptionID] = shortURL(s.URL)
	}
	v.Live = slices.ContainsFunc(event.Deliveries, pending)
	return show(v, "event", event.Type, view)
}

func (v *visit) cancelEvent() error {
	n, err := v.engine.Cancel(v.ctx, v.Scope, hookline.Cancellation{ID: v.id()})
	switch {
	case err != nil:
		return err
	case n == 0:
		return errNotWaiting
	}
	return v.redirect(v.in(v.Scope, "events", v.id()), "cancelled")
}

func (v *visit) notices() error {
	list, err := v.engine.ListNotices(v.ctx, v.Scope, v.page())
	if err != nil {
		return err
	}
	return show(v, "notices", "Notices", listed(v, list))
}
