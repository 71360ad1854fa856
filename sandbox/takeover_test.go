package sandbox_test

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/sandbox"
)

func (e engine) TestAStaleHolderLosesItsCallAndItsSay(t *testing.T) {
	stale := e.start(t, sandbox.Spec{})
	calls, err := stale.TakeCalls(t.Context(), 4000)
	require.NoError(t, err)
	agent := sandbox.Command{ID: "agent", Script: "exec 3<>/dev/tcp/127.0.0.1/4000; echo question >&3; head -n 1 <&3"}
	go func() { _, _ = stale.Run(t.Context(), agent) }()
	sitting, err := calls.Accept()
	require.NoError(t, err)
	_, err = bufio.NewReader(sitting).ReadString('\n')
	require.NoError(t, err)

	successor, err := e.Attach(t.Context(), stale.ID())
	require.NoError(t, err)
	calls, err = successor.TakeCalls(t.Context(), 4000)
	require.NoError(t, err)
	call, err := calls.Accept()
	require.NoError(t, err)
	heard, err := bufio.NewReader(call).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "question\n", heard)

	require.ErrorIs(t, stale.StopAll(t.Context()), sandbox.ErrTakenOver)
	_, _ = io.WriteString(sitting, "too late\n")
	_, err = io.WriteString(call, "answer\n")
	require.NoError(t, err)
	exit, err := successor.Run(t.Context(), agent)
	require.NoError(t, err)
	assert.Equal(t, "answer\n", string(exit.Output))
}

func (e engine) TestASuspendedTaskStandsStillAndSoDoesItsTimeout(t *testing.T) {
	const timeout = 6 * time.Second
	box := e.start(t, sandbox.Spec{})
	ticking := sandbox.Command{ID: "ticking", Script: "until [ -e /go ]; do echo tick; sleep 0.05; done", Timeout: timeout}
	go func() { _, _ = box.Run(t.Context(), ticking) }()
	ticks := func() int {
		output, err := box.Peek(t.Context(), ticking.ID)
		require.NoError(t, err)
		return len(output)
	}
	require.Eventually(t, func() bool { return ticks() > 0 }, time.Minute, 20*time.Millisecond)
	require.NoError(t, box.Suspend(t.Context(), 0))
	time.Sleep(time.Second)
	before := ticks()
	time.Sleep(timeout)
	assert.Equal(t, before, ticks())

	again, err := e.Attach(t.Context(), box.ID())
	require.NoError(t, err)
	sh(t, again, "touch /go")
	exit, err := again.Run(t.Context(), ticking)
	require.NoError(t, err)
	assert.False(t, exit.TimedOut)
	assert.Zero(t, exit.Code)
}
