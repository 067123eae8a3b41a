package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookline/hookline"
)

// Why a publish went wrong.
const (
	refused = "refused" // the caller's fault
	failed  = "failed"  // overload, an outage, or a caller that gave up
)

// Metrics is a [prometheus.Collector]. No label names a scope or a subscription,
// so the number of series is fixed. Feed it with [Hooks], and register it.
type Metrics struct {
	published, succeeded                    prometheus.Counter
	publishErrors, attempts                 *prometheus.CounterVec
	publishDuration, attemptDuration, delay prometheus.Histogram
	failures                                map[hookline.ErrorCode]prometheus.Counter

	publishes sync.Pool // of *publishing
	store     storeGauges
}

// NewMetrics returns metrics in which every counter is there from the start, at zero.
func NewMetrics() *Metrics {
	counters := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m := &Metrics{
		published:     prometheus.NewCounter(prometheus.CounterOpts{Name: "hookline_events_published_total", Help: "Events that this node accepted."}),
		publishErrors: counters("hookline_publish_errors_total", "Publish calls that were refused as invalid, or failed.", "reason"),
		attempts:      counters("hookline_attempts_total", "Delivery attempts, by success or error code.", "result"),
		publishDuration: histogram("hookline_publish_duration_seconds", "Time that a publish call took.",
			.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5),
		attemptDuration: histogram("hookline_attempt_duration_seconds", "Time that a delivery attempt took.",
			.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30),
		delay: histogram("hookline_first_attempt_delay_seconds", "Time from when an event fell due to the first attempt of a delivery.",
			.001, .005, .025, .1, .25, 1, 5, 15, 60, 300, 1800),
		failures: map[hookline.ErrorCode]prometheus.Counter{},
	}
	m.succeeded = m.attempts.WithLabelValues("success")
	for _, code := range []hookline.ErrorCode{
		hookline.ErrorTimeout, hookline.ErrorDNS, hookline.ErrorConnection, hookline.ErrorTLS, hookline.ErrorBlocked,
		hookline.ErrorInterrupted, hookline.ErrorHTTPStatus, hookline.ErrorTemplate, hookline.ErrorSecretUnavailable,
	} {
		m.failures[code] = m.attempts.WithLabelValues(string(code))
	}
	m.publishErrors.WithLabelValues(refused)
	m.publishErrors.WithLabelValues(failed)
	m.publishes.New = func() any {
		p := &publishing{metrics: m}
		p.done = p.end
		return p
	}
	return m
}

func (m *Metrics) parts() []prometheus.Collector {
	return []prometheus.Collector{m.published, m.publishErrors, m.publishDuration, m.attempts, m.attemptDuration, m.delay, &m.store}
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, part := range m.parts() {
		part.Describe(descriptions)
	}
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(metrics chan<- prometheus.Metric) {
	for _, part := range m.parts() {
		part.Collect(metrics)
	}
}

func (m *Metrics) hooks() hookline.Hooks {
	return hookline.Hooks{Publish: m.publish, Attempt: m.attempt}
}

// publishing is a publish call under way. It is reused with its done, so that a call allocates nothing.
type publishing struct {
	metrics *Metrics
	began   time.Time
	events  int
	done    func(error)
}

func (m *Metrics) publish(_ context.Context, _ string, events int) (string, func(error)) {
	p := m.publishes.Get().(*publishing) //nolint:forcetypeassert // the pool holds nothing else
	p.began, p.events = time.Now(), events
	return "", p.done
}

func (p *publishing) end(err error) {
	m := p.metrics
	m.publishDuration.Observe(time.Since(p.began).Seconds())
	if err == nil {
		m.published.Add(float64(p.events))
	} else {
		m.publishErrors.WithLabelValues(publishFault(err)).Inc()
	}
	m.publishes.Put(p)
}

func publishFault(err error) string {
	if _, ok := errors.AsType[*hookline.FieldError](err); ok {
		return refused
	}
	return failed
}

// attempt leaves out tests and verifications, whose failures are part of setting up a receiver.
func (m *Metrics) attempt(r hookline.AttemptReport) {
	if r.Probe {
		return
	}
	m.result(r.Error).Inc()
	m.attemptDuration.Observe(r.Duration.Seconds())
	if r.Number == 1 {
		m.delay.Observe(max(r.Start.Sub(r.Due), 0).Seconds())
	}
}

func (m *Metrics) result(code string) prometheus.Counter {
	if code == "" {
		return m.succeeded
	}
	if counter, ok := m.failures[hookline.ErrorCode(code)]; ok {
		return counter
	}
	return m.attempts.WithLabelValues(code)
}
