package dispatch

import (
	"container/heap"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	windowBytes     = 32 << 20 // in all windows of a node
	laneWindowBytes = 4 << 20
	maxWindow       = 2048
	minWindow       = 4
	// linger is how long an idle lane remembers its rate and its receiver.
	linger = 10 * time.Second
	// crowded is how long a lane waits when the node's caps are in its way.
	crowded = 100 * time.Millisecond
)

// scheduler decides which deliveries start, and when. It does no I/O and reads no clock:
// now is monotonic, and is set by its owner.
type scheduler struct {
	now    time.Duration
	lanes  map[store.ID]*lane
	woken  []*lane // to be looked at in the next round
	asleep laneHeap
	shares shares
	memory int64 // of all windows
}

func newScheduler() scheduler {
	return scheduler{lanes: map[store.ID]*lane{}, shares: shares{scopes: map[string]usage{}}}
}

// lane returns a subscription's lane, awake.
func (s *scheduler) lane(scope string, id store.ID) *lane {
	l := s.lanes[id]
	if l == nil {
		l = &lane{id: id, scope: scope, heapIndex: -1, usedAt: s.now}
		s.lanes[id] = l
	}
	s.wake(l)
	return l
}

func (s *scheduler) wake(l *lane) {
	if !l.woken {
		l.woken, s.woken = true, append(s.woken, l)
	}
}

func (s *scheduler) wakeDue() {
	for len(s.asleep) > 0 && s.asleep[0].wakeAt <= s.now {
		s.wake(s.asleep[0])
		heap.Pop(&s.asleep)
	}
}

// sleep sets when a lane is next looked at, if nothing wakes it before.
func (s *scheduler) sleep(l *lane, d time.Duration) {
	l.wakeAt = s.now + min(d, time.Hour)
	if l.heapIndex < 0 {
		heap.Push(&s.asleep, l)
	} else {
		heap.Fix(&s.asleep, l.heapIndex)
	}
}

func (s *scheduler) remove(l *lane) {
	if delete(s.lanes, l.id); l.heapIndex >= 0 {
		heap.Remove(&s.asleep, l.heapIndex)
	}
}

// roomy reports whether a lane may read ahead and keep events' data.
func (s *scheduler) roomy(l *lane) bool { return l.answers > 1 && s.memory < windowBytes }

// windowSize returns how many jobs each of a lane's queues may hold.
func (s *scheduler) windowSize(l *lane) int {
	if l.endpoint == nil {
		return minWindow
	}
	limits := l.endpoint.Settings.Limits
	size := max(minWindow, min(limits.Concurrency, 64))
	if s.roomy(l) {
		size = max(size, min(16*limits.Concurrency, 16*l.answers, 2*limits.Rate, maxWindow))
	}
	return size
}

// offer gives a lane a delivery that is being stored. One that does not fit is read back later.
func (s *scheduler) offer(j *job) {
	if q := j.lane.queue(j.State); q.behind || len(q.window) >= s.windowSize(j.lane) {
		q.behind = true
		q.expect(j.Position)
		return
	}
	s.push(j)
}

func (j *job) register() {
	if j.lane.jobs == nil {
		j.lane.jobs = map[store.ID]*job{}
	}
	j.lane.jobs[j.ID] = j
}

func (s *scheduler) push(j *job) {
	j.register()
	q := j.lane.queue(j.State)
	q.window, s.memory = append(q.window, j), s.memory+j.memory()
}

// pop takes the first job of its window out of it.
func (s *scheduler) pop(j *job) {
	q := j.lane.queue(j.State)
	q.window[0], q.window, s.memory = nil, q.window[1:], s.memory-j.memory()
}

// park lets a job that has to wait keep its data only where memory is plentiful.
func (s *scheduler) park(j *job) {
	waiting := j.lane.jobs[j.ID] == j && j.endpoint == nil
	if waiting && (!s.roomy(j.lane) || len(j.lane.queue(j.State).window)*j.Size > laneWindowBytes) {
		s.memory, j.Event.Data = s.memory-int64(len(j.Event.Data)), nil
	}
}

// empty forgets all that a lane has not started. With reread, it will look in the store again.
func (s *scheduler) empty(l *lane, reread bool) {
	for i := range l.queues {
		q := &l.queues[i]
		for len(q.window) > 0 {
			l.forget(q.window[0])
			s.pop(q.window[0])
		}
		*q = queue{more: reread, reading: q.reading}
	}
	l.endpoint = nil
	s.wake(l)
}

// delay returns how long a lane must wait before it starts an attempt with an event of the size.
func (s *scheduler) delay(l *lane, size int) time.Duration {
	rank := l.rank()
	if rank == 0 {
		return forever // until an attempt ends
	}
	if wait := l.pace.delay(s.now, l.endpoint.Settings.Limits); wait > 0 {
		return wait
	}
	if !s.shares.admit(l.scope, rank, size) {
		return crowded
	}
	return 0
}

// start takes a slot for the job whose turn it is.
func (s *scheduler) start(j *job) {
	l := j.lane
	s.pop(j)
	j.endpoint, j.version, j.ticket = l.endpoint, l.endpoint.Version, l.pace.claim(s.now, l.endpoint.Settings.Limits)
	l.running, l.usedAt = l.running+1, s.now
	s.shares.add(l.scope, 1, j.Size, l.running > 1)
}

// finish gives a job's slot back.
func (s *scheduler) finish(j *job) {
	l := j.lane
	l.pace.arrives(j.ticket, s.now)
	l.running, l.usedAt = l.running-1, s.now
	s.shares.add(l.scope, -1, j.Size, l.running > 0)
	s.wake(l)
}
