package workers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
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
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workflows"
)

const (
	// workflowTaskTimeout is the longest that `resume` waits on a task that a killed worker held.
	workflowTaskTimeout = 4 * time.Second
	// stopTimeout is for activities to finish a model call and save it when their worker is interrupted.
	stopTimeout = gateway.DrainTime + 3*time.Second
	// deadlockTimeout is far above the default second, for which a busy laptop can stall.
	deadlockTimeout = time.Minute
)

// Serve makes this process a run's worker, until stop is called. The caller vouches that the run
// has no other. With windDown, the worker only ends a cancelled run: it takes no activity.
func (c *Client) Serve(ctx context.Context, id string, s *store.Store, backend sandbox.Backend, windDown bool) (stop func(), err error) {
	if err := whileUnavailable(ctx, func() error { return c.reclaim(ctx, id) }); err != nil {
		return nil, fmt.Errorf("take over from the run's last worker: %w", err)
	}
	// Without one, the SDK names the build by hashing the whole binary, which takes half a second.
	if build, ok := debug.ReadBuildInfo(); ok {
		worker.SetBinaryChecksum(fmt.Sprintf("%.16x", sha256.Sum256([]byte(build.String()))))
	}
	w := worker.New(c.temporal, c.queue(id), worker.Options{
		LocalActivityWorkerOnly:      windDown,
		WorkerStopTimeout:            stopTimeout,
		DeadlockDetectionTimeout:     deadlockTimeout,
		MaxHeartbeatThrottleInterval: 400 * time.Millisecond, // a heartbeat is how cancellation arrives
	})
	spares, yard := &workspace.Spares{}, &berth.Yard{}
	for _, workflow := range []any{workflows.Repair, workflows.Verify, workflows.Benchmark, workflows.Trial, workflows.Optimize, workflows.Propose} {
		w.RegisterWorkflow(workflow)
	}
	w.RegisterActivity(&activities.Activities{Home: c.home, Store: s, Backend: backend, Spares: spares, Yard: yard, Getenv: os.Getenv, Models: model})
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start the worker: %w", err)
	}
	return func() { w.Stop(); spares.Close(); yard.Close() }, nil
}

// reclaim hands back what a dead worker held, of a run and of its trials, rather than waiting for its timeouts.
func (c *Client) reclaim(ctx context.Context, id string) error {
	found, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return err
	}
	_, err = c.temporal.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: c.namespace, Execution: &common.WorkflowExecution{WorkflowId: id},
	})
	errs := []error{err}
	died := temporal.NewApplicationErrorWithOptions("its worker died", "WorkerDied", temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond})
	for _, pending := range found.GetPendingActivities() {
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			errs = append(errs, c.temporal.CompleteActivityByID(ctx, c.namespace, id, "", pending.GetActivityId(), nil, died))
		}
		if strings.HasPrefix(pending.GetActivityId(), id+".") { // it awaits the trial of that id
			errs = append(errs, c.reclaim(ctx, pending.GetActivityId()))
		}
	}
	for _, child := range found.GetPendingChildren() {
		errs = append(errs, c.reclaim(ctx, child.GetWorkflowId()))
	}
	for _, err := range errs {
		if _, gone := errors.AsType[*serviceerror.NotFound](err); err != nil && !gone { // it may have timed out or ended meanwhile
			return err
		}
	}
	return nil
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
