package portal

import (
	"encoding/json"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	base = "/hooks/portal"
	acme = base + "/scopes/acme"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func catalogue() *hookline.Catalog {
	return must(hookline.ParseCatalog([]byte(`
filters: {venue: venue.id, source: source}
events:
  booking.created:
    description: A booking was made.
    example: {id: b_1042, guests: 4, source: web, venue: {id: 7, name: Harbour Room}}
    schema: {type: object, required: [id], properties: {id: {type: string}}}
  booking.rescheduled: {description: A booking moved to another time., example: {id: b_1042, venue: {name: Harbour Room}}}
  booking.cancelled: {description: A booking was called off., example: {id: b_1042, venue: {name: Terrace}}}
  invoice.paid: {description: An invoice was paid in full., example: {id: in_88, amount: 12000}}
  invoice.overdue: {description: An invoice passed its due date.}
`)))
}

// site is an engine and its portal.
type site struct {
	*hooklinetest.Engine
	t       testing.TB
	handler http.Handler
}

func newSite(t testing.TB, config hookline.Config) *site {
	return siteOn(t, hooklinetest.SQLite(t), config)
}

func siteOn(t testing.TB, db hookline.Database, config hookline.Config) *site {
	engine := hooklinetest.Start(t, db, config)
	return &site{engine, t, New(engine.Engine, Options{BasePath: base})}
}

func (s *site) link(origin, scope string) string {
	return Link(origin+base, must(s.CreateLink(s.t.Context(), scope)).Token)
}

func (s *site) publish(subject, data string) hookline.Event {
	return must(s.Publish(s.t.Context(), "acme", hookline.NewEvent{Type: "booking.created", Subject: subject, Data: json.RawMessage(data)}))
}

// await returns an event's one delivery once it has a status.
func (s *site) await(event hookline.Event, status hookline.DeliveryStatus) (d hookline.Delivery) {
	s.t.Helper()
	hooklinetest.Eventually(s.t, "a delivery to be "+string(status), func() bool {
		d = must(s.GetEvent(s.t.Context(), event.Scope, event.ID)).Deliveries[0]
		return d.Status == status
	})
	return d
}

// client makes requests with a cookie, and follows no redirect.
type client struct {
	t       testing.TB
	handler http.Handler
	cookie  *http.Cookie
}

func (s *site) stranger() client { return client{t: s.t, handler: s.handler} }

// as signs in to a scope or, with none, as an operator.
func (s *site) as(scope string) client {
	c := s.stranger()
	c.cookie = c.get(s.link("", scope)).is(http.StatusSeeOther).cookie()
	return c
}

func (c client) do(method, target string, form url.Values, headers ...string) reply {
	r := httptest.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	if c.cookie != nil {
		r.AddCookie(c.cookie)
	}
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	return reply{w, c.t, method + " " + target}
}

func (c client) get(target string) reply { return c.do(http.MethodGet, target, nil) }

// submit fills in the form on a page, given names and values in turn, and posts it to that page.
func (c client) submit(target string, fields ...string) reply {
	c.t.Helper()
	return c.do(http.MethodPost, target, c.get(target).is(http.StatusOK).form(fields...))
}

type reply struct {
	*httptest.ResponseRecorder
	t       testing.TB
	request string
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("%s: got %d, want %d: %.600s", r.request, r.Code, status, r.text())
	}
	return r
}

func (r reply) location() string {
	r.t.Helper()
	return r.is(http.StatusSeeOther).Header().Get("Location")
}

func (r reply) cookie() *http.Cookie { return must(http.ParseSetCookie(r.Header().Get("Set-Cookie"))) }

func (r reply) nodes() iter.Seq[*html.Node] {
	return must(html.Parse(strings.NewReader(r.Body.String()))).Descendants()
}

func attribute(n *html.Node, name string) (value string, found bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func textOf(nodes iter.Seq[*html.Node]) string {
	var text strings.Builder
	for n := range nodes {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func (r reply) text() string { return strings.Join(strings.Fields(textOf(r.nodes())), " ") }

// element returns the text of the element with an id.
func (r reply) element(id string) string {
	for n := range r.nodes() {
		if has, _ := attribute(n, "id"); has == id {
			return textOf(n.Descendants())
		}
	}
	return ""
}

func (r reply) says(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if text := r.text(); !strings.Contains(text, part) {
			r.t.Errorf("%s does not say %q: %.1500s", r.request, part, text)
		}
	}
	return r
}

// form returns what a browser would send of the page's fields, with those given replaced.
func (r reply) form(fields ...string) url.Values {
	form := url.Values{}
	for n := range r.nodes() {
		name, _ := attribute(n, "name")
		kind, _ := attribute(n, "type")
		value, hasValue := attribute(n, "value")
		_, checked := attribute(n, "checked")
		_, selected := attribute(n, "selected")
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "input" && (checked || kind != "checkbox" && kind != "radio"):
			form.Add(name, value)
		case n.Data == "textarea":
			form.Add(name, strings.ReplaceAll(textOf(n.Descendants()), "\n", "\r\n"))
		case n.Data == "option" && n.Parent.Data == "select":
			if name, _ = attribute(n.Parent, "name"); !hasValue {
				value = textOf(n.Descendants())
			}
			if selected || !form.Has(name) {
				form.Set(name, value)
			}
		}
	}
	form.Del("")
	for pair := range slices.Chunk(fields, 2) {
		form.Del(pair[0])
	}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return form
}
