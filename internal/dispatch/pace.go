package dispatch

import (
	"math"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	forever = time.Duration(math.MaxInt64)
	// transit is how long a request that has no answer yet is taken to need to reach its receiver.
	transit = 250 * time.Millisecond
	// afterSending is how long such a request counts against the rate.
	afterSending = transit + time.Second
	// gathering is how long a lane that is held to its rate saves up starts, so that they share a commit.
	gathering = 100 * time.Millisecond
)

// pace holds a lane to its rate as the receiver sees it: an attempt counts from its claim until
// a second after it must have arrived, so no jitter on the way crowds more into one second.
// Within that, starts are spread evenly. Times are on the scheduler's monotonic clock.
type pace struct {
	counted []time.Duration // until when each attempt counts, in order of start
	retired int             // attempts that have left counted
	even    time.Duration   // when the next start would be due with no burst allowed
}

// delay returns how long the next start must wait.
func (p *pace) delay(now time.Duration, limits store.Limits) time.Duration {
	for len(p.counted) > 0 && p.counted[0] <= now {
		p.counted, p.retired = p.counted[1:], p.retired+1
	}
	if len(p.counted) >= limits.Rate {
		return p.counted[0] - now
	}
	burst := time.Duration(limits.Concurrency-1) * interval(limits)
	if wait := p.even - burst - now; wait > 0 {
		return wait + min(burst, gathering)
	}
	return 0
}

func interval(limits store.Limits) time.Duration { return time.Second / time.Duration(limits.Rate) }

// claim counts an attempt, and returns its ticket.
func (p *pace) claim(now time.Duration, limits store.Limits) int {
	p.even = max(p.even, now) + interval(limits)
	p.counted = append(p.counted, forever)
	return p.retired + len(p.counted) - 1
}

// arrives notes that an attempt reaches its receiver by the given time, if at all. Its end
// replaces the guess made at its start, since only an answer shows that a request has arrived.
func (p *pace) arrives(ticket int, by time.Duration) {
	if i := ticket - p.retired; i >= 0 {
		p.counted[i] = by + time.Second
	}
}
