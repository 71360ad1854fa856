package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/workers"
	"github.com/proofloop/proofloop/workflows"
)

var (
	scaleTrials      = flag.Int("scale.trials", 10_000, "how many trials BenchmarkTenThousand runs")
	scaleConcurrency = flag.Int("scale.concurrency", 8, "and how many at a time")

	quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
)

func TestALongBenchmarkContinuesAsNewAndLosesNoTrial(t *testing.T) {
	m := beginMarathon(t, 500, 8)
	histories := m.finish()
	require.Greater(t, len(histories), 1)
	replayAll(t, workflows.Benchmark, histories)
	recordPacked(t, "benchmark_continued", histories[1])
}

func TestTwoHundredRoundsStayWithinTheLimitsOfAHistory(t *testing.T) {
	m, tasks := newMarathon(t), writeTrivialTasks(t, 2).dir
	names, err := filepath.Glob(filepath.Join(tasks, "*"))
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "optimize.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `{held_in: [%q], held_out: [%q], prompt: optimize.yaml, rounds: 200, policy: band,
		allow_network: false, ladder: [{agent: oracle}], proposer: {agent: command, run: propose}}`, names[0], names[1]), 0o600))
	written, err := contract.ReadOptimization(file)
	require.NoError(t, err)
	in, err := dossier.Read(t.Context(), m.request(), written)
	require.NoError(t, err)
	submission, err := in.Submit(t.Context(), &m.engine, marathonID, "")
	require.NoError(t, err)
	m.start(submission)

	histories := m.histories()
	result, err := annals.Read(t.Context(), m.store, m.status())
	require.NoError(t, err)
	require.Equal(t, study.RoundsComplete, result.Stop.V, result.Why)
	require.Equal(t, annals.Audit{Passed: true, Decisions: 200, Trials: 406, Problems: []string{}}, result.Audit)
	require.EqualValues(t, 406, m.engine.graded.Load())
	require.Greater(t, len(histories), 1)
	replayAll(t, workflows.Optimize, histories)
	recordPacked(t, "optimize_continued", histories[1])
}

func replayAll(t *testing.T, workflow any, histories []*history.History) {
	for _, h := range histories {
		replayer := worker.NewWorkflowReplayer()
		replayer.RegisterWorkflow(workflow)
		require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(quiet, h, worker.ReplayWorkflowHistoryOptions{}))
	}
}

// BenchmarkTenThousand is the real server, workflows, activities and store, on sandboxes that take no
// time. Time is linear if last/second is near 1, and memory is flat if the two figures of each process are alike.
func BenchmarkTenThousand(b *testing.B) {
	for b.Loop() {
		m := beginMarathon(b, *scaleTrials, *scaleConcurrency)
		var tenths []time.Duration
		for tenth := 1; tenth <= 10; tenth++ {
			tenths = append(tenths, timed(func() { m.await(m.trials * tenth / 10) }))
			heap, server := m.memory()
			b.Logf("%6d trials: %5.1f s for this tenth; worker's heap %3.0f MB, server %3.0f MB", m.trials*tenth/10, tenths[tenth-1].Seconds(), heap, server)
			if when := map[int]string{3: "30%", 10: "end"}[tenth]; when != "" {
				b.ReportMetric(heap, "worker-MB@"+when)
				b.ReportMetric(server, "server-MB@"+when)
			}
		}
		longest := slices.MaxFunc(m.finish(), func(x, y *history.History) int { return len(x.Events) - len(y.Events) })
		b.ReportMetric(float64(len(longest.Events)), "events/longest")
		b.ReportMetric(tenths[9].Seconds()/tenths[1].Seconds(), "last/second")
	}
}

// marathon is a run of many trials, whose worker is this process.
type marathon struct {
	testing.TB
	trials int // of a benchmark
	home   home.Home
	server localserver.Info
	store  *store.Store
	client *workers.Client
	engine standIn
}

const marathonID = "marathon"

func newMarathon(t testing.TB) *marathon {
	h := home.Home(t.TempDir())
	s, err := store.Open(h.Store())
	require.NoError(t, err)
	return &marathon{TB: t, home: h, store: s, server: startServer(t, h)}
}

func (m *marathon) request() plan.Request { return plan.Request{Home: string(m.home), Store: m.store} }

func beginMarathon(t testing.TB, trials, concurrency int) *marathon {
	m, file := newMarathon(t), filepath.Join(t.TempDir(), "bench.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil,
		"tasks: [%q]\ntrials: %d\nconcurrency: %d\nallow_network: false\nladder: [{agent: oracle}]\n", writeTrivialTasks(t, 100).dir, trials/100, concurrency), 0o600))
	written, err := contract.ReadBenchmark(file)
	require.NoError(t, err)
	c, err := corpus.Load(t.Context(), m.request(), written, nil)
	require.NoError(t, err)
	submission, err := c.Submit(t.Context(), m.store, marathonID, c.Facts(), c.Lacking(c.Facts(), false))
	require.NoError(t, err)
	m.trials = trials
	m.start(submission)
	return m
}

func (m *marathon) start(submission run.Submission) {
	ctx := m.Context()
	err := m.store.Save(ctx, run.StatusRecord(marathonID), run.Begin(submission))
	require.NoError(m, err)
	m.client, err = workers.Connect(ctx, m.home, func(string) {})
	require.NoError(m, err)
	m.Cleanup(m.client.Close)
	_, _, err = m.client.Start(ctx, run.Begin(submission))
	require.NoError(m, err)
	stop, err := m.client.Serve(ctx, marathonID, workers.Means{Store: m.store, Backend: &m.engine}, false)
	require.NoError(m, err)
	m.Cleanup(stop)
}

func startServer(t testing.TB, h home.Home) (info localserver.Info) {
	server := exec.Command(binary, "server")
	server.Env = []string{home.Env + "=" + string(h)}
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	require.Eventually(t, func() (running bool) {
		info, running = localserver.Server{Home: h}.Find()
		return running
	}, time.Minute, 50*time.Millisecond)
	return info
}

func (m *marathon) status() *run.Status {
	s, err := run.Load(m.Context(), m.store, marathonID)
	require.NoError(m, err)
	return s
}

func (m *marathon) await(landed int) {
	for s := m.status(); s.Standing.Landed() < landed && s.State != run.Ended; s = m.status() {
		time.Sleep(100 * time.Millisecond)
	}
}

// memory is in MB: what the worker's heap holds, and what of the server is resident.
func (m *marathon) memory() (heap, server float64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	resident, err := output("ps", "-o", "rss=", "-p", strconv.Itoa(m.server.PID))
	require.NoError(m, err)
	kB, err := strconv.ParseFloat(resident, 64)
	require.NoError(m, err)
	return float64(stats.HeapAlloc) / 1e6, kB / 1e3
}

// finish checks that each trial ran once, and gives the benchmark's histories in order.
func (m *marathon) finish() []*history.History {
	histories := m.histories()
	f, err := corpus.Gather(m.Context(), m.store, m.status())
	require.NoError(m, err)
	require.Equal(m, results.Finished, f.Stop)
	require.Empty(m, f.Missing)
	require.Empty(m, f.Discarded)
	require.Equal(m, m.trials, f.Summary[0].Overall.PassRate.Count)
	require.EqualValues(m, m.trials, m.engine.graded.Load())
	return histories
}

// histories waits for the end, and checks that each is a tenth of Temporal's limits at most.
func (m *marathon) histories() (histories []*history.History) {
	closedBy, err := m.client.Wait(m.Context(), marathonID)
	require.NoError(m, err)
	require.NoError(m, closedBy)
	require.Zero(m, m.engine.open.Load())

	temporal, err := client.Dial(client.Options{HostPort: m.server.Address, Logger: quiet})
	require.NoError(m, err)
	defer temporal.Close()
	for execution := ""; execution != "" || histories == nil; {
		h := &history.History{}
		for events := temporal.GetWorkflowHistory(m.Context(), marathonID, execution, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(m, err)
			h.Events = append(h.Events, event)
		}
		require.Less(m, len(h.Events), 5000)
		require.Less(m, h.Size(), 5<<20)
		m.Logf("a history of %d events and %d kB", len(h.Events), h.Size()/1000)
		histories, execution = slices.Insert(histories, 0, h), h.Events[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return histories
}

// recordPacked is a story's `record`, for a history too long to keep as text.
func recordPacked(t *testing.T, name string, h *history.History) {
	text, err := temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(h)
	require.NoError(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(anonymous(text))
	require.NoError(t, packer.Close())
	require.NoError(t, keepHistory(name+".json.gz", packed.Bytes()))
}
