package workers

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/run"
)

// slots bounds the steps that a worker runs at once, whichever of its queues they came by.
type slots struct {
	interceptor.WorkerInterceptorBase
	taken chan struct{}

	mu    sync.Mutex
	steps map[string]int // by run
}

func newSlots(n int) *slots { return &slots{taken: make(chan struct{}, n), steps: map[string]int{}} }

func (s *slots) works(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps[id] > 0
}

func (s *slots) count(id string, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.steps[id] += change; s.steps[id] == 0 {
		delete(s.steps, id)
	}
}

func (s *slots) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &slotted{interceptor.ActivityInboundInterceptorBase{Next: next}, s}
}

type slotted struct {
	interceptor.ActivityInboundInterceptorBase
	slots *slots
}

func (s *slotted) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	if err := s.slots.take(ctx); err != nil {
		return nil, err
	}
	id := run.OfWorkflow(activity.GetInfo(ctx).WorkflowExecution.ID)
	s.slots.count(id, 1)
	defer func() { s.slots.count(id, -1); <-s.slots.taken }()
	return s.Next.ExecuteActivity(ctx, in)
}

// take waits its turn, with a heartbeat.
func (s *slots) take(ctx context.Context) error {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for beat := time.Tick(activities.HeartbeatInterval(true)); ; {
			select {
			case <-beat:
				activity.RecordHeartbeat(ctx)
			case <-waiting.Done():
				return
			}
		}
	}()
	select {
	case s.taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-activity.GetWorkerStopChannel(ctx):
		return errors.New("its worker was stopped")
	}
}
