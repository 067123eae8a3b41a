package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
)

func TestCreateSubscription(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{MaxSubscriptions: 3}, api.Options{})
	const create, body = "POST " + acme + "/subscriptions", `{"url":"http://127.0.0.1:9/a","events":["a.*"]}`
	made := c.do(create, body, "Idempotency-Key", "k").want(201,
		"retry_schedule", "[30,120,600,3600,21600]", "subscription.active", "true", "subscription.status", "active",
		"subscription.filters", "{}", "subscription.headers", "{}", "subscription.disabled_reason", "null", "subscription.rate_limit", "100")
	if !strings.HasPrefix(made.at("secret"), "whsec_") || made.header.Get("ETag") == "" || strings.Contains(made.body, "$schema") {
		t.Errorf("got %v %s", made.header, made.body)
	}
	c.do(create, body, "Idempotency-Key", "k").want(200, "subscription.id", made.at("subscription.id"), "secret", absent)
	c.do(create, body).refused(409, "url", "already")
	c.do(create, strings.Replace(body, "/a", "/b", 1), "Idempotency-Key", "k").refused(409, "idempotency_key", "other settings")

	const secret = "a-secret-from-another-sender"
	c.do(create, `{"url":"http://127.0.0.1:9/b","events":["*"],"format":"hex","secret":"`+secret+`","verified":true,"active":false,
		"filters":{"n":[12345678901234567890.10,"<a>"]}}`).
		want(201, "secret", secret, "subscription.status", "paused", "subscription.filters.n", `[12345678901234567890.10,"<a>"]`)
	c.do(create, `{"url":"http://127.0.0.1:9/c","events":["*"],"filters":null,"format":"","signing":"","rate_limit":0,"active":null}`).
		want(201, "subscription.format", "standard", "subscription.active", "true")
	c.do(create, strings.Replace(body, "/a", "/d", 1)).refused(422, "subscriptions", "limit of 3")
}

func TestEditSubscription(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	receiver, sub := c.subscribe(acme, `,"description":"d","headers":{"X-Token":"t"},"filters":{"a":1,"b":2},"rate_limit":5,"signing":"both"`)

	c.do("PATCH "+sub, `{"filters":{"a":1}}`).want(200, "filters", `{"a":1}`, "description", "d", "rate_limit", "5", "headers.X-Token", hookline.Mask)
	fetched := c.do("GET "+sub, "").want(200)
	c.do("PUT "+sub, fetched.body, "If-Match", fetched.header.Get("ETag")).want(200, "public_key", fetched.at("public_key"))
	c.do("PATCH "+sub, fetched.body).want(200, "description", "d") // its updated_at is behind by now
	c.do("POST "+acme+"/events", `{"type":"a","data":{"a":1}}`).want(202)
	if got := receiver.Next(t).Header.Get("X-Token"); got != "t" {
		t.Errorf("after sending the mask back, the header is %q", got)
	}

	c.do("PATCH "+sub, `{"status":"paused"}`).refused(422, "status", "set active")
	c.do("PATCH "+sub, `{"created_at":"2001-01-01T00:00:00Z"}`).refused(422, "created_at", "read-only")
	c.do("PATCH "+sub, strings.Replace(fetched.body, `"acme"`, `"other"`, 1)).refused(422, "scope", "read-only")
	c.do("PATCH "+sub, `{"id":"01943c7e-8a10-7c3d-9f4e-2b6a1d0c5e7f"}`).refused(422, "id", "read-only")
	c.do("PATCH "+sub, `{"secret":"x"}`).refused(422, "secret", "unknown field")
	c.do("PATCH "+sub, `{"url":null}`).want(422, "field", "url")
	c.do("PATCH "+sub, `{"format":"hex"}`).refused(422, "format", "fixed")

	c.do("PATCH "+sub, `{"description":null,"filters":null,"rate_limit":null,"active":false}`).
		want(200, "description", "", "filters", "{}", "rate_limit", "100", "status", "paused", "headers.X-Token", hookline.Mask)
	c.do("PUT "+sub, fmt.Sprintf(`{"url":%q,"events":["b"]}`, receiver.URL), "If-Match", "*").
		want(200, "headers", "{}", "signing", "hmac", "status", "active", "events", `["b"]`)

	disabled := c.do("POST "+sub+"/disable", "").want(200, "status", "disabled", "disabled_reason", "admin_action")
	c.do("PUT "+sub, disabled.body, "If-Match", disabled.header.Get("ETag")).want(200, "status", "disabled")
	c.do("GET "+acme+"/notices", "").want(200, "items.0.kind", "subscription.disabled", "items.0.reason", "admin_action")
	c.do("GET /v1/subscriptions?status=disabled&failing=", "").want(200, "items.#", "1")
	c.do("GET /v1/subscriptions?failing=true", "").want(200, "items", "[]", "next_cursor", "null")
}

func TestBarePauseWorksWhenTheURLIsNoLongerAllowed(t *testing.T) {
	t.Parallel()
	db := hooklinetest.SQLite(t)
	before := startOn(t, db, hookline.Config{}, api.Options{})
	_, sub := before.subscribe(acme, "")
	before.engine.Close()

	c := startOn(t, db, hookline.Config{PrivateTargets: "127.0.0.2:9"}, api.Options{})
	c.do("PATCH "+sub, `{"description":"d"}`).want(422, "field", "url")
	c.do("PATCH "+sub, `{"active":false}`).want(200, "status", "paused")
}

func TestETags(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	_, sub := c.subscribe(acme, "")
	fetched := c.do("GET "+sub, "").want(200)
	first := fetched.header.Get("ETag")
	c.do("PUT "+sub, fetched.body).refused(428, "If-Match", "required")

	tag := first
	for _, form := range []string{"TAG", "W/TAG", `"x", TAG`, "*"} {
		next := c.do("PATCH "+sub, "{}", "If-Match", strings.Replace(form, "TAG", tag, 1)).want(200).header.Get("ETag")
		if next == tag {
			t.Fatalf("an edit kept the ETag %s", tag)
		}
		tag = next
	}
	c.do("PATCH "+sub, `{"description":"lost"}`, "If-Match", first).refused(412, "If-Match", "fetch it again")
	c.do("PUT "+sub, fetched.body, "If-Match", "nonsense").want(412)
	c.do("DELETE "+sub, "", "If-Match", first).want(412)
	c.do("GET "+sub, "").want(200, "description", "")
	c.do("DELETE "+sub, "", "If-Match", first, "If-Match", tag).want(204)
	c.do("DELETE "+sub, "", "If-Match", "*").want(404)
}

func TestVerifyTestAndRotate(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{Verification: hookline.VerifyPing}, api.Options{})
	receiver := hooklinetest.NewReceiver(t)
	receiver.Answer(500)
	made := c.do("POST "+acme+"/subscriptions", fmt.Sprintf(`{"url":%q,"events":["*"]}`, receiver.URL)).want(201, "subscription.status", "pending")
	sub := acme + "/subscriptions/" + made.at("subscription.id")
	c.do("POST "+sub+"/verify", "").want(200, "subscription.status", "pending", "result.status_code", "500", "result.error", "http_status")
	receiver.Answer(204)
	c.do("POST "+sub+"/verify", "{}").want(200, "subscription.status", "active")

	const data = `{"n": 1e999,"s":"<\ud800>"}`
	for body, signatures := range map[string]int{"": 1, "\ufeff\r\n": 1, "{}": 1, `{"grace_seconds":null}`: 1, `{"grace_seconds":604800}`: 2} {
		if secret := c.do("POST "+sub+"/rotate-secret", body).want(200).at("secret"); secret == made.at("secret") || secret == absent {
			t.Errorf("the new secret is %s", secret)
		}
		c.do("POST "+sub+"/test", `{"type":"a","data":`+data+`}`).want(200, "status_code", "204", "error", "null")
		all := receiver.Requests()
		if last := all[len(all)-1]; len(strings.Fields(last.Header.Get("Webhook-Signature"))) != signatures || !strings.Contains(string(last.Body), data) {
			t.Errorf("after rotating with %q: %v %s", body, last.Header, last.Body)
		}
	}
	c.do("POST "+sub+"/test", `{"type":"a","data":null}`).want(200, "error", "null")
}

func TestDeliveryLogResendAndReplay(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{RetrySchedule: []time.Duration{time.Hour}}, api.Options{})
	receiver, sub := c.subscribe(acme, "")
	receiver.Answer(500)
	event := c.do("POST "+acme+"/events", `{"type":"a","data":{"n":1.0},"subject":"s"}`).want(202).at("id")
	delivery := acme + "/deliveries/" + receiver.Next(t).DeliveryID()
	waiting := c.await(delivery, "attempts.#", "1").want(200, "status", "pending", "last_status_code", "500", "attempts.0.error", "http_status")
	if _, err := time.Parse(time.RFC3339, waiting.at("next_attempt_at")); err != nil {
		t.Error(err)
	}
	c.do("POST "+delivery+"/resend", "").want(409)
	c.do("PATCH "+sub, `{"active":false}`).want(200)
	c.await(sub+"/deliveries?status=skipped", "items.#", "1").want(200, "items.0.next_attempt_at", "null", "items.0.attempts", absent)
	c.do("PATCH "+sub, `{"active":true}`).want(200)

	receiver.Answer(200)
	replay := c.do("POST "+sub+"/replay", `{"since":"2001-01-01 00:00+01"}`).want(202, "since", "2000-12-31T23:00:00Z").at("id")
	c.await(acme+"/replays/"+replay, "done", "true").want(200, "queued", "1")
	c.await(delivery, "status", "delivered").want(200, "attempts.1.error", "null", "last_error", "null", "next_attempt_at", "null")
	c.do("POST "+delivery+"/resend", "").want(202)
	c.await(delivery, "attempts.#", "3")
	all := c.do("POST /v1/replay", `{"since":"2001-01-01T00:00:00Z"}`).want(202).at("id")
	c.await("/v1/replays/"+all, "done", "true").want(200, "queued", "0")

	c.do("GET "+acme+"/events/"+event, "").want(200, "data", `{"n":1.0}`, "deliveries.0.subject", "s")
	c.do("POST "+acme+"/events/erase", `{"subject":"s"}`).want(204)
	c.do("GET "+acme+"/events/"+event, "").want(404)
	c.do("DELETE "+acme, "").want(204)
	c.do("GET "+sub, "").want(404)
}
