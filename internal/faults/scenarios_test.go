//go:build unix

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/testenv"
)

const shop = "shop"

// held is a request that waits for the test to send its status.
type held struct {
	Request
	status chan int
}

// holdRequests makes the receiver hold every request, and returns a function that waits for the next.
func (r *rig) holdRequests() (next func() held) {
	arrivals := make(chan held, 100)
	r.handle(func(x exchange) {
		status := make(chan int, 1)
		arrivals <- held{*x.Request, status}
		x.hold(status)
	})
	return func() held {
		r.t.Helper()
		r.eventually("a request", func() bool { return len(arrivals) > 0 })
		return <-arrivals
	}
}

// arrivals waits for so many more requests.
func (r *rig) arrivals(count int) {
	r.t.Helper()
	count += len(r.seen())
	r.eventually(fmt.Sprint(count, " requests"), func() bool { return len(r.seen()) >= count })
}

// attempts returns a delivery's attempts as the API shows them: each one's error, or "ok".
func (r *rig) attempts(n *servetest.Node, id string) string {
	r.t.Helper()
	var d hookline.Delivery
	testenv.Check(r.t, n.Call(r.t.Context(), "GET", "/v1/scopes/"+shop+"/deliveries/"+id, nil, &d))
	var ends []string
	for _, a := range d.Attempts {
		if a.Error == "" {
			a.Error = "ok"
		}
		ends = append(ends, string(a.Error))
	}
	return strings.Join(ends, " ")
}

func (r *rig) logs(n *servetest.Node, id, want string) {
	r.t.Helper()
	var got string
	r.eventually("the attempts "+want, func() bool {
		got = r.attempts(n, id)
		return strings.Count(got, " ") >= strings.Count(want, " ") && got != ""
	})
	if got != want {
		r.t.Fatalf("the attempts were %q, want %q", got, want)
	}
}

// verifyDelivered is verify for a run in which nothing may end as failed or skipped.
func (r *rig) verifyDelivered() {
	r.t.Helper()
	r.verify()
	if n := r.db.count(`SELECT count(*) FROM hookline.deliveries WHERE state <> 'delivered'`); n != 0 {
		r.t.Errorf("%d deliveries did not get through", n)
	}
}

func (r *rig) status(n *servetest.Node, path string) int {
	return statusOf(n.Call(r.t.Context(), "GET", path, nil, nil))
}

func TestAcknowledgedEventsSurviveKill(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		n := r.start(1)
		r.subscribe(n, shop, 0, 0)
		r.handle(func(x exchange) { x.acceptAfter(200 * time.Millisecond) }) // slower than the load
		stop := r.keepPublishing(shop, n, n, n)
		r.arrivals(50)
		r.kill(n)
		stop()
		if len(r.seen()) >= len(r.history.Events) {
			t.Fatal("the kill left nothing to recover")
		}
		r.handle(exchange.accept)
		testenv.Check(t, r.boot(n))
		r.verifyDelivered()
	}, onSQLite, onPostgres, onPgBouncer)
}

// Only on SQLite does a successor not wait for the lease.
func TestRateHoldsAcrossKill(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		n := r.start(1)
		r.subscribe(n, shop, 10, 10)
		r.publish(n, 20)
		r.eventually("a second's requests", func() bool { return len(r.seen()) >= 10 })
		r.kill(n)
		testenv.Check(t, r.boot(n))
		r.verifyDelivered()
	}, onSQLite)
}

func TestStoppingLetsAnAttemptFinish(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		n, next := r.start(1), r.holdRequests()
		r.subscribe(n, shop, 0, 0)
		r.publish(n, 1)
		running := next()
		testenv.Check(t, n.Signal(syscall.SIGTERM))
		r.eventually("the node to start leaving", func() bool {
			return r.db.count(`SELECT count(*) FROM hookline.nodes WHERE role = 'leaving'`) == 1
		})
		running.status <- http.StatusOK
		testenv.Check(t, n.Wait())
		r.logs(r.start(1, "--role", "api"), running.ID, "ok")
		r.verifyDelivered()
	}, onSQLite, onPostgres, onPgBouncer)
}

func TestRetriesGoOnAfterKills(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		n, next := r.start(1), r.holdRequests()
		restart := func() {
			r.kill(n)
			testenv.Check(t, r.boot(n))
		}
		r.subscribe(n, shop, 0, 0)
		r.publish(n, 1)
		first := next()
		first.status <- http.StatusInternalServerError
		next().status <- http.StatusInternalServerError
		r.logs(n, first.ID, "http_status http_status")
		restart() // in the middle of a wait
		next()
		restart() // in the middle of a request
		next().status <- http.StatusInternalServerError
		next().status <- http.StatusOK
		r.logs(n, first.ID, "http_status http_status interrupted http_status ok")
		r.verifyDelivered()
		if requests := r.seen(); requests[4].Timestamp <= requests[3].Timestamp {
			t.Error("the last retry kept its timestamp")
		}
	}, onSQLite, onPostgres)
}

func TestRolesSplitTheWork(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		r := newRig(t, newDatabase(t, way), usual)
		api := r.start(1, "--role", "api")
		r.subscribe(api, shop, 0, 0)
		r.publish(api, 20)
		worker := r.start(1, "--role", "worker")
		r.eventually("the waiting events", func() bool { return len(r.seen()) == 20 })
		r.publish(api, 20)
		if ready, keys := r.status(worker, "/readyz"), r.status(worker, "/v1/keys"); ready != http.StatusOK || keys != http.StatusNotFound {
			t.Errorf("the worker answered %d for /readyz and %d for the API, want 200 and 404", ready, keys)
		}
		r.verifyDelivered()
		if slices.ContainsFunc(r.seen(), func(request Request) bool { return r.sender(&request) != worker }) {
			t.Error("the API node sent a request")
		}
	}, onSQLite, onPostgres, onPgBouncer)
}

func TestPostgresRestartHealsQuietly(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		cluster := pgtest.Private(t, pgtest.Options{})
		r := newRig(t, postgresAt(t, way, cluster.URL()), policy{usual.timeout, "1s,2s,4s,4s,4s,4s,8s,8s,8s,8s"})
		n := r.start(2)
		r.subscribe(n, shop, 0, 0)
		r.subscribe(n, "busy", 0, 0)
		r.handle(func(x exchange) {
			if x.Subscription == 0 {
				x.reset()
			} else {
				x.accept()
			}
		})
		r.publish(n, 100)
		stop := r.keepPublishing("busy", r.nodes...)
		r.arrivals(150)
		allAnswer := func(status int) {
			r.eventually(fmt.Sprint("/readyz to answer ", status), func() bool {
				return !slices.ContainsFunc(r.nodes, func(n *servetest.Node) bool { return r.status(n, "/readyz") != status })
			})
		}

		began, quiet := time.Now(), len(n.Log())
		testenv.Check(t, cluster.Stop())
		allAnswer(http.StatusServiceUnavailable)
		time.Sleep(4 * time.Second) // the outage
		testenv.Check(t, cluster.Restart(t.Context()))
		allAnswer(http.StatusOK)
		r.record(Crash, began)
		if log := n.Log()[quiet:]; strings.Count(log, "\n") > 5+int(time.Since(began).Seconds()) {
			t.Errorf("an outage of %v logged %d lines", time.Since(began), strings.Count(log, "\n"))
		}

		r.handle(exchange.accept)
		stop()
		r.insisting(0).publish(r.draft(shop, 1)[0], "after the outage")
		r.verifyDelivered()
	}, onPostgres, onPgBouncer)
}
