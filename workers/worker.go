package workers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/chat/anthropic"
	"github.com/proofloop/proofloop/internal/chat/gemini"
	"github.com/proofloop/proofloop/internal/chat/openai"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/harbor/berth"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/telemetry"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workflows"
)

const (
	// workflowTaskTimeout is the longest that `resume` waits on a task that a killed worker held.
	workflowTaskTimeout = 4 * time.Second
	// StopTimeout is for activities to finish a model call and save it, when they are handed back or paused.
	StopTimeout = gateway.DrainTime + 10*time.Second
	// deadlockTimeout is far above the default second, for which a busy laptop can stall.
	deadlockTimeout = time.Minute
)

// Means are what a worker works with.
type Means struct {
	Store   *store.Store
	Backend sandbox.Backend
	Halt    func(error) // as in activities.Activities
}

func (c *Client) activities(m Means) *activities.Activities {
	return &activities.Activities{Home: c.home, Store: m.Store, Backend: timed{m.Backend}, Yard: &berth.Yard{}, Getenv: os.Getenv, Models: model, Halt: m.Halt}
}

// newWorker makes a worker of a queue, with every workflow and activity.
func (c *Client) newWorker(queue string, do *activities.Activities, options worker.Options) worker.Worker {
	// Without one, the SDK names the build by hashing the whole binary, which takes half a second.
	if build, ok := debug.ReadBuildInfo(); ok {
		worker.SetBinaryChecksum(fmt.Sprintf("%.16x", sha256.Sum256([]byte(build.String()))))
	}
	options.WorkerStopTimeout, options.DeadlockDetectionTimeout = do.Grace+StopTimeout, deadlockTimeout
	options.MaxHeartbeatThrottleInterval = activities.HeartbeatInterval(do.Worker != "") // a heartbeat is how cancellation arrives
	w := worker.New(c.temporal, queue, options)
	w.RegisterActivity(do)
	if !options.DisableWorkflowWorker {
		for _, workflow := range []any{workflows.Repair, workflows.Verify, workflows.Benchmark, workflows.Trial, workflows.Optimize, workflows.Propose, workflows.Survey, workflows.Attempt, workflows.Review} {
			w.RegisterWorkflow(workflow)
		}
	}
	return w
}

// timed is a Backend whose starts are measured.
type timed struct{ sandbox.Backend }

func (t timed) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	end := telemetry.SandboxStart(ctx, spec.Image)
	box, err := t.Backend.Start(ctx, spec)
	end(err)
	return box, err
}

func model(endpoint plan.Endpoint, id string, via http.RoundTripper) chat.Model {
	switch {
	case endpoint.Kind == contract.Anthropic:
		return anthropic.New(id, via)
	case endpoint.Kind == contract.Gemini:
		return gemini.New(id, via)
	case endpoint.API == contract.ResponsesAPI:
		return openai.NewResponses(id, via)
	default:
		return openai.NewCompletions(id, via)
	}
}
