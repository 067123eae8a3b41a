package faults

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline/internal/store"
)

const (
	oldSecret = "whsec_b2xkb2xkb2xkb2xkb2xkb2xkb2xkb2xk"
	newSecret = "whsec_bmV3bmV3bmV3bmV3bmV3bmV3bmV3bmV3"
)

func at(seconds float64) time.Time {
	return time.Unix(1_800_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func span(from, to float64) Span { return Span{at(from), at(to)} }

// sample is a history to doctor: events 0, 1 and 2 are published at once, and delivered at 10, 20 and 30 s.
type sample struct{ History }

func newSample() *sample {
	h := &sample{History{Timeout: 2 * time.Second, Attempts: 2, Subscriptions: []*Subscription{
		{ID: "s", Scope: "shop", Concurrency: 1, Rate: 2, Secrets: []Secret{{Text: oldSecret}}},
	}}}
	for n := range 3 {
		id := fmt.Sprint("e", n)
		h.Events = append(h.Events, &Event{Serial: n, Batch: n, ID: id, Scope: "shop", Call: span(1, 2), Fate: Acknowledged})
		h.Stored = append(h.Stored, StoredEvent{id, n, store.EventRouted})
		h.Deliveries = append(h.Deliveries, Delivery{fmt.Sprint("d", n), "s", id, store.Delivered, 1, []store.Attempt{{Status: 200}}})
		h.Requests = append(h.Requests, request(n, float64(10+10*n), oldSecret))
	}
	return h
}

func request(serial int, arrives float64, secret string) Request {
	r := Request{Span: span(arrives, arrives+0.1), Serial: serial, Status: 200, ID: fmt.Sprint("d", serial), EventID: fmt.Sprint("e", serial)}
	r.Body = fmt.Sprintf(`{"id":%q,"event":%q,"created_at":"2027-01-15T08:00:01Z","data":%s}`, r.ID, EventType, Data(serial))
	sign(&r, secret)
	return r
}

func sign(r *Request, secret string) {
	signer, _ := standardwebhooks.NewWebhook(secret)
	r.Timestamp = strconv.FormatInt(r.From.Unix(), 10)
	r.Signature, _ = signer.Sign(r.ID, r.From, []byte(r.Body))
}

// The sample's doctors. Most treat event 2.

func (h *sample) fault(kind Kind, from, to float64) {
	h.Faults = append(h.Faults, Fault{span(from, to), kind})
}

func (h *sample) unsent()                { h.Requests = h.Requests[:2] }
func (h *sample) unrouted()              { h.unsent(); h.Deliveries = h.Deliveries[:2] }
func (h *sample) unstored()              { h.unrouted(); h.Stored = h.Stored[:2] }
func (h *sample) fate(f Fate)            { h.Events[2].Fate = f }
func (h *sample) pause(p, r Span)        { h.Subscriptions[0].Pauses = []Pause{{p, r}} }
func (h *sample) move(n int, to float64) { h.Requests[n] = request(n, to, oldSecret) }

func (h *sample) ends(state store.State, log ...store.Attempt) {
	h.Deliveries[2].State, h.Deliveries[2].Attempts, h.Deliveries[2].Log = state, len(log), log
}

func (h *sample) repeated() {
	h.Requests = append(h.Requests, request(2, 45, oldSecret))
	h.ends(store.Delivered, store.Attempt{Error: "interrupted"}, store.Attempt{Status: 200})
}

func (h *sample) rotated(unsure bool) {
	h.Subscriptions[0].Secrets = append(h.Subscriptions[0].Secrets, Secret{newSecret, span(24, 26), unsure})
}

func (h *sample) erased(seconds float64) {
	h.Events[2].Fate, h.Events[2].ErasedAt = Erased, at(seconds)
	h.Stored, h.Deliveries = h.Stored[:2], h.Deliveries[:2]
}

func TestCheckerJudgesDoctoredHistories(t *testing.T) {
	t.Parallel()
	const fine Rule = ""
	refused := store.Attempt{Error: "connection"}
	for name, c := range map[string]struct {
		breaks Rule
		doctor func(*sample)
	}{
		"untouched": {fine, func(*sample) {}},

		"acknowledged and not stored":      {Lost, (*sample).unstored},
		"not acknowledged and not stored":  {fine, func(h *sample) { h.unstored(); h.fate(Unknown) }},
		"not acknowledged, stored, unsent": {Lost, func(h *sample) { h.unrouted(); h.fate(Unknown) }},
		"no delivery":                      {Lost, (*sample).unrouted},
		"no delivery while paused":         {fine, func(h *sample) { h.unrouted(); h.Events[2].Call = span(22, 23); h.pause(span(21, 22), span(25, 26)) }},
		"still queued":                     {Lost, func(h *sample) { h.unsent(); h.ends(store.Queued) }},
		"failed with attempts left":        {Lost, func(h *sample) { h.unsent(); h.ends(store.Failed, refused) }},
		"failed":                           {fine, func(h *sample) { h.unsent(); h.ends(store.Failed, refused, refused) }},
		"skipped with no pause":            {Lost, func(h *sample) { h.unsent(); h.ends(store.Skipped) }},
		"skipped by a pause":               {fine, func(h *sample) { h.unsent(); h.ends(store.Skipped); h.pause(span(25, 26), Span{}) }},
		"delivered on a 500":               {Lost, func(h *sample) { h.Requests[2].Status = 500; h.ends(store.Delivered, store.Attempt{Status: 500}) }},

		"never published":      {Phantom, func(h *sample) { h.Requests = append(h.Requests, request(7, 40, oldSecret)) }},
		"half a batch":         {Atomic, func(h *sample) { h.unstored(); h.fate(Unknown); h.Events[2].Batch = 1 }},
		"one key, two events":  {Once, func(h *sample) { h.Stored = append(h.Stored, StoredEvent{"again", 2, store.EventRouted}) }},
		"one key, two answers": {Once, func(h *sample) { h.Events[2].RepeatID = "again" }},
		"before it is due":     {Early, func(h *sample) { h.Events[2].DeliverAt = at(31) }},

		"rolled back and sent": {Withdrawn, func(h *sample) { h.fate(RolledBack) }},
		"rolled back":          {fine, func(h *sample) { h.fate(RolledBack); h.unstored() }},
		"cancelled and sent":   {Withdrawn, func(h *sample) { h.fate(Cancelled) }},
		"cancelled unasked":    {Lost, func(h *sample) { h.unrouted(); h.Stored[2].State = store.EventCancelled }},
		"maybe cancelled":      {fine, func(h *sample) { h.unrouted(); h.Stored[2].State = store.EventCancelled; h.fate(MaybeCancelled) }},
		"erased and sent":      {Withdrawn, func(h *sample) { h.erased(25) }},
		"erased while running": {fine, func(h *sample) { h.erased(29.9) }},
		"erased and kept":      {Withdrawn, func(h *sample) { h.fate(Erased); h.Events[2].ErasedAt = at(40) }},

		"sent while paused":            {Barrier, func(h *sample) { h.pause(span(25, 26), Span{}) }},
		"running when a pause returns": {Barrier, func(h *sample) { h.pause(span(30.01, 30.02), Span{}) }},
		"revived by resuming":          {Barrier, func(h *sample) { h.pause(span(25, 26), span(27, 28)) }},
		"paused during a short freeze": {Barrier, func(h *sample) { h.pause(span(25, 26), Span{}); h.fault(Freeze, 24, 29.9) }},
		"paused during a long freeze":  {fine, func(h *sample) { h.pause(span(25, 26), Span{}); h.fault(LongFreeze, 11, 29.9) }},
		"paused, and not yet thawed":   {Barrier, func(h *sample) { h.pause(span(25, 26), Span{}); h.fault(LongFreeze, 21, 35) }},
		"a retired secret":             {Barrier, func(h *sample) { h.rotated(false) }},
		"the new secret":               {fine, func(h *sample) { h.rotated(false); sign(&h.Requests[2], newSecret) }},

		"a strange secret":               {Signature, func(h *sample) { sign(&h.Requests[2], newSecret) }},
		"a secret whose answer was lost": {fine, func(h *sample) { h.rotated(true); h.Requests[2] = request(2, 25, "whsec_bG9zdA==") }},
		"an old timestamp":               {Signature, func(h *sample) { h.Requests[2].Span = span(50, 51) }},
		"a rounded number": {Bytes, func(h *sample) {
			h.Requests[2].Body = strings.Replace(h.Requests[2].Body, "1.10", "1.1", 1)
			sign(&h.Requests[2], oldSecret)
		}},
		"another id": {Bytes, func(h *sample) { h.Deliveries[2].ID = "other" }},

		"a repeat with no fault":      {Repeat, (*sample).repeated},
		"a repeat after a clean stop": {Repeat, func(h *sample) { h.repeated(); h.fault(Stop, 30, 31) }},
		"a repeat long after a kill":  {Repeat, func(h *sample) { h.repeated(); h.fault(Kill, 15, 16) }},
		"a repeat after a kill":       {fine, func(h *sample) { h.repeated(); h.fault(Kill, 30, 31) }},
		"an attempt that went uncounted": {Budget, func(h *sample) {
			h.repeated()
			h.fault(Kill, 30, 31)
			h.ends(store.Delivered, store.Attempt{Status: 200})
		}},
		"an attempt too many":           {Budget, func(h *sample) { h.unsent(); h.ends(store.Failed, refused, refused, refused) }},
		"an attempt that went unlogged": {Log, func(h *sample) { h.Deliveries[2].Attempts = 2 }},
		"an answer that nobody gave": {Log, func(h *sample) {
			h.ends(store.Delivered, store.Attempt{Status: 500, Error: "http_status"}, store.Attempt{Status: 200})
		}},

		"two at once":          {Concurrency, func(h *sample) { h.move(2, 20.05) }},
		"three in a second":    {Rate, func(h *sample) { h.move(0, 19.6); h.move(2, 20.4) }},
		"three after a freeze": {fine, func(h *sample) { h.move(0, 19.6); h.move(2, 20.4); h.fault(Freeze, 18, 19.5) }},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSample()
			c.doctor(h)
			broken := Check(&h.History).Broken
			want := slices.DeleteFunc([]Rule{c.breaks}, func(r Rule) bool { return r == fine })
			if !slices.Equal(slices.Collect(maps.Keys(broken)), want) {
				t.Errorf("broke %v, want %q", broken, want)
			}
		})
	}
}
