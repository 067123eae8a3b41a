package portal

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/testenv"
	"github.com/hookline/hookline/signature"
)

// only returns acme's one subscription.
func (s *site) only() hookline.Subscription {
	s.t.Helper()
	list := must(s.ListSubscriptions(s.t.Context(), "acme", hookline.SubscriptionFilter{}, hookline.Page{})).Items
	if len(list) != 1 {
		s.t.Fatalf("acme has %d subscriptions", len(list))
	}
	return must(s.GetSubscription(s.t.Context(), "acme", list[0].ID))
}

func signs(secret string, r hooklinetest.Request) bool {
	return must(signature.NewVerifier(signature.Standard, signature.Trusted{Secrets: []string{secret}})).Verify(r.Header, r.Body) == nil
}

func TestTheEditorTakesValuesAsTheyAreTyped(t *testing.T) {
	t.Parallel()
	s, receiver := newSite(t, hookline.Config{Catalog: catalogue()}), hooklinetest.NewReceiver(t)
	c := s.as("acme")
	form := c.get(acme+"/new").form("url", "\ufeff "+receiver.URL+"in?token=t \r\n", "events", "booking.created", "patterns", " Booking.Created,INVOICE.* ;",
		"filter_field", " Venue ", "filter_values", ` 7 ,, "a, b" `, "filter_field", "", "filter_values", " ", "rate_limit", " 50 ",
		"headers", "\r\n X-Team :  blue:green \r\n\r\n", "template", "\r\n{\"id\":\r\n\"{{id}}\"}", "contact_email", " ops@example.com ")
	secret := c.do(http.MethodPost, acme+"/new", form).is(http.StatusOK).element("secret")
	created := s.only()
	got := fmt.Sprintf("%s %v %v %d %q %s", created.URL, created.Events, created.Filters, created.RateLimit, created.Template, created.ContactEmail)
	if want := receiver.URL + `in?token=t [booking.created invoice.*] map[venue:["7","a, b"]] 50 "\n{\"id\":\n\"{{id}}\"}" ops@example.com`; got != want {
		t.Errorf("saved %s\nwant  %s", got, want)
	}

	// Reloading the answer adds nothing, and does not show the secret again.
	again := c.get(c.do(http.MethodPost, acme+"/new", form).location()).says("already added")
	if strings.Contains(again.Body.String(), secret) {
		t.Error("the secret was shown twice")
	}

	// Saving the form untouched changes nothing, not even a filter's numbers or a hidden header.
	before := must(s.UpdateSubscription(t.Context(), "acme", created.ID, func(s *hookline.Subscription) error {
		s.Filters = hookline.Filters{"venue": hookline.OneOf(7, 8), "source": hookline.OneOf("web", " a\n\"b\", c", "")}
		return nil
	}))
	c.get(c.submit(acme + "/subscriptions/" + created.ID + "/edit").location()).says("Changes saved")
	if after := s.only(); !reflect.DeepEqual(after.Settings, before.Settings) {
		t.Errorf("saved %+v\nwant  %+v", after.Settings, before.Settings)
	}
	s.publish("", `{"id":"b1","source":"web","venue":{"id":7}}`)
	if r := receiver.Next(t); r.Header.Get("X-Team") != "blue:green" || !signs(secret, r) {
		t.Errorf("the receiver got %v", r.Header)
	}

	// Going back to the form to add another works too.
	form.Set("url", receiver.URL+"other")
	c.do(http.MethodPost, acme+"/new", form).says("Subscription added")
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	c := newSite(t, hookline.Config{Catalog: catalogue()}).as("acme")
	blank := c.get(acme + "/new")
	for _, tc := range []struct{ name, value, field, says string }{
		{"url", "https://10.0.0.1/", "url", ""},
		{"url", "", "url", "Give the address"},
		{"description", strings.Repeat("é", 201), "description", "200 characters"},
		{"contact_email", "ops", "contact_email", "plain address"},
		{"patterns", "boking.created", "events", "boking.created"},
		{"filter_field", "venue", "filters", "at least one value"},
		{"filter_values", `"open`, "filters", "must end with a quote"},
		{"template", "{\r\n\"a\": }", "template", "line 2"},
		{"headers", "A: 1\r\n\r\nBearer x", "headers", "Line 3"},
		{"headers", "Host: x", "headers", "Host"},
		{"rate_limit", "1,000", "rate_limit", "Only an operator"},
		{"max_concurrency", "1,5", "max_concurrency", "whole number"},
	} {
		form := blank.form("url", "http://127.0.0.1:1/", "events", "invoice.paid", "signing", "both")
		form.Set(tc.name, tc.value)
		reply := c.do(http.MethodPost, acme+"/new", form).is(http.StatusUnprocessableEntity)
		if fault := reply.element(tc.field + "-fault"); fault == "" || !strings.Contains(fault, tc.says) {
			t.Errorf("%s=%q: beside the field is %q", tc.name, tc.value, fault)
		}
		for name, kept := range reply.form() {
			if kept[0] != form.Get(name) {
				t.Errorf("%s=%q: %s came back as %q", tc.name, tc.value, name, kept)
			}
		}
	}
	c.do(http.MethodPost, acme+"/new", url.Values{"template": {strings.Repeat("x", maxFormBytes)}}).is(http.StatusBadRequest).says("1 MiB")
	c.submit(acme+"/new", "intent", "preview", "events", "invoice.paid", "template", `{"n":{{amount}}}`).is(http.StatusOK).says(`"n": 12000`)
	c.get(acme).says("No subscriptions yet")
}

func TestAFormFromAnOlderVersionAsksAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, hookline.Config{})
	_, created := s.Subscribe(t, "acme")
	c, one := s.as("acme"), acme+"/subscriptions/"+created.Subscription.ID
	for _, page := range []string{"/edit", "/rotate", "/delete"} {
		form := c.get(one + page).form()
		version := must(s.RotateSecret(t.Context(), "acme", created.Subscription.ID, 0)).Subscription.Version
		refused := c.do(http.MethodPost, one+page, form).is(http.StatusConflict).says("has changed since")
		if s.only().Version != version {
			t.Errorf("%s went ahead", page)
		}
		if code := c.do(http.MethodPost, one+page, refused.form()).Code; code >= 400 {
			t.Errorf("%s, the second time: %d", page, code)
		}
	}
	c.get(one).is(http.StatusNotFound)
}

func TestVerifyTestPauseAndReplay(t *testing.T) {
	t.Parallel()
	s, receiver := newSite(t, hookline.Config{Verification: hookline.VerifyPing}), hooklinetest.NewReceiver(t)
	receiver.Answer(http.StatusUnauthorized)
	c := s.as("acme")
	c.submit(acme+"/new", "url", receiver.URL, "patterns", "booking.*").is(http.StatusOK)
	one := acme + "/subscriptions/" + s.only().ID
	press := func(button string) reply { return c.do(http.MethodPost, one+button, nil) }
	c.get(one).says("Verifying", "Verify now")
	press("/verify").says("401 Unauthorized", "current signing secret")
	receiver.Answer(http.StatusNoContent)
	c.get(press("/verify").location()).says("Verified", "Active")
	c.submit(one + "/test").says("204 No Content")

	c.get(press("/pause").location()).says("is paused")
	event := s.publish("booking/1", `{}`)
	c.submit(one + "/replay").is(http.StatusUnprocessableEntity).says("turn it on first")
	c.get(press("/resume").location()).says("Active")
	c.submit(one+"/replay", "since", "2999-01-01").is(http.StatusUnprocessableEntity).says("in the future")
	progress := c.submit(one+"/replay", "since", " 2 Hours ago").location()
	hooklinetest.Eventually(t, "the replay", func() bool { return strings.Contains(c.get(progress).text(), "Replay queued") })
	c.get(progress).says("1 delivery queued", "100%")

	delivery := s.await(event, hookline.DeliveryDelivered)
	c.get(one + "?status=Delivered").says("booking/1")
	c.get(one + "?status=failed").says("No failed deliveries")
	for _, id := range []string{event.ID, delivery.ID} {
		if to := c.get(acme + "/events?subject=+" + strings.ToUpper(id)).location(); path.Base(to) != id {
			t.Errorf("looking for %s led to %s", id, to)
		}
	}
}

func TestTheOperatorsForms(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hookline.Config{}), t.Context()
	c := s.as("")
	c.submit(base + "/replay").is(http.StatusUnprocessableEntity).says("nothing to replay to")
	_, created := s.Subscribe(t, "acme")
	c.submit(base+"/replay", "until", "3 days ago").is(http.StatusUnprocessableEntity).says("before since")
	c.get(c.submit(base + "/replay").location()).says("1 subscription")

	c.submit(base+"/keys", "role", "admin").is(http.StatusUnprocessableEntity).says("required for an admin")
	key := c.submit(base+"/keys", "role", "admin", "scope", " acme ").element("secret")
	if actor := must(s.Authenticate(ctx, key)); actor.Scope != "acme" || strings.Contains(c.get(base+"/keys").text(), key) {
		t.Errorf("the key is %v's, or is shown twice", actor)
	}
	c.get(c.submit(base+"/keys/"+must(s.ListKeys(ctx, hookline.Page{})).Items[0].ID+"/revoke").location()).says("Key revoked", "No key is stored")

	event := must(s.Publish(ctx, "acme", hookline.NewEvent{Type: "reminder", Data: []byte(`{}`), DeliverAt: s.Now().Add(3 * time.Hour)}))
	c.get(base+"/events").says("reminder", "in 3 hours")
	c.get(c.do(http.MethodPost, acme+"/events/"+event.ID+"/cancel", nil).location()).says("Cancelled")
	c.do(http.MethodPost, acme+"/events/"+event.ID+"/cancel", nil).is(http.StatusConflict)

	one := acme + "/subscriptions/" + created.Subscription.ID
	c.get(c.submit(one+"/disable").location()).says("An operator disabled it", "Turn on")
	c.get(base + "/scopes?prefix=ac").says("1 disabled")
	owner := s.as("acme")
	owner.get(acme + "/notices").says("an operator disabled")
	owner.do(http.MethodPost, one+"/resume", nil).is(http.StatusConflict).says("only an operator")
}

func TestTheSnippetsVerifyRealDeliveries(t *testing.T) {
	t.Parallel()
	s := newSite(t, hookline.Config{})
	c := s.as("acme")
	for _, format := range []signature.Format{signature.Standard, signature.Hex, signature.XWebhook} {
		receiver := hooklinetest.NewReceiver(t)
		created := must(s.CreateSubscription(t.Context(), "acme", hookline.Settings{URL: receiver.URL, Events: []string{"*"}, Format: format}, nil))
		must(s.RotateSecret(t.Context(), "acme", created.Subscription.ID, time.Hour))
		s.publish("", `{"name":"Zoë"}`)
		r, headers := receiver.Next(t), map[string]string{}
		for name := range r.Header {
			headers[strings.ToLower(name)] = r.Header.Get(name)
		}
		args := fmt.Sprintf("%q, %s", created.Secret, must(json.Marshal(headers)))
		run := func(language, program, calls string, flags ...string) string {
			snippet := c.get(fmt.Sprintf("%s/signatures?format=%s&language=%s", acme, format, language)).element("snippet")
			command := exec.CommandContext(t.Context(), testenv.Need(t, program), flags...)
			command.Stdin = strings.NewReader(snippet + fmt.Sprintf(calls, args, r.Body))
			out, _ := command.CombinedOutput()
			return strings.ToLower(strings.TrimSpace(string(out)))
		}
		for _, got := range []string{
			run("node", "node", `console.log(verify(%s, Buffer.from(%q)), verify(%[1]s, Buffer.from("{}")), verify("", {}, ""))`, "--input-type=module"),
			run("python", "python3", `print(verify(%s, %q.encode()), verify(%[1]s, b"{}"), verify("", {}, b""))`),
		} {
			if got != "true false false" {
				t.Errorf("%s: %s", format, got)
			}
		}
	}
}
