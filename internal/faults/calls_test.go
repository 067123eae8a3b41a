//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/testenv"
)

// caller makes an API call, on one node or on whichever answers. It reports whether
// the call was acknowledged, and whether a try failed and so may have taken effect unseen.
type caller func(method, path string, in, out any) (acknowledged, unsure bool)

// on makes one try, on one node. A fault may give no answer or a 503, and any other failure fails the test.
func (r *rig) on(n *servetest.Node) caller {
	return func(method, path string, in, out any) (bool, bool) {
		ctx, cancel := context.WithTimeout(r.t.Context(), patience)
		defer cancel()
		err := n.Call(ctx, method, "/v1/scopes/"+path, in, out)
		if status := statusOf(err); status >= 300 && status != http.StatusServiceUnavailable || errors.Is(err, context.DeadlineExceeded) {
			r.t.Errorf("%s %s at %s: %v", method, path, stamp(time.Now()), err)
		}
		return err == nil, err != nil && !errors.Is(err, servetest.ErrDown)
	}
}

// statusOf returns 200 for any success, and 0 if there was no answer.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*servetest.StatusError](err); ok {
		return refusal.Status
	} else if err != nil {
		return 0
	}
	return http.StatusOK
}

// insisting tries the nodes in turn, from the given one, until one acknowledges the call.
func (r *rig) insisting(first int) caller {
	return func(method, path string, in, out any) (acknowledged, unsure bool) {
		for i, began := first, time.Now(); !r.t.Failed(); i++ {
			acknowledged, failed := r.on(r.nodes[i%len(r.nodes)])(method, path, in, out)
			if unsure = unsure || failed; acknowledged {
				return true, unsure
			}
			if time.Sleep(100 * time.Millisecond); time.Since(began) > patience {
				r.t.Errorf("%s %s: no node acknowledged it in %v", method, path, patience)
			}
		}
		return false, unsure
	}
}

// subscribe makes a subscription, with the default limits where they are 0.
func (r *rig) subscribe(n *servetest.Node, scope string, concurrency, rate int) *Subscription {
	r.t.Helper()
	s := &Subscription{Number: len(r.history.Subscriptions), Scope: scope, Concurrency: 10, Rate: 100}
	settings := map[string]any{"url": fmt.Sprint(r.target, "/", s.Number), "events": []string{"*"}}
	if concurrency != 0 {
		s.Concurrency, settings["max_concurrency"] = concurrency, concurrency
	}
	if rate != 0 {
		s.Rate, settings["rate_limit"] = rate, rate
	}
	var created hookline.WithSecret
	testenv.Check(r.t, n.Call(r.t.Context(), "POST", "/v1/scopes/"+scope+"/subscriptions", settings, &created))
	s.ID, s.Secrets = created.Subscription.ID, []Secret{{Text: created.Secret}}
	r.history.Subscriptions = append(r.history.Subscriptions, s)
	return s
}

// draft enters the events of one call in the history. From then on, only their publisher touches them.
func (r *rig) draft(scope string, count int) []*Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := len(r.history.Events)
	for i := range count {
		r.history.Events = append(r.history.Events, &Event{Serial: first + i, Batch: first, Scope: scope, Call: Span{From: time.Now()}})
	}
	return r.history.Events[first:]
}

func (e *Event) subject() string { return fmt.Sprint("thing/", e.Serial) }

func (e *Event) input() hookline.NewEvent {
	return hookline.NewEvent{Type: EventType, Data: json.RawMessage(Data(e.Serial)), Subject: e.subject(), DeliverAt: e.DeliverAt}
}

func (e *Event) answered(acknowledged bool, id string) bool {
	if e.Call.To = time.Now(); acknowledged {
		e.Fate, e.ID = Acknowledged, id
	}
	return acknowledged
}

func (call caller) publish(e *Event, key string) bool {
	in, out := e.input(), hookline.Event{}
	in.IdempotencyKey = key
	acknowledged, _ := call("POST", e.Scope+"/events", in, &out)
	return e.answered(acknowledged, out.ID)
}

func (call caller) publishBatch(events []*Event) bool {
	var inputs []hookline.NewEvent
	for _, e := range events {
		inputs = append(inputs, e.input())
	}
	acknowledged, _ := call("POST", events[0].Scope+"/events/batch", map[string]any{"events": inputs}, nil)
	for _, e := range events {
		e.answered(acknowledged, "")
	}
	return acknowledged
}

// publish has a node acknowledge so many events in the shop, and returns them.
func (r *rig) publish(n *servetest.Node, count int) []*Event {
	r.t.Helper()
	events := r.draft(shop, count)
	if !r.on(n).publishBatch(events) {
		r.t.Fatal("the events were not acknowledged")
	}
	return events
}

// keepPublishing has each node publish single events, 50 a second at most, for a minute or until stop is called.
func (r *rig) keepPublishing(scope string, nodes ...*servetest.Node) (stop func()) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	var publishers sync.WaitGroup
	for _, n := range nodes {
		publishers.Go(func() {
			for loop.Sleep(ctx, 20*time.Millisecond, nil) {
				r.on(n).publish(r.draft(scope, 1)[0], "")
			}
		})
	}
	stop = func() { cancel(); publishers.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (call caller) cancel(e *Event) {
	var out struct{ Cancelled int }
	switch _, unsure := call("POST", e.Scope+"/events/cancel", hookline.Cancellation{Subject: e.subject()}, &out); {
	case out.Cancelled > 0:
		e.Fate = Cancelled
	case unsure:
		e.Fate = MaybeCancelled
	}
}

func (call caller) erase(e *Event) {
	if acknowledged, _ := call("POST", e.Scope+"/events/erase", map[string]string{"subject": e.subject()}, nil); acknowledged {
		e.Fate, e.ErasedAt = Erased, time.Now()
	}
}

// edit times a call about a subscription. The caller must insist, and be alone in editing it.
func (call caller) edit(s *Subscription, method, action string, in, out any) (took Span, unsure bool) {
	took.From = time.Now()
	_, unsure = call(method, s.Scope+"/subscriptions/"+s.ID+action, in, out)
	took.To = time.Now()
	return took, unsure
}

func (call caller) pause(s *Subscription) {
	took, _ := call.edit(s, "PATCH", "", map[string]bool{"active": false}, nil)
	s.Pauses = append(s.Pauses, Pause{Paused: took})
}

func (call caller) resume(s *Subscription) {
	s.Pauses[len(s.Pauses)-1].Resumed, _ = call.edit(s, "PATCH", "", map[string]bool{"active": true}, nil)
}

func (call caller) delete(s *Subscription) {
	took, _ := call.edit(s, "DELETE", "", nil, nil)
	s.Pauses, s.Deleted = append(s.Pauses, Pause{Paused: took}), true
}

func (call caller) rotate(s *Subscription) {
	var out hookline.WithSecret
	took, unsure := call.edit(s, "POST", "/rotate-secret", struct{}{}, &out)
	s.Secrets = append(s.Secrets, Secret{out.Secret, took, unsure})
}
