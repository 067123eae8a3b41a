package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// term is one unbroken lease of a node. Its attempts end with it.
type term struct {
	node store.ID
	ctx  context.Context
	end  context.CancelFunc
}

// holding is what a node does with a shard.
type holding int

const (
	notHeld  holding = iota
	draining         // it starts nothing, and hands the shard over when its attempts have ended
	sending
)

type holdings [store.Shards]holding

func (w *writer) holding(subscription store.ID) holding {
	if w.term == nil || w.term.ctx.Err() != nil {
		return notHeld
	}
	return w.shards[store.Shard(subscription)]
}

func (w *writer) holds(l *lane) bool               { return w.holding(l.id) != notHeld }
func (w *writer) sends(subscription store.ID) bool { return w.holding(subscription) == sending }
func (w *writer) starts(l *lane) bool              { return w.sends(l.id) && !l.benched }

// drained maps shards that may be handed over to how long their last attempts still count against a rate.
type drained map[int]time.Duration

// hold sets what the node does with each shard. With a successor, a shard drains in two steps:
// its slow lanes first, while the others carry on, so that they do not wait for a timeout.
func (w *writer) hold(t *term, wanted holdings, successor bool) drained {
	if t == w.term && wanted == w.wanted && !slices.Contains(wanted[:], draining) {
		return nil
	}
	shards, now := wanted, w.Clock.Now()
	for _, l := range w.lanes {
		shard := store.Shard(l.id)
		if wanted[shard] != draining {
			l.benched = false
		} else if l.benched = l.benched || l.slow(now); l.benched && l.running > 0 && successor {
			shards[shard] = sending
		}
	}
	done := drained{}
	for shard, holding := range shards {
		if holding == draining {
			done[shard] = 0
		} else if holding == sending && (t != w.term || w.shards[shard] != sending) {
			w.scopes.clear() // the last holder may have changed a subscription's health
			w.newShards.Store(true)
			w.wakePoll.Raise()
		}
	}
	w.term, w.wanted, w.shards = t, wanted, shards
	for _, l := range w.lanes {
		shard := store.Shard(l.id)
		if w.wake(l); shards[shard] != sending {
			w.empty(l, false)
		}
		if rest, ok := done[shard]; ok && len(l.jobs) > 0 {
			delete(done, shard)
		} else if ok && len(l.pace.counted) > 0 {
			done[shard] = max(rest, l.usedAt+time.Second-w.now)
		}
	}
	return done
}

// slow reports whether the lane's receiver is timing out, or has kept an attempt waiting.
func (l *lane) slow(now int64) bool {
	for _, j := range l.jobs {
		if j.endpoint != nil && now-j.StartedAt > transit.Microseconds() {
			return true
		}
	}
	return l.timeouts > 0
}
