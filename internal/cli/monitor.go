package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/telemetry"
)

// monitor holds a server's metrics and traces.
type monitor struct {
	metrics *telemetry.Metrics
	traces  *trace.TracerProvider // nil unless OpenTelemetry's variables name an endpoint
}

func newMonitor(ctx context.Context, p *Process, log *slog.Logger) (*monitor, error) {
	m := &monitor{metrics: telemetry.NewMetrics()}
	otlp := func(name string) string {
		return cmp.Or(tidy(p.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name)), tidy(p.Getenv("OTEL_EXPORTER_OTLP_"+name)))
	}
	is := func(name, value string) bool { return strings.EqualFold(tidy(p.Getenv(name)), value) }
	if otlp("ENDPOINT") == "" || is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none") {
		return m, nil
	}
	if strings.EqualFold(otlp("PROTOCOL"), "grpc") {
		// These variables are often set for a whole cluster, so this does not stop start-up.
		log.Warn("traces are off: OTEL_EXPORTER_OTLP_PROTOCOL is grpc, and Hookline exports over HTTP")
		return m, nil
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "hookline"), attribute.String("service.version", p.Version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, usage("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("traces were not exported", "error", err) }))
	m.traces = trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service))
	return m, nil
}

func (m *monitor) hooks() hookline.Hooks {
	if m.traces == nil {
		return telemetry.Hooks(m.metrics, nil)
	}
	return telemetry.Hooks(m.metrics, m.traces)
}

func (m *monitor) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.metrics, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// continueTraces makes a request's traceparent the parent of its spans. Without traces it costs nothing.
func (m *monitor) continueTraces(next http.Handler) http.Handler {
	if m.traces == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))))
	})
}

// close sends the last spans, unless the collector keeps it waiting.
func (m *monitor) close() {
	if m.traces == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := m.traces.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
