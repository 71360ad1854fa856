package telemetry

import (
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	nometric "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	notrace "go.opentelemetry.io/otel/trace/noop"
)

// The libraries of the store, the engine and the model providers report to the global providers too. They are not
// heard: they would add a span for each file that is read, and count each model call a second time.

// TraceTo sends the spans of Scope to a provider.
func TraceTo(provider trace.TracerProvider) { otel.SetTracerProvider(ownSpans{provider}) }

// MeasureTo sends the metrics of Scope to a provider.
func MeasureTo(provider metric.MeterProvider) { otel.SetMeterProvider(ownMetrics{provider}) }

type ownSpans struct{ trace.TracerProvider }

func (o ownSpans) Tracer(scope string, options ...trace.TracerOption) trace.Tracer {
	if scope != Scope {
		return notrace.Tracer{}
	}
	return o.TracerProvider.Tracer(scope, options...)
}

type ownMetrics struct{ metric.MeterProvider }

func (o ownMetrics) Meter(scope string, options ...metric.MeterOption) metric.Meter {
	if scope != Scope {
		return nometric.Meter{}
	}
	return o.MeterProvider.Meter(scope, options...)
}
