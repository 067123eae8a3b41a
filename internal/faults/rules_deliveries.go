package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline/internal/store"
)

// delivery is all that is known of one event and one subscription.
type delivery struct {
	event    *event
	to       *subscription
	row      *Delivery // may be nil
	requests []*Request
}

func (d delivery) String() string {
	return fmt.Sprintf("event %d to subscription %d (published %v, stored %+v, requests %v)", d.event.Serial, d.to.Number, d.event.Call, d.row, d.requests)
}

func (d delivery) pausedIn(s Span) bool {
	return slices.ContainsFunc(d.to.Pauses, func(p Pause) bool { return p.whole().overlaps(s) })
}

func (r *Request) succeeded() bool { return r.Status/100 == 2 }

// checkOutcome requires that a delivery got through, used up its attempts, or met a pause.
func (c *checker) checkOutcome(d delivery) {
	var explained bool
	switch routing := d.event.routing(); {
	case d.row == nil:
		explained = d.pausedIn(routing) && len(d.requests) == 0
	case d.row.State == store.Delivered:
		explained = slices.ContainsFunc(d.requests, (*Request).succeeded)
	case d.row.State == store.Failed:
		explained = d.row.Attempts >= c.Attempts
	case d.row.State == store.Skipped:
		explained = d.pausedIn(Span{From: routing.From})
	}
	if !explained {
		c.broke(Lost, "%v", d)
	}
	if d.row != nil {
		c.checkAttempts(d)
	}
}

func (c *checker) checkAttempts(d delivery) {
	if d.row.Attempts > c.Attempts || len(d.requests) > d.row.Attempts {
		c.broke(Budget, "%v", d)
	}
	unlogged := d.row.Attempts - len(d.row.Log)
	truthful := unlogged == 0 || unlogged == 1 && d.row.State == store.Skipped
	answers := slices.Clone(d.requests)
	for n, line := range d.row.Log {
		if line.Error == "" != (n == len(d.row.Log)-1 && d.row.State == store.Delivered) {
			truthful = false
		}
		if i := slices.IndexFunc(answers, func(r *Request) bool { return r.Status == line.Status }); i >= 0 {
			answers = slices.Delete(answers, i, i+1)
		} else if line.Status != 0 {
			truthful = false
		}
	}
	if !truthful {
		c.broke(Log, "%v", d)
	}
}

// checkRepeats allows a request after a 2xx only where a fault can have kept that answer from the store.
func (c *checker) checkRepeats(d delivery) {
	var taken *Request
	for _, r := range d.requests {
		if taken != nil {
			c.verdict.Repeats++
			between := Span{taken.From, r.From}
			timedOut := d.row != nil && slices.ContainsFunc(d.row.Log, func(a store.Attempt) bool { return a.Error == "timeout" })
			if !c.after(between, c.Timeout, Kill, Freeze, LongFreeze, Crash, Cut, Lock, FullDisk) && (!timedOut || !c.after(between, c.Timeout, Starved)) {
				c.broke(Repeat, "%v", d)
			}
		}
		if r.succeeded() {
			taken = r
		}
	}
}

func (c *checker) checkBytes(d delivery, r *Request) {
	right := strings.HasPrefix(r.Body, `{"id":"`+r.ID+`","event":"`+EventType+`","created_at":"`) &&
		strings.HasSuffix(r.Body, `Z","data":`+Data(r.Serial)+`}`) && r.Body == d.requests[0].Body &&
		(d.row == nil || r.ID == d.row.ID && r.EventID == d.row.Event)
	if !right {
		c.broke(Bytes, "%v has the ids %s and %s, and the body %s", r, r.ID, r.EventID, r.Body)
	}
}

// checkBarrier requires that a pause ends all attempts, and that resuming revives nothing.
func (c *checker) checkBarrier(d delivery, r *Request) {
	for _, p := range d.to.Pauses {
		resumed, routed := p.Resumed.From, d.event.routing().To
		if !r.To.After(p.Paused.To) {
			return
		}
		if (resumed.IsZero() || r.From.Before(resumed) || !routed.IsZero() && routed.Before(resumed)) && !c.straggles(r) {
			c.broke(Barrier, "%v, paused %v and resumed %v", d, p.Paused, p.Resumed)
		}
	}
}

// checkSignature has the official Standard Webhooks library find the secret that signed a request.
func (c *checker) checkSignature(s *subscription, r *Request) {
	seconds, _ := strconv.ParseInt(r.Timestamp, 10, 64)
	signedAt := time.Unix(seconds, 0)
	if age := r.From.Sub(signedAt); age < 0 || age > c.Timeout+time.Second && !c.heldUp(r.Span) {
		c.broke(Signature, "%v has the timestamp %s", r, r.Timestamp)
	}
	var retired time.Time
	for _, secret := range slices.Backward(s.Secrets) {
		if r.From.Before(secret.Set.From) {
			continue
		}
		if signs(secret.Text, r, signedAt) {
			if !retired.IsZero() && r.To.After(retired) && !c.straggles(r) {
				c.broke(Barrier, "%v has a secret that was retired at %s", r, stamp(retired))
			}
			return
		}
		retired = secret.Set.To
	}
	if !slices.ContainsFunc(s.Secrets, func(secret Secret) bool { return secret.Unsure && (secret.Set.overlaps(r.Span) || c.straggles(r)) }) {
		c.broke(Signature, "%v is signed by none of the subscription's secrets", r)
	}
}

func signs(secret string, r *Request, at time.Time) bool {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return false
	}
	signature, err := signer.Sign(r.ID, at, []byte(r.Body))
	return err == nil && signature == r.Signature
}
