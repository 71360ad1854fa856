package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Nothing in the compose file has a login, and its workers have the engine's socket.
func TestTheComposeFileIsClosedToOtherMachines(t *testing.T) {
	tools, err := exec.Command("../docker/cluster.sh").Output()
	require.NoError(t, err)
	config := func(env ...string) ([]byte, error) {
		cmd := exec.Command(filepath.Join(strings.TrimSpace(string(tools)), "bin/docker-compose"), "--file=../docker/compose.yaml", "config", "--format=json")
		cmd.Env = append([]string{"HOME=" + t.TempDir()}, env...)
		return cmd.CombinedOutput()
	}
	said, err := config()
	require.Error(t, err)
	assert.Contains(t, string(said), "choose a secret")

	said, err = config("PROOFLOOP_SECRET=chosen")
	require.NoError(t, err, "%s", said)
	services := gjson.GetBytes(said, "services")
	assert.JSONEq(t, `["127.0.0.1","127.0.0.1","127.0.0.1"]`, services.Get("@values.#.ports.#.host_ip|@flatten").Raw)

	flags := []string{"worker", "--help"}
	for _, flag := range services.Get("worker-1.command").Array() {
		flags = append(flags, flag.Str)
	}
	_, err = output(binary, flags...)
	require.NoError(t, err)
	assert.Contains(t, flags, "--task-queue=proofloop")
}
