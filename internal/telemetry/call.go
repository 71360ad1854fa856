package telemetry

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
)

var (
	spend, _    = meter.Float64Counter("proofloop.spend", metric.WithUnit("{USD}"))
	callTime, _ = meter.Float64Histogram("gen_ai.client.operation.duration", metric.WithUnit("s"), seconds)
	tokens, _   = meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"),
		metric.WithExplicitBucketBoundaries(1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576))
)

// Model is what is called, by the GenAI conventions.
type Model struct{ Kind, ID, Host string }

func (m Model) attributes(more ...attribute.KeyValue) []attribute.KeyValue {
	provider := semconv.GenAIProviderNameKey.String(m.Kind)
	if m.Kind == "gemini" {
		provider = semconv.GenAIProviderNameGCPGemini
	}
	return append(more, semconv.GenAIOperationNameChat, provider, semconv.GenAIRequestModel(m.ID), semconv.ServerAddress(m.Host))
}

// Outcome is how a call went.
type Outcome struct {
	Served string
	Usage  *price.Usage // nil: it broke, and Cost is its worst case
	Cost   money.USD
}

// Call begins the span of a call.
func (m Model) Call(ctx context.Context) (end func(Outcome)) {
	began := time.Now()
	ctx, span := tracer.Start(ctx, "chat "+m.ID, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(m.attributes()...))
	return func(o Outcome) {
		defer span.End()
		m.Spent(ctx, o.Cost)
		span.SetAttributes(attribute.Float64("proofloop.cost_usd", o.Cost.Dollars()))
		if o.Usage == nil || o.Usage.Total() == 0 {
			failure := semconv.ErrorTypeKey.String(map[bool]string{true: "broken", false: "refused"}[o.Usage == nil])
			span.SetStatus(codes.Error, "")
			span.SetAttributes(failure)
			callTime.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(m.attributes(failure)...))
			return
		}
		input := o.Usage.Total() - o.Usage.Output // the conventions count the cache's tokens in it
		span.SetAttributes(
			semconv.GenAIResponseModel(o.Served), semconv.GenAIUsageInputTokensKey.Int64(input), semconv.GenAIUsageOutputTokensKey.Int64(o.Usage.Output),
			semconv.GenAIUsageCacheReadInputTokensKey.Int64(o.Usage.CacheRead), semconv.GenAIUsageCacheCreationInputTokensKey.Int64(o.Usage.CacheWrite),
		)
		callTime.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(m.attributes()...))
		tokens.Record(ctx, input, metric.WithAttributes(m.attributes(semconv.GenAITokenTypeInput)...))
		tokens.Record(ctx, o.Usage.Output, metric.WithAttributes(m.attributes(semconv.GenAITokenTypeOutput)...))
	}
}

// Spent counts money.
func (m Model) Spent(ctx context.Context, cost money.USD) {
	spend.Add(ctx, cost.Dollars(), metric.WithAttributes(m.attributes()...))
}
