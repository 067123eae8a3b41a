package hookline_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestRetention(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: retries(1, 31*day)}, func(n *node) {
		n.rule("events and attempts are hidden after 30 days, and then deleted", func(t *testing.T, s *scope) {
			h := s.subscribe()
			e := s.publish(event("a", `{"a":"kept-30-days"}`))
			d := h.await(e, hookline.DeliveryDelivered)
			n.idle()
			n.clock.Advance(30*day - time.Hour)
			equal(t, h.delivery(e), d)
			n.clock.Advance(time.Hour)
			is(t, errOf(s.GetEvent(s.ctx, s.name, e.ID)), hookline.ErrNotFound)
			is(t, errOf(s.GetDelivery(s.ctx, s.name, d.ID)), hookline.ErrNotFound)
			equal(t, len(s.events(hookline.EventFilter{}))+len(h.deliveries("")), 0)
			equal(t, n.stores("kept-30-days"), true)
			n.restart()
			s.awaitPurge("kept-30-days")
			equal(t, dump(n.pool, n.table("deliveries")), "")
			equal(t, len(s.notices()), 0)
		})
		n.rule("a scheduled event is kept from when it falls due", func(t *testing.T, s *scope) {
			h, e := s.subscribe(), s.publish(s.later(40*day, "a", ""))
			n.clock.Advance(69 * day)
			h.await(e, hookline.DeliveryDelivered)
			n.clock.Advance(day)
			is(t, errOf(s.GetEvent(s.ctx, s.name, e.ID)), hookline.ErrNotFound)
		})
		n.rule("a delivery that outwaits its event is never sent, and its owner is told", func(t *testing.T, s *scope) {
			h := s.subscribe()
			h.Answer(500)
			h.awaitAttempts(s.emit(), 1)
			n.clock.Advance(35 * day)
			hooklinetest.Eventually(t, "the notice", func() bool { return len(s.notices()) > 0 })
			equal(t, s.notices(), []hookline.NoticeKind{hookline.NoticeExpired})
			equal(t, len(h.Requests()), 1)
			n.clock.Advance(31 * day)
			equal(t, len(s.notices()), 0)
			s.awaitPurge(string(hookline.NoticeExpired))
		})
		n.rule("a batch that waits for a lock is put off with one warning", func(t *testing.T, s *scope) {
			s.publish(event("a", `{"a":"put-off"}`))
			n.restart(noSending)
			earlier := len(n.log.String())
			warnings := func() string { return n.log.String()[earlier:] }
			unlock := s.lock("events")
			n.clock.Advance(31 * day)
			hooklinetest.Eventually(t, "the warning", func() bool { return strings.Contains(warnings(), "webhook_cleanup_deferred") })
			unlock()
			says(t, warnings(), "level=WARN msg=webhook_cleanup_deferred phase=events code=lock_timeout")
			equal(t, strings.Count(warnings(), "webhook_cleanup_deferred"), 1)
			check(s.Erase(s.ctx, s.name, "anything")) // brings the next try forward
			s.awaitPurge("put-off")
		})
	})
}

func TestSlowPurge(t *testing.T) {
	n, _ := onPostgres(t, hookline.Config{})
	n.rule("is put off after five seconds, and does not stall publishing", func(t *testing.T, s *scope) {
		must(s.pool.Exec(`CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN OLD; END';
			CREATE TRIGGER linger BEFORE DELETE ON hookline.events FOR EACH ROW EXECUTE FUNCTION linger()`))
		s.emit()
		n.clock.Advance(31 * day)
		hooklinetest.Eventually(t, "the batch", func() bool {
			return dump(n.pool, "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") != ""
		})
		s.subscribe().gotOnly()
		hooklinetest.Eventually(t, "the warning", func() bool {
			return strings.Contains(n.log.String(), "webhook_cleanup_deferred phase=events code=timeout")
		})
	})
}

func TestGlobalSwitch(t *testing.T) {
	onBoth(t, hookline.Config{NoSending: true}, func(n *node) {
		n.rule("captures nothing, skips what is queued, and backfills nothing", func(t *testing.T, s *scope) {
			h := s.subscribe()
			queued, due, notDue := s.emit(), s.publish(s.later(time.Hour, "a", "")), s.publish(s.later(day, "a", ""))
			n.restart(func(c *hookline.Config) { c.Off, c.NoSending = true, false })
			d := h.delivery(queued)
			equal(t, d.Status, hookline.DeliverySkipped)
			is(t, errOf(s.Publish(s.ctx, s.name, about(""))), hookline.ErrOff)
			is(t, errOf(s.PublishBatch(s.ctx, s.name, []hookline.NewEvent{about("")})), hookline.ErrOff)
			is(t, errOf(s.Resend(s.ctx, s.name, d.ID)), hookline.ErrOff)
			is(t, errOf(s.ReplayAll(s.ctx, longAgo, time.Time{})), hookline.ErrOff)
			is(t, errOf(s.SendTest(s.ctx, s.name, h.id, "a", nil)), hookline.ErrOff)
			tx := must(s.pool.BeginTx(s.ctx, nil))
			is(t, errOf(s.PublishTx(s.ctx, tx, s.name, about(""))), hookline.ErrOff)
			if s.onPostgres() {
				var id sql.NullString
				check(tx.QueryRow(`SELECT hookline.publish($1, 'a', '{}')`, s.name).Scan(&id))
				equal(t, id.Valid, false)
			}
			check(tx.Commit())
			equal(t, len(s.events(hookline.EventFilter{})), 3)
			n.clock.Advance(time.Hour)
			s.awaitEvent(due.ID, hookline.EventCancelled)

			n.restart(func(c *hookline.Config) { c.NoSending = false })
			n.clock.Advance(day)
			h.gotOnly(notDue)
		})
	})
}
