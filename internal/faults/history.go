// Package faults holds a record of what real servers did, under faults, to Hookline's
// guarantees. Its tests make such records; see docs/reliability.md.
package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// History is what the callers, the receiver and the store saw of one run.
type History struct {
	Timeout  time.Duration // of one attempt
	Attempts int           // that a delivery may make

	Subscriptions []*Subscription
	Events        []*Event // each at the index of its Serial
	Requests      []Request
	Faults        []Fault

	// The store's rows, once it had nothing left to do.
	Stored     []StoredEvent
	Deliveries []Delivery
}

// Span is when a call or a fault began and ended. A zero To means that it never did.
type Span struct{ From, To time.Time }

func (s Span) overlaps(other Span) bool {
	return (s.To.IsZero() || !s.To.Before(other.From)) && (other.To.IsZero() || !other.To.Before(s.From))
}

// Subscription wants every event of its scope, and was made before the first.
type Subscription struct {
	Number            int // its index in the history
	ID, Scope         string
	Concurrency, Rate int
	Secrets           []Secret
	Pauses            []Pause
	Deleted           bool // by the last of Pauses
}

// Secret is one that creating or rotating, with no grace, returned.
type Secret struct {
	Text   string
	Set    Span
	Unsure bool // an answer was lost, so secrets that nobody knows may have served during Set
}

// Pause is the calls that paused a subscription and, unless zero, resumed it.
type Pause struct{ Paused, Resumed Span }

func (p Pause) whole() Span { return Span{p.Paused.From, p.Resumed.To} }

// Fate is what an event's publisher was last told.
type Fate int

// The fates of an event.
const (
	Unknown Fate = iota // the call failed, and may have committed all the same
	Acknowledged
	RolledBack
	Cancelled
	MaybeCancelled // acknowledged, and an answer to cancelling it was lost
	Erased
)

// Event is one that was published, or tried.
type Event struct {
	Serial    int
	Batch     int // the serial of the first event of its call
	ID, Scope string
	RepeatID  string // as a repeat of its idempotency key was answered, if one was
	Call      Span
	Fate      Fate
	InTx      bool
	DeliverAt time.Time
	ErasedAt  time.Time
}

// EventType is the type of every event.
const EventType = "load.made"

// Data returns an event's data, which any re-encoding would change.
func Data(serial int) string {
	return fmt.Sprintf(`{"n":%d,"big":9007199254740993,"c":1.10,"a":"<é>&%s"}`, serial, strings.Repeat("x", serial%64))
}

// Request is one that reached the receiver. It was certainly open throughout its span.
type Request struct {
	Span
	Subscription, Serial int
	Status               int // 0 if it got no answer

	Node, ID, EventID, Timestamp, Signature, Body string
}

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	Kill       Kind = "kill"
	Stop       Kind = "stop"
	Freeze     Kind = "freeze"
	LongFreeze Kind = "long-freeze" // past the node's lease
	Crash      Kind = "crash"       // of PostgreSQL
	Cut        Kind = "cut"         // database connections, around a commit
	Lock       Kind = "lock"        // the application holds SQLite's write lock
	FullDisk   Kind = "full-disk"
	Reset      Kind = "reset"
	Stall      Kind = "stall"
	Trickle    Kind = "trickle"
	Flood      Kind = "flood"
	// Starved is not injected: the machine was too busy to run the receiver.
	Starved Kind = "starved"
)

// Fault is a fault and how long it lasted.
type Fault struct {
	Span
	Kind Kind
}

// after reports whether a fault of one of the kinds fell in the span, or ended at most wake before it.
func (h *History) after(s Span, wake time.Duration, kinds ...Kind) bool {
	s.From = s.From.Add(-wake)
	return slices.ContainsFunc(h.Faults, func(f Fault) bool { return f.overlaps(s) && slices.Contains(kinds, f.Kind) })
}

// StoredEvent is an event's row.
type StoredEvent struct {
	ID     string
	Serial int
	State  store.EventState
}

// Delivery is a delivery's row.
type Delivery struct {
	ID, Subscription, Event string
	State                   store.State
	Attempts                int
	Log                     []store.Attempt
}
