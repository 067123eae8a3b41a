package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestClient(t *testing.T) {
	t.Parallel()
	s := serve(t, env{"RETRY_SCHEDULE": "off"})
	story := func(name string, test func(*testing.T, *server)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &server{env: s.with(env{"SCOPE": name}), url: s.url})
		})
	}
	story("subscriptions", testSubscriptions)
	story("deliveries", testDeliveries)
	story("events", testEvents)
	story("keys", testKeys)
	story("one-event", testPublishOne)
	story("files", testPublishFiles)
	story("batches", testPublishBatches)
	story("pipe", testPublishFromAPipe)
}

func testSubscriptions(t *testing.T, s *server) {
	receiver := hooklinetest.NewReceiver(t)
	create := []string{
		"subscriptions", "create", receiver.URL, "-e", "a.*, b,", "--filter", "inbox.id=1,2", "-H", "X-Team: a, b:c", "--idempotency-key", "k",
		"--description", "red\u202e", "--template", "@" + tempFile(t, "\ufeff{\"n\": {{{n}}} }\r\n"), "--rate-limit", "5",
	}
	id := s.run(t, create...).exits(0, "whsec_", "a.*, b", `{"inbox.id":["1","2"]}`, "X-Team", `red\u202e`, "5 a second").await(`ID: +(\S+)`)
	lacks(t, s.run(t, create...).exits(0, id).output(), "whsec_")
	do := func(verb string, args ...string) *command {
		return s.run(t, append([]string{"subscriptions", verb, id}, args...)...)
	}
	do("test", "-t", "b", "-d", `{"n":7}`).exits(0, "succeeded with 200")
	if got := receiver.Next(t); got.Header.Get("X-Team") != "a, b:c" || string(got.Body) != `{"n": 7 }` {
		t.Errorf("%v %s", got.Header, got.Body)
	}
	got := decoded[hookline.Subscription](do("update", "--events", "c", "--filter", "", "--description", "", "--json"))
	if len(got.Events) != 1 || len(got.Filters) != 0 || got.Description != "" || len(got.Headers) != 1 || got.RateLimit != 5 || got.Template == "" {
		t.Errorf("after the update: %+v", got)
	}
	do("update", "--url", "http://127.0.0.1:1/#part").exits(exitFailed, "url: ", "422")
	do("update", "--filter", "a=1", "--filter", "a=2").exits(exitUsage, "each field once")
	do("pause").exits(0, "paused")
	s.with(env{"SCOPE": ""}).run(t, "subscriptions", "list", "--status", "Paused").exits(0, id)
	s.run(t, "subscriptions", "list", "--failing").exits(0, "None.")
	do("resume").exits(0, "active")
	do("rotate", "--grace", "1d").exits(0, "whsec_")
	receiver.Answer(http.StatusTeapot)
	do("test", "-t", "c", "--json").exits(exitFailed, `"status_code":418`)
	if signatures := strings.Fields(receiver.Next(t).Header.Get("Webhook-Signature")); len(signatures) != 2 {
		t.Errorf("in the grace period: %q", signatures)
	}
	do("disable").exits(0, "disabled (admin_action)")
	do("delete").exits(0, "Deleted")
	do("get").exits(exitFailed, "404")
}

func testDeliveries(t *testing.T, s *server) {
	receiver, id := s.subscribe(t)
	receiver.Answer(http.StatusBadGateway)
	event := decoded[hookline.Event](s.run(t, "publish", "-t", "a", "-d", "{}", "--json"))
	delivery := receiver.Next(t).DeliveryID()
	s.eventually(t, "502", "deliveries", "list", id, "--status", "failed")
	s.run(t, "deliveries", "resend", delivery).exits(0)
	s.eventually(t, delivery, "deliveries", "list", id, "--status", "failed")
	s.run(t, "deliveries", "get", delivery).exits(0, event.ID).await(`\n2 .* failed \(http_status\) with 502`)
	receiver.Answer(http.StatusOK)
	s.run(t, "subscriptions", "replay", id, "--since", "1h").exits(0, "Queued 1 delivery.")
	s.eventually(t, "delivered", "events", "get", event.ID)
}

func testEvents(t *testing.T, s *server) {
	schedule := func(when string) hookline.Event {
		return decoded[hookline.Event](s.run(t, "publish", "-t", "a", "-d", "{}", "--subject", "b/1 & 2", "--deliver-at", when, "--json"))
	}
	first, second := schedule("2h"), schedule("2100-01-02 03:04:05+01:00")
	s.run(t, "events", "list", "--state", "scheduled", "--subject", "b/1 & 2").exits(0, first.ID, "2100-01-02T02:04:05Z")
	cursor := s.run(t, "events", "list", "--limit", "1").exits(0, second.ID).await(`--after (\S+)`)
	s.run(t, "events", "list", "--after", cursor, "--json").exits(0, first.ID, `"next_cursor":null`)
	s.run(t, "events", "cancel", first.ID).exits(0, "Cancelled 1 event.")
	s.run(t, "events", "cancel", "--subject", "b/1 & 2", "--json").exits(0, `{"cancelled":1}`)
	s.run(t, "events", "erase", "--subject", "b/1 & 2").exits(0, "Erased")
	s.run(t, "events", "list", "--json").exits(0, `"items":[]`)
}

func testKeys(t *testing.T, s *server) {
	key := decoded[hookline.Key](s.run(t, "keys", "create", "--role", "Admin", "--scope", "keys", "--json"))
	admin := s.with(env{"API_KEY": key.Key})
	admin.run(t, "link").exits(0, s.url+"/portal/sign-in?token=")
	admin.run(t, "link", "--operator").exits(exitFailed, "403")
	s.run(t, "link", "--operator").exits(0, "token=")
	lacks(t, s.run(t, "keys", "list").exits(0, key.ID).output(), key.Key)
	s.run(t, "keys", "revoke", key.ID).exits(0)
	admin.run(t, "link").exits(exitFailed, "401")

	elsewhere := hooklinetest.NewReceiver(t)
	elsewhere.Handle(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, s.url+r.URL.Path, http.StatusFound) })
	s.run(t, "keys", "list", "--server", elsewhere.URL).exits(exitFailed, "302", "HOOKLINE_URL")
}
