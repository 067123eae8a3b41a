package portal

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/testenv"
)

// browser is a Chromium tab on a site. Any message on its console fails the test,
// except the one that it writes for a page with a 4xx status.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

func browse(t *testing.T, s *site) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Need(t, "chromium")), chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP portal.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	server := httptest.NewServer(s.handler)
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			if !strings.Contains(m.Text, "responded with a status of 4") || !strings.Contains(m.URL, base) || strings.Contains(m.URL, "/assets/") {
				t.Errorf("console: %s: %s (%s)", m.Type, m.Text, m.URL)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); stop(); cancel(); <-read; server.Close() })
	return &browser{t, ctx, server.URL}
}

func result[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b *browser) open(url string) (status int) {
	b.t.Helper()
	b.leave(func() { status = int(result(b, chromedp.NavigateResponse(url)).Status) })
	return status
}

// leave takes a step that loads another page, and waits for all of it.
func (b *browser) leave(step func()) {
	b.t.Helper()
	result(b, chromedp.Evaluate[bool](`window.left = true`))
	step()
	hooklinetest.Eventually(b.t, "the next page", func() bool {
		loaded, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!window.left && document.readyState === "complete"`))
		return err == nil && loaded // between two pages there is nowhere to evaluate
	})
}

// click presses the first visible link or button that has the text. It aims at
// a place and not at an element, which a live page may replace at any moment.
func (b *browser) click(text string) {
	b.t.Helper()
	var at []float64
	hooklinetest.Eventually(b.t, "a link or button "+text, func() bool {
		at = result(b, chromedp.Evaluate[[]float64](fmt.Sprintf(`[...document.querySelectorAll("a, button, summary")]
			.filter(e => e.checkVisibility() && e.innerText.startsWith(%q)).slice(0, 1).flatMap(e => {
				e.scrollIntoView({block: "center"});
				const box = e.getBoundingClientRect();
				return [box.x + box.width / 2, box.y + box.height / 2];
			})`, text)))
		return len(at) > 0
	})
	result(b, chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) follow(text string) { b.t.Helper(); b.leave(func() { b.click(text) }) }
func (b *browser) submit()            { b.t.Helper(); b.leave(func() { result(b, chromedp.KeyEvent(kb.Enter)) }) }
func (b *browser) reload()            { b.t.Helper(); b.leave(func() { result(b, chromedp.Reload()) }) }

// enter pastes text over what a field holds.
func (b *browser) enter(field, text string) {
	b.t.Helper()
	result(b, chromedp.Evaluate[bool](fmt.Sprintf(`(field => (field.focus(), field.select(), true))(document.querySelector(%q))`, field)))
	must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return result(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).innerText`, selector)))
}

// sees waits, without reloading, for the page to show each text.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		hooklinetest.Eventually(b.t, "the page to show "+text, func() bool { return strings.Contains(b.text("main"), text) })
	}
}

func TestACustomersStory(t *testing.T) {
	t.Parallel()
	s, receiver := newSite(t, hookline.Config{Catalog: catalogue(), RetrySchedule: []time.Duration{time.Hour}}), hooklinetest.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/hooks" {
			http.NotFound(w, r)
		}
	})
	_, theirs := s.Subscribe(t, "globex")
	b := browse(t, s)

	b.open(s.link(b.origin, "acme"))
	if at := result(b, chromedp.Location()); at != b.origin+acme {
		t.Fatalf("the link led to %s", at)
	}
	b.sees("No subscriptions yet")

	// They add a subscription, with a slip in its path.
	b.follow("Add subscription")
	b.enter("#url", receiver.URL+"hoks")
	b.follow("Add subscription")
	b.sees("Choose at least one event")
	result(b, chromedp.Click(chromedp.CSS(`[value="booking.created"]`)))
	b.click("Filters")
	b.click("Add a filter")
	result(b, chromedp.KeyEvent("venue\t7, 8"))
	b.click("Template")
	b.enter("#template", `{"at": "{{venue.name}}"`)
	b.sees("not JSON")
	result(b, chromedp.KeyEvent("}"))
	b.sees(`"at": "Harbour Room"`)
	b.enter("#description", "Front desk")
	b.submit()
	first := b.text("#secret")
	b.click("Copy")
	b.sees("Copied")
	b.reload()
	if b.sees("Front desk", "venue is 7, 8"); strings.Contains(b.text("main"), first) {
		t.Error("reloading showed the secret again")
	}

	// A delivery fails, and the page follows it until it runs out of attempts.
	event := s.publish("booking/1042", `{"id":"b_1042","venue":{"id":7,"name":"Terrace"}}`)
	b.reload()
	b.sees("Retrying")
	b.follow("booking.created")
	b.sees("404 Not Found", "Check the URL’s path", "Next retry in 1 hour")
	s.Clock.Advance(2 * time.Hour)
	b.sees("No more attempts will be made", "Attempt 2")

	// They fix it and resend.
	b.follow(receiver.URL + "hoks")
	b.follow("Edit")
	b.enter("#url", receiver.URL+"hooks")
	b.follow("Save changes")
	b.click("Delivered")
	b.sees("No delivered deliveries")
	b.click("Failed")
	b.follow("booking.created")
	b.follow("Resend")
	b.sees("200 OK", "Delivered")
	if r := receiver.Take(t, 3)[2]; string(r.Body) != `{"at": "Terrace"}` || !signs(first, r) || r.DeliveryID() != s.await(event, hookline.DeliveryDelivered).ID {
		t.Errorf("the receiver got %s, %v", r.Body, r.Header)
	}

	// They rotate the secret with a grace, and test it.
	b.follow(receiver.URL + "hooks")
	b.click("More")
	b.follow("Rotate secret")
	b.follow("Rotate secret")
	second := b.text("#secret")
	b.follow("I have saved it")
	b.follow("Send test")
	b.follow("Send test")
	b.sees("200 OK")
	if r := receiver.Next(t); first == second || !signs(first, r) || !signs(second, r) {
		t.Errorf("in the grace, the receiver got %v", r.Header)
	}

	b.follow("Done")
	b.click("More")
	b.follow("Delete")
	b.follow("Delete subscription")
	b.sees("Subscription deleted", "No subscriptions yet")

	for page, want := range map[string]int{"/scopes/globex": 404, "/scopes/globex/subscriptions/" + theirs.Subscription.ID: 404, "/overview": 403} {
		if got := b.open(b.origin + base + page); got != want {
			t.Errorf("%s: got %d, want %d", page, got, want)
		}
	}
	b.follow("Sign out")
	if got := b.open(b.origin + acme); got != http.StatusUnauthorized {
		t.Errorf("after signing out: %d", got)
	}

	// Forms work without the script, and over plain HTTP, where a browser says less about where they came from.
	must(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	b.open(s.link(strings.Replace(b.origin, "127.0.0.1", "portal.test", 1), "acme"))
	b.follow("Add subscription")
	b.click("Template")
	b.enter("#template", `[{{{id}}}]`)
	result(b, chromedp.Click(chromedp.CSS(`[value="*"]`)))
	b.follow("Preview")
	b.sees(`"b_1042"`)
	b.enter("#url", receiver.URL)
	b.submit()
	b.sees("Subscription added")
}
