package hookline_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/enginetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	db := hooklinetest.SQLite(t)
	for field, configs := range map[string][]hookline.Config{
		"encryption_key":    {{EncryptionKey: "c2hvcnQ="}, {EncryptionKey: "not base64!"}},
		"api_key":           {{APIKey: "two words"}, {APIKey: "clé"}},
		"catalog":           {{Catalog: &hookline.Catalog{Events: map[string]hookline.EventType{"a b": {}}}}},
		"private_targets":   {{PrivateTargets: "127.0.0.1"}, {PrivateTargets: "0.0.0.0/0:80", Off: true}},
		"allowed_ports":     {{AllowedPorts: []uint16{443, 0}}},
		"proxy":             {{Proxy: "ftp://127.0.0.1:1"}},
		"retry_schedule":    {{RetrySchedule: retries(1, 0)}, {RetrySchedule: retries(101, time.Second)}, {RetrySchedule: retries(1, 366*day)}},
		"timeout":           {{Timeout: -time.Second}, {Timeout: 2 * time.Hour}},
		"disable_after":     {{DisableAfter: -time.Second}},
		"retention":         {{Retention: -time.Second}},
		"verification":      {{Verification: "email"}},
		"format":            {{Format: "svix"}},
		"user_agent":        {{UserAgent: "a\r\nb: c"}},
		"max_subscriptions": {{MaxSubscriptions: -1}},
	} {
		for _, config := range configs {
			blames(t, errOf(hookline.New(t.Context(), db, config)), field)
			blames(t, config.Check(), field)
		}
	}
	is(t, hookline.Config{}.Check(), nil)
}

func TestPostgresNeedsAKey(t *testing.T) {
	t.Parallel()
	blames(t, errOf(hookline.New(t.Context(), enginetest.Postgres(t, pgtest.URL(t)), hookline.Config{})), "encryption_key", "required")
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	db, log := hooklinetest.SQLite(t), &logBook{}
	config := hookline.Config{Logger: slog.New(slog.NewTextHandler(log, nil)), APIKey: "secret", EncryptionKey: hooklinetest.EncryptionKey}
	engine := must(hookline.New(t.Context(), db, config))
	defer engine.Close()
	c := engine.Config()
	equal(t, []time.Duration{c.Timeout, c.DisableAfter, c.Retention}, []time.Duration{10 * time.Second, 5 * day, 30 * day})
	equal(t, []string{string(c.Verification), c.APIKey, c.EncryptionKey, log.String()}, []string{"ping", "", "", ""})
	blames(t, errOf(engine.CreateSubscription(t.Context(), "acme", hookline.Settings{URL: "https://127.0.0.1/", Events: []string{"*"}}, nil)), "url")

	config.PrivateTargets = "127.0.0.1:1,app:80"
	must(hookline.New(t.Context(), db, config)).Close()
	equal(t, []int{strings.Count(log.String(), "level=WARN"), strings.Count(log.String(), "127.0.0.1")}, []int{1, 0})
}
