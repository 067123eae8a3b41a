package dispatch

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

const (
	maxPage = 512
	// inlineData is the size up to which a page brings an event's data along.
	inlineData = 8 << 10
	// maxReads bounds the pages being read, and so the memory that they can bring.
	maxReads = 8
)

// readAhead reads a page for each queue of the lane that runs low, and returns how long until one needs looking at again.
func (w *writer) readAhead(l *lane, now int64) time.Duration {
	wait := forever
	for i, state := range queueStates {
		q := &l.queues[i]
		switch size := w.windowSize(l); {
		case !q.more || q.reading != nil || l.held(state):
		case q.from.DueAt > now:
			wait = min(wait, time.Duration(q.from.DueAt-now)*time.Microsecond)
		case len(q.window) > size/2 || len(q.window) > 0 && !l.proven:
		case w.reads >= maxReads:
			if !l.wantsPage {
				l.wantsPage, w.pageLine = true, append(w.pageLine, l)
			}
		default:
			w.read(l, state, now, min(size-len(q.window)+l.running+1, maxPage)) // running jobs may come up again
		}
	}
	return wait
}

func (w *writer) read(l *lane, state store.State, now int64, limit int) {
	q, inline := l.queue(state), 0
	if w.memory < windowBytes && l.timeouts == 0 {
		inline = inlineData
	}
	head := store.Head{Scope: l.scope, Subscription: l.id, State: state, From: q.from}
	q.more, q.reading = false, map[store.ID]bool{}
	w.reads++
	w.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
		defer cancel()
		page, err := store.ReadQueue(ctx, w.DB, head, now, inline, limit+1)
		w.call(func(w *writer) {
			if w.reads--; err != nil {
				w.fail("read the queue", err)
				q.expect(head.From)
			} else if w.sends(l.id) {
				w.absorb(l, q, page, now, limit)
			}
			q.reading = nil
			w.wake(l)
		})
	})
}

// absorb puts what is due on a page into the window, and notes where the queue goes on.
func (w *writer) absorb(l *lane, q *queue, page []store.Work, now int64, limit int) {
	q.behind = len(page) > limit
	for i, work := range page {
		j := &job{Work: work, lane: l}
		switch {
		case i == limit || work.DueAt > now:
			q.expect(work.Position)
			return
		case l.jobs[j.ID] != nil || q.reading[j.ID]:
		case work.StartedAt != 0: // claimed by a node that stopped before it logged an outcome
			j.result = store.Attempt{At: work.StartedAt, Error: egress.ErrorInterrupted}
			j.register()
			w.ended = append(w.ended, j)
		default:
			w.push(j)
		}
	}
}

// callPageLine wakes the lanes that waited longest to read, as far as reads are free.
func (w *writer) callPageLine() {
	for free := maxReads - w.reads; free > 0 && len(w.pageLine) > 0; free-- {
		l := w.pageLine[0]
		l.wantsPage, w.pageLine = false, w.pageLine[1:]
		w.wake(l)
	}
}
