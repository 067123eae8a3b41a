package dispatch

import (
	"slices"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

const (
	// hungAfter timeouts in a row shrink a lane to one attempt at a time.
	hungAfter = 10
	// jobOverhead is about what a delivery takes in memory beside its data.
	jobOverhead = 512
)

// queueStates lists a lane's queues in the order in which they are served.
var queueStates = [...]store.State{store.Probing, store.Waiting, store.Queued, store.Requeued}

// job is a delivery that a lane holds in memory.
type job struct {
	store.Work
	lane *lane
	new  bool // the open transaction is to insert it

	// Set when an attempt is claimed.
	endpoint *endpoint
	version  int64
	ticket   int

	result     store.Attempt
	retryAfter time.Duration
}

func (j *job) verifies() bool { return j.Probe == store.Verification || j.Probe == store.VerifyNow }

func (j *job) memory() int64 { return int64(jobOverhead + len(j.Event.Data)) }

// queue is a lane's view of its deliveries in one state. It is only ever a hint:
// the claim decides whether a delivery goes, and polling finds what was missed.
type queue struct {
	window  []*job
	from    store.Position    // the store has nothing before this that is not in memory
	more    bool              // and may have something from there on
	behind  bool              // a backlog waits there, which new deliveries must not pass
	reading map[store.ID]bool // set while a page is read: the jobs that ended meanwhile
}

func (q *queue) expect(at store.Position) {
	if !q.more || at.Compare(q.from) < 0 {
		q.from, q.more = at, true
	}
}

// lane is the state of one subscription that has work.
type lane struct {
	id       store.ID
	scope    string
	endpoint *endpoint // as of the lane's last transaction; nil when it must be read again
	queues   [len(queueStates)]queue
	jobs     map[store.ID]*job // in a window, running, or waiting for their outcome to commit
	running  int
	pace     pace
	timeouts int   // in a row
	answers  int   // since the last timeout
	benched  bool  // it starts nothing, because its shard is to be handed over
	settle   int64 // a version that somebody waits for the lane to confirm

	usedAt, wakeAt time.Duration
	woken          bool
	heapIndex      int // -1 when not asleep
}

func (l *lane) queue(state store.State) *queue { return &l.queues[slices.Index(queueStates[:], state)] }

// held reports whether a queue waits for the subscription to be verified.
func (l *lane) held(state store.State) bool {
	return state != store.Probing && l.endpoint != nil && l.endpoint.Status == store.Pending
}

// next returns the job whose turn it is, or nil.
func (l *lane) next() *job {
	for i, state := range queueStates {
		if q := &l.queues[i]; len(q.window) > 0 && !l.held(state) {
			return q.window[0]
		}
	}
	return nil
}

// wants reports whether a job is still to be sent. Edits skip what they drop; this
// catches a delivery that was committed just behind them.
func (l *lane) wants(j *job) bool {
	switch e := l.endpoint; {
	case j.Probe == store.Test || j.Probe == store.VerifyNow:
		return e.Status != store.Deleted && e.Reason != store.AdminAction
	case j.Probe == store.Verification:
		return e.Status == store.Pending
	case j.Event.Type == "":
		return false
	case j.State == store.Queued || e.Sweep:
		return e.Wants(j.Event.Type)
	default: // a resend may ask for a type that was dropped
		return e.Status.Open()
	}
}

// rank returns the rank of the lane's next attempt, or 0 if it has all that it may.
func (l *lane) rank() int {
	switch hung := l.timeouts >= hungAfter; {
	case l.running >= l.endpoint.Settings.Limits.Concurrency, hung && l.running > 0:
		return 0
	case hung:
		return rankHung
	case l.running == 0 && l.answers > 0:
		return rankProvenFirst
	case l.running == 0:
		return rankUnprovenFirst
	case l.running < l.answers:
		return rankEarnedExtra
	default:
		return rankUnearnedExtra
	}
}

// learn notes how the receiver behaved.
func (l *lane) learn(result store.Attempt) {
	switch {
	case result.Error == egress.ErrorTimeout:
		l.timeouts, l.answers = l.timeouts+1, 0
	case !ownFault(result.Error):
		l.timeouts, l.answers = 0, l.answers+1
	}
}

// settled reports whether the lane has a version to confirm and no attempt running under an older one.
func (l *lane) settled() bool {
	if l.settle == 0 {
		return false
	}
	for _, j := range l.jobs {
		if j.endpoint != nil && j.version < l.settle {
			return false
		}
	}
	return true
}

// forget drops a job that is in no window.
func (l *lane) forget(j *job) {
	delete(l.jobs, j.ID)
	for i := range l.queues {
		if reading := l.queues[i].reading; reading != nil {
			reading[j.ID] = true
		}
	}
}

// laneHeap orders sleeping lanes by wakeAt, for container/heap.
type laneHeap []*lane

func (h *laneHeap) Len() int           { return len(*h) }
func (h *laneHeap) Less(i, j int) bool { return (*h)[i].wakeAt < (*h)[j].wakeAt }

func (h *laneHeap) Swap(i, j int) {
	lanes := *h
	lanes[i], lanes[j] = lanes[j], lanes[i]
	lanes[i].heapIndex, lanes[j].heapIndex = i, j
}

func (h *laneHeap) Push(x any) {
	l := x.(*lane) //nolint:forcetypeassert // the heap holds nothing else
	l.heapIndex, *h = len(*h), append(*h, l)
}

func (h *laneHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	(*h)[last], *h, l.heapIndex = nil, (*h)[:last], -1
	return l
}
