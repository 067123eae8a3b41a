package hookline_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/sqlite"
)

// temporaryEngine returns an engine on a temporary file.
func temporaryEngine() (engine *hookline.Engine, db *sqlite.DB, remove func()) {
	dir := must(os.MkdirTemp("", "hookline"))
	db = must(sqlite.Open(filepath.Join(dir, "hookline.db")))
	engine = must(hookline.New(context.Background(), db, hookline.Config{Resolver: hooklinetest.Hosts{}}))
	return engine, db, func() {
		engine.Close()
		check(errors.Join(db.Close(), os.RemoveAll(dir)))
	}
}

func ExampleEngine_PublishTx() {
	ctx := context.Background()
	engine, db, remove := temporaryEngine()
	defer remove()

	for _, outcome := range []error{errors.New("the seat is taken"), nil} {
		err := db.InTx(ctx, func(tx *sql.Tx) error {
			// The application writes its own rows in tx, and the event commits or rolls back with them.
			_, err := engine.PublishTx(ctx, tx, "acme", hookline.NewEvent{Type: "booking.created", Data: []byte(`{"id":42}`)})
			return errors.Join(err, outcome)
		})
		events, _ := engine.ListEvents(ctx, "acme", hookline.EventFilter{}, hookline.Page{})
		fmt.Println(len(events.Items), err)
	}
	// Output:
	// 0 the seat is taken
	// 1 <nil>
}

func ExampleEngine_Cancel() {
	ctx := context.Background()
	engine, _, remove := temporaryEngine()
	defer remove()

	reminder, err := engine.Publish(ctx, "acme", hookline.NewEvent{
		Type: "booking.starts_soon", Data: []byte(`{"id":42}`), Subject: "booking/42", DeliverAt: time.Now().Add(time.Hour),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reminder.State)
	fmt.Println(engine.Cancel(ctx, "acme", hookline.Cancellation{Subject: "booking/42"}))
	// Output:
	// scheduled
	// 1 <nil>
}

func ExampleEngine_As() {
	ctx := context.Background()
	engine, _, remove := temporaryEngine()
	defer remove()

	customer := engine.As(hookline.Actor{Role: hookline.RoleAdmin, Scope: "acme"})
	fmt.Println(customer.Can(ctx, "acme", hookline.ActionManage))
	fmt.Println(customer.Can(ctx, "acme", hookline.ActionPublish))
	fmt.Println(customer.Can(ctx, "globex", hookline.ActionRead))
	// Output:
	// <nil>
	// not allowed: the role "admin" cannot publish
	// not found
}

func ExampleEngine_PreviewTemplate() {
	engine, _, remove := temporaryEngine()
	defer remove()

	previews, err := engine.PreviewTemplate("acme", []string{"*"}, `{"text":"Booked by {{guest}}"}`)
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s\n", previews[0].Body)
	// Output: {"text":"Booked by guest"}
}
