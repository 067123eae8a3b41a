package hookline_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

// awaitRetry waits for an attempt to fail, and checks the time until the next against bounds that hold however slow the machine is.
func (h *hook) awaitRetry(e hookline.Event, attempt int, least, most time.Duration) hookline.Delivery {
	h.s.t.Helper()
	d := h.awaitAttempts(e, attempt)
	if earliest, latest := d.Attempts[attempt-1].At.Add(least), h.s.Now().Add(most+time.Second); d.NextAttemptAt.Before(earliest) || d.NextAttemptAt.After(latest) {
		h.s.t.Errorf("attempt %d is due at %v, want %v to %v", attempt+1, d.NextAttemptAt, earliest, latest)
	}
	return d
}

func TestRetries(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("six attempts by default, under one id, across a restart", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(503)
			e := s.emit()
			for i, wait := range []time.Duration{30 * time.Second, 2 * time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour} {
				d := h.awaitRetry(e, i+1, wait, wait+wait/10)
				if equal(t, d.Status, hookline.DeliveryPending); i == 2 {
					n.restart()
				}
				n.clock.Advance(d.NextAttemptAt.Sub(s.Now()))
			}
			d, requests := h.await(e, hookline.DeliveryFailed), h.Requests()
			equal(t, fmt.Sprintln(d.AttemptCount, len(requests), d.LastStatusCode, d.LastError, d.NextAttemptAt.IsZero()), "6 6 503 http_status true\n")
			for i, r := range requests {
				equal(t, r.DeliveryID()+string(r.Body), d.ID+string(requests[0].Body))
				equal(t, []int{d.Attempts[i].Number, d.Attempts[i].StatusCode}, []int{i + 1, 503})
			}
			equal(t, len(h.deliveries(hookline.DeliveryFailed)), 1)
			equal(t, len(h.deliveries(hookline.DeliveryPending))+len(h.deliveries(hookline.DeliveryDelivered)), 0)
			blames(t, errOf(s.ListDeliveries(s.ctx, s.name, h.id, "queued", firstPage)), "status")
		})
		n.rule("waits differ at random", func(t *testing.T, s *scope) {
			n.restart(func(c *hookline.Config) { c.RetrySchedule = retries(1, 10*day) })
			h := s.subscribe()
			h.Answer(500)
			hours := map[time.Time]bool{}
			for range 10 {
				hours[h.awaitRetry(s.emit(), 1, 10*day, 11*day).NextAttemptAt.Truncate(time.Hour)] = true
			}
			between(t, len(hours), 2, 10)
		})
		n.rule("any 2xx is a success, whatever becomes of the body", func(_ *testing.T, s *scope) {
			h := s.subscribe()
			for _, status := range []int{202, 204, 299} {
				h.Handle(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Length", "10")
					w.WriteHeader(status)
				})
				h.await(s.emit(), hookline.DeliveryDelivered)
			}
		})
	})
}

func TestShutdown(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("a running attempt may finish, and no other starts", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{MaxConcurrency: 1}, nil)
			release := h.hold(200)
			running := s.emit()
			h.Next(t)
			queued := s.emit()
			check(s.Ready(s.ctx))
			if err := s.Run(s.ctx); err == nil {
				t.Error("the engine ran twice at once")
			}
			done := background(func() error { n.Close(); return nil })
			hooklinetest.Eventually(t, "the node to be leaving", func() bool { return dump(n.pool, n.table("nodes")+" WHERE role = 'leaving'") != "" })
			stillWaiting(t, done)
			release()
			check(<-done)
			equal(t, errorsOf(h.delivery(running)), []hookline.ErrorCode{""})
			equal(t, h.delivery(queued).AttemptCount, 0)
			is(t, s.Ready(s.ctx), hookline.ErrUnavailable)
			is(t, errOf(s.Publish(s.ctx, s.name, about(""))), hookline.ErrUnavailable)
			n.restart()
			h.gotOnly(running, queued)
		})
		n.rule("an interrupted attempt counts, and is repeated at once only the first time", func(t *testing.T, s *scope) {
			n.restart(noSending)
			h := s.subscribe()
			h.Answer(500)
			e := s.emit()
			// crash leaves the delivery as a node does that dies during an attempt.
			crash := func() {
				n.Close()
				must(s.pool.Exec(`UPDATE `+s.table("deliveries")+` SET attempts = attempts + 1, started_at = $1, due_at = 0
					WHERE state IN ('queued', 'waiting')`, s.Now().UnixMicro()))
				n.restart(func(c *hookline.Config) { c.RetrySchedule = retries(5, time.Hour) })
			}
			crash()
			h.awaitAttempts(e, 2)
			crash()
			equal(t, errorsOf(h.awaitRetry(e, 3, time.Hour, 66*time.Minute)), []hookline.ErrorCode{"interrupted", "http_status", "interrupted"})
		})
	})
}

// gauge counts the requests that a receiver is serving.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) around(serve func(*http.Request)) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		g.add(1)
		defer g.add(-1)
		serve(r)
	}
}

// add returns the most that there have been at once.
func (g *gauge) add(n int) (peak int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
	return g.peak
}

func keepsToRate(t *testing.T, requests []hooklinetest.Request, rate int) {
	t.Helper()
	for i := rate; i < len(requests); i++ {
		if took := requests[i].At.Sub(requests[i-rate].At); took < time.Second {
			t.Fatalf("%d requests came within %v", rate+1, took)
		}
	}
}

func TestLimits(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("500 events at once arrive 10 at a time and 100 a second at most", func(t *testing.T, s *scope) {
			h := s.subscribe()
			var serving gauge
			var arrived atomic.Int64
			h.Handle(serving.around(func(*http.Request) {
				if arrived.Add(1) <= 10 { // long enough for an eleventh to show
					time.Sleep(glance)
				}
			}))
			s.emitMany(500)
			ids := map[string]bool{}
			for range 5 {
				for _, r := range h.Take(t, 100) {
					ids[r.DeliveryID()] = true
				}
			}
			equal(t, len(ids), 500)
			between(t, serving.add(0), 1, 10)
			keepsToRate(t, h.Requests(), 100)
		})
		n.rule("tests keep to a lowered rate too", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{RateLimit: 2}, nil)
			s.emitMany(2)
			must(s.SendTest(s.ctx, s.name, h.id, "a", nil))
			keepsToRate(t, h.Take(t, 3), 2)
		})
		n.rule("a raised limit is used", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{MaxConcurrency: 25}, nil)
			defer h.hold(200)()
			s.emitMany(25)
			h.Take(t, 25)
		})
	})
}
