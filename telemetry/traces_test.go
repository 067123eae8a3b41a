package telemetry_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/telemetry"
)

func recording(sampler sdktrace.Sampler) (*sdktrace.TracerProvider, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler), sdktrace.WithSpanProcessor(recorder)), recorder
}

func expectSpan(t *testing.T, span sdktrace.ReadOnlySpan, name string, status codes.Code, attributes ...attribute.KeyValue) {
	t.Helper()
	got, want := attribute.NewSet(span.Attributes()...), attribute.NewSet(attributes...)
	if span.Name() != name || span.Status().Code != status || !got.Equals(&want) {
		t.Errorf("got %s, %v, %v\nwant %s, %v, %v", span.Name(), span.Status(), span.Attributes(), name, status, attributes)
	}
}

func TestTraceRunsFromPublishToEachAttemptOnAnotherNode(t *testing.T) {
	t.Parallel()
	provider, recorder := recording(sdktrace.AlwaysSample())
	metrics, db := telemetry.NewMetrics(), hooklinetest.SQLite(t)
	config := hookline.Config{Hooks: telemetry.Hooks(metrics, provider), RetrySchedule: []time.Duration{time.Millisecond}, NoSending: true}
	publisher := hooklinetest.Start(t, db, config)
	receiver, created := publisher.Subscribe(t, "acme")
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if len(receiver.Requests()) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	ctx, request := provider.Tracer("application").Start(t.Context(), "request")
	_, err := publisher.Publish(ctx, "acme", event)
	check(t, err)
	publisher.Close()
	config.NoSending = false
	hooklinetest.Start(t, db, config)

	hooklinetest.Eventually(t, "three spans", func() bool { return len(recorder.Ended()) == 3 })
	spans, scope := recorder.Ended(), attribute.String("hookline.scope", "acme")
	delivery := slices.Clip([]attribute.KeyValue{
		scope, attribute.String("hookline.subscription_id", created.Subscription.ID),
		attribute.String("hookline.delivery_id", receiver.Next(t).DeliveryID()), attribute.String("hookline.event_type", event.Type),
	})
	expectSpan(t, spans[0], "hookline.publish", codes.Unset, scope, attribute.Int("hookline.events", 1))
	expectSpan(t, spans[1], "hookline.attempt", codes.Error, append(delivery,
		attribute.Int("hookline.attempt", 1), attribute.Int("http.response.status_code", 502), attribute.String("error.type", "http_status"))...)
	expectSpan(t, spans[2], "hookline.attempt", codes.Unset, append(delivery,
		attribute.Int("hookline.attempt", 2), attribute.Int("http.response.status_code", 200))...)
	if !spans[0].Parent().Equal(request.SpanContext()) {
		t.Error("the publish is not under the application's span")
	}
	for _, attempt := range spans[1:] {
		if !attempt.Parent().WithRemote(false).Equal(spans[0].SpanContext()) {
			t.Error("an attempt is not under the publish")
		}
	}
	waitFor(t, metrics, map[string]float64{`hookline_events_published_total`: 1, `hookline_attempt_duration_seconds_count`: 2})
}

func TestAttemptSpanHasTheAttemptsOwnTimes(t *testing.T) {
	t.Parallel()
	provider, recorder := recording(sdktrace.AlwaysSample())
	start := time.Now().Add(-time.Hour)
	telemetry.Hooks(nil, provider).Attempt(hookline.AttemptReport{Probe: true, Start: start, Duration: time.Second})
	if span := recorder.Ended()[0]; span.Name() != "hookline.probe" || span.Parent().IsValid() ||
		!span.StartTime().Equal(start) || !span.EndTime().Equal(start.Add(time.Second)) {
		t.Errorf("got %s from %v to %v under %v", span.Name(), span.StartTime(), span.EndTime(), span.Parent())
	}
}

func TestAttemptsFollowThePublishersSampling(t *testing.T) {
	t.Parallel()
	publisher, _ := recording(sdktrace.NeverSample())
	sender, recorder := recording(sdktrace.ParentBased(sdktrace.AlwaysSample()))
	traceParent, done := telemetry.Hooks(nil, publisher).Publish(t.Context(), "acme", 1)
	done(nil)
	telemetry.Hooks(nil, sender).Attempt(hookline.AttemptReport{TraceParent: traceParent})
	if spans := recorder.Started(); len(spans) != 0 {
		t.Errorf("an event that was not sampled got %d spans", len(spans))
	}
}

func TestRefusedPublishRecordsNoText(t *testing.T) {
	t.Parallel()
	provider, recorder := recording(sdktrace.AlwaysSample())
	_, done := telemetry.Hooks(nil, provider).Publish(t.Context(), "acme", 2)
	done(&hookline.FieldError{Field: "data", Problem: "quotes the payload"})
	span := recorder.Ended()[0]
	expectSpan(t, span, "hookline.publish", codes.Error,
		attribute.String("hookline.scope", "acme"), attribute.Int("hookline.events", 2), attribute.String("error.type", "refused"))
	if span.Status().Description != "refused" || len(span.Events()) != 0 {
		t.Errorf("got %v and %v", span.Status(), span.Events())
	}
}

func TestNoHooksWithoutMetricsOrTraces(t *testing.T) {
	t.Parallel()
	if hooks := telemetry.Hooks(nil, nil); hooks.Publish != nil || hooks.Attempt != nil {
		t.Error("the engine would call a hook for nothing")
	}
}
