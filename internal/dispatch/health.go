package dispatch

import (
	"context"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const warningInterval = 24 * time.Hour

// verdict is what an outcome means for its subscription.
type verdict struct {
	verified, warn bool
	disable        string // the reason
}

// assess adds the outcome of a delivery to a subscription's health.
func (c *Config) assess(h *store.Health, o store.Outcome, now int64) (v verdict) {
	code, status := o.Attempt.Error, o.Attempt.Status
	if code == "" {
		*h = store.Health{WarnedAt: h.WarnedAt}
		return v
	}
	if o.Next == store.Failed && (h.WarnedAt == 0 || now-h.WarnedAt >= warningInterval.Microseconds()) {
		h.WarnedAt, v.warn = now, true
	}
	if ownFault(code) || code == ErrorTemplate {
		return v
	}
	limit, disables := c.DisableAfter.Microseconds(), c.DisableAfter > 0
	// A gap counts as time spent failing only if it was spent waiting for this retry.
	idle := disables && now-h.LastFailureAt >= limit && now-o.Work.DueAt >= limit/2
	if h.FailingSince == 0 || idle {
		h.FailingSince, h.AuthOnly = now, true
	}
	h.LastFailureAt = now
	h.AuthOnly = h.AuthOnly && (status == http.StatusUnauthorized || status == http.StatusForbidden)
	switch {
	case !disables:
	case o.Next == store.Failed && status == http.StatusGone:
		v.disable = store.Gone
	case now-h.FailingSince < limit:
	case h.AuthOnly:
		v.disable = store.SignatureRejected
	default:
		v.disable = store.RepeatedFailure
	}
	return v
}

// conclude logs the attempts that ended, and acts on what they show.
func (w *writer) conclude(ctx context.Context, tx store.Tx, b *batch) error {
	changed := map[*endpoint]bool{}
	for _, j := range b.ended {
		o, e := w.outcome(j, b.now), j.lane.endpoint
		b.outcomes = append(b.outcomes, o)
		var v verdict
		switch {
		case j.endpoint != nil && j.version != e.Version: // it says nothing of the edited subscription
		case j.verifies() && o.Attempt.Error == "":
			v.verified = !e.Verified
		case j.Probe == store.Verification && o.Next == store.Probed && w.holds(j.lane):
			v.disable = store.VerificationFailed
		case j.Probe == store.NoProbe && w.holds(j.lane):
			before := e.Health
			if v = w.assess(&e.Health, o, b.now); e.Health != before {
				changed[e] = true
			}
		}
		if err := w.enact(ctx, tx, b, e, v); err != nil {
			return err
		}
	}
	for e := range changed {
		b.last = append(b.last, store.SaveHealth(&e.Subscription))
	}
	return nil
}

func (w *writer) enact(ctx context.Context, tx store.Tx, b *batch, e *endpoint, v verdict) error {
	if v.warn && e.Status.Open() {
		b.last = append(b.last, w.Announce(&e.Subscription, store.NoticeFailing, "")...)
	}
	switch {
	case v.verified:
		if e.Verified = true; e.Status == store.Pending || e.Reason == store.VerificationFailed {
			e.Status, e.Reason = store.Active, ""
		}
		w.Changed(e.Scope)
		tx.Defer(store.TouchScope(e.Scope), store.MarkVerified(&e.Subscription), store.StopVerification(e.ID))
	case v.disable != "" && e.Status.Open():
		w.Changed(e.Scope)
		disabled, err := store.Disable(ctx, tx, &e.Subscription, v.disable, b.now)
		if err != nil || !disabled {
			return err
		}
		e.Status, e.Reason, e.Version = store.Disabled, v.disable, e.Version+1
		b.last = append(b.last, w.Announce(&e.Subscription, store.NoticeDisabled, v.disable)...)
		b.disabled = append(b.disabled, e)
	}
	return nil
}
