package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
)

const (
	publish      = "POST " + acme + "/events"
	publishBatch = publish + "/batch"
	plainEvent   = `{"type":"a","data":{}}`
)

func batchOf(events ...string) string { return `{"events":[` + strings.Join(events, ",") + `]}` }

func TestDataArrivesByteForByte(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	receiver, _ := c.subscribe(acme, "")
	const data = `{"z": 1.10,` + "\r\n" + `"a":{"b":9007199254740993,"s":"<é>&\u00e9\ud800}\""},"z":1e999}`
	for _, body := range []string{
		`{"type":"a","data":DATA}`,
		"\ufeff {\r\n\"data\" : DATA ,\r\n\"type\":\"a\", \"subject\":null}\r\n",
		`{"d\u0061ta":DATA,"subject":"}\",\"x}","type":"a"}`,
	} {
		for _, kind := range []string{"", "application/x-www-form-urlencoded", "application/json; charset=utf-8"} {
			c.do(publish, strings.Replace(body, "DATA", data, 1), "Content-Type", kind).want(202, "state", "routed")
		}
	}
	c.do(publishBatch, batchOf(`{"data":`+data+`,"type":"a"}`)).want(202)
	for _, request := range receiver.Take(t, 10) {
		if !strings.HasSuffix(string(request.Body), `"data":`+data+"}") {
			t.Errorf("got %s", request.Body)
		}
	}
}

func TestIdempotency(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	const keyed = `{"type":"a","data":{},"idempotency_key":"k"}`
	first := c.do(publish, plainEvent, "Idempotency-Key", "k").want(202).at("id")
	c.do(publish, keyed).want(200, "id", first)
	c.do(publish, keyed, "Idempotency-Key", "k").want(200, "id", first)
	c.do(publish, keyed, "Idempotency-Key", "other").refused(422, "idempotency_key", "header")
	c.do(publish, `{"type":"b","data":{}}`, "Idempotency-Key", "k").refused(409, "idempotency_key", "other content")

	batch := batchOf(plainEvent, keyed, plainEvent)
	ids := c.do(publishBatch, batch, "Idempotency-Key", "b").want(202, "events.#.idempotency_key", `["b/0","k","b/2"]`).at("events.#.id")
	c.do(publishBatch, batch, "Idempotency-Key", "b").want(200, "events.#.id", ids)
	c.do(publishBatch, batchOf(plainEvent, `{"type":"a b","data":{}}`)).want(422, "field", "events[1].type")
	c.do("GET "+acme+"/events", "").want(200, "items.#", "3")
}

func TestTimes(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	at := func(text string) answer {
		return c.do(publish, `{"type":"a","data":{},"subject":"\"é\n","deliver_at":"`+text+`"}`)
	}
	good := []string{
		"2130-01-31T09:00:00Z", " 2130-01-31t09:00:00z ", "2130-01-31 09:00Z", "2130-01-31T10:30:00+0130", "2130-01-31 04:00:00,000-05", "21300131T090000Z",
		"2130-01-31 09:00:00 UTC", "2130-01-31 10:00:00 +0100 CET", "2130-01-31T10:00+01:00[Europe/Paris]", "Tue, 31 Jan 2130 09:00:00 GMT",
	}
	for _, text := range good {
		made := at(text).want(202, "deliver_at", "2130-01-31T09:00:00Z", "state", "scheduled")
		c.do("GET "+acme+"/events?limit=1&state=scheduled", "").want(200, "items.0", strings.TrimSpace(made.body))
	}
	for text, cause := range map[string]string{
		"2130-01-31T09:00:00": "no time zone", "2130-01-31": "no time of day", "2130-01-31 09:00 CST": "numeric zone",
		"01/02/2130 09:00Z": "such as", "2130-02-30T09:00:00Z": "out of range", "1790000000": "such as",
	} {
		at(text).refused(422, "deliver_at", cause)
	}
	c.do(publish+"/cancel", `{"subject":"\"é\n"}`).want(200, "cancelled", fmt.Sprint(len(good)))
}

func TestPaging(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	published := c.do(publishBatch, batchOf(slices.Repeat([]string{plainEvent}, 100)...)).want(202)
	first := c.do("GET "+acme+"/events", "").want(200, "items.#", "50", "items.0.id", published.at("events.99.id"))
	c.do(publish, `{"type":"b","data":{},"subject":"s"}`).want(202)
	c.do("GET "+acme+"/events?after="+first.at("next_cursor"), "").
		want(200, "items.#", "50", "items.0.id", published.at("events.49.id"), "next_cursor", "null")
	c.do("GET "+acme+"/events?limit=100&type=a", "").want(200, "items.#", "100", "next_cursor", "null")
	c.do("GET "+acme+"/events?subject=s", "").want(200, "items.#.type", `["b"]`)
}

func TestSwitchedOff(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{Off: true}, api.Options{})
	c.do(publish, plainEvent).refused(503, absent, "switched off")
	c.do(publishBatch, batchOf(plainEvent)).want(503)
	c.do("POST /v1/replay", since).want(503)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	_, sub := c.subscribe(acme, "")
	const create, url = "POST " + acme + "/subscriptions", `{"url":"http://127.0.0.1:9/","events":["*"],`
	for _, row := range []struct {
		route, body  string
		status       int
		field, words string
	}{
		{publish, "", 400, "body", "empty"},
		{publish, "type=a", 400, "body", "byte 1"},
		{publish, "[]", 422, "body", "JSON object"},
		{publish, plainEvent + plainEvent, 400, "body", "after the value"},
		{publish, `{"type":"a","data":{}`, 400, "body", "expected"},
		{publish, `{"type":"a","data":{"PRIVATE":}}`, 400, "data", "byte 31"},
		{publish, "{\"type\":\"a\",\"data\":{\"a\":\"PRIVATE\xff\"}}", 400, "data", "UTF-8"},
		{publish, "{\"type\":\"a\",\"data\":{},\"subject\":\"\xff\"}", 400, "subject", "UTF-8"},
		{publish, `{"type":"a","data":{},"subject":"\ud800"}`, 422, "subject", "surrogate"},
		{publish, `{"type":"a","data":{},"data":{}}`, 422, "data", "twice"},
		{publish, `{"type":"a","data":{},"typ\u0065":"b"}`, 422, "type", "twice"},
		{publish, `{"type":"a","data":{},"extra":{"a":"PRIVATE"}}`, 422, "extra", "unknown field; use type, data"},
		{publish, `{"type":"a","data":["PRIVATE",{}]}`, 422, "data", "object"},
		{publish, `{"type":"a","data":null}`, 422, "data", "object"},
		{publish, `{"type":"a"}`, 422, "data", "required"},
		{publish, `{"data":{}}`, 422, "type", "required"},
		{publish, `{"type":7,"data":{}}`, 422, "type", "string"},
		{"POST /v1/scopes/a%20b/events", plainEvent, 422, "scope", "1 to 128"},
		{"POST /v1/scopes/_system/events", plainEvent, 403, "scope", "reserved"},
		{publishBatch, "{}", 422, "events", "empty"},
		{publishBatch, `{"events":{}}`, 422, "events", "list"},
		{publishBatch, batchOf(plainEvent, "1"), 422, "events[1]", "object"},
		{publishBatch, batchOf(plainEvent, `{"type":"a","data":{]}`), 400, "events[1].data", "byte"},
		{create, "", 400, "body", "empty"},
		{create, "null", 422, "body", "object"},
		{create, `{"events":["*"]}`, 422, "url", "required"},
		{create, `{"url":"http://127.0.0.1:9/","events":"*"}`, 422, "events", "array"},
		{create, url + `"Secret":"PRIVATE"}`, 422, "Secret", "unknown field"},
		{create, url + `"secret":"PRIVATE"}`, 422, "secret", ""},
		{create, url + `"secret":["PRIVATE"]}`, 422, "secret", "string"},
		{create, url + `"secret":"PRIVATE`, 400, "secret", "quote"},
		{create, url + `"status":"active"}`, 422, "status", "read-only"},
		{create, url + `"rate_limit":1e3}`, 422, "rate_limit", "whole number"},
		{create, url + `"rate_limit":-1}`, 422, "rate_limit", "from 1"},
		{create, url + `"format":"xml"}`, 422, "format", "hex"},
		{create, url + `"filters":{"a":{}}}`, 422, "filters", ""},
		{create, url + `"headers":{"A":"PRIVATE","A":"2"}}`, 422, "headers.A", "twice"},
		{create, url + `"headers":{"A":1}}`, 422, "headers.A", "string"},
		{create, url + "\"description\":\"\xc3\"}", 400, "description", "UTF-8"},
		{"POST " + sub + "/rotate-secret", `{"grace_seconds":604801}`, 422, "grace_seconds", "604800"},
		{"POST " + sub + "/rotate-secret", `{"grace_seconds":1e2}`, 422, "grace_seconds", "whole number"},
		{"POST " + sub + "/verify", `{"now":true}`, 422, "now", "takes none"},
		{"POST " + sub + "/test", `{"type":"a","data":"PRIVATE"}`, 422, "data", "object"},
		{"POST " + sub + "/replay", `{"since":"2030-01-01T00:00"}`, 422, "since", "zone"},
		{"POST /v1/keys", `{"role":"root"}`, 422, "role", "admin"},
		{"GET " + acme + "/events?limit=0", "", 422, "limit", "1"},
		{"GET " + acme + "/events?limit=101", "", 422, "limit", "100"},
		{"GET " + acme + "/events?limit=ten", "", 422, "limit", "integer"},
		{"GET " + acme + "/events?after=x", "", 422, "after", "next_cursor"},
		{"GET " + acme + "/events?state=lost", "", 422, "state", "routed"},
		{"GET " + acme + "/events?tpye=a", "", 422, "tpye", "unknown"},
		{"GET " + acme + "/events/42", "", 404, absent, "not found"},
		{"GET /v2", "", 404, absent, "route"},
		{"GET /v1//keys", "", 404, absent, "route"},
		{"PUT /v1/keys", "", 405, absent, "GET, HEAD, POST"},
	} {
		t.Run(row.route[:4]+row.field, func(t *testing.T) {
			got := c.in(t).do(row.route, row.body)
			if got.refused(row.status, row.field, row.words); strings.Contains(got.body, "PRIVATE") {
				t.Errorf("the input is echoed: %s", got.body)
			}
		})
	}
	c.do(publish, plainEvent, "Content-Encoding", "gzip").refused(415, "Content-Encoding", "uncompressed")
	c.do("PATCH "+sub, "\ufeff{\"description\":\"\\ud83d\\ude00\"}\r\n", "Content-Type", "text/plain", "Accept", "text/html").want(200, "description", "😀")
	c.do("GET "+acme+"/events", "").want(200, "items", "[]")
}
