//go:build unix

package faults

import (
	"bufio"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testenv"
	"github.com/hookline/hookline/postgres"
)

// writer publishes an event in a transaction, and returns a function that commits it or rolls it back.
type writer func(e *Event) (id string, end func(commit bool))

func fromGo(t *testing.T, url string) writer {
	db, err := postgres.Open(t.Context(), url)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	engine := embed(t, db)
	return func(e *Event) (string, func(bool)) {
		tx, err := db.Pool().Begin(t.Context())
		testenv.Check(t, err)
		t.Cleanup(func() { _ = tx.Rollback(t.Context()) })
		published, err := engine.PublishTx(t.Context(), tx, e.Scope, e.input())
		testenv.Check(t, err)
		return published.ID, func(commit bool) {
			if commit {
				testenv.Check(t, tx.Commit(t.Context()))
			} else {
				testenv.Check(t, tx.Rollback(t.Context()))
			}
		}
	}
}

func fromPsql(t *testing.T, url string) writer {
	psql := testenv.Need(t, "psql")
	return func(e *Event) (string, func(bool)) {
		cmd := exec.CommandContext(t.Context(), psql, "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", url)
		cmd.Stderr = t.Output()
		input, err := cmd.StdinPipe()
		testenv.Check(t, err)
		output, err := cmd.StdoutPipe()
		testenv.Check(t, err)
		testenv.Check(t, cmd.Start())
		fmt.Fprintf(input, "SET client_encoding = 'UTF8'; BEGIN; SELECT hookline.publish('%s', '%s', '%s');\n", e.Scope, EventType, Data(e.Serial))
		var id string
		_, err = fmt.Fscan(bufio.NewReader(output), &id)
		testenv.Check(t, err)
		return id, func(commit bool) {
			fmt.Fprintln(input, map[bool]string{true: "COMMIT;", false: "ROLLBACK;"}[commit])
			testenv.Check(t, input.Close())
			testenv.Check(t, cmd.Wait())
		}
	}
}

func TestEventsFollowTheApplicationsTransaction(t *testing.T) {
	clustered(t, func(t *testing.T, r *rig) {
		r.subscribe(r.start(2), shop, 0, 0)
		for _, write := range []writer{fromGo(t, r.db.url), fromPsql(t, r.db.url)} {
			begin := func() (end func(commit bool)) {
				e := r.draft(shop, 1)[0]
				id, finish := write(e)
				return func(commit bool) {
					e.InTx, e.DeliverAt = true, time.Now() // The checker then takes an earlier request as a fault.
					finish(commit)
					if !e.answered(commit, id) {
						e.Fate = RolledBack
					}
				}
			}
			before := len(r.seen())
			begin()(false)
			endOpen := begin()
			begin()(true)
			r.eventually("the event behind the open transaction", func() bool { return len(r.seen()) > before })
			endOpen(true)
			r.eventually("the open transaction's event", func() bool { return len(r.seen()) > before+1 })
		}
		r.verifyDelivered()
	})
}
