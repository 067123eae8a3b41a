package hookline_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/testenv"
)

func (s *scope) publishSQL(scope string, e hookline.NewEvent) (published hookline.Event, err error) {
	err = s.pool.QueryRow(`SELECT hookline.publish($1, $2, $3, subject => $4, deliver_at => $5, idempotency_key => $6)`,
		scope, e.Type, string(e.Data), e.Subject, sql.NullTime{Time: e.DeliverAt, Valid: !e.DeliverAt.IsZero()}, e.IdempotencyKey).Scan(&published.ID)
	return published, err
}

// The functions read the database's clock, so no rule here moves the engine's.
func TestSQLFunctions(t *testing.T) {
	n, url := onPostgres(t, hookline.Config{})
	// refused checks that a function names the field, or accepts its input if there is none.
	refused := func(t *testing.T, input string, err error, field string) {
		t.Helper()
		if (err == nil) != (field == "") || err != nil && !strings.Contains(err.Error(), "hookline: "+field+":") {
			t.Errorf("%s: got the error %v, want one about %q", input, err, field)
		}
	}
	n.rule("agree with Go on what to publish", func(t *testing.T, s *scope) {
		for _, c := range publishCases() {
			refused(t, c.name, errOf(s.publishSQL(c.scope, c.event)), c.field)
		}
	})
	n.rule("agree with Go on what to cancel", func(t *testing.T, s *scope) {
		long := strings.Repeat("x", 513)
		for i, c := range []struct {
			byID                      bool
			subject, eventType, field string
			cancelled                 int
		}{
			{true, "", "", "", 1}, {false, "s", "", "", 1}, {false, "s", "a", "", 1}, {false, "s", "b", "", 0}, {false, "S", "", "", 0},
			{false, "", "", "subject", 0}, {true, "s", "", "subject", 0}, {true, "", "a", "type", 0}, {false, long, "", "subject", 0}, {false, "s", long, "type", 0},
		} {
			schedule := func() (string, hookline.Cancellation) {
				s := n.scope(t)
				which := hookline.Cancellation{Subject: c.subject, Type: c.eventType}
				if e := must(s.publishSQL(s.name, s.later(day, "a", "s"))); c.byID {
					which.ID = e.ID
				}
				return s.name, which
			}
			scope, which := schedule()
			inGo, err := s.Cancel(s.ctx, scope, which)
			if c.field != "" {
				blames(t, err, c.field)
			}
			scope, which = schedule()
			var inSQL int
			err = s.pool.QueryRow(`SELECT hookline.cancel($1, subject => $2, type => $3, id => nullif($4, '')::uuid)`, scope, which.Subject, which.Type, which.ID).Scan(&inSQL)
			refused(t, fmt.Sprint("case ", i), err, c.field)
			equal(t, []int{i, inGo, inSQL}, []int{i, c.cancelled, c.cancelled})
		}
	})
	n.rule("agree with Go on what to erase", func(t *testing.T, s *scope) {
		e := s.publish(about("user/1"))
		for subject, field := range map[string]string{"user/1": "", "": "subject", strings.Repeat("x", 512): "", strings.Repeat("x", 513): "subject"} {
			refused(t, subject, errOf(s.pool.Exec(`SELECT hookline.erase($1, $2)`, s.name, subject)), field)
			equal(t, s.Erase(s.ctx, "other", subject) == nil, field == "")
		}
		is(t, errOf(s.GetEvent(s.ctx, s.name, e.ID)), hookline.ErrNotFound)
	})
	n.rule("share idempotency keys with Go", func(t *testing.T, s *scope) {
		in := keyed("k", ` {"n": 1} `)
		in.Subject, in.DeliverAt = "user/1", s.Now().Add(time.Hour)
		first := must(s.publishSQL(s.name, in))
		equal(t, []string{s.publish(in).ID, must(s.publishSQL(s.name, in)).ID}, []string{first.ID, first.ID})
		refused(t, "other content", errOf(s.publishSQL(s.name, keyed("k", `{}`))), "idempotency_key")
		check(s.Erase(s.ctx, s.name, "user/1"))
		must(s.publishSQL(s.name, keyed("k", `{}`)))
	})
	n.rule("need a grant, and none to the tables", func(t *testing.T, s *scope) {
		role := "app_" + strings.ToLower(rand.Text())
		// as runs a statement under a role that lasts as long as its transaction.
		as := func(grant, statement string) error {
			tx := must(s.pool.BeginTx(s.ctx, nil))
			defer tx.Rollback()
			must(tx.Exec(fmt.Sprintf(`CREATE ROLE %[1]s; GRANT USAGE ON SCHEMA hookline TO %[1]s; %[2]s; SET LOCAL ROLE %[1]s`, role, grant)))
			return errOf(tx.Exec(statement))
		}
		grant := `GRANT EXECUTE ON FUNCTION hookline.publish, hookline.cancel, hookline.erase TO ` + role
		for _, call := range []string{`publish('a', 'b', '{}')`, `cancel('a', 'b')`, `erase('a', 'b')`} {
			says(t, fmt.Sprint(as("", "SELECT hookline."+call)), "permission denied")
			check(as(grant, "SELECT hookline."+call))
		}
		says(t, fmt.Sprint(as(grant, "SELECT * FROM hookline.events")), "permission denied")
	})
	n.rule("work from psql", func(t *testing.T, s *scope) {
		h := s.subscribe()
		psql := exec.CommandContext(s.ctx, testenv.Need(t, "psql", "/usr/lib/postgresql/*/bin"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-v", "scope="+s.name, url)
		psql.Stdin = strings.NewReader(`
			BEGIN; SELECT hookline.publish(:'scope', 'booking.created', '{"undone":true}'); ROLLBACK;
			BEGIN; SELECT hookline.publish(:'scope', 'booking.created', '{"z": 1.10, "a":2}', subject => 'booking/42'); COMMIT;`)
		ids := strings.Fields(string(must(psql.Output())))
		equal(t, string(open(h.Next(t)).Data), `{"z": 1.10, "a":2}`)
		equal(t, s.event(ids[1]).Subject, "booking/42")
		h.gotOnly(s.event(ids[1]))
	})
	n.rule("keep what the catalogue refuses, until it changes", func(t *testing.T, s *scope) {
		n.restart(withType("other"))
		h := s.subscribe()
		unknown, broken := must(s.publishSQL(s.name, event("booking.added", `{}`))), must(s.publishSQL(s.name, event("booking.moved", `{}`)))
		says(t, s.awaitEvent(unknown.ID, hookline.EventRejected).Reason, "booking.added")
		says(t, s.awaitEvent(broken.ID, hookline.EventRejected).Reason, "bookingId")
		late := s.subscribe()
		n.restart(withType("booking.added"))
		s.awaitEvent(broken.ID, hookline.EventRejected)
		h.gotOnly(unknown)
		equal(t, late.delivery(unknown).ID, "")
		equal(t, s.notices()[:2], []hookline.NoticeKind{hookline.NoticeRejected, hookline.NoticeRejected})
	})
}
