package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

const (
	maxPage = 512
	// inlineData is the size up to which a page brings an event's data along.
	inlineData = 8 << 10
	// Pages are read together, in maxReads round trips at a time, which bounds the memory that they bring.
	maxReads    = 2
	maxReadRows = 1024
)

// page is one read of a lane's queue.
type page struct {
	lane  *lane
	head  store.Head
	now   int64
	limit int
	work  []store.Work
}

// readAhead asks for a page for each queue of the lane that runs low, and returns how long until one needs looking at again.
func (w *writer) readAhead(l *lane, now int64) time.Duration {
	wait := forever
	for i, state := range queueStates {
		q := &l.queues[i]
		switch size := w.windowSize(l); {
		case !q.more || q.reading != nil || l.held(state):
		case q.from.DueAt > now:
			wait = min(wait, time.Duration(q.from.DueAt-now)*time.Microsecond)
		case len(q.window) == 0 || len(q.window) <= size/2 && w.roomy(l):
			w.pages = append(w.pages, &page{
				lane: l, head: store.Head{Scope: l.scope, Subscription: l.id, State: state, From: q.from},
				now: now, limit: min(size-len(q.window)+l.running+1, maxPage), // running jobs may come up again
			})
			q.more, q.reading = false, map[store.ID]bool{}
		}
	}
	return wait
}

// read starts reading the pages that were asked for first.
func (w *writer) read() {
	for len(w.pages) > 0 && w.reads < maxReads {
		var statements []store.Statement
		for rows := 0; len(statements) < len(w.pages) && rows < maxReadRows; {
			p, inline := w.pages[len(statements)], 0
			if w.memory < windowBytes && p.lane.timeouts == 0 {
				inline = inlineData
			}
			statements, rows = append(statements, store.ReadQueue(&p.work, p.head, p.now, inline, p.limit+1)), rows+p.limit
		}
		pages := slices.Clone(w.pages[:len(statements)])
		w.pages, w.reads = slices.Delete(w.pages, 0, len(pages)), w.reads+1
		w.tasks.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
			defer cancel()
			err := w.DB.Run(ctx, statements...)
			w.call(func(w *writer) { w.received(pages, err) })
		})
	}
}

func (w *writer) received(pages []*page, err error) {
	if w.reads--; err != nil {
		w.fail("read the queue", err)
	}
	for _, p := range pages {
		q := p.lane.queue(p.head.State)
		switch {
		case !w.sends(p.lane.id):
		case err != nil:
			q.expect(p.head.From)
		default:
			w.absorb(p, q)
		}
		q.reading = nil
		w.wake(p.lane)
	}
}

// absorb puts what is due on a page into the window, and notes where the queue goes on.
func (w *writer) absorb(p *page, q *queue) {
	q.behind = len(p.work) > p.limit
	for i, work := range p.work {
		j := &job{Work: work, lane: p.lane}
		switch {
		case i == p.limit || work.DueAt > p.now:
			q.expect(work.Position)
			return
		case p.lane.jobs[j.ID] != nil || q.reading[j.ID]:
		case work.StartedAt != 0: // claimed by a node that stopped before it logged an outcome
			j.result = store.Attempt{At: work.StartedAt, Error: egress.ErrorInterrupted}
			j.register()
			w.ended = append(w.ended, j)
		default:
			w.push(j)
		}
	}
}
