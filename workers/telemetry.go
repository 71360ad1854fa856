package workers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/opentelemetry"

	"github.com/proofloop/proofloop/internal/telemetry"
)

// flushTimeout is the most that a collector which does not answer can add to a command.
const flushTimeout = 3 * time.Second

// Observe exports traces and metrics as the OTEL_* settings ask, until flush is called. Trouble with that is
// told once, and stops nothing. The context continues the trace in TRACEPARENT.
func Observe(ctx context.Context, version string, tell func(string)) (_ context.Context, flush func()) {
	var once sync.Once
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { once.Do(func() { tell("warning: OpenTelemetry: " + err.Error()) }) }))
	traces, metrics := protocol("TRACES"), protocol("METRICS")
	if traces+metrics == "" {
		return ctx, func() {}
	}
	self, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("proofloop"), semconv.ServiceVersion(version), semconv.ServiceInstanceID(rand.Text())),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	stopTraces, traceErr := exportTraces(ctx, traces, self)
	stopMetrics, metricErr := exportMetrics(ctx, metrics, self)
	if err = cmp.Or(err, traceErr, metricErr); err != nil {
		otel.Handle(err)
	}
	inherited := propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}
	return propagation.TraceContext{}.Extract(ctx, inherited), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := errors.Join(stopTraces(ctx), stopMetrics(ctx)); err != nil {
			otel.Handle(err)
		}
	}
}

// protocol is the one that a signal is to be sent by, or empty. Unlike the specification, it takes no setting
// at all to mean none, since few machines have a collector on localhost.
func protocol(signal string) string {
	setting := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_" + name))) }
	otlp := func(name string) string {
		return cmp.Or(setting("EXPORTER_OTLP_"+signal+"_"+name), setting("EXPORTER_OTLP_"+name))
	}
	switch exporter := setting(signal + "_EXPORTER"); {
	case setting("SDK_DISABLED") == "true", exporter == "none", exporter == "" && otlp("ENDPOINT") == "":
		return ""
	case exporter != "" && exporter != "otlp":
		return exporter
	}
	return cmp.Or(otlp("PROTOCOL"), overHTTP)
}

const overHTTP, overGRPC = "http/protobuf", "grpc"

func nothing(context.Context) error { return nil }

func unknown(protocol string) error {
	if protocol == "" {
		return nil
	}
	return fmt.Errorf("proofloop exports only otlp, by %s or %s, and not %s", overHTTP, overGRPC, protocol)
}

func exportTraces(ctx context.Context, protocol string, self *resource.Resource) (stop func(context.Context) error, err error) {
	var exporter trace.SpanExporter
	switch protocol {
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	default:
		return nothing, unknown(protocol)
	}
	if err != nil {
		return nothing, err
	}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(self))
	telemetry.TraceTo(provider)
	return provider.Shutdown, nil
}

func exportMetrics(ctx context.Context, protocol string, self *resource.Resource) (stop func(context.Context) error, err error) {
	var exporter metric.Exporter
	switch protocol {
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	default:
		return nothing, unknown(protocol)
	}
	if err != nil {
		return nothing, err
	}
	// A run's own task queue would make a new series of every metric for every run.
	anyQueue := metric.NewView(metric.Instrument{Name: "*"}, metric.Stream{AttributeFilter: attribute.NewDenyKeysFilter("task_queue")})
	provider := metric.NewMeterProvider(metric.WithReader(metric.NewPeriodicReader(exporter)), metric.WithResource(self), metric.WithView(anyQueue))
	telemetry.MeasureTo(provider)
	return provider.Shutdown, nil
}

// observe has a client, and its workers, carry the trace and report their metrics. One that exports no
// traces has no spans, and passes none on.
func observe(options *client.Options) error {
	if protocol("METRICS") != "" {
		options.MetricsHandler = opentelemetry.NewMetricsHandler(opentelemetry.MetricsHandlerOptions{
			Meter: otel.Meter(telemetry.Scope), UseMonotonicCounters: true, OnError: otel.Handle,
		})
	}
	if protocol("TRACES") == "" {
		return nil
	}
	tracing, err := opentelemetry.NewTracingInterceptor(opentelemetry.TracerOptions{
		Tracer: otel.Tracer(telemetry.Scope), DisableQueryTracing: true, AllowInvalidParentSpans: true,
	})
	options.Interceptors = append(options.Interceptors, tracing)
	return err
}
