package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectmetrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	collecttrace "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/proofloop/proofloop/internal/modeltest"
)

const tracedFiles = `
-- repair.yaml --
objective: A private matter.
checks: {visible: [{run: test -e fixed}], suite: false}
ladder: [{agent: command, model: anthropic/cheap, run: python3 /agent/ask.py, files: agent, attempts: 1}, {model: anthropic/cheap}]
prices: {anthropic/cheap: {input: 0, output: 10}}
-- agent/ask.py --
import json, os, urllib.request

body = {"model": os.environ["PROOFLOOP_MODEL"], "max_tokens": 100, "messages": [{"role": "user", "content": "A private matter."}]}
urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", json.dumps(body).encode()).read()
-- repo/README --
`

// collector takes OTLP over HTTP.
type collector struct {
	mu      sync.Mutex
	raw     []byte
	spans   map[string]*trace.Span // by id
	metrics map[string]*metrics.Metric
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, body...)
	var traces collecttrace.ExportTraceServiceRequest
	var measures collectmetrics.ExportMetricsServiceRequest
	_ = proto.Unmarshal(body, map[string]proto.Message{"/v1/traces": &traces, "/v1/metrics": &measures}[r.URL.Path])
	for _, resource := range traces.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans[string(span.GetSpanId())] = span
			}
		}
	}
	for _, resource := range measures.GetResourceMetrics() {
		for _, scope := range resource.GetScopeMetrics() {
			for _, metric := range scope.GetMetrics() {
				c.metrics[metric.GetName()] = metric
			}
		}
	}
}

// lineage names a span and its ancestors, from the root.
func (c *collector) lineage(span *trace.Span) string {
	if parent := c.spans[string(span.GetParentSpanId())]; parent != nil {
		return c.lineage(parent) + " > " + span.GetName()
	}
	return span.GetName()
}

func words(attributes []*common.KeyValue) (said []string) {
	for _, a := range attributes {
		value := a.GetValue().GetStringValue()
		if n, ok := a.GetValue().GetValue().(*common.AnyValue_IntValue); ok {
			value = fmt.Sprint(n.IntValue)
		}
		said = append(said, a.GetKey()+"="+value)
	}
	return said
}

// sum adds up the points of a counter, or counts those of a histogram, that have an attribute.
func (c *collector) sum(name, having string) (total float64) {
	for _, point := range c.metrics[name].GetSum().GetDataPoints() {
		if having == "" || slices.Contains(words(point.GetAttributes()), having) {
			total += point.GetAsDouble() + float64(point.GetAsInt())
		}
	}
	for _, point := range c.metrics[name].GetHistogram().GetDataPoints() {
		if having == "" || slices.Contains(words(point.GetAttributes()), having) {
			total += float64(point.GetCount())
		}
	}
	return total
}

func TestOneTraceRunsFromTheCommandToEachModelCall(t *testing.T) {
	t.Parallel()
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	c := &collector{spans: map[string]*trace.Span{}, metrics: map[string]*metrics.Metric{}}
	server := httptest.NewServer(c)
	defer server.Close()
	r := newRig(t, tracedFiles, modeltest.New([]modeltest.Step{{Say: "No idea."}, {Shell: "touch fixed"}, {Say: "Done."}}))
	r.env = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_SERVICE_NAME=nightly-repairs", "TRACEPARENT=00-"+traceID+"-b7ad6b7169203331-01")
	r.must(binary, "repair", "-f", "repair.yaml", "--repo", "repo", "--id", "traced")

	var lineages, calls []string
	for _, span := range c.spans {
		assert.Equal(t, traceID, fmt.Sprintf("%x", span.GetTraceId()), span.GetName())
		lineage := c.lineage(span)
		assert.True(t, strings.HasPrefix(lineage, "proofloop repair"), lineage)
		assert.Regexp(t, `^(proofloop|(Start|Run)(Workflow|Activity):|sandbox|start sandbox|invoke_agent|chat)`, span.GetName(), "no library adds its own")
		if lineage == "proofloop repair" {
			assert.Contains(t, words(span.GetAttributes()), "proofloop.run.id=traced")
		}
		if lineages = append(lineages, lineage); span.GetName() != "chat cheap" {
			continue
		}
		calls = append(calls, lineage)
		assert.Equal(t, trace.Span_SPAN_KIND_CLIENT, span.GetKind())
		assert.Subset(t, words(span.GetAttributes()), []string{
			"gen_ai.operation.name=chat", "gen_ai.provider.name=anthropic", "gen_ai.request.model=cheap", "server.address=127.0.0.1",
			"gen_ai.usage.input_tokens=700", "gen_ai.usage.cache_read.input_tokens=400", "gen_ai.usage.output_tokens=50",
		})
	}
	const workflow = "proofloop repair > StartWorkflow:Repair > RunWorkflow:Repair > "
	const agent = workflow + "StartActivity:RunAgent > RunActivity:RunAgent > sandbox > invoke_agent "
	assert.ElementsMatch(t, []string{agent + "command > chat cheap", agent + "builtin > chat cheap", agent + "builtin > chat cheap"}, calls)
	assert.Contains(t, lineages, workflow+"StartActivity:Prepare > RunActivity:Prepare > start sandbox")

	assert.InDelta(t, 2, c.sum("proofloop.attempts", ""), 0)
	assert.InDelta(t, 1, c.sum("proofloop.attempts", "proofloop.result=accepted"), 0)
	assert.InDelta(t, 1, c.sum("proofloop.runs", "proofloop.outcome=verified"), 0)
	assert.InDelta(t, 1, c.sum("proofloop.runs", "workflow_type=Repair"), 0)
	assert.InDelta(t, 3*callCost, c.sum("proofloop.spend", "gen_ai.request.model=cheap"), 1e-9)
	assert.InDelta(t, 3, c.sum("gen_ai.client.token.usage", "gen_ai.token.type=output"), 0)
	assert.InDelta(t, 1, c.sum("proofloop.gate.duration", "proofloop.gate=visible"), 0)
	assert.GreaterOrEqual(t, c.sum("proofloop.sandbox.start.duration", ""), 4.0)

	require.Contains(t, string(c.raw), "nightly-repairs")
	assert.NotContains(t, string(c.raw), "private matter")
	assert.NotContains(t, string(c.raw), modeltest.Key)

	// A collector that has gone costs a warning, and nothing else.
	server.Close()
	said, err := r.command(binary, "runs").CombinedOutput()
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(said), "warning: OpenTelemetry"))
}
