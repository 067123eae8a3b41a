package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	commitTimeout = 10 * time.Second
	// A batch takes requests until their data and rows weigh this much: in all, and of one scope.
	batchLoad, scopeLoad = 8 << 20, 2 << 20
	// smallBatch requests cost little more than their commit, and are not worth splitting.
	smallBatch = 16
	// unknownFanout is the guess for a scope that is not cached.
	unknownFanout = 10
	// rowWait is how long a commit waits for a locked row, and keyWait for an idempotency
	// key, which the application may hold in a transaction that stays open.
	rowWait = time.Second
	keyWait = 25 * time.Millisecond
	// comeback is how long outcomes wait to share the next commit of a lone publisher that was just
	// answered. In a commit of their own they would keep it waiting.
	comeback = time.Millisecond
)

// batch is one transaction of the writer.
type batch struct {
	now      int64
	requests []*request
	ended    []*job

	events   []*store.Event
	new      []*job
	outcomes []store.Outcome
	starts   []*job
	claimed  []store.ID
	skipped  []store.ID
	settled  []store.Edit
	disabled []*endpoint
	others   []store.Head // work for other nodes
	last     []store.Statement
}

// keepsUp reports whether every delivery starts with its event, so that none waits for a slot.
func (b *batch) keepsUp() bool { return len(b.claimed) == 0 && len(b.starts) >= len(b.new) }

// gather returns the next batch, or nil if nothing needs a transaction.
func (w *writer) gather() *batch {
	needed := len(w.requests) > 0 || len(w.ended) > 0
	for i := 0; !needed && i < len(w.woken); i++ {
		needed = w.due(w.woken[i]) == 0
	}
	if !needed {
		return nil
	}
	b := &batch{ended: w.ended}
	// Publishers that wait for their answers fall into two groups, which commit in turn. Kept
	// even, one is served while the other commits; left alone, one would leave a core idle.
	b.requests, w.requests = pick(w.requests, max(smallBatch, (len(w.requests)+w.lastPicked+1)/2))
	w.ended, w.lastPicked = nil, len(b.requests)
	return b
}

// pick chooses up to most requests, in order. A scope with much to store takes
// its turns over several batches, so that others do not wait behind all of it.
func pick(waiting []*request, most int) (picked, left []*request) {
	var total int64
	loads := map[string]int64{}
	for _, r := range waiting {
		scope, load := r.events[0].Scope, r.weight+int64(r.rows*jobOverhead)
		if r.scope == nil {
			load *= unknownFanout
		}
		if len(picked) == most || len(picked) > 0 && (r.alone || picked[0].alone || total >= batchLoad || loads[scope] >= scopeLoad) {
			left = append(left, r)
			continue
		}
		picked, total, loads[scope] = append(picked, r), total+load, loads[scope]+load
	}
	return picked, left
}

func (w *writer) commit(b *batch) error {
	var keyed []*store.Event
	for _, r := range b.requests {
		for _, e := range r.events {
			if hasKey(e) {
				keyed = append(keyed, e)
			}
		}
	}
	for _, j := range b.ended {
		w.wake(j.lane)
	}
	lockWait := rowWait
	if len(keyed) > 0 {
		lockWait = keyWait
	}

	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return w.DB.Write(ctx, lockWait, func(tx store.Tx) error {
		p, err := w.establish(ctx, tx, b.requests, keyed)
		if err != nil {
			return err
		}
		b.now, w.now = w.Clock.Now(), time.Since(w.epoch)
		if err := w.conclude(ctx, tx, b); err != nil {
			return err
		}
		w.accept(tx, b, p)
		for _, l := range w.woken {
			w.advance(b, l)
		}
		b.write(tx)
		return nil
	})
}

// accept routes the new events of a batch to their lanes.
func (w *writer) accept(tx store.Tx, b *batch, p premises) {
	keys := keyring{}
	for i := range p.holders {
		if h := &p.holders[i]; h.Kept {
			keys[scopedKey{h.Scope, h.Key}] = &h.Event
		} else {
			tx.Defer(store.FreeKey(h.ID))
		}
	}
	for _, r := range b.requests {
		if s := p.scopes[r.events[0].Scope]; s != r.scope {
			r.match(s)
		}
		keys.resolve(r)
		for i, e := range r.stored {
			if e == r.events[i] {
				b.events = append(b.events, e)
				w.owe(b, e, r.matched[i])
			}
		}
	}
}

// owe makes the deliveries of a new event, and offers those that this node sends to their lanes.
func (w *writer) owe(b *batch, e *store.Event, matched []*endpoint) {
	for _, to := range matched {
		if !to.Status.Open() {
			continue
		}
		j := &job{Work: store.NewWork(e, to.ID), new: true}
		if b.new = append(b.new, j); !w.sends(to.ID) {
			b.others = append(b.others, j.Head())
			continue
		}
		j.lane = w.lane(e.Scope, to.ID)
		j.lane.endpoint = to
		w.offer(j)
	}
}

// advance starts as many of a lane's jobs as its limits allow, and confirms an edit that it has caught up with.
func (w *writer) advance(b *batch, l *lane) {
	if w.holds(l) && l.settled() {
		b.settled = append(b.settled, store.Edit{Subscription: l.id, Version: l.settle})
	}
	keptSince := b.now - w.Retention.Microseconds()
	for j := l.next(); j != nil && w.starts(l); j = l.next() {
		switch expired := j.Probe == store.NoProbe && j.Event.DueAt < keptSince; {
		case !j.new && !l.wants(j):
			b.skipped = append(b.skipped, j.ID)
			fallthrough
		case !j.new && expired: // retention deletes it, and tells its owner
			w.pop(j)
			l.forget(j)
		case w.delay(l, j.Size) > 0:
			return
		default:
			w.start(j)
			j.Attempts, j.StartedAt, b.starts = j.Attempts+1, b.now, append(b.starts, j)
		}
	}
}

// write queues the batch's rows. The bulky ones go first, while no row is locked that another node could want.
func (b *batch) write(tx store.Tx) {
	inserts, claims := make([]*store.Work, len(b.new)), make([]*store.Work, 0, len(b.starts))
	for i, j := range b.new {
		inserts[i] = &j.Work
	}
	for _, j := range b.starts {
		if !j.new {
			claims = append(claims, &j.Work)
		}
	}
	tx.Defer(store.InsertEvents(b.events), store.InsertWork(inserts), store.Record(b.outcomes),
		store.Claim(&b.claimed, claims), store.Skip(b.skipped), store.Settle(b.settled))
	tx.Defer(b.last...)
}

// committed acts on a batch that is on disk.
func (w *writer) committed(b *batch) {
	w.backoff, w.restUntil = 0, 0
	if len(b.requests) == 1 && b.keepsUp() {
		w.restUntil = w.now + comeback
	}
	// Whoever is woken first runs first: publishers, so that their next events make
	// the next commit, unless deliveries are already waiting for slots.
	if b.keepsUp() {
		w.answer(b.requests, nil)
	} else {
		defer w.answer(b.requests, nil)
	}
	claimed := make(map[store.ID]bool, len(b.claimed))
	for _, id := range b.claimed {
		claimed[id] = true
	}
	for _, j := range b.starts {
		if !j.new && !claimed[j.ID] {
			w.finish(j)
			j.lane.forget(j)
			continue
		}
		j.lane.pace.arrives(j.ticket, w.now+transit)
		ctx := w.term.ctx
		w.tasks.Go(func() { w.attempt(ctx, j) })
	}
	for _, j := range b.new {
		if j.new = false; j.lane != nil {
			w.park(j)
		}
	}
	for i, j := range b.ended {
		j.lane.forget(j)
		retry := j.Head()
		switch retry.State, retry.From.DueAt = b.outcomes[i].Next, b.outcomes[i].DueAt; {
		case !retry.State.Timed():
		case w.sends(j.Subscription):
			j.lane.queue(retry.State).expect(retry.From)
		default:
			b.others = append(b.others, retry)
		}
	}
	for _, edit := range b.settled {
		w.lanes[edit.Subscription].settle = 0
	}
	for _, e := range b.disabled {
		w.Log.Warn("subscription disabled", "scope", e.Scope, "subscription", e.ID, "reason", e.Reason)
	}
	w.news.add(news{Heads: b.others})
}

// aborted forgets what a failed batch planned. It may have committed all the same,
// so the store is read again; outcomes are kept, since writing one twice does no harm.
func (w *writer) aborted(b *batch, err error) {
	w.fail("commit", err)
	for _, j := range b.starts {
		w.finish(j)
		j.lane.forget(j)
	}
	for _, l := range w.woken {
		w.empty(l, w.sends(l.id))
	}
	w.scopes.clear()
	w.wary = waryAfterFailure
	w.ended = append(b.ended, w.ended...)
	if errors.Is(err, store.ErrUnavailable) {
		b.requests, w.requests = append(b.requests, w.requests...), nil
	}
	w.answer(b.requests, err)
}
