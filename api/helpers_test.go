package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
)

const (
	operatorKey = "the-operator-key-of-these-tests"
	acme        = "/v1/scopes/acme"
	prefix      = "/hooks"
)

// client calls an API on a real socket, mounted under a prefix.
type client struct {
	t      *testing.T
	engine *hooklinetest.Engine
	server *httptest.Server
	key    string
}

func start(t *testing.T, config hookline.Config, options api.Options) client {
	t.Helper()
	return startOn(t, hooklinetest.SQLite(t), config, options)
}

func startOn(t *testing.T, db hookline.Database, config hookline.Config, options api.Options) client {
	t.Helper()
	config.APIKey = operatorKey
	engine := hooklinetest.Start(t, db, config)
	options.PortalLink = func(_ *http.Request, token string) string { return "https://portal.example/" + token }
	server := httptest.NewServer(http.StripPrefix(prefix, api.New(engine.Engine, options)))
	t.Cleanup(server.Close)
	return client{t, engine, server, operatorKey}
}

func (c client) in(t *testing.T) client { c.t = t; return c }
func (c client) as(key string) client   { c.key = key; return c }

// do sends a request such as "GET /healthz", with headers given as name, value, name, value.
func (c client) do(route, body string, headers ...string) answer {
	c.t.Helper()
	return c.stream(route, strings.NewReader(body), headers...)
}

func (c client) stream(route string, body io.Reader, headers ...string) answer {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.server.URL+prefix+path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := c.server.Client().Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	return readAnswer(c.t, route, response)
}

// subscribe returns a new receiver, and the path of its subscription.
func (c client) subscribe(scope, moreFields string) (*hooklinetest.Receiver, string) {
	c.t.Helper()
	receiver := hooklinetest.NewReceiver(c.t)
	made := c.do("POST "+scope+"/subscriptions", fmt.Sprintf(`{"url":%q,"events":["*"]%s}`, receiver.URL, moreFields)).want(201)
	return receiver, scope + "/subscriptions/" + made.at("subscription.id")
}

// await fetches a path until a field has a value.
func (c client) await(path, field, value string) (last answer) {
	c.t.Helper()
	hooklinetest.Eventually(c.t, field+" is "+value, func() bool {
		last = c.do("GET "+path, "").want(200)
		return last.at(field) == value
	})
	return last
}

type answer struct {
	t      *testing.T
	route  string
	status int
	header http.Header
	body   string
}

// readAnswer holds every answer to the rules that all of them share.
func readAnswer(t *testing.T, route string, response *http.Response) answer {
	t.Helper()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	a := answer{t, route, response.StatusCode, response.Header, string(body)}
	if a.header.Get("Cache-Control") != "no-store" {
		t.Errorf("%s: may be cached", route)
	}
	if a.status >= 400 && (a.header.Get("Content-Type") != "application/problem+json" || a.at("status") != strconv.Itoa(a.status) || a.at("detail") == absent) {
		t.Errorf("%s: not a problem document: %v %s", route, a.header, body)
	}
	if (a.status == 401) != (a.header.Get("WWW-Authenticate") != "") || (a.status == 503) != (a.header.Get("Retry-After") != "") {
		t.Errorf("%s: %d with headers %v", route, a.status, a.header)
	}
	return a
}

// want checks the status, and fields given as path, value, path, value.
func (a answer) want(status int, fields ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: status %d, want %d: %.500s", a.route, a.status, status, a.body)
	}
	for i := 0; i < len(fields); i += 2 {
		if got := a.at(fields[i]); got != fields[i+1] {
			a.t.Errorf("%s: %s is %s, want %s: %.500s", a.route, fields[i], got, fields[i+1], a.body)
		}
	}
	return a
}

func (a answer) refused(status int, field, words string) {
	a.t.Helper()
	if a.want(status, "field", field); !strings.Contains(a.at("detail"), words) {
		a.t.Errorf("%s: detail %q lacks %q", a.route, a.at("detail"), words)
	}
}

const absent = "(absent)"

// at returns the string at a path, or any other value as JSON.
func (a answer) at(path string) string {
	switch value := gjson.Get(a.body, path); {
	case !value.Exists():
		return absent
	case value.Type == gjson.String:
		return value.Str
	default:
		return value.Raw
	}
}
