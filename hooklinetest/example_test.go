package hooklinetest_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

// A test publishes as the application would, moves the clock, and looks at what a customer receives.
func Example() {
	// In a file of tests, this is func TestReminder(t *testing.T).
	_ = checkReminder
}

func checkReminder(t *testing.T) {
	engine := hooklinetest.New(t, hookline.Config{})
	receiver, _ := engine.Subscribe(t, "acme", "booking.*")

	_, err := engine.Publish(t.Context(), "acme", hookline.NewEvent{
		Type: "booking.starts_soon", Data: []byte(`{"id":42}`), DeliverAt: engine.Now().Add(24 * time.Hour),
	})
	if err != nil {
		t.Fatal(err)
	}
	engine.Clock.Advance(24 * time.Hour)

	if body := receiver.Next(t).Body; !bytes.Contains(body, []byte(`"data":{"id":42}`)) {
		t.Errorf("the customer got %s", body)
	}
}
