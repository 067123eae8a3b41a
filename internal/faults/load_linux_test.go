package faults

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline"
)

const (
	// Batches that fan out make up most of the deliveries.
	bulkScopes, fanOut = 4, 10
	bulkGap            = 50 * time.Millisecond
	unlimited          = 1_000_000
	bulkConcurrency    = 32

	mixedScope   = "mixed"   // every other way to publish
	limitedScope = "limited" // bursts that press on a subscription's limits
	refusedScope = "refused" // a receiver that refuses everything
)

func bulkScope(i int) string { return fmt.Sprint("bulk", i) }

// subscribeAll gives each busy scope one subscription to be paused and rotated.
func (s *suite) subscribeAll() {
	n := s.nodes[0]
	fill := func(scope string, count int) {
		for range count - 1 {
			s.subscribe(n, scope, bulkConcurrency, unlimited)
		}
		s.edited = append(s.edited, s.subscribe(n, scope, bulkConcurrency, unlimited))
	}
	for i := range bulkScopes {
		fill(bulkScope(i), fanOut)
	}
	fill(mixedScope, 3)
	s.edited = append(s.edited, s.subscribe(n, refusedScope, 0, 0))
	s.subscribe(n, refusedScope, 0, 0)
	s.subscribe(n, limitedScope, 3, 40)
	s.subscribe(n, limitedScope, 2, unlimited)
	s.sick = make([]atomic.Pointer[func(exchange)], len(s.history.Subscriptions))
}

func (s *suite) receive(x exchange) {
	switch scope, sick := s.history.Subscriptions[x.Subscription].Scope, s.sick[x.Subscription].Load(); {
	case scope == refusedScope:
		x.answer(http.StatusInternalServerError)
	case sick != nil:
		(*sick)(x)
	case scope == mixedScope: // so that edits meet running attempts
		x.acceptAfter(100 * time.Millisecond)
	case scope == limitedScope:
		x.acceptAfter(20 * time.Millisecond)
	default:
		x.accept()
	}
}

// anyNode passes over nodes that are down or long frozen, as a load balancer would.
func (s *suite) anyNode(random *rand.Rand) caller {
	order := random.Perm(len(s.nodes))
	up := slices.IndexFunc(order, func(i int) bool {
		_, frozen := s.longFrozen.Load(s.nodes[i])
		return s.nodes[i].URL() != "" && !frozen
	})
	return s.on(s.nodes[order[max(up, 0)]])
}

// bulkLoad spreads the deliveries over the planned time, and makes up for batches that failed.
func (s *suite) bulkLoad() func(*rand.Rand) {
	const steady = fanOut - 1
	var claimed atomic.Int64
	began, perSecond := time.Now(), float64(s.deliveries)/s.planned().Seconds()
	most := min(int(4*perSecond*bulkGap.Seconds()/steady)+2, hookline.MaxBatchEvents)
	return func(random *rand.Rand) {
		count := min(int(perSecond*time.Since(began).Seconds()-float64(claimed.Load()))/steady, most)
		if count < 2 {
			return
		}
		owed := int64(count * steady)
		if claimed.Add(owed); s.anyNode(random).publishBatch(s.draft(bulkScope(random.IntN(bulkScopes)), count)) {
			s.owed.Add(owed)
		} else {
			claimed.Add(-owed)
		}
	}
}

func (s *suite) limitedLoad(random *rand.Rand) {
	s.anyNode(random).publishBatch(s.draft(limitedScope, 60))
}

// mixedLoad takes one event through one of its possible lives.
func (s *suite) mixedLoad(random *rand.Rand) {
	once, insist := s.anyNode(random), s.insisting(random.IntN(len(s.nodes)))
	life, scope := random.IntN(10), mixedScope
	if life == 0 {
		scope = refusedScope
	}
	e := s.draft(scope, 1)[0]
	schedule := func() { e.DeliverAt = time.Now().Add(between(random, 200*time.Millisecond, 2*time.Second)) }
	switch life {
	case 0: // It is retried to the end, or erased between its attempts.
		if once.publish(e, "") && random.IntN(2) == 0 {
			s.sleep(between(random, 0, time.Second))
			insist.erase(e)
		}
	case 1, 2:
		once.publish(e, "")
	case 3, 4: // Its key makes it safe to try until it is acknowledged, and then again.
		insist.publish(e, e.subject())
		again := *e
		if s.anyNode(random).publish(&again, e.subject()) {
			e.RepeatID = again.ID
		}
	case 5:
		schedule()
		once.publish(e, "")
	case 6, 7: // The call races the event's due time.
		if schedule(); once.publish(e, "") {
			s.sleep(time.Until(e.DeliverAt) - between(random, -20*time.Millisecond, 100*time.Millisecond))
			if life == 6 {
				insist.cancel(e)
			} else {
				insist.erase(e)
			}
		}
	default:
		s.publishInTx(e, life == 8, between(random, 0, time.Second))
	}
}

var errRollBack = errors.New("the application changed its mind")

// publishInTx is the application: on PostgreSQL it uses SQL and is slow to finish, and on SQLite the library.
func (s *suite) publishInTx(e *Event, commit bool, open time.Duration) {
	var id string
	ctx := s.t.Context()
	work := func(tx *sql.Tx) (err error) {
		if s.app != nil {
			var published hookline.Event
			published, err = s.app.PublishTx(ctx, tx, e.Scope, e.input())
			id = published.ID
		} else {
			err = tx.QueryRowContext(ctx, `SELECT hookline.publish($1, $2, $3)`, e.Scope, EventType, Data(e.Serial)).Scan(&id)
			s.sleep(open)
		}
		if err == nil && !commit {
			return errRollBack
		}
		return err
	}
	e.InTx = true
	if e.answered(s.db.inTx(ctx, work) == nil, id); !commit {
		e.Fate = RolledBack
	}
}

// edit rotates a subscription's secret, or pauses it for a moment.
func (s *suite) edit(random *rand.Rand) {
	sub, insist := s.edited[random.IntN(len(s.edited))], s.insisting(random.IntN(len(s.nodes)))
	defer s.take(sub)()
	if random.IntN(2) == 0 {
		insist.rotate(sub)
		return
	}
	insist.pause(sub)
	s.sleep(between(random, 0, time.Second))
	insist.resume(sub)
}
