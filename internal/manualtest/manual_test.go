package manualtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/render"
	"github.com/hookline/hookline/mail"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// find returns the groups of each match in a page, of which there must be some.
func find(t *testing.T, page, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page + ".md")
	must(t, err)
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1)
	if len(found) == 0 {
		t.Fatalf("%s has nothing like %s", page, pattern)
	}
	return found
}

func blocks(t *testing.T, page, language string) (texts []string) {
	t.Helper()
	for _, block := range find(t, page, "(?s)```"+language+"\n(.*?)```") {
		texts = append(texts, block[1])
	}
	return texts
}

// cell matches a table's cell that is all code.
const cell = " `([^`]+)` \\|"

func TestGoSnippetsAreExcerpts(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("snippets_test.go")
	must(t, err)
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, snippet := range slices.Concat(blocks(t, "../README", "go"), blocks(t, "embedding", "go"), blocks(t, "monitoring", "go"), blocks(t, "portal", "go")) {
		if !strings.Contains(squeeze(string(source)), squeeze(snippet)) {
			t.Errorf("snippets_test.go lacks:\n%s", snippet)
		}
	}
}

func TestEmbeddingSnippets(t *testing.T) {
	t.Parallel()
	db := hooklinetest.SQLite(t)
	_, err := db.SQL().ExecContext(t.Context(), `CREATE TABLE bookings (id); CREATE TABLE members (id, organisation, role);
		INSERT INTO members VALUES ('admin-1', 'acme', 'admin'), ('member-1', 'acme', 'member')`)
	must(t, err)
	engine := hooklinetest.Start(t, db, hookline.Config{})
	receiver, _ := engine.Subscribe(t, "acme")
	must(t, book(t.Context(), db, engine.Engine))
	if body := receiver.Next(t).Body; !bytes.Contains(body, []byte(`{"bookingId":42}`)) {
		t.Errorf("got %s", body)
	}

	mux := http.NewServeMux()
	mount(mux, engine.Engine, func(r *http.Request) (string, string, bool) {
		user := r.Header.Get("User")
		return user, "acme", user != ""
	})
	for _, path := range []string{"/hooks/v1/scopes/acme/subscriptions", "/webhooks/scopes/acme"} {
		for user, want := range map[string]int{"admin-1": http.StatusOK, "member-1": http.StatusForbidden, "": http.StatusUnauthorized} {
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
			r.Header.Set("User", user)
			if mux.ServeHTTP(w, r); w.Code != want {
				t.Errorf("%s as %q: got %d, want %d", path, user, w.Code, want)
			}
		}
	}
}

func TestPortalSnippetSignsIn(t *testing.T) {
	t.Parallel()
	mux, w := http.NewServeMux(), httptest.NewRecorder()
	link, err := linkToPortal(t.Context(), mux, hooklinetest.New(t, hookline.Config{}).Engine)
	must(t, err)
	if mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, link, nil)); w.Header().Get("Set-Cookie") == "" {
		t.Errorf("got %d and no session", w.Code)
	}
}

func TestSQLWorksWithTheGrantsAndNotWithout(t *testing.T) {
	t.Parallel()
	db := enginetest.Postgres(t, pgtest.URL(t))
	engine := hooklinetest.Start(t, db, hookline.Config{})
	receiver, _ := engine.Subscribe(t, "acme")
	run := func(script string) error {
		_, err := db.Pool().Exec(context.WithoutCancel(t.Context()), script)
		return err
	}
	role, scripts := "app_"+rand.Text(), blocks(t, "embedding", "sql") // roles are shared by a server's databases
	must(t, run("CREATE ROLE "+role))
	defer func() { must(t, run("DROP OWNED BY "+role+"; DROP ROLE "+role)) }()
	calls := strings.Replace(scripts[0], "BEGIN;", "BEGIN; SET LOCAL ROLE "+role+";", 1)
	for grant := range strings.Lines(scripts[1]) {
		if err := run(calls); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Fatalf("without %s got %v", grant, err)
		}
		must(t, run(strings.Replace(grant, "TO app", "TO "+role, 1)))
	}
	must(t, run(calls))
	cancelled, err := engine.ListEvents(t.Context(), "acme", hookline.EventFilter{State: hookline.EventCancelled}, hookline.Page{})
	must(t, err)
	if body := receiver.Next(t).Body; !bytes.Contains(body, []byte("booking.created")) || len(cancelled.Items) != 1 {
		t.Errorf("got %s, and cancelled are %+v", body, cancelled.Items)
	}
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	catalog, err := hookline.ParseCatalog([]byte(blocks(t, "catalogue", "yaml")[0]))
	must(t, err)
	engine := hooklinetest.New(t, hookline.Config{Catalog: catalog})
	for data, valid := range map[string]bool{`{"bookingId":"b_1"}`: true, `{"bookingId":1}`: false} {
		if _, err := engine.Publish(t.Context(), "acme", hookline.NewEvent{Type: "booking.cancelled", Data: []byte(data)}); (err == nil) != valid {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestSubscriptionExamples(t *testing.T) {
	t.Parallel()
	var settings hookline.Settings
	must(t, json.Unmarshal([]byte(blocks(t, "subscriptions", "json")[0]), &settings))
	_, err := hooklinetest.New(t, hookline.Config{NoResolveOnSave: true}).CreateSubscription(t.Context(), "acme", settings, nil)
	must(t, err)
	for _, row := range find(t, "subscriptions", `(?m)^\|`+cell+cell+` (yes|no) \|$`) {
		var filters hookline.Filters
		must(t, json.Unmarshal([]byte(row[1]), &filters))
		filter, err := match.Compile(filters, nil)
		if must(t, err); filter.Match([]byte(row[2])) != (row[3] == "yes") {
			t.Errorf("untrue: %s", row[0])
		}
	}
	for _, row := range find(t, "subscriptions", "`(smtps?://[^`]+)`") {
		_, err := mail.New(row[1])
		must(t, err)
	}
}

func TestTemplateExamples(t *testing.T) {
	t.Parallel()
	event := render.Event{Type: "booking.created", Data: []byte(blocks(t, "templates", "json")[0])}
	for _, row := range find(t, "templates", `(?m)^\|`+cell+cell+`$`) {
		var body []byte
		template, err := render.Parse(row[1])
		if err == nil {
			body, err = template.Append(nil, event)
		}
		if err == nil && string(body) != row[2] || err != nil && !strings.Contains(err.Error(), row[2]) {
			t.Errorf("%s\ngot %s, %v", row[0], body, err)
		}
	}
}
