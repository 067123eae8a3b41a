package faults

import (
	"slices"
	"time"
)

func (c *checker) checkConcurrency(s *subscription) {
	var open []*Request
	for _, r := range s.requests {
		open = append(slices.DeleteFunc(open, func(earlier *Request) bool { return !earlier.To.After(r.From) }), r)
		// A straggler can be one too many, and so can the requests that a new sender makes beside it.
		if len(open) > s.Concurrency && (len(open) > 2*s.Concurrency || !c.straggles(r)) {
			c.broke(Concurrency, "%v made %d at once, and the limit is %d", r, len(open), s.Concurrency)
		}
	}
}

// checkRate counts the arrivals in every window of one second. Where requests were held up
// on their way, as many as may run at once can fall into a later window than they were meant for.
func (c *checker) checkRate(s *subscription) {
	first := 0
	for last, r := range s.requests {
		for r.From.Sub(s.requests[first].From) >= time.Second {
			first++
		}
		n := last - first + 1
		if n > s.Rate && (n > s.Rate+s.Concurrency || !c.heldUp(Span{s.requests[first].From, r.From})) {
			c.broke(Rate, "%v made %d in a second, and the limit is %d", r, n, s.Rate)
		}
	}
}
