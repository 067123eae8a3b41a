package hookline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/seal"
)

// signers publishes an event, and reports which of the secrets signed it. No other may have.
func (h *hook) signers(secrets ...string) (signed []bool) {
	h.s.t.Helper()
	h.s.emit()
	r, count := h.Next(h.s.t), 0
	for _, secret := range secrets {
		if signed = append(signed, signedBy(secret, r)); signedBy(secret, r) {
			count++
		}
	}
	equal(h.s.t, len(strings.Split(r.Header.Get("Webhook-Signature"), " ")), count)
	return signed
}

func TestSecrets(t *testing.T) {
	onBoth(t, hookline.Config{RetrySchedule: noRetries}, func(n *node) {
		n.rule("rotation ends all older secrets at once", func(t *testing.T, s *scope) {
			h := s.subscribe()
			equal(t, h.signers(h.secret, h.rotate(day)), []bool{true, true})
			equal(t, h.signers(h.secret, h.rotate(0)), []bool{false, true})
		})
		n.rule("each rotation starts its own grace", func(t *testing.T, s *scope) {
			h := s.subscribe()
			second := h.rotate(2 * day)
			n.clock.Advance(day)
			third := h.rotate(7 * day)
			equal(t, h.signers(h.secret, second, third), []bool{true, true, true})
			n.clock.Advance(7*day - time.Hour)
			equal(t, h.signers(h.secret, second, third), []bool{false, true, true})
			n.clock.Advance(time.Hour)
			equal(t, h.signers(h.secret, second, third), []bool{false, false, true})
			blames(t, errOf(s.RotateSecret(s.ctx, s.name, h.id, 7*day+time.Second)), "grace_seconds")
			blames(t, errOf(s.RotateSecret(s.ctx, s.name, h.id, -time.Second)), "grace_seconds")
		})
		n.rule("a sealed secret is of no use in another row", func(t *testing.T, s *scope) {
			h, table := s.subscribe(), s.table("subscriptions")
			n.scope(t).subscribeWith(hookline.Settings{Description: "donor"}, nil)
			must(s.pool.Exec(fmt.Sprintf(`UPDATE %[1]s SET secrets = (SELECT secrets FROM %[1]s WHERE settings LIKE '%%donor%%') WHERE scope = $1`, table), s.name))
			equal(t, h.await(s.emit(), hookline.DeliveryFailed).LastError, "secret_unavailable")
			equal(t, len(h.Requests()), 0)
		})
		n.rule("nothing secret is stored, listed or logged in clear", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{URL: "the-path?token=the-query", Headers: map[string]string{"Authorization": "the-header"}}, nil)
			h.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "the-response", http.StatusGone) })
			d := h.await(s.publish(event("a", `{"a":"the-payload"}`)), hookline.DeliveryFailed)
			h.awaitStatus(hookline.StatusDisabled)
			key := must(s.CreateKey(s.ctx, hookline.RoleAdmin, s.name)).Key
			list := string(must(json.Marshal(must(s.ListAllSubscriptions(s.ctx, hookline.SubscriptionFilter{}, firstPage)))))
			records := fmt.Sprint(n.log, d, must(s.ListNotices(s.ctx, s.name, firstPage)), must(s.ListKeys(s.ctx, firstPage)))
			for _, secret := range []string{h.secret[6:], "the-query", "the-header", "the-response", key, h.Next(t).Header.Get("Webhook-Signature")[3:]} {
				if n.stores(secret) || strings.Contains(list+records, secret) {
					t.Errorf("%s is in clear", secret)
				}
			}
			equal(t, strings.Contains(records, "the-path") || strings.Contains(records, "the-payload"), false)
			says(t, list, "the-path?"+hookline.Mask)
			equal(t, h.get().URL, h.URL+"the-path?token=the-query")
		})
	})
}

func TestEncryptionKeys(t *testing.T) {
	first, second, third := seal.NewKey(), seal.NewKey(), seal.NewKey()
	under := func(keys string) func(*hookline.Config) { return func(c *hookline.Config) { c.EncryptionKey = keys } }
	onBoth(t, hookline.Config{EncryptionKey: first, RetrySchedule: retries(2, 10*day)}, func(n *node) {
		refused := func(t *testing.T, key string) {
			blames(t, errOf(hookline.New(t.Context(), n.db, hookline.Config{EncryptionKey: key})), "encryption_key", "does not fit", "rekey")
		}
		n.rule("restoring a key heals what it sealed", func(t *testing.T, s *scope) {
			refused(t, second)
			n.restart(under(second + "," + first))
			h := s.subscribe()
			n.restart()
			e := s.emit()
			h.awaitAttempts(e, 1)
			n.clock.Advance(11 * day)
			equal(t, errorsOf(h.awaitAttempts(e, 2)), []hookline.ErrorCode{"secret_unavailable", "secret_unavailable"})
			equal(t, h.get().FailingSince.IsZero(), true)
			n.restart(under(first + "," + second))
			n.clock.Advance(11 * day)
			equal(t, h.await(e, hookline.DeliveryDelivered).AttemptCount, 3)
			equal(t, len(h.Requests()), 1)
			check(s.EraseScope(s.ctx, s.name))
		})
		n.rule("rekey needs no outage, and an edit that races it keeps the new key", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{URL: "?token=1", Headers: map[string]string{"Authorization": "a"}}, nil)
			blames(t, errOf(hookline.Rekey(s.ctx, n.db, second, false)), "encryption_key")
			n.restart(under(second + "," + first))
			var done hookline.Rekeyed
			must(h.edit(func(*hookline.Subscription) {
				if done.Resealed == 0 {
					done = must(hookline.Rekey(s.ctx, n.db, second+","+first, false))
				}
			}))
			equal(t, done, hookline.Rekeyed{Resealed: 1})
			equal(t, h.signers(h.secret), []bool{true})
			refused(t, first)
			n.restart(under(second))
			equal(t, h.signers(h.secret), []bool{true})
			equal(t, h.Requests()[1].URL+h.Requests()[1].Header.Get("Authorization"), "/?token=1a")
			check(s.EraseScope(s.ctx, s.name))
		})
		n.rule("after a lost key, rotating heals", func(t *testing.T, s *scope) {
			h, private := s.subscribe(), s.subscribeWith(hookline.Settings{URL: "?token=1"}, nil)
			n.Close()
			equal(t, must(hookline.Rekey(s.ctx, n.db, third, true)), hookline.Rekeyed{Unreadable: 2})
			n.restart(under(third))
			e := s.emit()
			equal(t, h.awaitAttempts(e, 1).LastError, "secret_unavailable")
			private.awaitAttempts(e, 1)
			blames(t, errOf(private.edit(func(*hookline.Subscription) {})), "url", "give the whole URL")
			must(private.edit(func(s *hookline.Subscription) { s.URL = private.URL + "?token=1" }))
			secret, privateSecret := h.rotate(day), private.rotate(0)
			equal(t, h.signers(secret), []bool{true})
			equal(t, signedBy(privateSecret, private.Next(t)), true)
		})
	})
}

func TestSQLiteKeepsAKeyBesideItsFile(t *testing.T) {
	t.Parallel()
	db := hooklinetest.SQLite(t)
	for range 2 {
		engine, err := hookline.New(t.Context(), db, hookline.Config{})
		if err != nil {
			t.Fatal(err)
		}
		engine.Close()
	}
	blames(t, errOf(hookline.New(t.Context(), db, hookline.Config{EncryptionKey: seal.NewKey()})), "encryption_key")
}
