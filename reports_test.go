package hookline_test

// Faults that the users of other senders have met. Those that need real processes are in internal/faults.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestReportedPayloadFaults(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, time.Hour)}, func(n *node) {
		n.rule("numbers rewritten", func(t *testing.T, s *scope) {
			const data = `{"a":12345678,"b":9007199254740993,"c":1.10}`
			plain, templated := s.subscribe(), s.subscribeWith(hookline.Settings{Template: `{"a":{{a}},"b":{{{b}}},"c":{{c}}}`}, nil)
			filtered := s.subscribeWith(hookline.Settings{Filters: hookline.Filters{"b": hookline.Is(int64(9007199254740992))}}, nil)
			e := s.publish(event("a", data))
			equal(t, []string{string(open(plain.Next(t)).Data), string(templated.Next(t).Body), filtered.delivery(e).ID}, []string{data, data, ""})
		})
		n.rule("key order lost", func(t *testing.T, s *scope) {
			const data = `{"z":1,"a":{"y":2,"b":"<é>&"}}`
			h := s.subscribe()
			h.Answer(500)
			e := s.publish(event("a", data))
			h.awaitAttempts(e, 1)
			n.restart()
			n.clock.Advance(2 * time.Hour)
			h.await(e, hookline.DeliveryFailed)
			h.replay(longAgo)
			for _, r := range h.Take(t, 3) {
				equal(t, string(open(r).Data), data)
				equal(t, signedBy(h.secret, r), true)
			}
		})
		n.rule("template yields broken JSON", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{Template: `{"text":"{{note}}"}`}, nil)
			s.publish(event("a", `{"note":"a\n\"b\" \\ <c>&"}`))
			r, body := h.Next(t), map[string]string{}
			check(json.Unmarshal(r.Body, &body))
			equal(t, body, map[string]string{"text": "a\n\"b\" \\ <c>&"})
			equal(t, signedBy(h.secret, r), true)
		})
	})
}

func TestReportedSecretFaults(t *testing.T) {
	secure, config := secureReceiver(t)
	n := onSQLite(t, config)
	n.rule("the secret shown does not verify", func(t *testing.T, s *scope) {
		receivers, secrets := []*hooklinetest.Receiver{secure, hooklinetest.NewReceiver(t)}, map[string]string{}
		for i := range 100 {
			secrets[fmt.Sprint("/", i)] = s.attach(receivers[i%2], hookline.Settings{URL: fmt.Sprint(i)}, nil).secret
		}
		blames(t, errOf(s.create(hookline.Settings{URL: secure.URL}, nil)), "subscriptions", "100")
		s.emit()
		for _, r := range append(receivers[0].Take(t, 50), receivers[1].Take(t, 50)...) {
			equal(t, signedBy(secrets[r.URL], r), true)
			delete(secrets, r.URL)
		}
	})
}

func TestReportedTransactionFaults(t *testing.T) {
	n, _ := onPostgres(t, hookline.Config{})
	n.rule("webhook for a rolled-back change", func(t *testing.T, s *scope) {
		h := s.subscribe()
		undone, held, quick := s.begin(), s.begin(), s.begin()
		s.publishIn(undone, about(""))
		check(undone.rollback())
		second, third := s.publishIn(held, about("")), s.publishIn(quick, about(""))
		check(quick.commit())
		h.await(third, hookline.DeliveryDelivered)
		equal(t, len(h.Requests()), 1)
		check(held.commit())
		h.gotOnly(second, third)
	})
}

func TestReportedLifecycleFaults(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(2, time.Millisecond), Retention: 14 * day}, func(n *node) {
		n.rule("retries never end", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(403)
			d := h.await(s.emit(), hookline.DeliveryFailed)
			equal(t, []int{len(h.Requests()), len(d.Attempts), d.AttemptCount}, []int{3, 3, 3})
		})
		n.rule("deleted endpoint leaves a poison task", func(t *testing.T, s *scope) {
			n.idle()
			a, b := s.subscribe(), s.subscribe()
			e := s.emit()
			check(s.DeleteSubscription(s.ctx, s.name, a.id, 0))
			n.restart()
			b.gotOnly(e)
			hooklinetest.Eventually(t, "the queue to drain", func() bool { return dump(n.pool, n.table("deliveries")+" WHERE state = 'queued'") == "" })
			equal(t, len(a.Requests())+strings.Count(n.log.String(), "level=ERROR"), 0)
		})
		n.rule("disabled without warning, or for the wrong tenant", func(t *testing.T, s *scope) {
			var fixed atomic.Bool
			r := hooklinetest.NewReceiver(t)
			r.Handle(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/x" && !fixed.Load() {
					w.WriteHeader(500)
				}
			})
			x, y := s.attach(r, hookline.Settings{URL: "x"}, nil), n.scope(t).attach(r, hookline.Settings{URL: "y"}, nil)
			var missed []hookline.Event
			for range 3 {
				n.clock.Advance(3 * day)
				missed = append(missed, s.emit())
				hooklinetest.Eventually(t, "the delivery to end", func() bool { return len(x.deliveries(hookline.DeliveryPending)) == 0 })
				y.await(y.s.emit(), hookline.DeliveryDelivered)
			}
			equal(t, s.notices(), []hookline.NoticeKind{"subscription.failing", "subscription.failing", "subscription.disabled"})
			equal(t, fmt.Sprintln(x.get().DisabledReason, y.get().Status, y.s.notices()), "repeated_failure active []\n")
			missed = append(missed, s.emit())
			fixed.Store(true)
			x.resume()
			equal(t, x.replay(longAgo), len(missed))
			for _, e := range missed {
				x.await(e, hookline.DeliveryDelivered)
			}
		})
		n.rule("retention setting has no effect", func(t *testing.T, s *scope) {
			h := s.subscribe("marked")
			h.Handle(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
			s.emitMany(100)
			h.await(s.publish(event("marked", `{"a":"the-marker"}`)), hookline.DeliveryDelivered)
			n.clock.Advance(15 * day)
			var newer []hookline.Event
			hooklinetest.Eventually(t, "the purge", func() bool { newer = append(newer, s.emit()); return !n.stores("the-marker") })
			for _, e := range newer {
				s.event(e.ID)
			}
		})
	})
}

// changingHosts is a resolver whose answers a test can replace.
type changingHosts struct {
	atomic.Pointer[hooklinetest.Hosts]
}

func (c *changingHosts) LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error) {
	return c.Load().LookupNetIP(ctx, network, host)
}

func TestReportedReceiverFaults(t *testing.T) {
	n := onSQLite(t, hookline.Config{RetrySchedule: retries(4, time.Minute)})
	// retry brings the next attempt forward, once the given one has ended.
	retry := func(h *hook, e hookline.Event, attempt int, prepare func()) {
		h.awaitAttempts(e, attempt)
		prepare()
		n.clock.Advance(2 * time.Minute)
	}
	n.rule("redirect counted as delivered", func(t *testing.T, s *scope) {
		h := s.subscribeWith(hookline.Settings{URL: "hook"}, nil)
		for _, status := range []int{302, 301, 307} {
			h.Handle(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", status) })
			d := h.awaitAttempts(s.emit(), 1)
			equal(t, fmt.Sprintln(d.Status, d.LastStatusCode, h.Next(t).URL), fmt.Sprintln("pending", status, "/hook"))
		}
		h.pause()
		equal(t, len(h.Requests()), 3)
	})
	n.rule("Retry-After ignored", func(_ *testing.T, s *scope) {
		h := s.subscribe()
		for value, want := range map[string][2]time.Duration{
			"480": {8 * time.Minute, 8 * time.Minute}, "99999999999": {6 * time.Hour, 6 * time.Hour},
			"8": {time.Minute, 66 * time.Second}, "-1": {time.Minute, 66 * time.Second}, "soon": {time.Minute, 66 * time.Second},
			time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): {55 * time.Minute, time.Hour},
		} {
			h.Handle(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", value)
				w.WriteHeader(http.StatusTooManyRequests)
			})
			h.awaitRetry(s.emit(), 1, want[0], want[1])
		}
		h.pause()
	})
	n.rule("network errors not retried", func(t *testing.T, s *scope) {
		listener, hosts := must(net.Listen("tcp", "127.0.0.1:0")), &changingHosts{}
		host := strings.Replace(listener.Addr().String(), "127.0.0.1", "app", 1)
		hosts.Store(&hooklinetest.Hosts{})
		n.restart(func(c *hookline.Config) { c.Timeout, c.Resolver, c.PrivateTargets = 4*time.Second, hosts, host })
		h := s.attach(&hooklinetest.Receiver{URL: "http://" + host}, hookline.Settings{}, nil)
		server := &httptest.Server{Config: &http.Server{Handler: h}}
		e := s.emit()
		retry(h, e, 1, func() {
			hosts.Store(&hooklinetest.Hosts{"app": {netip.MustParseAddr("127.0.0.1")}})
			check(listener.Close())
		})
		retry(h, e, 2, func() {
			h.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			server.Listener = must(net.Listen("tcp", listener.Addr().String()))
			server.Start()
			t.Cleanup(server.Close)
		})
		retry(h, e, 3, func() { h.hold(200) })
		retry(h, e, 4, func() { h.Handle(nil) })
		equal(t, errorsOf(h.await(e, hookline.DeliveryDelivered)), []hookline.ErrorCode{"dns", "connection", "connection", "timeout", ""})
	})
	n.rule("huge response causes endless retries", func(t *testing.T, s *scope) {
		n.restart(func(c *hookline.Config) { c.Timeout = 4 * time.Second })
		h, cutOff := s.subscribe(), make(chan error, 1)
		h.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(500)
			var err error
			for i, chunk := 0, []byte(strings.Repeat("flood", 10_000)); i < 1000 && err == nil; i++ {
				_, err = w.Write(chunk)
			}
			cutOff <- err
		})
		e := s.emit()
		retry(h, e, 1, func() {
			h.Handle(func(w http.ResponseWriter, _ *http.Request) {
				for errOf(io.WriteString(w, "drip")) == nil && http.NewResponseController(w).Flush() == nil {
					time.Sleep(20 * time.Millisecond)
				}
			})
		})
		equal(t, errorsOf(h.await(e, hookline.DeliveryDelivered)), []hookline.ErrorCode{"http_status", ""})
		if <-cutOff == nil || n.stores("flood") {
			t.Error("the response was read whole, or kept")
		}
	})
}

func TestReportedFairnessFaults(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("slow endpoint delays the rest", func(t *testing.T, s *scope) {
			const backlog = 5000
			slow, healthy := s.subscribe("booking.*"), s.subscribe("other")
			slow.hold(200)
			s.emitMany(backlog)
			slow.Take(t, 10)
			for range 100 {
				s.publish(event("other", `{}`))
			}
			healthy.Take(t, 100)
			equal(t, len(slow.Requests()), 10)
			var owed int
			check(s.pool.QueryRow(`SELECT count(*) FROM ` + s.table("deliveries") + ` d, ` + s.table("events") + ` e
				WHERE d.state = 'queued' AND e.id = d.event_id AND e.type = 'booking.created'`).Scan(&owed))
			equal(t, owed, backlog)
		})
	})
}

func TestReportedConnectionFaults(t *testing.T) {
	n, _ := onPostgres(t, hookline.Config{RetrySchedule: noRetries}) // the quicker store under the race detector
	// connections returns how many it takes to send some events.
	connections := func(t *testing.T, s *scope, events int) int {
		var mu sync.Mutex
		peers := map[string]bool{}
		h := s.subscribeWith(hookline.Settings{RateLimit: 10_000}, nil)
		h.Handle(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(20 * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			peers[r.RemoteAddr] = true
			_, _ = io.WriteString(w, "thanks")
		})
		s.emitMany(events)
		for range events / 10 {
			h.Take(t, 10)
		}
		h.pause()
		mu.Lock()
		defer mu.Unlock()
		return len(peers)
	}
	n.rule("a new connection for nearly every request", func(t *testing.T, s *scope) {
		between(t, connections(t, s, 2000), 1, 30)
		n.restart(func(c *hookline.Config) { c.NoConnectionReuse = true })
		between(t, connections(t, n.scope(t), 30), 25, 30) // a port may come round again
	})
	n.rule("a proxy defeats the address guard", func(t *testing.T, s *scope) {
		a, b := s.subscribe(), s.subscribe()
		allowed, asked := strings.Trim(a.URL[len("http:"):], "/"), make(chan string, 2)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked <- r.Method + " " + r.Host
			client, _, err := http.NewResponseController(w).Hijack()
			check(err)
			defer client.Close()
			server := must(net.Dial("tcp", allowed))
			defer server.Close()
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			go io.Copy(client, server) //nolint:errcheck // it ends with either side
			_, _ = io.Copy(server, client)
		}))
		defer proxy.Close()
		n.restart(func(c *hookline.Config) { c.Proxy, c.PrivateTargets = proxy.URL, allowed })
		e := s.emit()
		a.await(e, hookline.DeliveryDelivered)
		equal(t, b.await(e, hookline.DeliveryFailed).LastError, "blocked")
		equal(t, len(asked), 1)
		equal(t, <-asked, "CONNECT "+allowed)
	})
}
