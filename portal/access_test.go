package portal

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
)

// furnished is a site whose scope acme has one of everything, with text in every place that takes some.
type furnished struct {
	*site
	subscription                 hookline.Subscription
	event, delivery, replay, key string
}

func furnish(t *testing.T, text string) furnished {
	quoted := string(must(json.Marshal(text)))
	catalog := catalogue()
	catalog.Events["note.added"] = hookline.EventType{Description: text, Example: json.RawMessage(`{"note":` + quoted + `}`)}
	f, ctx := furnished{site: newSite(t, hookline.Config{Catalog: catalog})}, t.Context()
	_, created := f.Subscribe(t, "acme")
	f.subscription = must(f.UpdateSubscription(ctx, "acme", created.Subscription.ID, func(s *hookline.Subscription) error {
		s.Description, s.Template, s.Filters = text, quoted, hookline.Filters{"source": hookline.Is(text)}
		return nil
	}))
	event := f.publish(text, `{"id":"1","source":`+quoted+`,`+quoted+`:1}`)
	f.event, f.delivery = event.ID, f.await(event, hookline.DeliveryDelivered).ID
	must(f.Publish(ctx, "acme", hookline.NewEvent{Type: "note.added", Subject: text, Data: []byte(`{}`), DeliverAt: f.Now().Add(30 * day)}))
	f.replay = must(f.Replay(ctx, "acme", f.subscription.ID, f.Now().Add(-time.Hour))).ID
	f.key = must(f.CreateKey(ctx, hookline.RolePublisher, "")).ID
	return f
}

// path fills a route with acme's ids.
func (f furnished) path(r route, scope string) string {
	return base + strings.NewReplacer("{scope}", scope, "{replay}", f.replay, "subscriptions/{id}", "subscriptions/"+f.subscription.ID,
		"deliveries/{id}", "deliveries/"+f.delivery, "events/{id}", "events/"+f.event, "keys/{id}", "keys/"+f.key).Replace(r.path)
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	const private = "what only acme knows"
	f := furnish(t, private)
	expired := f.as("")
	f.Clock.Advance(9 * time.Hour)
	owner, other, operator, signedOut := f.as("acme"), f.as("globex"), f.as(""), f.as("")
	signedOut.do(http.MethodPost, base+"/sign-out", nil).is(http.StatusSeeOther)
	withLink := client{t, f.handler, &http.Cookie{Name: sessionCookie, Value: must(f.CreateLink(t.Context(), "")).Token}}

	form := url.Values{"url": {"http://127.0.0.1:1/"}, "events": {"*"}, "version": {"2"}, "since": {"1h"}, "role": {"operator"}}
	for _, r := range routes() {
		refused := func(c client, scope string, status int, headers ...string) {
			t.Helper()
			if reply := c.do(r.method, f.path(r, scope), form, headers...).is(status); strings.Contains(reply.Body.String(), private) {
				t.Errorf("%s shows acme's text", reply.request)
			}
		}
		for _, nobody := range []client{f.stranger(), expired, signedOut, withLink} {
			refused(nobody, "acme", http.StatusUnauthorized)
		}
		forCustomers := r.action == hookline.ActionRead || r.action == hookline.ActionManage
		if !forCustomers {
			refused(owner, "acme", http.StatusForbidden)
		}
		if strings.Contains(r.path, "{scope}") {
			refused(other, "acme", http.StatusNotFound)
			refused(other, hookline.SystemScope, http.StatusNotFound)
		}
		if forCustomers && strings.Contains(r.path, "{id}") {
			refused(other, "globex", http.StatusNotFound)
		}
		if r.method == http.MethodPost {
			refused(operator, "acme", http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
			refused(operator, "acme", http.StatusForbidden, "Sec-Fetch-Site", "same-site")
			refused(operator, "acme", http.StatusForbidden, "Sec-Fetch-Site", "", "Origin", "https://other.example")
			continue
		}
		operator.get(f.path(r, "acme")).is(http.StatusOK)
		if forCustomers {
			owner.get(f.path(r, "acme")).is(http.StatusOK)
		}
	}
	subscriptions := must(f.ListAllSubscriptions(t.Context(), hookline.SubscriptionFilter{}, hookline.Page{})).Items
	if keys := must(f.ListKeys(t.Context(), hookline.Page{})).Items; len(keys) != 1 || len(subscriptions) != 1 || subscriptions[0].Version != 2 {
		t.Errorf("a refused form changed something: %v, %v", keys, subscriptions)
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const text = `"'></textarea></pre></title><marquee onclick=x>&amp;`
	f := furnish(t, text)
	operator, shown := f.as(""), 0
	inspect := func(r reply) {
		for n := range r.nodes() {
			_, styled := attribute(n, "style")
			_, scripted := attribute(n, "onclick")
			if styled || scripted || n.Data == "marquee" || n.Data == "style" || n.Data == "script" && n.FirstChild != nil {
				t.Errorf("%s has the element <%s %v>", r.request, n.Data, n.Attr)
			}
			for _, name := range []string{"href", "src", "action"} {
				if to, _ := attribute(n, name); to != "" && to != "#main" && !strings.HasPrefix(to, base+"/") {
					t.Errorf("%s leads out of the portal, to %s", r.request, to)
				}
			}
		}
		if strings.Contains(r.text(), text) {
			shown++
		}
		if h := r.Header(); h.Get("Content-Security-Policy") != contentPolicy || h.Get("Cache-Control") != "no-store" || h.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", r.request, h)
		}
	}
	typed := url.Values{}
	for name := range strings.FieldsSeq(`subject prefix done status period url description contact_email patterns filter_field
		filter_values template headers rate_limit request_key since until scope role`) {
		typed.Set(name, text)
	}
	for _, r := range routes() {
		if r.method == http.MethodGet {
			inspect(operator.get(f.path(r, "acme") + "?" + typed.Encode()).is(http.StatusOK))
		}
	}
	typed.Set("type", text)
	for _, form := range []string{"/scopes/{scope}/new", "/scopes/{scope}/subscriptions/{id}/edit", "/scopes/{scope}/subscriptions/{id}/test", "/replay", "/keys"} {
		inspect(operator.do(http.MethodPost, f.path(route{path: form}, "acme"), typed).is(http.StatusUnprocessableEntity))
	}
	inspect(operator.do(http.MethodPost, acme+"/preview", url.Values{"events": {"note.added"}, "template": {`{"a":{{{note}}}}`}}).says("marquee"))
	if shown < 8 {
		t.Errorf("only %d pages showed the text", shown)
	}
}

func TestSessions(t *testing.T) {
	t.Parallel()
	s := newSite(t, hookline.Config{})
	link := s.link("", "acme")
	signIn := s.stranger().get(link)
	if c := signIn.cookie(); signIn.location() != base+"/" || !c.HttpOnly || c.Secure || c.Path != base || c.SameSite != http.SameSiteLaxMode || strings.Contains(link, c.Value) {
		t.Errorf("signing in led to %s with %v", signIn.location(), c)
	}
	for _, secure := range []reply{
		s.stranger().get("https://example.com" + link),
		s.stranger().do(http.MethodGet, link, nil, "X-Forwarded-Proto", "https"),
		s.stranger().do(http.MethodGet, link, nil, "Forwarded", "for=10.0.0.1;proto=https"),
	} {
		if !secure.cookie().Secure {
			t.Errorf("over HTTPS the cookie is %v", secure.cookie())
		}
	}

	s.Clock.Advance(16 * time.Minute)
	s.stranger().get(link).is(http.StatusUnauthorized).says("This link has expired")
	c := client{t, s.handler, signIn.cookie()}
	if to := c.get(base + "/").location(); to != acme {
		t.Errorf("a customer starts at %s", to)
	}
	c.get(acme).says("No subscriptions yet")
	c.do(http.MethodPost, base+"/sign-out", nil, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	signOut := c.do(http.MethodPost, base+"/sign-out", nil)
	if c.get(signOut.location()).says("You are signed out"); signOut.cookie().MaxAge >= 0 {
		t.Errorf("signing out left %v", signOut.cookie())
	}
	c.get(acme).is(http.StatusUnauthorized).says("You are not signed in")
}

func TestAnEmbedderSuppliesTheActor(t *testing.T) {
	t.Parallel()
	s := newSite(t, hookline.Config{})
	const scope = "org:7@eu"
	_, created := s.Subscribe(t, scope)
	reader := hookline.Actor{Role: hookline.RoleAdmin, Scope: scope, Authorize: func(_ context.Context, _ hookline.Querier, _ string, action hookline.Action) error {
		if action != hookline.ActionRead {
			return hookline.ErrForbidden
		}
		return nil
	}}
	for given, at := range map[string]string{"": "", "/": "", "hooks/": "/hooks", "/my {app}/é": "/my%20%7Bapp%7D/%C3%A9"} {
		c := client{t: t, handler: New(s.Engine.Engine, Options{BasePath: given, Authenticate: func(*http.Request) (hookline.Actor, error) { return reader, nil }})}
		home := c.get(at + "/").location()
		one := home + "/subscriptions/" + created.Subscription.ID
		for _, page := range []reply{c.get(home), c.get(one)} {
			for n := range page.is(http.StatusOK).nodes() {
				for _, name := range []string{"href", "src"} {
					if to, _ := attribute(n, name); strings.HasPrefix(to, "/") && c.get(to).Code >= 400 {
						t.Errorf("under %q, a reader is offered %s", given, to)
					}
				}
			}
			if strings.Contains(page.text(), "Sign out") {
				t.Error("the portal offers to end a session that is not its own")
			}
		}
		c.do(http.MethodPost, one+"/pause", nil).is(http.StatusForbidden)
		c.get(at + "/sign-in?token=x").is(http.StatusNotFound)
	}
}

func TestAssetsAreKeptOnlyUnderTheirChecksum(t *testing.T) {
	t.Parallel()
	c := newSite(t, hookline.Config{}).stranger()
	for sum, want := range map[string]string{assetSum(): "public, max-age=31536000, immutable", "older": "no-store"} {
		if got := c.get(base + "/assets/" + sum + "/portal.js").is(http.StatusOK).Header().Get("Cache-Control"); got != want {
			t.Errorf("under %s: %s", sum, got)
		}
	}
	c.get(base + "/assets/" + assetSum() + "/missing.css").is(http.StatusNotFound)
}
