// Package telemetry names proofloop's spans and metrics. They go to OpenTelemetry's global providers, and so cost
// nothing until those are set. None holds a prompt, a reply or a file.
package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
)

// Scope names the instrumentation.
const Scope = "github.com/proofloop/proofloop"

// RunID is the attribute that names a run.
const RunID = attribute.Key("proofloop.run.id")

var (
	tracer = otel.Tracer(Scope)
	meter  = otel.Meter(Scope)

	seconds = metric.WithExplicitBucketBoundaries(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800)

	// An instrument that cannot be made does nothing, and its error goes to OpenTelemetry's handler.
	gateTime, _  = meter.Float64Histogram("proofloop.gate.duration", metric.WithUnit("s"), seconds)
	startTime, _ = meter.Float64Histogram("proofloop.sandbox.start.duration", metric.WithUnit("s"), seconds)
)

// Span begins a span, which end ends.
func Span(ctx context.Context, name string, attributes ...attribute.KeyValue) (_ context.Context, end func(error)) {
	ctx, span := tracer.Start(ctx, name, trace.WithAttributes(attributes...))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, "") // its text could be an agent's
		}
		span.End()
	}
}

// Tag says which run the current span is about.
func Tag(ctx context.Context, run string) {
	trace.SpanFromContext(ctx).SetAttributes(RunID.String(run))
}

// Parent is the current span as a TRACEPARENT, for another process to go on from.
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier.Get("traceparent")
}

// Agent begins the span of an agent's work, within that of its sandbox.
func Agent(ctx context.Context, run string, attempt int, sandbox, agent string) (_ context.Context, end func(error)) {
	ctx, leave := Span(ctx, "sandbox", semconv.ContainerID(sandbox), RunID.String(run), attribute.Int("proofloop.attempt", attempt))
	ctx, finish := Span(ctx, "invoke_agent "+agent, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(agent))
	return ctx, func(err error) { finish(err); leave(err) }
}

// SandboxStart times the start of a sandbox.
func SandboxStart(ctx context.Context, image string) (end func(error)) {
	began := time.Now()
	ctx, finish := Span(ctx, "start sandbox", semconv.ContainerImageName(image))
	return func(err error) {
		if finish(err); err == nil {
			startTime.Record(ctx, time.Since(began).Seconds())
		}
	}
}

// Gate records how long a gate took to give its result.
func Gate(ctx context.Context, name, result string, took float64) {
	about := []attribute.KeyValue{attribute.String("proofloop.gate", name), attribute.String("proofloop.result", result)}
	trace.SpanFromContext(ctx).SetAttributes(about...)
	gateTime.Record(ctx, took, metric.WithAttributes(about...))
}
