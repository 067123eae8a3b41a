package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	pollInterval = 500 * time.Millisecond
	// retryPollInterval is for the retries that a node did not schedule itself.
	retryPollInterval = 5 * time.Second
	// perMessage entries of the longest kind fit in a notification.
	perMessage = 24
)

// news is what a sender may not know yet. It travels by notification, which is
// quick, and is found again by polling, which is certain.
type news struct {
	Heads []store.Head `json:"heads,omitempty"`
	Edits []store.Edit `json:"edits,omitempty"`
	Nodes bool         `json:"nodes,omitempty"` // a node joined, left or gave up shards
}

// hear acts on the part of the news that is this node's, and returns the rest.
func (w *writer) hear(n news) (rest news) {
	for _, h := range n.Heads {
		if !w.sends(h.Subscription) {
			rest.Heads = append(rest.Heads, h)
			continue
		}
		if l := w.lanes[h.Subscription]; l != nil && l.knows(h) {
			continue
		}
		w.lane(h.Scope, h.Subscription).queue(h.State).expect(h.From)
	}
	for _, edit := range n.Edits {
		if w.holding(edit.Subscription) == notHeld {
			rest.Edits = append(rest.Edits, edit)
			continue
		}
		l := w.lane(edit.Scope, edit.Subscription)
		l.settle, l.endpoint, l.timeouts = max(l.settle, edit.Version), nil, 0
	}
	return rest
}

// knows reports whether the lane is working through the very backlog that a head starts.
func (l *lane) knows(h store.Head) bool {
	q := l.queue(h.State)
	return q.more && (q.from.Compare(h.From) <= 0 || q.behind && l.jobs[h.From.ID] != nil)
}

// tell passes news to the senders that it concerns, here or on other nodes.
func (d *Dispatcher) tell(n news) {
	d.call(func(w *writer) { w.news.add(w.hear(n)) })
}

// Queued says that deliveries were committed at the heads.
func (d *Dispatcher) Queued(heads ...store.Head) { d.tell(news{Heads: heads}) }

// Settle waits until no attempt runs, on any node, under a version before the edits'.
// That takes a lease and a timeout at most, so it returns then even if the store cannot say.
func (d *Dispatcher) Settle(ctx context.Context, edits ...store.Edit) error {
	d.tell(news{Edits: edits})
	limited, cancel := context.WithTimeout(ctx, Lease+d.Timeout)
	defer cancel()
	err := loop.Until(limited, func() (bool, error) {
		settling, err := store.Settling(limited, d.DB, edits)
		return err == nil && !settling, nil
	})
	if err != nil {
		return ctx.Err()
	}
	return nil
}

type queueKey struct {
	subscription store.ID
	state        store.State
}

// outbox gathers news for other nodes, so that a burst of commits makes one notification.
type outbox struct {
	signal loop.Signal

	mu    sync.Mutex
	heads map[queueKey]store.Head
	edits []store.Edit
	nodes bool
}

func (o *outbox) add(n news) {
	if len(n.Heads) == 0 && len(n.Edits) == 0 && !n.Nodes {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.heads == nil {
		o.heads = map[queueKey]store.Head{}
	}
	for _, h := range n.Heads {
		key := queueKey{h.Subscription, h.State}
		if known, ok := o.heads[key]; !ok || h.From.Compare(known.From) < 0 {
			o.heads[key] = h
		}
	}
	o.edits, o.nodes = append(o.edits, n.Edits...), o.nodes || n.Nodes
	o.signal.Raise()
}

func (o *outbox) take() (all []news) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for heads := range slices.Chunk(slices.Collect(maps.Values(o.heads)), perMessage) {
		all = append(all, news{Heads: heads})
	}
	for edits := range slices.Chunk(o.edits, perMessage) {
		all = append(all, news{Edits: edits})
	}
	if o.nodes {
		all = append(all, news{Nodes: true})
	}
	o.heads, o.edits, o.nodes = nil, nil, false
	return all
}

func (d *Dispatcher) announce(ctx context.Context) (time.Duration, error) {
	var messages []string
	for _, n := range d.news.take() {
		message, err := json.Marshal(n)
		if err != nil {
			return 0, err
		}
		messages = append(messages, string(message))
	}
	if len(messages) == 0 {
		return forever, nil
	}
	return 0, d.DB.Notify(ctx, messages)
}

func (d *Dispatcher) listen(ctx context.Context) {
	hear := func(message string) {
		var n news
		if json.Unmarshal([]byte(message), &n) != nil {
			return // anyone may notify on the channel
		}
		if n.Nodes {
			d.wakeLeases.Raise()
		}
		n.Heads = slices.DeleteFunc(n.Heads, func(h store.Head) bool { return !slices.Contains(queueStates[:], h.State) })
		d.call(func(w *writer) { w.hear(n) })
	}
	for ctx.Err() == nil {
		if err := d.DB.Listen(ctx, hear); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			d.Faults.Report("listen", err)
			loop.Sleep(ctx, time.Second, nil)
		}
	}
}

// poll finds all due work by state. It takes a twentieth of the time at most.
func (d *Dispatcher) poll(ctx context.Context) {
	var retriesAt time.Time
	d.Faults.Repeat(ctx, "poll", d.wakePoll, func(ctx context.Context) (time.Duration, error) {
		var n news
		began := time.Now()
		statements := []store.Statement{store.Unsettled(&n.Edits)}
		if d.newShards.Swap(false) {
			retriesAt = began
		}
		retries := !began.Before(retriesAt)
		for _, state := range queueStates {
			if state != store.Waiting || retries {
				statements = append(statements, store.Heads(&n.Heads, state))
			}
		}
		if err := d.DB.Run(ctx, statements...); err != nil {
			return 0, err
		}
		if retries {
			retriesAt = began.Add(max(retryPollInterval, 100*time.Since(began)))
		}
		d.call(func(w *writer) { w.hear(n) })
		return min(max(pollInterval, 20*time.Since(began)), 5*time.Second), nil
	})
}
