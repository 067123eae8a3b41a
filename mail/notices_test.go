package mail

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestNoticesReachTheContact(t *testing.T) {
	enginetest.Each(t, func(t *testing.T, db hookline.Database) {
		office := newPostOffice(t, unencrypted, "PLAIN")
		send, err := New("smtp://" + testLogin + office.address)
		if err != nil {
			t.Fatal(err)
		}
		engine := hooklinetest.Start(t, db, hookline.Config{Mail: send, RetrySchedule: []time.Duration{}})
		receiver := hooklinetest.NewReceiver(t)
		created, err := engine.CreateSubscription(t.Context(), "acme", hookline.Settings{
			URL: receiver.URL + "private-path?private-query", Events: []string{"*"}, ContactEmail: "ops@example.com",
		}, nil)
		if err != nil {
			t.Fatal(err)
		}
		fail := func(status int) {
			receiver.Answer(status)
			if _, err := engine.Publish(t.Context(), "acme", hookline.NewEvent{Type: "a", Data: []byte(`{"private-data":1}`)}); err != nil {
				t.Fatal(err)
			}
		}
		expect := func(n int, wantSubject, wantText string) {
			t.Helper()
			got := office.nth(t, n)
			_, subject, text := got.read(t)
			if !slices.Equal(got.to, []string{"ops@example.com"}) || !strings.Contains(subject, wantSubject) || !strings.Contains(text, wantText) ||
				!strings.Contains(text, created.Subscription.ID) || strings.Contains(text, "private") {
				t.Errorf("mail %d, to %q:\n%s", n, got.to, got.raw)
			}
		}

		office.refusals.Store(1)
		fail(http.StatusInternalServerError)
		hooklinetest.Eventually(t, "the server to refuse the first mail", func() bool { return office.refusals.Load() == 0 })
		engine.Clock.Advance(2 * time.Minute)
		expect(1, "failing", "could not be delivered")

		fail(http.StatusGone)
		expect(2, "turned off", "410 Gone")
	})
}
