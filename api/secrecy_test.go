package api_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/sqlite"
	"github.com/hookline/hookline/telemetry"
)

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNothingSecretIsShownOrStoredInClear(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		db := must(sqlite.Open(filepath.Join(dir, "hookline.db")))
		t.Cleanup(func() { db.Close() })
		checkSecrecy(t, db, func() string {
			var all []byte
			for _, name := range must(fs.Glob(os.DirFS(dir), "*")) {
				all = append(all, must(os.ReadFile(filepath.Join(dir, name)))...)
			}
			return string(all)
		})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		url := pgtest.URL(t)
		checkSecrecy(t, enginetest.Postgres(t, url), func() (all string) {
			conn := must(pgx.Connect(t.Context(), url))
			defer conn.Close(t.Context())
			const everyRow = `SET xmlbinary = hex; SELECT schema_to_xml('hookline', true, false, '')`
			return string(must(conn.PgConn().Exec(t.Context(), everyRow).ReadAll())[1].Rows[0][0])
		})
	})
}

func checkSecrecy(t *testing.T, db hookline.Database, stored func() string) {
	var log syncBuffer
	metrics, registry := telemetry.NewMetrics(), prometheus.NewRegistry()
	registry.MustRegister(metrics)
	c := startOn(t, db, hookline.Config{
		RetrySchedule: []time.Duration{}, Hooks: telemetry.Hooks(metrics, nil),
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}, api.Options{Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{})})
	metrics.Watch(c.engine.Engine)

	receiver := hooklinetest.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "RESPONSE-BODY", http.StatusBadGateway) })
	made := c.do("POST "+acme+"/subscriptions", fmt.Sprintf(`{"url":"%s/URL-PATH?t=URL-QUERY","events":["*"],"headers":{"X-Token":"HEADER-VALUE"}}`, receiver.URL)).want(201)
	sub := acme + "/subscriptions/" + made.at("subscription.id")
	rotated := c.do("POST "+sub+"/rotate-secret", `{"grace_seconds":60}`).want(200).at("secret")
	key := c.do("POST /v1/keys", `{"role":"publisher"}`).want(201).at("key")
	link := c.do("POST "+acme+"/portal-links", "").want(201).at("url")
	c.as(key).do(publish, `{"type":"a","data":{"a":"EVENT-PAYLOAD"}}`).want(202)
	sent := receiver.Next(t)
	delivery := c.await(acme+"/deliveries/"+sent.DeliveryID(), "status", "failed")

	places := map[string]string{
		"delivery":     delivery.body + c.do("GET "+sub+"/deliveries", "").want(200).body + c.do("POST "+sub+"/test", `{"type":"a"}`).want(200).body,
		"notices":      c.await(acme+"/notices", "items.#", "1").body,
		"subscription": c.do("GET "+sub, "").want(200).body,
		"metrics":      c.do("GET /metrics", "").want(200).body,
	}
	for _, list := range []string{acme + "/subscriptions", "/v1/subscriptions", acme + "/events", "/v1/keys"} {
		places["lists"] += c.do("GET "+list, "").want(200, "items.#", "1").body
	}
	places["log"], places["database"] = log.String(), stored()
	if !strings.Contains(places["metrics"], "http_status") {
		t.Error("the metrics missed the attempt")
	}

	// Where a value belongs it must be found, which shows that the search can find.
	for _, row := range []struct{ what, value, belongs string }{
		{"first secret", strings.TrimPrefix(made.at("secret"), "whsec_"), ""},
		{"rotated secret", strings.TrimPrefix(rotated, "whsec_"), ""},
		{"secret's bytes", string(must(base64.StdEncoding.DecodeString(strings.TrimPrefix(rotated, "whsec_")))), ""},
		{"signature", strings.Fields(sent.Header.Get("Webhook-Signature"))[0], ""},
		{"API key", key, ""},
		{"operator key", operatorKey, ""},
		{"sign-in token", strings.TrimPrefix(link, "https://portal.example/"), ""},
		{"header value", "HEADER-VALUE", ""},
		{"response body", "RESPONSE-BODY", ""},
		{"URL query", "URL-QUERY", "subscription"},
		{"URL path", "URL-PATH", "subscription lists database"},
		{"payload", "EVENT-PAYLOAD", "database"},
	} {
		for place, text := range places {
			found := strings.Contains(text, row.value) || strings.Contains(strings.ToLower(text), hex.EncodeToString([]byte(row.value)))
			if found != strings.Contains(row.belongs, place) {
				t.Errorf("the %s in the %s: found is %t", row.what, place, found)
			}
		}
	}
}
