package portal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/store"
)

// showcase returns a site with a day of made-up history. No name resolves, so it sends nothing.
func showcase(t *testing.T) (s *site, healthy, failing, unverified, disabled hookline.Subscription) {
	db, ctx, clock := hooklinetest.SQLite(t), t.Context(), &hooklinetest.Clock{}
	clock.Advance(-2 * day)
	s = siteOn(t, db, hookline.Config{Catalog: catalogue(), NoResolveOnSave: true, Verification: hookline.VerifyPing, Clock: clock.Now})
	add := func(scope, url, description string, verified bool, events ...string) hookline.Subscription {
		settings := hookline.Settings{URL: url, Description: description, Events: events, ContactEmail: "ops@example.com"}
		if strings.Contains(url, "chat") {
			settings.Template, settings.Filters = "{\n  \"text\": \"{{_event.type}}: {{id}}\"\n}", hookline.Filters{"venue": hookline.OneOf(7, 12)}
		}
		return must(s.CreateSubscription(ctx, scope, settings, &hookline.CreateOptions{Verified: verified})).Subscription
	}
	disabled = add("acme", "https://legacy.example.com/callbacks/v1/"+strings.Repeat("0123456789abcdef", 4), "", true, "*")
	healthy = add("acme", "https://api.example.com/webhooks", "Keeps the front desk up to date", true, "booking.*", "invoice.paid")
	failing = add("acme", "https://chat.example.net/hooks/sales", "Posts to the sales channel", true, "booking.created")
	add("globex", "https://hooks.example.org/in", "", true, "*")
	clock.Advance(2 * day)
	unverified = add("acme", "https://staging.example.com/webhooks", "Staging", false, "*")
	must(s.DisableSubscription(ctx, "acme", disabled.ID))
	must(s.CreateKey(ctx, hookline.RoleAdmin, "acme"))
	must(s.Publish(ctx, "acme", hookline.NewEvent{Type: "invoice.overdue", Subject: "invoice/88", Data: []byte(`{"id":"in_88"}`), DeliverAt: s.Now().Add(3 * day)}))

	var events []*store.Event
	var work []*store.Work
	var outcomes []store.Outcome
	random, now := rand.New(rand.NewPCG(1, 2)), s.Now()
	for at := now.Add(-day); at.Before(now); {
		event := &store.Event{
			ID: store.NewClock(func() time.Time { return at }).NewID(), DueAt: at.UnixMicro(), Scope: "acme", State: store.EventRouted,
			Type:    []string{"booking.created", "booking.created", "booking.rescheduled", "booking.cancelled"}[random.IntN(4)],
			Subject: fmt.Sprint("booking/", 1000+len(events)), Data: s.Catalog("acme").Events["booking.created"].Example,
		}
		events = append(events, event)
		deliver := func(to hookline.Subscription, fails bool, status int) {
			w := store.NewWork(event, must(store.ParseID(to.ID)))
			w.Attempts, w.StartedAt = 1, event.DueAt
			o := store.Outcome{Work: &w, Next: store.Delivered, Attempt: store.Attempt{At: event.DueAt, Status: 200, DurationMS: 70 + int64(random.ExpFloat64()*35)}}
			if fails {
				o.Next, o.Attempt.Status, o.Attempt.Error = store.Failed, status, string(hookline.ErrorHTTPStatus)
				if now.Sub(at) < time.Hour {
					o.Next, o.DueAt = store.Waiting, now.Add(40*time.Minute).UnixMicro()
				}
			}
			work, outcomes = append(work, &w), append(outcomes, o)
		}
		deliver(healthy, (now.Sub(at)-9*time.Hour).Abs() < 25*time.Minute && random.IntN(2) == 0, 503)
		if event.Type == "booking.created" {
			deliver(failing, now.Sub(at) < 2*time.Hour, 401)
		}
		at = at.Add(time.Duration((0.2 + random.Float64()) * 130e9 / (1.6 + math.Sin(now.Sub(at).Hours()/3.8))))
	}
	rejected := &store.Event{ID: store.NewClock(time.Now).NewID(), DueAt: now.UnixMicro(), Scope: "globex", Type: "booking.made", State: store.EventPending, Data: []byte(`{}`)}
	check(db.Write(ctx, store.LockWait, func(tx store.Tx) error {
		return tx.Run(ctx, store.InsertEvents(append(events, rejected)), store.InsertWork(work), store.Record(outcomes), store.SaveHealth(
			&store.Subscription{ID: must(store.ParseID(failing.ID)), Version: 1, Health: store.Health{FailingSince: now.Add(-2 * time.Hour).UnixMicro()}}))
	}))
	return s, healthy, failing, unverified, disabled
}

// TestScreenshots draws every page, light, dark and at a phone's width, into the folder
// that HOOKLINE_SCREENSHOTS names. It fails if a page is wider than its window.
func TestScreenshots(t *testing.T) {
	folder := os.Getenv("HOOKLINE_SCREENSHOTS")
	if folder == "" {
		t.Skip("HOOKLINE_SCREENSHOTS names no folder")
	}
	check(os.MkdirAll(folder, 0o750))
	s, healthy, failing, unverified, disabled := showcase(t)
	b := browse(t, s)
	shoot := func(b *browser, name string) {
		for _, look := range []struct {
			name, theme   string
			width, height int64
		}{{"phone", "light", 390, 760}, {"dark", "dark", 1280, 800}, {"light", "light", 1280, 800}} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.theme}},
			}))
			result(b, chromedp.EmulateViewport(look.width, look.height))
			if result(b, chromedp.Evaluate[bool](`document.getAnimations().forEach(a => a.finish()), document.documentElement.scrollWidth > innerWidth`)) {
				b.t.Errorf("%s is too wide (%s)", name, look.name)
			}
			check(os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), result(b, chromedp.FullScreenshot(100)), 0o600))
		}
	}
	page := func(name, path string, buttons ...string) {
		t.Run(name, func(t *testing.T) {
			b := &browser{t, b.ctx, b.origin}
			b.open(b.origin + path)
			for _, button := range buttons {
				b.follow(button)
			}
			shoot(b, name)
		})
	}
	of := func(s hookline.Subscription) string { return acme + "/subscriptions/" + s.ID }

	page("expired", base+"/sign-in?token=old")
	b.open(s.link(b.origin, "initech"))
	page("empty", base+"/")
	b.open(s.link(b.origin, "acme"))
	page("subscriptions", acme)
	page("healthy", of(healthy))
	page("failing", of(failing))
	page("verifying", of(unverified))
	page("unverified", of(unverified), "Verify now")
	page("disabled", of(disabled))
	page("new", acme+"/new")
	page("edit", of(failing)+"/edit")
	page("test", of(healthy)+"/test", "Send test")
	page("rotate", of(healthy)+"/rotate")
	page("secret", of(healthy)+"/rotate", "Rotate secret")
	page("delete", of(healthy)+"/delete")
	page("replay", of(healthy)+"/replay")
	page("retrying", of(failing), "booking.created")
	page("failed", of(failing)+"?status=failed", "booking.created")
	page("events", acme+"/events")
	page("event", acme+"/events", "booking.created")
	page("notices", acme+"/notices")
	page("catalogue", acme+"/catalogue")
	page("signatures", acme+"/signatures")
	page("missing", base+"/scopes/globex")
	t.Run("refused", func(t *testing.T) {
		b := &browser{t, b.ctx, b.origin}
		b.open(b.origin + of(healthy) + "/edit")
		b.click("Advanced")
		b.enter("#rate_limit", "5000")
		b.follow("Save changes")
		shoot(b, "refused")
	})

	b.open(s.link(b.origin, ""))
	page("overview", base+"/overview")
	page("scopes", base+"/scopes")
	page("operator-scope", acme)
	page("all-subscriptions", base+"/subscriptions?show=all")
	page("scheduled", base+"/events")
	page("rejected", base+"/events?state=rejected")
	page("keys", base+"/keys", "Create key")
	page("replay-all", base+"/replay")
	page("replaying", base+"/replay", "Start replay")
}
