package formattest

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

// The fixtures' URLs name a fixed host and port, so they are reached through a proxy on loopback.
const (
	scope   = "acme"
	address = "hooks.test:18080"
	query   = "?token=sealed-query"
	header  = "Bearer sealed-header"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// world is all that is around a store: a receiver, and a clock that starts at a given time.
type world struct {
	receiver *hooklinetest.Receiver
	clock    *hooklinetest.Clock
	config   hookline.Config
}

func newWorld(t *testing.T, now time.Time) *world {
	w := &world{receiver: hooklinetest.NewReceiver(t), clock: &hooklinetest.Clock{}}
	w.clock.Advance(time.Until(now))
	proxy := httptest.NewServer(tunnelTo(strings.Trim(strings.TrimPrefix(w.receiver.URL, "http:"), "/")))
	t.Cleanup(proxy.Close)
	w.config = hookline.Config{
		EncryptionKey: "Zm9ybWF0IGZpeHR1cmVzOiB0aGlzIGlzIHB1YmxpYyE=", Clock: w.clock.Now, Logger: slog.New(slog.DiscardHandler),
		Proxy: proxy.URL, PrivateTargets: address, Resolver: hooklinetest.Hosts{"hooks.test": {netip.MustParseAddr("127.0.0.1")}},
		Verification: hookline.VerifyPing, RetrySchedule: []time.Duration{time.Hour},
		Catalog: &hookline.Catalog{
			Filters: map[string]string{"inbox_ids": "inbox.id"},
			Events:  map[string]hookline.EventType{"booking.created": {}},
		},
	}
	return w
}

func tunnelTo(target string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", target)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(near, far) //nolint:errcheck // it ends when either side closes
		_, _ = io.Copy(far, near)
	}
}

// idle returns an engine that is not running, and so changes only what it is asked to.
func idle(t *testing.T, db *database, config hookline.Config) *hookline.Engine {
	t.Helper()
	engine, err := hookline.New(t.Context(), db.Database, config)
	must(t, err)
	t.Cleanup(engine.Close)
	return engine
}

// contents is all that the public API shows of a store.
type contents struct {
	Subscriptions []hookline.Subscription
	Events        []hookline.Event
	Notices       []hookline.Notice
	Keys          []hookline.Key
	Replay        hookline.Replay
}

func read(t *testing.T, engine *hookline.Engine, replay string) (c contents) {
	t.Helper()
	ctx, all := t.Context(), hookline.Page{Limit: 100}
	subscriptions, err := engine.ListAllSubscriptions(ctx, hookline.SubscriptionFilter{}, all)
	must(t, err)
	for _, s := range subscriptions.Items {
		s, err = engine.GetSubscription(ctx, s.Scope, s.ID)
		must(t, err)
		c.Subscriptions = append(c.Subscriptions, s)
	}
	for _, scope := range []string{scope, hookline.SystemScope} {
		events, err := engine.ListEvents(ctx, scope, hookline.EventFilter{}, all)
		must(t, err)
		for _, e := range events.Items {
			e, err = engine.GetEvent(ctx, scope, e.ID)
			must(t, err)
			for i, d := range e.Deliveries {
				e.Deliveries[i], err = engine.GetDelivery(ctx, scope, d.ID)
				must(t, err)
			}
			c.Events = append(c.Events, e)
		}
	}
	notices, noticesErr := engine.ListNotices(ctx, scope, all)
	keys, keysErr := engine.ListKeys(ctx, all)
	c.Replay, err = engine.GetReplay(ctx, scope, replay)
	must(t, noticesErr, keysErr, err)
	c.Notices, c.Keys = notices.Items, keys.Items
	return c
}
