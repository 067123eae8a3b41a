//go:build unix

package faults

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/testenv"
)

// clustered runs a test on an empty PostgreSQL database, directly and through PgBouncer.
func clustered(t *testing.T, test func(*testing.T, *rig)) {
	each(t, func(t *testing.T, way string) { test(t, newRig(t, newDatabase(t, way), usual)) }, onPostgres, onPgBouncer)
}

func TestNodesStartedTogetherMigrateSafely(t *testing.T) {
	clustered(t, func(_ *testing.T, r *rig) {
		r.subscribe(r.start(3), shop, 0, 0)
		for _, n := range r.nodes {
			r.publish(n, 1)
		}
		r.verifyDelivered()
	})
}

func TestNodesStartedTogetherSendABacklogOnceWithinLimits(t *testing.T) {
	clustered(t, func(t *testing.T, r *rig) {
		api := r.start(1, "--role", "api")
		r.subscribe(api, shop, 0, 0)
		r.publish(api, 1000)
		testenv.Check(t, api.Stop())
		r.handle(func(x exchange) {
			if x.Serial < 100 { // These press on the 10 at once, and the rest on the 100 a second.
				x.acceptAfter(200 * time.Millisecond)
			} else {
				x.accept()
			}
		})
		r.start(3)
		r.verifyDelivered()
		if got := len(r.seen()); got != 1000 {
			t.Errorf("%d requests, want 1000", got)
		}
	})
}

func TestWorkMovesAsNodesJoinAndStop(t *testing.T) {
	clustered(t, func(t *testing.T, r *rig) {
		const subscriptions = 40 // One of three nodes is left with none in one run of millions.
		api := r.start(1, "--role", "api")
		for range subscriptions {
			r.subscribe(api, shop, 0, 0)
		}
		r.subscribe(api, "busy", 0, 0)
		stop := r.keepPublishing("busy", api)
		sentBy := func(want ...string) {
			t.Helper()
			r.balanced(len(want))
			serial, senders := r.publish(api, 1)[0].Serial, map[string]bool{}
			r.eventually("a request for each subscription", func() bool {
				round := slices.DeleteFunc(slices.Clone(r.seen()), func(request Request) bool { return request.Serial != serial })
				for _, request := range round {
					senders[request.Node] = true
				}
				return len(round) >= subscriptions
			})
			if got := slices.Sorted(maps.Keys(senders)); !slices.Equal(got, want) {
				t.Fatalf("sent by %v, want %v", got, want)
			}
		}
		r.start(2)
		sentBy("node1", "node2")
		r.start(1)
		sentBy("node1", "node2", "node3")
		testenv.Check(t, r.nodes[1].Stop())
		sentBy("node2", "node3")
		stop()
		r.verifyDelivered()
	})
}

// holdOne starts two nodes, and returns once one of them is in the middle of an attempt.
func (r *rig) holdOne() (first held, next func() held) {
	next = r.holdRequests()
	r.subscribe(r.start(2), shop, 0, 0)
	r.balanced(2)
	r.publish(r.nodes[0], 1)
	return next(), next
}

func TestKilledNodesWorkResumesElsewhere(t *testing.T) {
	clustered(t, func(t *testing.T, r *rig) {
		first, next := r.holdOne()
		killed := time.Now()
		r.kill(r.sender(&first.Request))
		second := next()
		if took := second.From.Sub(killed); took > 20*time.Second {
			t.Errorf("the work resumed after %v, want 20 s at most", took)
		}
		second.status <- http.StatusOK
		r.logs(r.sender(&second.Request), first.ID, "interrupted ok")
		r.verifyDelivered()
	})
}

func TestNodeFrozenPastItsLeaseOverwritesNoOutcome(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		// With this timeout, the frozen node wakes to an answer that it could still take.
		r := newRig(t, newDatabase(t, way), policy{patience, usual.schedule})
		first, next := r.holdOne()
		frozen, began := r.sender(&first.Request), time.Now()
		testenv.Check(t, frozen.Freeze())
		second := next()
		first.status <- http.StatusGone // Any sooner, and it could overtake the signal.
		r.record(LongFreeze, began)
		testenv.Check(t, frozen.Thaw())
		testenv.Check(t, frozen.Stop()) // It writes all that it means to while the second attempt runs.
		second.status <- http.StatusOK
		r.logs(r.sender(&second.Request), first.ID, "interrupted ok")
		r.verifyDelivered()
	}, onPostgres, onPgBouncer)
}

func TestEditsWaitForAttemptsOnOtherNodes(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		api := r.start(1, "--role", "api")
		r.start(2, "--role", "worker")
		edited, call := r.subscribe(api, shop, 0, 0), r.on(api)
		r.subscribe(api, shop, 0, 0) // Its requests show that time has passed.
		r.handle(func(x exchange) { x.acceptAfter(150 * time.Millisecond) })
		stop := r.keepPublishing(shop, api)
		r.arrivals(20)
		for _, edit := range []func(*Subscription){call.rotate, call.pause, call.resume, call.delete} {
			edit(edited)
			r.arrivals(50)
		}
		stop()
		r.verify()
	}, onSQLite, onPostgres, onPgBouncer)
}

func TestRevokedKeyFailsOnEveryNode(t *testing.T) {
	clustered(t, func(t *testing.T, r *rig) {
		var key struct{ ID, Key string }
		testenv.Check(t, r.start(3).Call(t.Context(), "POST", "/v1/keys", map[string]string{"role": "admin", "scope": shop}, &key))
		allAnswer := func(want int, nodes ...*servetest.Node) {
			for _, n := range nodes {
				if got := statusOf(n.CallWith(t.Context(), key.Key, "GET", "/v1/scopes/"+shop+"/subscriptions", nil, nil)); got != want {
					t.Errorf("a node answered %d, want %d", got, want)
				}
			}
		}
		allAnswer(http.StatusOK, r.nodes...)
		testenv.Check(t, r.nodes[0].Call(t.Context(), "DELETE", "/v1/keys/"+key.ID, nil, nil))
		allAnswer(http.StatusUnauthorized, r.nodes...)
	})
}
