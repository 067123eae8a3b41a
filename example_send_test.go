package hookline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/sqlite"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "hookline")
	defer os.RemoveAll(dir)
	received := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Event string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		received <- body.Event
	}))
	defer receiver.Close()

	db, err := sqlite.Open(filepath.Join(dir, "hookline.db"))
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	// Private addresses are refused unless they are listed.
	engine, err := hookline.New(ctx, db, hookline.Config{PrivateTargets: receiver.Listener.Addr().String()})
	if err != nil {
		log.Panic(err)
	}
	defer engine.Close()
	go engine.Run(ctx) //nolint:errcheck // it fails only when called twice

	// The result holds the secret with which the receiver checks signatures.
	_, err = engine.CreateSubscription(ctx, "acme", hookline.Settings{URL: receiver.URL, Events: []string{"booking.*"}}, nil)
	if err != nil {
		log.Panic(err)
	}
	_, err = engine.Publish(ctx, "acme", hookline.NewEvent{Type: "booking.created", Data: []byte(`{"id":42}`)})
	if err != nil {
		log.Panic(err)
	}

	fmt.Println(<-received)
	fmt.Println(<-received)
	// Output:
	// webhook.verification
	// booking.created
}
