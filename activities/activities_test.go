package activities

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
)

// listener hands over the context of an activity's first heartbeat.
type listener struct {
	interceptor.WorkerInterceptorBase
	interceptor.ActivityInboundInterceptorBase
	interceptor.ActivityOutboundInterceptorBase
	heard chan context.Context
}

func (l *listener) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	l.ActivityInboundInterceptorBase.Next = next
	return l
}

func (l *listener) Init(next interceptor.ActivityOutboundInterceptor) error {
	l.ActivityOutboundInterceptorBase.Next = next
	return l.ActivityInboundInterceptorBase.Next.Init(l)
}

func (l *listener) RecordHeartbeat(ctx context.Context, _ ...any) {
	select {
	case l.heard <- ctx:
	default:
	}
}

// An activity goes on after beating, and the SDK may still hold one of its heartbeats.
func TestAHeartbeatCanBeSentAfterItsWorkHasEnded(t *testing.T) {
	l := &listener{heard: make(chan context.Context)}
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{l}})
	step := func(ctx context.Context) error {
		var held context.Context
		_ = new(Activities).beating(ctx, func(context.Context) error { held = <-l.heard; return nil })
		return held.Err()
	}
	env.RegisterActivity(step)
	_, err := env.ExecuteActivity(step)
	require.NoError(t, err)
}
