package telemetry

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookline/hookline"
)

// storeTimeout is half of Prometheus's default, so that a scrape still gets the rest when the store hangs.
const storeTimeout = 5 * time.Second

// Watch adds gauges of the whole installation, which each scrape reads with [hookline.Engine.Overview].
func (m *Metrics) Watch(engine *hookline.Engine) { m.store.engine.Store(engine) }

var (
	storeUp     = describe("hookline_store_up", "1 if the store answered this scrape. At 0 the other gauges are left out.")
	backlog     = describe("hookline_backlog_deliveries", "Pending deliveries, with those that wait for a retry.")
	oldestDue   = describe("hookline_oldest_due_seconds", "Age of the oldest attempt that is due and has not started.")
	scheduled   = describe("hookline_scheduled_events", "Events that wait for their time.")
	rejected    = describe("hookline_rejected_events", "Stored events that the catalogue refused.")
	failing     = describe("hookline_failing_subscriptions", "Subscriptions with no success since their last failure.")
	nodesByRole = describe("hookline_nodes", "Live nodes, by role.", "role")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

type storeGauges struct {
	engine atomic.Pointer[hookline.Engine]
}

func (*storeGauges) Describe(descriptions chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{storeUp, backlog, oldestDue, scheduled, rejected, failing, nodesByRole} {
		descriptions <- d
	}
}

func (g *storeGauges) Collect(metrics chan<- prometheus.Metric) {
	engine := g.engine.Load()
	if engine == nil {
		return
	}
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	o, err := engine.Overview(ctx)
	if err != nil {
		gauge(storeUp, 0)
		return
	}
	gauge(storeUp, 1)
	gauge(backlog, float64(o.Backlog))
	gauge(oldestDue, o.OldestDue.Seconds())
	gauge(scheduled, float64(o.Scheduled))
	gauge(rejected, float64(o.Rejected))
	gauge(failing, float64(o.FailingSubscriptions))
	nodes := map[string]float64{"sending": 0, "leaving": 0, "standby": 0, "api": 0}
	for _, node := range o.Nodes {
		nodes[node.Role]++
	}
	for role, n := range nodes {
		gauge(nodesByRole, n, role)
	}
}
