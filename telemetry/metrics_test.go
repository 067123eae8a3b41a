package telemetry_test

import (
	"context"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/telemetry"
)

var event = hookline.NewEvent{Type: "booking.created", Data: []byte(`{}`)}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scrape returns each series by the name that a query would use; a histogram gives its sum and count.
func scrape(t *testing.T, metrics *telemetry.Metrics) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	check(t, registry.Register(metrics))
	families, err := registry.Gather()
	check(t, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name := family.GetName()
			for _, label := range m.GetLabel() {
				name += "{" + label.GetName() + `="` + label.GetValue() + `"}`
			}
			if h := m.GetHistogram(); h != nil {
				series[name+"_sum"], series[name+"_count"] = h.GetSampleSum(), float64(h.GetSampleCount())
			} else {
				series[name] = m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return series
}

func waitFor(t *testing.T, metrics *telemetry.Metrics, want map[string]float64) {
	t.Helper()
	var got map[string]float64
	defer func() {
		if t.Failed() {
			t.Logf("got %v\nwant %v", got, want)
		}
	}()
	hooklinetest.Eventually(t, "the metrics", func() bool {
		got = scrape(t, metrics)
		maps.DeleteFunc(got, func(name string, _ float64) bool { _, wanted := want[name]; return !wanted })
		return maps.Equal(got, want)
	})
}

func TestMetricsFollowTheEngine(t *testing.T) {
	t.Parallel()
	metrics, db := telemetry.NewMetrics(), hooklinetest.SQLite(t)
	engine := hooklinetest.Start(t, db, hookline.Config{Hooks: telemetry.Hooks(metrics, nil), RetrySchedule: []time.Duration{time.Hour, 9 * time.Hour}})
	metrics.Watch(engine.Engine)
	_, healthy := engine.Subscribe(t, "acme")
	broken, _ := engine.Subscribe(t, "acme")
	broken.Answer(http.StatusInternalServerError)

	later := event
	later.DeliverAt = time.Now().Add(100 * time.Hour)
	_, err := engine.PublishBatch(t.Context(), "acme", []hookline.NewEvent{event, event, later})
	check(t, err)
	if _, err := engine.Publish(t.Context(), "acme", hookline.NewEvent{Type: "not a type"}); err == nil {
		t.Fatal("a bad event was accepted")
	}
	_, err = engine.SendTest(t.Context(), "acme", healthy.Subscription.ID, event.Type, nil)
	check(t, err)
	waitFor(t, metrics, map[string]float64{
		`hookline_events_published_total`:                 3,
		`hookline_publish_errors_total{reason="refused"}`: 1,
		`hookline_publish_errors_total{reason="failed"}`:  0,
		`hookline_publish_duration_seconds_count`:         2,
		`hookline_attempts_total{result="success"}`:       2,
		`hookline_attempts_total{result="http_status"}`:   2,
		`hookline_attempts_total{result="timeout"}`:       0,
		`hookline_attempt_duration_seconds_count`:         4,
		`hookline_first_attempt_delay_seconds_count`:      4,
		`hookline_store_up`:                               1,
		`hookline_backlog_deliveries`:                     2,
		`hookline_oldest_due_seconds`:                     0,
		`hookline_scheduled_events`:                       1,
		`hookline_rejected_events`:                        0,
		`hookline_failing_subscriptions`:                  1,
		`hookline_nodes{role="sending"}`:                  1,
		`hookline_nodes{role="api"}`:                      0,
	})

	engine.Close()
	engine.Clock.Advance(3 * time.Hour)
	if age := scrape(t, metrics)["hookline_oldest_due_seconds"]; age < 3600 || age > 3*3600 {
		t.Errorf("a retry that fell due about two hours ago is %v s old", age)
	}

	check(t, db.Close())
	if _, err := engine.Publish(t.Context(), "acme", event); err == nil {
		t.Fatal("a closed engine accepted an event")
	}
	waitFor(t, metrics, map[string]float64{`hookline_store_up`: 0, `hookline_publish_errors_total{reason="failed"}`: 1})
	if backlog, ok := scrape(t, metrics)["hookline_backlog_deliveries"]; ok {
		t.Errorf("without a store the backlog is reported as %v", backlog)
	}
}

func TestOnlyAFirstAttemptHasADelay(t *testing.T) {
	t.Parallel()
	metrics, due := telemetry.NewMetrics(), time.Now()
	attempt := telemetry.Hooks(metrics, nil).Attempt
	attempt(hookline.AttemptReport{Number: 1, Due: due, Start: due.Add(3 * time.Second), Duration: time.Second, Error: "unlisted"})
	attempt(hookline.AttemptReport{Number: 2, Due: due, Start: due.Add(time.Hour), Duration: time.Second / 2})
	waitFor(t, metrics, map[string]float64{
		`hookline_first_attempt_delay_seconds_sum`: 3, `hookline_attempt_duration_seconds_sum`: 1.5, `hookline_attempts_total{result="unlisted"}`: 1,
	})
}

func TestAlertsAndManualNameRealMetrics(t *testing.T) {
	t.Parallel()
	metrics := telemetry.NewMetrics()
	metrics.Watch(hooklinetest.New(t, hookline.Config{}).Engine)
	if problems, err := testutil.CollectAndLint(metrics); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}
	known, families := map[string]bool{}, map[string]bool{}
	for series := range scrape(t, metrics) {
		family, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(series, "_sum"), "_count"), "{")
		known[series], known[family], known[family+"_bucket"], families[family] = true, true, true, true
	}
	for _, path := range []string{"../deploy/alerts.yml", "../docs/monitoring.md"} {
		text, err := os.ReadFile(path)
		check(t, err)
		named := regexp.MustCompile(`hookline_\w+(\{.*?\})?`).FindAllString(strings.ReplaceAll(string(text), "!=", "="), -1)
		if len(named) == 0 {
			t.Errorf("%s names no metric", path)
		}
		for _, name := range named {
			if !known[name] {
				t.Errorf("%s names %s, which is not collected", path, name)
			}
		}
		for family := range families {
			if strings.HasSuffix(path, ".md") && !slices.Contains(named, family) {
				t.Errorf("%s lacks %s", path, family)
			}
		}
	}
}

func BenchmarkMetricsHooks(b *testing.B) {
	hooks := telemetry.Hooks(telemetry.NewMetrics(), nil)
	report := hookline.AttemptReport{Number: 1, Due: time.Now(), Start: time.Now(), Duration: time.Millisecond}
	b.ReportAllocs()
	for b.Loop() {
		_, done := hooks.Publish(context.Background(), "acme", 1)
		done(nil)
		hooks.Attempt(report)
	}
}
