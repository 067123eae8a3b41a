package dispatch

import (
	"testing"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

func TestHungReceiverHoldsUpNoOtherWhileItsShardMoves(t *testing.T) {
	t.Parallel()
	for _, successor := range []bool{true, false} {
		w := newWriter(&Dispatcher{Config: &Config{Clock: store.NewClock(time.Now)}, wakePoll: loop.NewSignal()})
		lease := &term{ctx: t.Context()}
		w.hold(lease, holdings{0: sending}, false)
		hung, healthy := w.lane("a", store.ID{1}), w.lane("b", store.ID{2})
		hung.endpoint = &endpoint{Subscription: store.Subscription{Settings: store.Settings{Limits: store.Limits{Concurrency: 10, Rate: 100}}}}
		j := &job{Work: store.Work{State: store.Queued, StartedAt: w.Clock.Now() - time.Second.Microseconds()}, lane: hung}
		w.push(j)
		w.start(j)

		done := w.hold(lease, holdings{0: draining}, successor)
		if len(done) > 0 || w.starts(hung) || w.starts(healthy) != successor {
			t.Fatalf("successor %v: drained %v, the hung lane starts: %v, the healthy one: %v", successor, done, w.starts(hung), w.starts(healthy))
		}
		w.finish(j)
		hung.forget(j)
		if done := w.hold(lease, holdings{0: draining}, successor); done[0] != time.Second || w.starts(healthy) {
			t.Fatalf("successor %v: after the attempt, drained %v and the healthy lane starts: %v", successor, done, w.starts(healthy))
		}
	}
}
