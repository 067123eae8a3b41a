package api_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
)

const (
	scoped = "/v1/scopes/{scope}"
	subbed = scoped + "/subscriptions/{id}"
	since  = `{"since":"2001-01-01T00:00:00Z"}`
)

// routes says who besides an operator may call each route: a for admins, p for publishers, * for anybody.
// They are called in order, so those that destroy come last.
var routes = []struct {
	route, who, body string
	status           int
}{
	{"GET /healthz", "*", "", 200},
	{"GET /readyz", "*", "", 200},
	{"GET /metrics", "", "", 200},
	{"GET /v1/event-types", "ap", "", 200},
	{"GET " + scoped + "/events", "a", "", 200},
	{"GET " + scoped + "/events/{id}", "a", "", 200},
	{"GET " + scoped + "/subscriptions", "a", "", 200},
	{"GET " + subbed, "a", "", 200},
	{"GET " + subbed + "/deliveries", "a", "", 200},
	{"GET " + scoped + "/deliveries/{id}", "a", "", 200},
	{"GET " + scoped + "/replays/{id}", "a", "", 200},
	{"GET " + scoped + "/notices", "a", "", 200},
	{"GET /v1/subscriptions", "", "", 200},
	{"GET /v1/replays/{id}", "", "", 200},
	{"GET /v1/keys", "", "", 200},
	{"POST " + scoped + "/deliveries/{id}/resend", "a", "", 202},
	{"POST " + scoped + "/events", "p", `{"type":"a","data":{}}`, 202},
	{"POST " + scoped + "/events/batch", "p", `{"events":[{"type":"a","data":{}}]}`, 202},
	{"POST " + scoped + "/events/cancel", "p", `{"subject":"s"}`, 200},
	{"POST " + scoped + "/subscriptions", "a", `{"url":"URL/2","events":["*"]}`, 201},
	{"PATCH " + subbed, "a", `{}`, 200},
	{"PUT " + subbed, "a", `{"url":"URL","events":["*"]}`, 200},
	{"POST " + subbed + "/rotate-secret", "a", "", 200},
	{"POST " + subbed + "/verify", "a", "", 200},
	{"POST " + subbed + "/test", "a", `{"type":"a"}`, 200},
	{"POST " + subbed + "/replay", "a", since, 202},
	{"POST /v1/replay", "", since, 202},
	{"POST " + scoped + "/portal-links", "a", "", 201},
	{"POST /v1/portal-links", "", "", 201},
	{"POST /v1/keys", "", `{"role":"operator"}`, 201},
	{"POST " + subbed + "/disable", "", "", 200},
	{"POST " + scoped + "/events/erase", "", `{"subject":"s"}`, 204},
	{"DELETE " + subbed, "a", "", 204},
	{"DELETE /v1/keys/{id}", "", "", 204},
	{"DELETE " + scoped, "", "", 204},
}

// furnish gives a scope one of everything, and returns what fills in the routes and bodies for it.
func furnish(c client, scope string) func(asScope string) *strings.Replacer {
	in := "/v1/scopes/" + scope
	receiver, sub := c.subscribe(in, "")
	event := c.do("POST "+in+"/events", `{"type":"a","data":{}}`).want(202).at("id")
	delivery := receiver.Next(c.t).DeliveryID()
	c.await(in+"/deliveries/"+delivery, "status", "delivered")
	replay := c.do("POST "+sub+"/replay", since).want(202).at("id")
	key := c.do("POST /v1/keys", `{"role":"publisher"}`).want(201).at("id")
	return func(asScope string) *strings.Replacer {
		return strings.NewReplacer("{scope}", asScope, "URL", receiver.URL, "/subscriptions/{id}", strings.TrimPrefix(sub, in),
			"events/{id}", "events/"+event, "deliveries/{id}", "deliveries/"+delivery, "replays/{id}", "replays/"+replay, "keys/{id}", "keys/"+key)
	}
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	t.Parallel()
	server := start(t, hookline.Config{}, api.Options{Metrics: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})})
	theirs := furnish(server, "theirs")
	document := newJudge(t, server.as("").do("GET /openapi.json", "").want(200).body)

	for _, holder := range []struct{ name, role, scope string }{
		{"operator", "operator", ""}, {"admin", "admin", "admin"}, {"publisher", "publisher", "publisher"}, {"publisher-of-all", "publisher", ""},
	} {
		t.Run(holder.name, func(t *testing.T) {
			c := server.in(t)
			ours := furnish(c, holder.name)
			c = c.as(c.do("POST /v1/keys", fmt.Sprintf(`{"role":%q,"scope":%q}`, holder.role, holder.scope)).want(201).at("key"))
			for _, r := range routes {
				try := func(fill *strings.Replacer, body string) answer {
					return c.do(fill.Replace(r.route), fill.Replace(body), "If-Match", "*")
				}
				allowed := holder.role == "operator" || strings.ContainsAny(r.who, "*"+holder.role[:1])
				if strings.Contains(r.route, scoped) && holder.scope != "" {
					try(theirs("theirs"), r.body).want(404)
				}
				if strings.Contains(r.route, scoped) && strings.Contains(r.route, "{id}") && allowed {
					try(theirs(holder.name), r.body).want(404)
				}
				if allowed {
					document.check(t, r.route, try(ours(holder.name), r.body).want(r.status))
				} else {
					document.check(t, r.route, try(ours(holder.name), r.body).want(403))
					try(ours(holder.name), "{malformed").want(403)
				}
			}
		})
	}
	for _, key := range []string{"", "hl_unknown"} {
		for _, r := range routes {
			if r.who == "*" {
				server.as(key).do(r.route, "").want(200)
			} else {
				server.as(key).do(theirs("theirs").Replace(r.route), "{malformed").want(401)
			}
		}
	}
	server.do("GET /v1/scopes/theirs/subscriptions", "").want(200, "items.#", "1", "items.0.status", "active")
}

// The table's routes all answer, and every route on the mux but the two documents is in the document.
func TestDocumentHoldsTheRoutesAndTheirRoles(t *testing.T) {
	t.Parallel()
	documented, tabled := map[string]string{}, map[string]string{}
	for path, item := range gjson.Get(start(t, hookline.Config{}, api.Options{}).do("GET /openapi.json", "").body, "paths").Map() {
		for method, op := range item.Map() {
			who := strings.NewReplacer(`"operator"`, "", `"admin"`, "a", `"publisher"`, "p", ",", "", "[", "", "]", "").Replace(op.Get("x-roles").Raw)
			if op.Get("security").Raw == "[]" {
				who = "*"
			}
			documented[strings.ToUpper(method)+" "+path] = who
		}
	}
	for _, r := range routes {
		tabled[r.route] = r.who
	}
	for _, route := range slices.Concat(slices.Collect(maps.Keys(documented)), slices.Collect(maps.Keys(tabled))) {
		inDocument, isDocumented := documented[route]
		if inTable, isTabled := tabled[route]; inDocument != inTable || isDocumented != isTabled {
			t.Errorf("%s: %q (%t) in the document, %q (%t) in the table", route, inDocument, isDocumented, inTable, isTabled)
		}
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	made := c.do("POST /v1/keys", `{"role":"admin","scope":"acme"}`).want(201)
	c.as("").do("GET "+acme+"/events", "", "Authorization", "bearer  "+made.at("key")).want(200)
	c.as("").do("GET "+acme+"/events", "", "Authorization", "Basic "+made.at("key")).refused(401, "Authorization", "Bearer")
	c.do("GET /v1/keys", "").want(200, "items.0.id", made.at("id"), "items.0.key", absent)
	c.do("DELETE /v1/keys/"+made.at("id"), "").want(204)
	c.as(made.at("key")).do("GET "+acme+"/events", "").want(401)

	link := c.do("POST "+acme+"/portal-links", "").want(201).at("url")
	if _, err := c.engine.OpenSession(t.Context(), strings.TrimPrefix(link, "https://portal.example/")); err != nil {
		t.Error(err)
	}
}

func TestTheApplicationsOwnAuthentication(t *testing.T) {
	t.Parallel()
	var log syncBuffer
	c := start(t, hookline.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, api.Options{
		Authenticate: func(r *http.Request) (hookline.Actor, error) {
			verdict := map[string]error{
				"member": hookline.ErrForbidden, "broken": errors.New("table users is missing"), "cut off": fmt.Errorf("dial db.internal: %w", hookline.ErrUnavailable),
			}[r.Header.Get("User")]
			return hookline.Actor{Role: hookline.RoleAdmin, Scope: "acme",
				Authorize: func(context.Context, hookline.Querier, string, hookline.Action) error { return verdict }}, nil
		},
	})
	c.do("GET "+acme+"/events", "", "User", "owner").want(200)
	c.do("GET "+acme+"/events", "", "User", "member").want(403)
	if outage := c.do("GET "+acme+"/events", "", "User", "cut off").want(503); strings.Contains(outage.body, "db.internal") {
		t.Errorf("an outage shows its cause: %s", outage.body)
	}
	if failed := c.do("GET "+acme+"/events", "", "User", "broken").want(500); strings.Contains(failed.body, "users") || !strings.Contains(log.String(), "users") {
		t.Errorf("the cause belongs in the log alone: %s, %s", failed.body, log.String())
	}
}

func TestHealthAlone(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	c.server = httptest.NewServer(http.StripPrefix(prefix, api.Health(c.engine.Engine, api.Options{})))
	defer c.server.Close()
	c.do("GET /readyz", "").want(200)
	c.as("").do("GET /metrics", "").want(401)
	c.do("GET /v1/keys", "").want(404)
	c.engine.Close()
	c.do("GET /readyz", "").want(503)
	c.do("GET /healthz", "").want(200)
}
