package faults

import (
	"fmt"
	"slices"
	"time"
)

// Rule names a guarantee.
type Rule string

// The rules; docs/reliability.md states each.
const (
	Lost        Rule = "lost"
	Phantom     Rule = "phantom"
	Atomic      Rule = "atomic"
	Once        Rule = "once"
	Withdrawn   Rule = "withdrawn"
	Early       Rule = "early"
	Barrier     Rule = "barrier"
	Signature   Rule = "signature"
	Bytes       Rule = "bytes"
	Repeat      Rule = "repeat"
	Budget      Rule = "budget"
	Log         Rule = "log"
	Concurrency Rule = "concurrency"
	Rate        Rule = "rate"
)

// Verdict is what [Check] found.
type Verdict struct {
	// Broken has a line for each time that a rule was broken.
	Broken map[Rule][]string
	// Repeats counts the requests that followed a 2xx for the same delivery, rightly or not.
	Repeats int
}

// Check holds a history to every rule.
func Check(h *History) Verdict {
	c := &checker{History: h, verdict: Verdict{Broken: map[Rule][]string{}}}
	c.index()
	for _, e := range c.events {
		c.checkEvent(e)
	}
	for _, s := range c.subscriptions {
		c.checkConcurrency(s)
		c.checkRate(s)
	}
	return c.verdict
}

type checker struct {
	*History
	verdict       Verdict
	events        []*event
	subscriptions []*subscription
	scopes        map[string][]*subscription
}

// event is all that is known of an event.
type event struct {
	*Event
	rows       []StoredEvent
	deliveries []*Delivery
	requests   []*Request // in order of arrival
}

type subscription struct {
	*Subscription
	requests []*Request // in order of arrival
}

func (c *checker) broke(rule Rule, format string, args ...any) {
	c.verdict.Broken[rule] = append(c.verdict.Broken[rule], fmt.Sprintf(format, args...))
}

func (c *checker) index() {
	c.scopes = map[string][]*subscription{}
	for _, s := range c.Subscriptions {
		indexed := &subscription{Subscription: s}
		c.subscriptions, c.scopes[s.Scope] = append(c.subscriptions, indexed), append(c.scopes[s.Scope], indexed)
	}
	for _, e := range c.Events {
		c.events = append(c.events, &event{Event: e})
	}
	byID := map[string]*event{}
	for _, row := range c.Stored {
		if e := c.event(row.Serial); e != nil {
			e.rows, byID[row.ID] = append(e.rows, row), e
		} else {
			c.broke(Phantom, "event %s is stored, and nobody published it", row.ID)
		}
	}
	for i := range c.Deliveries {
		if d := &c.Deliveries[i]; byID[d.Event] != nil {
			byID[d.Event].deliveries = append(byID[d.Event].deliveries, d)
		} else {
			c.broke(Phantom, "delivery %s has no event", d.ID)
		}
	}
	requests := make([]*Request, len(c.Requests))
	for i := range c.Requests {
		requests[i] = &c.Requests[i]
	}
	slices.SortFunc(requests, func(a, b *Request) int { return a.From.Compare(b.From) })
	for _, r := range requests {
		if e, s := c.event(r.Serial), c.subscriptions[r.Subscription]; e != nil && e.Scope == s.Scope {
			e.requests, s.requests = append(e.requests, r), append(s.requests, r)
		} else {
			c.broke(Phantom, "%v was not published in its scope: %s", r, r.Body)
		}
	}
}

func (c *checker) event(serial int) *event {
	if serial < 0 || serial >= len(c.events) {
		return nil
	}
	return c.events[serial]
}

func (r *Request) String() string {
	return fmt.Sprintf("event %d to subscription %d from %s at %s", r.Serial, r.Subscription, r.Node, stamp(r.From))
}

func (s Span) String() string { return stamp(s.From) + "-" + stamp(s.To) }

func stamp(t time.Time) string { return t.UTC().Format("15:04:05.000") }

// InTransit is the longest that the receiver, unless starved, takes to notice a request or a closed connection.
const InTransit = 250 * time.Millisecond

// straggles reports whether a request may have been seen after its sender had lost the right
// to it: the sender was killed, or frozen past its lease, or the receiver was slow to look.
func (c *checker) straggles(r *Request) bool {
	thawed := slices.ContainsFunc(c.Faults, func(f Fault) bool {
		return f.Kind == LongFreeze && r.overlaps(Span{f.To, f.To.Add(c.Timeout)})
	})
	return thawed || c.after(r.Span, InTransit, Kill, Starved)
}

// heldUp reports whether a request may have been kept back between its claim and its arrival.
func (c *checker) heldUp(s Span) bool { return c.after(s, time.Second, Freeze, LongFreeze, Starved) }
