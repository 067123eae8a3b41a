package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	owner, admin, member, outsider = "owner-1", "admin-1", "member-1", "owner-2"

	guestEmail    = "guest@example.com"
	subscriptions = "/v1/scopes/demo/subscriptions"
)

// site is the running application.
type site struct {
	*app
	t      *testing.T
	engine *hooklinetest.Engine
	routes http.Handler
}

// onEachStore runs test on SQLite and on PostgreSQL, with webhooks enabled.
func onEachStore(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for name, location := range map[string]func(testing.TB) string{
		"sqlite":   func(t testing.TB) string { return filepath.Join(t.TempDir(), "booking.db") },
		"postgres": pgtest.URL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, err := openDatabase(t.Context(), location(t))
			check(t, err)
			t.Cleanup(func() { check(t, db.close()) })
			_, err = db.sql.ExecContext(t.Context(), `INSERT INTO members VALUES ($1, 'other', 'owner')`, outsider)
			check(t, err)
			s := &site{t: t, app: &app{db: db}}
			s.restart(webhookConfig(true))
			test(t, s)
		})
	}
}

func (s *site) restart(config hookline.Config) {
	if s.engine != nil {
		s.engine.Close()
	}
	s.engine = hooklinetest.Start(s.t, s.db.shared, config)
	s.webhooks = s.engine.Engine
	s.routes = s.handler()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	check(t, json.Unmarshal(text, &value))
	return value
}

// send makes a request such as "POST /bookings". Headers are names and values in turn.
func (s *site) send(user, request, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(s.t.Context(), method, path, strings.NewReader(body))
	r.SetBasicAuth(user, "")
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.routes.ServeHTTP(w, r)
	return w
}

func (s *site) expect(status int, user, request, body string, headers ...string) []byte {
	s.t.Helper()
	w := s.send(user, request, body, headers...)
	if w.Code != status {
		s.t.Fatalf("%s as %s: got %d, want %d: %s", request, user, w.Code, status, w.Body)
	}
	return w.Body.Bytes()
}

// times is the JSON members of a half-hour slot that starts some hours from now.
func times(hours time.Duration) string {
	start := time.Now().Add(hours * time.Hour)
	return fmt.Sprintf(`"startsAt":%q,"endsAt":%q`, start.Format(time.RFC3339), start.Add(30*time.Minute).Format(time.RFC3339))
}

func newBooking(hours time.Duration) string {
	return `{` + times(hours) + `,"source":"web","guestEmail":"` + guestEmail + `"}`
}

func (s *site) book(hours time.Duration) booking {
	s.t.Helper()
	return decode[booking](s.t, s.expect(http.StatusOK, member, "POST /bookings", newBooking(hours)))
}

func (s *site) move(b booking, hours time.Duration) booking {
	s.t.Helper()
	return decode[booking](s.t, s.expect(http.StatusOK, member, "POST /bookings/"+b.ID+"/reschedule", `{`+times(hours)+`}`))
}

func subscription(url, pattern string) string {
	return fmt.Sprintf(`{"url":%q,"events":[%q]}`, url, pattern)
}

func (s *site) subscribe(pattern string) (*hooklinetest.Receiver, hookline.WithSecret) {
	s.t.Helper()
	receiver := hooklinetest.NewReceiver(s.t)
	return receiver, decode[hookline.WithSecret](s.t, s.expect(http.StatusCreated, admin, "POST "+subscriptions, subscription(receiver.URL, pattern)))
}

func (s *site) events(filter hookline.EventFilter) []hookline.Event {
	s.t.Helper()
	list, err := s.engine.ListEvents(s.t.Context(), "demo", filter, hookline.Page{})
	check(s.t, err)
	return list.Items
}

func (s *site) countBookings() (n int) {
	s.t.Helper()
	check(s.t, s.db.sql.QueryRowContext(s.t.Context(), `SELECT count(*) FROM bookings`).Scan(&n))
	return n
}

// webhook is a body in the hex format.
type webhook struct {
	Type string
	Data summary
}
