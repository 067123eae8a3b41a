// Package telemetry turns an engine's hooks into Prometheus metrics and OpenTelemetry spans.
// It registers nothing globally, and leaves exporting to the application.
package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/hookline/hookline"
)

// Hooks returns the value for [hookline.Config.Hooks] that feeds metrics and traces. Either may be nil.
func Hooks(metrics *Metrics, traces trace.TracerProvider) hookline.Hooks {
	switch {
	case metrics == nil && traces == nil:
		return hookline.Hooks{}
	case traces == nil:
		return metrics.hooks()
	case metrics == nil:
		return tracing(traces)
	}
	measure, record := metrics.hooks(), tracing(traces)
	return hookline.Hooks{
		Publish: func(ctx context.Context, scope string, events int) (string, func(error)) {
			_, measured := measure.Publish(ctx, scope, events)
			traceParent, recorded := record.Publish(ctx, scope, events)
			return traceParent, func(err error) {
				measured(err)
				recorded(err)
			}
		},
		Attempt: func(report hookline.AttemptReport) {
			measure.Attempt(report)
			record.Attempt(report)
		},
	}
}
