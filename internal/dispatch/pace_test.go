package dispatch

import (
	"testing"
	"time"

	"github.com/hookline/hookline/internal/store"
)

func TestAnAttemptCountsUntilASecondAfterItsAnswer(t *testing.T) {
	const ms = time.Millisecond
	limits := store.Limits{Concurrency: 1, Rate: 1}
	for name, c := range map[string]struct{ answered, next time.Duration }{
		"quick":          {10 * ms, 1010 * ms},
		"slow answer":    {900 * ms, 1900 * ms},
		"slow handshake": {610 * ms, 1610 * ms},
		"both slow":      {1200 * ms, 2200 * ms},
	} {
		var p pace
		ticket := p.claim(0, limits)
		p.arrives(ticket, transit)
		p.arrives(ticket, c.answered)
		if got := c.answered + p.delay(c.answered, limits); got != c.next {
			t.Errorf("%s: the next attempt may start at %v, want %v", name, got, c.next)
		}
	}
}
