package formattest

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

const traceParent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

var update = flag.Bool("update", false, "write the fixtures of the newest format")

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func (d *dialect) fixturePath(format int) string {
	return fmt.Sprintf("testdata/%d.%s", format, d.name)
}

func (d *dialect) load(t *testing.T, format int) (db *database, f fixture) {
	t.Helper()
	dump, dumpErr := os.ReadFile(d.fixturePath(format) + ".sql")
	text, textErr := os.ReadFile(d.fixturePath(format) + ".json")
	must(t, dumpErr, textErr)
	must(t, json.Unmarshal(text, &f))
	db = d.empty(t)
	db.exec(t, string(dump))
	return db, f
}

func TestFormats(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			if *update {
				generate(t, d.empty(t))
			}
			for format := 1; format <= store.Format; format++ {
				t.Run(strconv.Itoa(format), func(t *testing.T) {
					db, f := d.load(t, format)
					w := newWorld(t, f.Now)
					t.Run("has every kind of row", func(t *testing.T) { hasEveryKindOfRow(t, db) })
					t.Run("has a fresh store's schema", func(t *testing.T) { hasFreshSchema(t, db) })
					t.Run("reads back whole", func(t *testing.T) { readsBackWhole(t, idle(t, db, w.config), f) })
					t.Run("finishes its work", func(t *testing.T) { finishesItsWork(t, db, w, f) })
					t.Run("is refused once newer", func(t *testing.T) { isRefusedOnceNewer(t, db, w) })
				})
			}
		})
	}
}

func hasEveryKindOfRow(t *testing.T, db *database) {
	for column, want := range map[string]string{
		"status FROM subscriptions": "active deleted disabled paused pending",
		"state FROM events":         "cancelled pending rejected routed scheduled",
		"state FROM deliveries":     "delivered failed probing queued requeued skipped waiting",
		"kind FROM notices":         strings.Join(slices.Sorted(slices.Values([]string{store.NoticeRejected, store.NoticeDisabled, store.NoticeFailing})), " "),
		"role FROM keys":            "admin operator publisher",
		"subject FROM erasures":     "erased",
		"scope FROM replays":        scope,
	} {
		got := db.texts(t, "SELECT DISTINCT "+strings.Replace(column, "FROM ", "FROM "+db.prefix, 1))
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %s", column, got, want)
		}
	}
}

func hasFreshSchema(t *testing.T, db *database) {
	fresh := db.empty(t)
	must(t, store.Migrate(t.Context(), db.Database), store.Migrate(t.Context(), fresh.Database))
	stored, made := db.schema(t), fresh.schema(t)
	for _, part := range slices.Concat(stored, made) {
		if !slices.Contains(made, part) {
			t.Errorf("only the fixture has: %s", part)
		} else if !slices.Contains(stored, part) {
			t.Errorf("only a fresh store has: %s", part)
		}
	}
	if t.Failed() || len(made) == 0 {
		t.Error("a released format takes a migration to change; for the newest, if unreleased, run this test with -update")
	}
}

func readsBackWhole(t *testing.T, engine *hookline.Engine, f fixture) {
	ctx, now := t.Context(), read(t, engine, f.Contents.Replay.ID)
	got, gotErr := json.MarshalIndent(now, "", " ")
	want, wantErr := json.MarshalIndent(f.Contents, "", " ")
	if must(t, gotErr, wantErr); !bytes.Equal(got, want) {
		t.Errorf("this differs from the fixture's Contents:\n%s", got)
	}
	for _, e := range now.Events {
		if e.Scope == scope && string(e.Data) != data {
			t.Errorf("the data of %s is now %s", e.Subject, e.Data)
		}
	}
	byKey, keyErr := engine.Authenticate(ctx, f.Tokens.Key)
	bySession, sessionErr := engine.AuthenticateSession(ctx, f.Tokens.Session)
	_, linkErr := engine.OpenSession(ctx, f.Tokens.Link)
	repeat, err := engine.Publish(ctx, scope, newEvent("delivered"))
	must(t, keyErr, sessionErr, linkErr, err)
	if byKey.Scope != scope || bySession.Scope != scope || !repeat.Repeat {
		t.Errorf("the key gives %+v, the session %+v, and a repeated event %+v", byKey, bySession, repeat)
	}
}

// owed lists, for each event, the subscriptions that are still to get it.
var owed = map[string][]string{
	"delivered": {"hex"},      // resent
	"failed":    {"standard"}, // replayed
	"retrying":  {"hex", "standard", "x-webhook"},
	"queued":    {"hex", "standard", "unverified", "x-webhook"},
	"unrouted":  {"hex", "standard", "unverified", "x-webhook"},
	"scheduled": {"hex", "standard", "unverified", "x-webhook"},
}

func finishesItsWork(t *testing.T, db *database, w *world, f fixture) {
	var mailed, traced atomic.Bool
	config := w.config
	config.Mail = func(_ context.Context, m hookline.Mail) error { mailed.Store(m.To == "ops@example.com"); return nil }
	config.Hooks.Attempt = func(r hookline.AttemptReport) { traced.CompareAndSwap(false, r.TraceParent == traceParent) }
	w.clock.Advance(3 * time.Hour)
	engine := hooklinetest.Start(t, db.Database, config)

	var want []string
	for subject, names := range owed {
		for _, name := range names {
			want = append(want, subject+" to /"+name+query)
		}
	}
	var requests []hooklinetest.Request
	hooklinetest.Eventually(t, "all that was pending", func() bool {
		requests = slices.DeleteFunc(w.receiver.Requests(), func(r hooklinetest.Request) bool { return bytes.Contains(r.Body, []byte("webhook.verification")) })
		return len(requests) >= len(want) && mailed.Load() && traced.Load()
	})
	var got []string
	for _, r := range requests {
		d, err := engine.GetDelivery(t.Context(), scope, r.DeliveryID())
		must(t, err)
		got = append(got, d.Subject+" to "+r.URL)
		i := slices.IndexFunc(f.Contents.Subscriptions, func(s hookline.Subscription) bool { return s.ID == d.SubscriptionID })
		checkRequest(t, r, f.Contents.Subscriptions[i], f.Secrets[d.SubscriptionID])
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// checkRequest wants a signature by each of the secrets, and by the key pair.
func checkRequest(t *testing.T, r hooklinetest.Request, s hookline.Subscription, secrets []string) {
	var signers []signature.Trusted
	for _, secret := range secrets {
		signers = append(signers, signature.Trusted{Secrets: []string{secret}})
	}
	if s.PublicKey != "" {
		signers = append(signers, signature.Trusted{PublicKeys: []string{s.PublicKey}, EndpointID: s.ID})
	}
	for _, trusted := range signers {
		verifier, err := signature.NewVerifier(s.Format, trusted)
		must(t, err)
		must(t, verifier.VerifyAt(r.Header, r.Body, r.At))
	}
	body := data
	if s.Template != "" {
		body = `{"inbox":7}`
	}
	if len(signers) == 0 || r.Header.Get("Authorization") != header || !bytes.Contains(r.Body, []byte(body)) {
		t.Errorf("%s got %v %s", r.URL, r.Header, r.Body)
	}
}

func isRefusedOnceNewer(t *testing.T, db *database, w *world) {
	db.exec(t, fmt.Sprintf(`UPDATE %smeta SET value = '%d' WHERE name = 'format'`, db.prefix, store.Format+1))
	before := db.rows(t)
	_, err := hookline.New(t.Context(), db.Database, w.config)
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("has format ", store.Format+1)) || !strings.Contains(err.Error(), "newer Hookline") {
		t.Errorf("got %v", err)
	}
	if db.rows(t) != before {
		t.Error("the refusal changed the store")
	}
}
