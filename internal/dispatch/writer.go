package dispatch

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	// tick bounds the writer's sleep, so that it notices when the clock jumps.
	tick       = 250 * time.Millisecond
	maxBackoff = time.Second
	// shift is how long goroutines are kept for further tasks.
	shift = time.Second
)

// writer is the goroutine that commits, and that owns the scheduler.
type writer struct {
	*Dispatcher
	scheduler
	epoch time.Time
	skew  time.Duration // between the store's clock and now

	term   *term    // nil without a lease
	wanted holdings // by the keeper
	shards holdings

	requests []*request
	ended    []*job // their outcomes are not on disk yet
	reads    int
	pages    []*page // asked for, and not being read yet
	tasks    loop.Crew

	lastPicked int // requests in the last batch
	wary       int // commits that are still to assume nothing

	backoff   time.Duration
	restUntil time.Duration // before then, only a request starts a commit
}

func newWriter(d *Dispatcher) *writer {
	return &writer{Dispatcher: d, scheduler: newScheduler(), epoch: time.Now()}
}

func (w *writer) run(ctx context.Context) {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for shiftEnd := shift; ctx.Err() == nil; {
		if w.round(); w.now > shiftEnd {
			w.tasks.Dismiss()
			shiftEnd = w.now + shift
		}
		if wait := w.idle(); wait > 0 {
			timer.Reset(wait)
			select {
			case <-w.inbox.signal:
			case <-timer.C:
			case <-ctx.Done():
			}
		}
		// Whatever is ready to run gets to add to the next commit. An idle node loses no time.
		runtime.Gosched()
	}
	w.tasks.Wait()
	defer w.tasks.Wait()
	w.inbox.put(func() { w.inbox.closed = true })
	for w.restUntil = 0; ; {
		if w.round(); len(w.requests) == 0 {
			return
		}
	}
}

// idle returns how long the writer has nothing to do.
func (w *writer) idle() time.Duration {
	now := time.Since(w.epoch)
	switch {
	case len(w.requests) > 0:
		return 0
	case len(w.woken) > 0 || len(w.ended) > 0:
		return w.restUntil - now
	case len(w.asleep) > 0:
		return min(tick, w.asleep[0].wakeAt-now)
	default:
		return tick
	}
}

// round takes in all that waits, commits it, and sets each lane it touched to what comes next.
func (w *writer) round() {
	w.collect()
	if len(w.requests) == 0 && w.now < w.restUntil {
		return
	}
	if b := w.gather(); b != nil {
		err := w.commit(b)
		w.now = time.Since(w.epoch)
		if err == nil {
			w.committed(b)
		} else {
			w.aborted(b, err)
			return
		}
	}
	now, lanes := w.Clock.Now(), w.woken
	w.woken = nil
	for _, l := range lanes {
		l.woken = false
		w.rest(l, now)
	}
	w.read()
}

func (w *writer) collect() {
	in := &w.inbox
	in.mu.Lock()
	w.requests = append(w.requests, in.requests...)
	ended, calls := in.ended, in.calls
	in.requests, in.ended, in.calls = nil, nil, nil
	in.mu.Unlock()

	w.now = time.Since(w.epoch)
	for _, j := range ended {
		j.lane.learn(j.result)
		w.finish(j)
	}
	w.ended = append(w.ended, ended...)
	for _, call := range calls {
		call(w)
	}
	w.wakeDue()
	if skew := time.Duration(w.Clock.Now())*time.Microsecond - w.now; (skew - w.skew).Abs() > tick {
		w.skew = skew
		for _, l := range w.lanes {
			w.wake(l)
		}
	}
}

// due returns how long until a lane needs a transaction.
func (w *writer) due(l *lane) time.Duration {
	switch j := l.next(); {
	case w.holds(l) && l.settled():
		return 0
	case j == nil || !w.starts(l):
		return forever
	case l.endpoint == nil || !l.wants(j):
		return 0
	default:
		return w.delay(l, j.Size)
	}
}

// rest sets a lane to sleep until it next has something to do, or drops it if it never will.
func (w *writer) rest(l *lane, now int64) {
	wait := w.due(l)
	if w.sends(l.id) {
		wait = min(wait, w.readAhead(l, now))
	}
	if wait == 0 {
		w.wake(l)
		return
	}
	busy, expecting := len(l.jobs) > 0, false
	for i := range l.queues {
		busy, expecting = busy || l.queues[i].reading != nil, expecting || l.queues[i].more
	}
	switch left := l.usedAt + linger - w.now; {
	case busy:
	case left > 0:
		wait = min(wait, left)
	case !expecting:
		w.remove(l)
		return
	case !l.held(store.Queued): // hours may pass until its retry, so it keeps the least it can
		l.endpoint, l.jobs, l.pace = nil, nil, pace{}
	}
	w.sleep(l, wait)
}

// fail slows the writer down while the database fails it. Publishers still get a try, and so a quick answer.
func (w *writer) fail(task string, err error) {
	if !errors.Is(err, store.ErrBusy) || w.backoff == maxBackoff {
		w.Faults.Report(task, err)
	}
	w.backoff = min(2*w.backoff+5*time.Millisecond, maxBackoff)
	w.restUntil = w.now + w.backoff
}
