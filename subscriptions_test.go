package hookline_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/signature"
)

// Nothing is published in the scopes that subscribe this URL.
const unusedURL = "http://127.0.0.1:1/"

func TestSubscriptions(t *testing.T) {
	config := hookline.Config{
		MaxSubscriptions: 3, PrivateTargets: "app:80,127.0.0.1:1-65535",
		Resolver: hooklinetest.Hosts{"app": {netip.MustParseAddr("127.0.0.1")}},
	}
	onBoth(t, config, func(n *node) {
		n.rule("defaults", func(t *testing.T, s *scope) {
			h := s.subscribe()
			got := h.get()
			equal(t, got, hookline.Subscription{
				ID: h.id, Scope: s.name, Active: true, Status: "active", CreatedAt: got.CreatedAt, UpdatedAt: got.CreatedAt, Version: 1,
				Settings: hookline.Settings{
					URL: h.URL, Events: []string{"*"}, Filters: hookline.Filters{}, Headers: map[string]string{},
					Format: "standard", Signing: "hmac", MaxConcurrency: 10, RateLimit: 100,
				},
			})
			paused := s.subscribeWith(hookline.Settings{}, &hookline.CreateOptions{Paused: true})
			equal(t, paused.delivery(s.emit()).ID, "")
			equal(t, must(s.ListSubscriptions(s.ctx, s.name, hookline.SubscriptionFilter{Status: "paused"}, firstPage)).Items, []hookline.Subscription{paused.get()})
			blames(t, errOf(s.ListSubscriptions(s.ctx, s.name, hookline.SubscriptionFilter{Status: "deleted"}, firstPage)), "status")
		})
		n.rule("a URL is unique in its scope after normalising", func(t *testing.T, s *scope) {
			must(s.create(hookline.Settings{URL: "http://app/?a"}, nil))
			must(n.scope(t).create(hookline.Settings{URL: "http://app/?a"}, nil))
			is(t, errOf(s.create(hookline.Settings{URL: " HTTP://App.:80?a "}, nil)), hookline.ErrConflict)
			h := s.attach(&hooklinetest.Receiver{URL: "http://app/?b"}, hookline.Settings{}, nil)
			is(t, errOf(h.edit(func(s *hookline.Subscription) { s.URL = "http://app/?a" })), hookline.ErrConflict)
		})
		n.rule("creations at once keep to the limit and to one of each URL", func(t *testing.T, _ *scope) {
			for urls, want := range map[int]int{1: 1, 8: 3} {
				s := n.scope(t)
				var all sync.WaitGroup
				for i := range 8 {
					all.Go(func() {
						if _, err := s.create(hookline.Settings{URL: fmt.Sprint(unusedURL, i%urls)}, nil); err != nil {
							blames(t, err, map[int]string{1: "url", 8: "subscriptions"}[urls])
						}
					})
				}
				all.Wait()
				made := must(s.ListSubscriptions(s.ctx, s.name, hookline.SubscriptionFilter{}, firstPage)).Items
				equal(t, len(made), want)
				check(s.DeleteSubscription(s.ctx, s.name, made[0].ID, 0))
				must(s.create(made[0].Settings, nil))
			}
		})
		n.rule("a repeated creation returns the first, without its secret", func(t *testing.T, s *scope) {
			options := &hookline.CreateOptions{IdempotencyKey: "k"}
			create := func(path, header string) (hookline.WithSecret, error) {
				return s.create(hookline.Settings{URL: unusedURL + path, Headers: map[string]string{"A": header}}, options)
			}
			first := must(create("?a", "1"))
			equal(t, must(create("?a", "1")), hookline.WithSecret{Subscription: first.Subscription})
			for _, err := range []error{errOf(create("b?a", "1")), errOf(create("?b", "1")), errOf(create("?a", "2"))} {
				is(t, err, hookline.ErrConflict)
				blames(t, err, "idempotency_key")
			}
		})
		n.rule("what was read can be sent back, and read-only fields stay", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{URL: "?token=1", Headers: map[string]string{"X-Key": "k"}, Filters: hookline.Filters{"a": hookline.OneOf(1.5)}}, nil)
			before, listed := h.get(), must(s.ListSubscriptions(s.ctx, s.name, hookline.SubscriptionFilter{}, firstPage)).Items[0]
			after := must(h.edit(func(s *hookline.Subscription) {
				check(json.Unmarshal(must(json.Marshal(listed)), s))
				s.ID, s.Scope, s.Status, s.CreatedAt = "1", "other", "disabled", time.Time{}
			}))
			equal(t, after.UpdatedAt.After(before.UpdatedAt), true)
			before.UpdatedAt, before.Version = after.UpdatedAt, 2
			equal(t, h.get(), before)
			blames(t, errOf(h.edit(func(s *hookline.Subscription) { s.URL = h.URL + "moved?" + hookline.Mask })), "url", "mask")
			blames(t, errOf(h.edit(func(s *hookline.Subscription) { s.Format = signature.Hex })), "format", "fixed")
		})
		n.rule("headers are sent, masked, kept by the mask, and cleared by a new host", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{Headers: map[string]string{"Authorization": " Bearer 1 ", "X-Old": "1"}}, nil)
			equal(t, h.get().Headers, map[string]string{"Authorization": hookline.Mask, "X-Old": hookline.Mask})
			must(h.edit(func(s *hookline.Subscription) {
				s.URL, s.Headers = h.URL+"moved", map[string]string{"authorization": hookline.Mask, "X-New": "2"}
			}))
			s.emit()
			r := h.Next(t)
			equal(t, []string{r.Header.Get("Authorization"), r.Header.Get("X-New"), r.Header.Get("X-Old")}, []string{"Bearer 1", "2", ""})
			elsewhere := hooklinetest.NewReceiver(t)
			equal(t, len(must(h.edit(func(s *hookline.Subscription) { s.URL = elsewhere.URL })).Headers), 0)
			s.emit()
			equal(t, elsewhere.Next(t).Header.Get("Authorization"), "")
		})
		n.rule("no edit is lost, and a stale one is refused", func(t *testing.T, s *scope) {
			h := s.subscribe()
			var all sync.WaitGroup
			for range 4 {
				all.Go(func() { is(t, errOf(h.edit(func(s *hookline.Subscription) { s.Description += "x" })), nil) })
			}
			all.Wait()
			equal(t, h.get().Description, "xxxx")
			is(t, errOf(h.edit(func(s *hookline.Subscription) { s.Version = 1 })), hookline.ErrStale)
			is(t, s.DeleteSubscription(s.ctx, s.name, h.id, 1), hookline.ErrStale)
			check(s.DeleteSubscription(s.ctx, s.name, h.id, 5))
		})
		n.rule("immutable URLs", func(t *testing.T, s *scope) {
			n.restart(func(c *hookline.Config) { c.ImmutableURLs = true })
			h := s.subscribeWith(hookline.Settings{URL: "?a"}, nil)
			must(h.edit(func(s *hookline.Subscription) { s.Description = "new" }))
			for _, path := range []string{"b?a", "?b", ""} {
				blames(t, errOf(h.edit(func(s *hookline.Subscription) { s.URL = h.URL + path })), "url", "cannot be changed")
			}
		})
	})
}

func TestSubscriptionLimits(t *testing.T) {
	n := onSQLite(t, hookline.Config{})
	type settings = hookline.Settings
	x := func(n int) string { return strings.Repeat("x", n) }
	names := func(n int) (list []string) {
		for i := range n {
			list = append(list, fmt.Sprint("n", i))
		}
		return list
	}
	headers := func(value string, names ...string) settings {
		s := settings{Headers: map[string]string{}}
		for _, name := range names {
			s.Headers[name] = value
		}
		return s
	}
	for field, c := range map[string]struct{ good, bad []settings }{
		"url": {
			[]settings{{URL: unusedURL + x(2048-len(unusedURL))}},
			[]settings{{URL: " "}, {URL: unusedURL + x(2049-len(unusedURL))}, {URL: unusedURL + "#a"}, {URL: "http://a:b@127.0.0.1:1/"}, {URL: "http://127.0.0.2:1/"}, {URL: unusedURL + "\x00"}},
		},
		"events": {
			[]settings{{Events: names(32)}, {Events: []string{" a.* "}}},
			[]settings{{Events: []string{}}, {Events: names(33)}, {Events: []string{"a", "a "}}, {Events: []string{"a*"}}, {Events: []string{"*.a"}}, {Events: []string{""}}},
		},
		"filters":         {[]settings{{Filters: hookline.Filters{"a.b": hookline.Is(true)}}}, []settings{{Filters: hookline.Filters{"a..b": hookline.Is(1)}}, {Filters: hookline.Filters{"a": {}}}}},
		"template":        {[]settings{{Template: sized(64 << 10)}, {Template: " \r\n"}}, []settings{{Template: sized(64<<10 + 1)}, {Template: `{"a":{{b}`}, {Template: `{"a":}`}, {Template: `{{>file}}`}, {Template: "\"\xff\""}}},
		"format":          {nil, []settings{{Format: "svix"}}},
		"signing":         {nil, []settings{{Signing: "rsa"}, {Signing: "both", Format: "hex"}}},
		"description":     {[]settings{{Description: strings.Repeat("😀", 200)}}, []settings{{Description: x(201)}, {Description: "\x00"}, {Description: "\xff"}}},
		"contact_email":   {[]settings{{ContactEmail: " ops@example.com "}}, []settings{{ContactEmail: "ops"}, {ContactEmail: "a@example.com, b@example.com"}, {ContactEmail: "a@example.com\r\nBcc: b@example.com"}}},
		"max_concurrency": {[]settings{{MaxConcurrency: 1}, {MaxConcurrency: 10_000}}, []settings{{MaxConcurrency: -1}, {MaxConcurrency: 10_001}}},
		"rate_limit":      {[]settings{{RateLimit: 1}, {RateLimit: 100_000_000}}, []settings{{RateLimit: -1}, {RateLimit: 100_000_001}}},
		"headers": {
			[]settings{headers("1", names(32)...), headers(x(4<<10-1), "a", "b")},
			[]settings{
				headers("1", names(33)...), headers(x(4<<10), "a", "b"), headers("1", "a", "A"), headers("1\r\nb: 2", "a"), headers("1", "a b"),
				headers("1", "webhook-signature"), headers("1", "Connection"), headers("1", "Host"), headers(hookline.Mask, "a"),
			},
		},
	} {
		n.rule(field, func(t *testing.T, s *scope) {
			for i, in := range append(c.good, c.bad...) {
				if in.URL == "" {
					in.URL = fmt.Sprint(unusedURL, i)
				}
				if _, err := s.create(in, nil); i < len(c.good) {
					check(err)
				} else {
					blames(t, err, field)
				}
			}
		})
	}
	n.rule("a preview judges a template as saving does", func(t *testing.T, s *scope) {
		equal(t, string(must(s.PreviewTemplate(s.name, nil, "\ufeff"+`{"a":"{{note}}"}`))[0].Body), `{"a":"note"}`)
		is(t, errOf(s.PreviewTemplate(s.name, nil, sized(64<<10+1))), hookline.ErrTooLarge)
		blames(t, errOf(s.PreviewTemplate(s.name, nil, "{\n\"a\":}")), "template", "line 2")
	})
}
