package sandbox_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/sandbox"
)

func (e engine) TestTheWorkerReachesAServer(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	dialer, ok := box.(sandbox.Dialer)
	require.True(t, ok)
	_, err := dialer.Dial(t.Context(), 8000)
	require.ErrorIs(t, err, sandbox.ErrRefused)

	server := sandbox.Command{Args: []string{"node", "-e", `require("net").createServer(c => c.end("hello")).listen(8000, "localhost")`}}
	go func() { _, _ = box.Run(t.Context(), server) }()
	require.Eventually(t, func() bool {
		ports, _ := dialer.Ports(t.Context())
		return slices.Equal(ports, []int{8000})
	}, time.Minute, 50*time.Millisecond)
	conn, err := dialer.Dial(t.Context(), 8000)
	require.NoError(t, err)
	defer conn.Close()
	said, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(said))
}
