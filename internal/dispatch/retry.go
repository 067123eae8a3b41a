package dispatch

import (
	"math/rand/v2"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

const maxRetryAfter = 6 * time.Hour

// ownFault reports whether an error code says nothing about the receiver.
func ownFault(code string) bool {
	return code == egress.ErrorInterrupted || code == ErrorSecretUnavailable
}

// outcome decides what follows the attempt that j made.
func (c *Config) outcome(j *job, now int64) store.Outcome {
	o := store.Outcome{Work: &j.Work, Attempt: j.result}
	wait, again := c.retry(j)
	switch probe := j.Probe != store.NoProbe; {
	case again && probe:
		o.Next, o.DueAt = store.Probing, now+wait.Microseconds()
	case again:
		o.Next, o.DueAt = store.Waiting, now+wait.Microseconds()
	case probe:
		o.Next = store.Probed
	case j.result.Error == "":
		o.Next = store.Delivered
	default:
		o.Next = store.Failed
	}
	return o
}

// retry returns the wait before j's next attempt, if it gets one.
func (c *Config) retry(j *job) (wait time.Duration, again bool) {
	code, made, waits := j.result.Error, int(j.Attempts-j.RunStart), c.RetrySchedule
	if code == "" || code == ErrorTemplate || j.Probe == store.Test || j.Probe == store.VerifyNow {
		return 0, false
	}
	if j.Probe == store.Verification {
		if waits = c.verificationSchedule(); ownFault(code) {
			made = min(made, len(waits))
		}
	}
	switch {
	case made > len(waits):
		return 0, false
	case made == 0: // the attempt belonged to the run before a resend
		return 0, true
	case code == egress.ErrorInterrupted && !j.Log.Has(code, j.RunStart):
		return 0, true
	}
	wait = waits[made-1]
	return max(wait+rand.N(wait/10+1), min(j.retryAfter, maxRetryAfter)), true
}

// verificationSchedule starts with short waits, since a new receiver may not hold its secret yet.
func (c *Config) verificationSchedule() []time.Duration {
	waits := []time.Duration{time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second}
	if len(c.RetrySchedule) > 0 {
		for i := range waits {
			waits[i] = min(waits[i], c.RetrySchedule[0])
		}
	}
	return append(waits, c.RetrySchedule...)
}
