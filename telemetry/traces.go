package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/hookline/hookline"
)

const traceParentKey = "traceparent"

// tracer makes a span for each publish, and under it one for each attempt, on whichever node.
type tracer struct{ trace.Tracer }

func tracing(provider trace.TracerProvider) hookline.Hooks {
	t := tracer{provider.Tracer("github.com/hookline/hookline")}
	return hookline.Hooks{Publish: t.publish, Attempt: t.attempt}
}

// publish returns a traceparent even for a span that is not sampled, so that its attempts are not either.
func (t tracer) publish(ctx context.Context, scope string, events int) (string, func(error)) {
	ctx, span := t.Start(ctx, "hookline.publish", trace.WithSpanKind(trace.SpanKindProducer))
	if span.IsRecording() {
		span.SetAttributes(attribute.String("hookline.scope", scope), attribute.Int("hookline.events", events))
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceParentKey], func(err error) {
		if err != nil {
			fail(span, publishFault(err)) // not the error's text, which may quote the data
		}
		span.End()
	}
}

func (t tracer) attempt(r hookline.AttemptReport) {
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceParentKey: r.TraceParent})
	name := "hookline.attempt"
	if r.Probe {
		name = "hookline.probe"
	}
	_, span := t.Start(parent, name, trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(r.Start))
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("hookline.scope", r.Scope), attribute.String("hookline.subscription_id", r.SubscriptionID),
		attribute.String("hookline.delivery_id", r.DeliveryID), attribute.String("hookline.event_type", r.EventType),
		attribute.Int("hookline.attempt", r.Number))
	if r.StatusCode != 0 {
		span.SetAttributes(attribute.Int("http.response.status_code", r.StatusCode))
	}
	if r.Error != "" {
		fail(span, r.Error)
	}
	span.End(trace.WithTimestamp(r.Start.Add(r.Duration)))
}

func fail(span trace.Span, code string) {
	span.SetAttributes(attribute.String("error.type", code))
	span.SetStatus(codes.Error, code)
}
