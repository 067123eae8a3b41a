// Package loop runs background work that has to outlast a database outage quietly.
package loop

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Signal wakes a loop. Wakings that come together count as one.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep waits for d or for wake, which may be nil, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration, wake Signal) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-wake:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Until asks done, less and less often, until it says yes or fails or ctx ends.
func Until(ctx context.Context, done func() (bool, error)) error {
	for wait := time.Millisecond; Sleep(ctx, wait, nil); wait = min(wait*3/2, 100*time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// stepTimeout ends a step whose connection has gone silent.
const stepTimeout = 30 * time.Second

// Faults logs the errors of all loops, at intervals that double while the errors last.
type Faults struct {
	Log *slog.Logger

	mu           sync.Mutex
	next, latest time.Time
	interval     time.Duration
	unlogged     int
}

// Report logs err, unless it is too soon after the last one.
func (f *Faults) Report(task string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if now.Sub(f.latest) > time.Minute {
		f.next, f.interval = now, 2*time.Second
	}
	if f.latest = now; now.Before(f.next) {
		f.unlogged++
		return
	}
	f.Log.Error("background work failed and will be retried", "task", task, "error", err, "unlogged", f.unlogged)
	f.next, f.interval, f.unlogged = now.Add(f.interval), min(2*f.interval, 5*time.Minute), 0
}

// Repeat runs step until ctx ends, each time after the pause that it asks for or when woken.
func (f *Faults) Repeat(ctx context.Context, task string, wake Signal, step func(context.Context) (pause time.Duration, err error)) {
	for {
		bounded, cancel := context.WithTimeout(ctx, stepTimeout)
		pause, err := step(bounded)
		cancel()
		if err != nil && ctx.Err() == nil {
			f.Report(task, err)
			pause = time.Second
		}
		if !Sleep(ctx, pause, wake) {
			return
		}
	}
}
