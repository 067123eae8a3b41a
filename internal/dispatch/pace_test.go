package dispatch

import (
	"testing"
	"time"

	"github.com/hookline/hookline/internal/store"
)

func TestAnAttemptCountsFromWhenItLeft(t *testing.T) {
	const ms = time.Millisecond
	limits := store.Limits{Concurrency: 1, Rate: 1}
	for name, c := range map[string]struct{ left, answered, next time.Duration }{
		"quick":          {0, 10 * ms, 1010 * ms},
		"slow answer":    {0, 900 * ms, 1250 * ms},
		"slow handshake": {600 * ms, 610 * ms, 1610 * ms},
		"both slow":      {600 * ms, 1200 * ms, 1850 * ms},
	} {
		var p pace
		ticket := p.claim(0, limits)
		p.arrives(ticket, transit)
		p.left(ticket, c.left)
		p.arrives(ticket, c.answered)
		if got := c.answered + p.delay(c.answered, limits); got != c.next {
			t.Errorf("%s: the next attempt may start at %v, want %v", name, got, c.next)
		}
	}
}
