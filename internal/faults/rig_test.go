//go:build unix

package faults

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/testenv"
)

// patience is how long a test waits for something that should happen, such as the end of a lease or two.
const patience = time.Minute

// rig is nodes on one store, a receiver, and the history of what they do.
type rig struct {
	*receiver
	t        *testing.T
	db       *database
	binary   string
	settings []string
	target   string // the receiver's URL
	nodes    []*servetest.Node

	mu      sync.Mutex
	history History
}

// policy is how the nodes attempt a delivery.
type policy struct {
	timeout  time.Duration
	schedule string
}

var usual = policy{10 * time.Second, "1s,2s,4s,8s"}

func newRig(t *testing.T, db *database, p policy) *rig {
	path, err := binary()
	testenv.Check(t, err)
	r := &rig{
		receiver: &receiver{}, t: t, db: db, binary: path,
		settings: []string{db.setting, "HOOKLINE_TIMEOUT=" + p.timeout.String(), "HOOKLINE_RETRY_SCHEDULE=" + p.schedule},
		history:  History{Timeout: p.timeout, Attempts: strings.Count(p.schedule, ",") + 2},
	}
	r.handle(exchange.accept)
	server := httptest.NewServer(r.receiver)
	r.target = server.URL
	var watchdog sync.WaitGroup
	watchdog.Go(r.watchForStarvation)
	t.Cleanup(func() {
		for i, n := range r.nodes {
			if n.Kill(); t.Failed() {
				t.Logf("%s logged:\n%s", nodeName(i), n.Log())
			}
		}
		server.CloseClientConnections()
		server.Close()
		watchdog.Wait()
	})
	return r
}

// watchForStarvation notes when this process was kept from running, which makes the receiver's times late.
func (r *rig) watchForStarvation() {
	const step = 50 * time.Millisecond
	for last := time.Now(); loop.Sleep(r.t.Context(), step, nil); last = time.Now() {
		if time.Since(last) > step+InTransit/2 {
			r.record(Starved, last)
		}
	}
}

// record notes a fault that ends now.
func (r *rig) record(kind Kind, began time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history.Faults = append(r.history.Faults, Fault{Span{began, time.Now()}, kind})
}

func nodeName(i int) string { return fmt.Sprint("node", i) }

// start starts more nodes, all together, and returns the last. Each sends its name as its user agent.
func (r *rig) start(count int, args ...string) *servetest.Node {
	r.t.Helper()
	var starts errgroup.Group
	for range count {
		n := &servetest.Node{Binary: r.binary, Args: args, Env: append(slices.Clip(r.settings), "HOOKLINE_USER_AGENT="+nodeName(len(r.nodes)))}
		r.nodes = append(r.nodes, n)
		starts.Go(func() error { return r.boot(n) })
	}
	testenv.Check(r.t, starts.Wait())
	return r.nodes[len(r.nodes)-1]
}

func (r *rig) boot(n *servetest.Node) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	return n.Start(ctx)
}

// sender returns the node that sent a request.
func (r *rig) sender(request *Request) *servetest.Node {
	for i, n := range r.nodes {
		if nodeName(i) == request.Node {
			return n
		}
	}
	r.t.Fatalf("no node is called %q", request.Node)
	return nil
}

func (r *rig) kill(n *servetest.Node) {
	defer r.record(Kill, time.Now())
	n.Kill()
}

func (r *rig) eventually(what string, happened func() bool) {
	r.t.Helper()
	if !r.within(patience, happened) {
		r.t.Fatalf("waited %v for %s", patience, what)
	}
}

func (r *rig) within(limit time.Duration, happened func() bool) bool {
	ctx, cancel := context.WithTimeout(r.t.Context(), limit)
	defer cancel()
	return loop.Until(ctx, func() (bool, error) { return happened(), nil }) == nil
}

// balanced waits until so many nodes hold all of the shards, in even parts.
func (r *rig) balanced(nodes int) {
	r.t.Helper()
	r.eventually(fmt.Sprint("the shards to spread over ", nodes, " nodes"), func() bool {
		return nodes == r.db.count(fmt.Sprintf(`SELECT count(*) FROM (SELECT 1 FROM hookline.shards s JOIN hookline.nodes n ON n.id = s.node
			GROUP BY n.id HAVING count(*) >= (SELECT count(*) FROM hookline.shards) / %d) holders`, nodes))
	})
}

// judge waits for as long as the nodes make headway, stops them, and checks the history.
func (r *rig) judge() Verdict {
	for least, headway := r.db.unfinished(), time.Now(); least != 0 && time.Since(headway) < patience; {
		time.Sleep(200*time.Millisecond + time.Duration(least)*10*time.Microsecond)
		if left := r.db.unfinished(); left >= 0 && (left < least || least < 0) {
			least, headway = left, time.Now()
		}
	}
	var stops errgroup.Group
	for _, n := range r.nodes {
		if n.PID() != 0 {
			stops.Go(n.Stop)
		}
	}
	if err := stops.Wait(); err != nil {
		r.t.Errorf("a node did not stop cleanly: %v", err)
	}
	r.running.Lock()
	defer r.running.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history.Requests = r.seen()
	r.db.read(r.t, &r.history)
	return Check(&r.history)
}

// verify fails the test for every rule that the history breaks.
func (r *rig) verify() Verdict {
	r.t.Helper()
	verdict := r.judge()
	for _, rule := range slices.Sorted(maps.Keys(verdict.Broken)) {
		cases := verdict.Broken[rule]
		r.t.Errorf("the rule %q was broken %d times:\n%s", rule, len(cases), strings.Join(cases[:min(len(cases), 5)], "\n"))
	}
	if len(verdict.Broken) > 0 {
		for _, f := range r.history.Faults {
			r.t.Log(f.Span, f.Kind)
		}
	}
	return verdict
}
