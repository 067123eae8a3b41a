package faults

import (
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// clockSkew is how far a node's idea of the database's clock may run ahead.
const clockSkew = 5 * time.Millisecond

func (c *checker) checkEvent(e *event) {
	if first := c.events[e.Batch]; len(first.rows) > 0 != (len(e.rows) > 0) {
		c.broke(Atomic, "of events %d and %d, in one batch, only one is stored", first.Serial, e.Serial)
	}
	if len(e.rows) > 1 || len(e.rows) == 1 && e.ID != "" && e.rows[0].ID != e.ID {
		c.broke(Once, "event %d was acknowledged as %s, and is stored as %v", e.Serial, e.ID, e.rows)
	}
	if e.RepeatID != "" && e.RepeatID != e.ID {
		c.broke(Once, "the key of event %d gave both %s and %s", e.Serial, e.ID, e.RepeatID)
	}
	owed := c.checkFate(e)
	for _, s := range c.scopes[e.Scope] {
		d := delivery{event: e, to: s}
		if i := slices.IndexFunc(e.deliveries, func(row *Delivery) bool { return row.Subscription == s.ID }); i >= 0 {
			d.row = e.deliveries[i]
		}
		for _, r := range e.requests {
			if r.Subscription == s.Number {
				d.requests = append(d.requests, r)
			}
		}
		if owed && !s.Deleted {
			c.checkOutcome(d)
		}
		c.checkRepeats(d)
		for _, r := range d.requests {
			c.checkBytes(d, r)
			c.checkSignature(s, r)
			c.checkBarrier(d, r)
		}
	}
}

// checkFate holds an event to what its publisher was told, and reports whether it is owed to its scope.
func (c *checker) checkFate(e *event) (owed bool) {
	if len(e.requests) > 0 && e.requests[0].From.Add(clockSkew).Before(e.DeliverAt) {
		c.broke(Early, "%v was due at %s", e.requests[0], stamp(e.DeliverAt))
	}
	var state store.EventState
	if len(e.rows) > 0 {
		state = e.rows[0].State
	}
	switch {
	case e.Fate == Erased:
		c.checkErased(e)
	case e.Fate == RolledBack, e.Fate == Cancelled, e.Fate == MaybeCancelled && state == store.EventCancelled:
		if len(e.requests) > 0 || len(e.deliveries) > 0 || e.Fate == RolledBack && state != "" {
			c.broke(Withdrawn, "event %d was rolled back or cancelled, and is %q with %d requests", e.Serial, state, len(e.requests))
		}
	case e.Fate == Unknown && state == "" && len(e.requests) == 0:
	case state != store.EventRouted:
		c.broke(Lost, "event %d, published at %v, is %q in the store", e.Serial, e.Call, state)
	default:
		return true
	}
	return false
}

// checkErased allows for an attempt that had started, since erasing does not wait for those.
func (c *checker) checkErased(e *event) {
	if len(e.rows) > 0 {
		c.broke(Withdrawn, "event %d was erased, and is still stored", e.Serial)
	}
	for _, r := range e.requests {
		if r.From.After(e.ErasedAt.Add(c.Timeout)) && !c.heldUp(r.Span) {
			c.broke(Withdrawn, "%v was erased at %s", r, stamp(e.ErasedAt))
		}
	}
}

// routing returns a span within which the event's recipients were chosen.
func (e *event) routing() Span {
	s := e.Call
	if e.DeliverAt.After(s.From) {
		s.From = e.DeliverAt.Add(-clockSkew)
	}
	if e.InTx || e.Fate == Unknown || !e.DeliverAt.IsZero() {
		if s.To = (time.Time{}); len(e.requests) > 0 {
			s.To = e.requests[0].From
		}
	}
	return s
}
