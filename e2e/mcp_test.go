package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/modeltest"
	"github.com/proofloop/proofloop/internal/porter"
)

const mcpFiles = `
-- repo/proofloop.yaml --
checks: {visible: [{run: test -e fixed}], hidden: [{name: secret_rule, run: grep -q long fixed}]}
ladder: [{agent: command, run: "if [ $PROOFLOOP_ATTEMPT = 1 ]; then echo short; else echo long; fi >fixed"}]
-- repo/reaching/proofloop.yaml --
checks: {visible: [{run: test -e fixed}]}
ladder: [{agent: command, run: touch fixed}]
notify: touch notified
-- repo/linked/README --
-- repo-next-door/README --
-- private.txt --
private_words: [
-- paid.yaml --
checks: {visible: [{run: test -e fixed}]}
ladder: [{model: anthropic/dear}]
prices: {anthropic/dear: {input: 0, output: 10}}
limits: {budget_usd: 100}
`

type arguments = map[string]any

// caller is the SDK's client, on a server of the real binary.
type caller struct {
	*testing.T
	*mcp.ClientSession
}

func connect(t *testing.T, transport mcp.Transport) (caller, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err == nil {
		t.Cleanup(func() { session.Close() })
	}
	return caller{t, session}, err
}

func overStdio(t *testing.T, server *exec.Cmd) caller {
	c, err := connect(t, &mcp.CommandTransport{Command: server})
	require.NoError(t, err)
	return c
}

func (c caller) try(tool string, args arguments) (said string, refused bool) {
	result, err := c.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if !assert.NoError(c, err) {
		return "", true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (c caller) call(tool string, args arguments) gjson.Result {
	c.Helper()
	said, refused := c.try(tool, args)
	require.False(c, refused, said)
	return gjson.Parse(said)
}

func (c caller) refused(tool string, args arguments, why string) (said string) {
	c.Helper()
	said, refused := c.try(tool, args)
	assert.True(c, refused, "%s %v: %s", tool, args, said)
	assert.Contains(c, said, why)
	return said
}

func TestMCPOverStdioKeepsToItsRepo(t *testing.T) {
	r := newRig(t, mcpFiles, modeltest.New(nil))
	r.must("sh", "-c", `cd repo && ln -s "$HOME/private.txt" linked/proofloop.yaml && git add -A && git commit -qm link &&
		cd ../repo-next-door && git init -q && cd .. && proofloop repair --repo repo-next-door -f repo/proofloop.yaml --id theirs`)
	server := r.command(binary, "mcp")
	server.Dir = filepath.Join(r.dir, "repo")
	c := overStdio(t, server)

	repair := c.call("repair", arguments{"wait_s": 120})
	id := repair.Get("run_id").Str
	assert.Equal(t, "verified", repair.Get("outcome").Str, repair.Raw)
	assert.Equal(t, "fail", repair.Get(`attempts.0.gates.#(name=="hidden").result`).Str)
	assert.NotContains(t, repair.Raw, "secret_rule")
	assert.Equal(t, "long\n", string(r.must("git", "-C", "repo", "show", repair.Get("branch").Str+":fixed")))
	assert.Contains(t, c.call("diff", arguments{"run_id": id}).Get("patch").Str, "+long\n")
	assert.Contains(t, c.call("diff", arguments{"run_id": id, "attempt": 1}).Get("patch").Str, "+short\n")
	assert.Equal(t, "verified", c.call("verify", arguments{"head": repair.Get("branch").Str, "wait_s": 120}).Get("verdict").Str)

	assert.EqualValues(t, 2, c.call("runs", nil).Get("total").Int())
	for _, tool := range []string{"status", "diff", "cancel"} {
		c.refused(tool, arguments{"run_id": "theirs"}, "there is no run")
		c.refused(tool, arguments{"run_id": "../runs/" + id}, "there is no run")
	}
	r.must("sh", "-c", "cd repo && ln -s ../repo-next-door door && git init -q inner && touch fixed")
	for tool, more := range map[string]string{"repair": "file", "verify": "image"} {
		for _, path := range []string{"..", "../repo-next-door", filepath.Join(r.dir, "repo-next-door"), "door", "inner", ".git", "missing"} {
			c.refused(tool, arguments{"repo": path}, "no folder of a repo that the operator allows")
		}
		c.refused(tool, arguments{more: "../paid.yaml"}, more)
	}
	r.must("sh", "-c", "cd repo && rm -r door inner")
	c.refused("repair", arguments{"repo": "reaching"}, "reaches outside the sandbox (with notify)")
	for _, tool := range []string{"repair", "verify"} {
		assert.NotContains(t, c.refused(tool, arguments{"repo": "linked"}, "leads out of the repo"), "private_words")
	}
	c.refused("verify", arguments{"head": "--output=written"}, "names no commit")
	c.refused("status", arguments{"run_id": id, "wait_s": 1e18}, "from 0 to 300")
	require.NoError(t, c.Close(), "it exits 0 when its input ends")
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// listen starts a server on a free port, and gives its URL.
func listen(t *testing.T, server *exec.Cmd) (url string) {
	stderr, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for lines, found := bufio.NewScanner(stderr), false; !found; url, found = strings.CutPrefix(lines.Text(), "mcp: ") {
		require.True(t, lines.Scan(), "it never listened")
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return url
}

func TestMCPOverHTTPKeepsToItsBudget(t *testing.T) {
	goOn := filepath.Join(t.TempDir(), "go-on")
	r := newRig(t, mcpFiles, modeltest.New([]modeltest.Step{{Shell: "touch fixed", Wait: goOn}, {Say: "Done."}, {Hang: true, Times: 9}}))
	terms := []string{"mcp", "--repo", "repo", "-f", "paid.yaml", "--budget", "3"}
	server := r.command(binary, append(terms, "--http", "127.0.0.1:0")...)
	server.Env = append(slices.Clone(r.env), porter.TokenEnv+"=dummy-token")
	url := listen(t, server)
	with := func(token bearer) mcp.Transport {
		return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: token}}
	}
	_, err := connect(t, with("wrong"))
	require.ErrorContains(t, err, "Unauthorized")
	c, err := connect(t, with("dummy-token"))
	require.NoError(t, err)

	for budget, why := range map[any]string{3.01: "has $3.00 left", -1: "from 0 to", 1e300: "from 0 to", 0: "above 0", "NaN": "budget_usd"} {
		c.refused("repair", arguments{"budget_usd": budget}, why)
	}
	// Of five calls at once, to two servers, the budget has room for one.
	second, started := overStdio(t, r.command(binary, terms...)), make(chan string, 5)
	var calls sync.WaitGroup
	for _, c := range []caller{c, second, c, second, c} {
		calls.Go(func() {
			if said, refused := c.try("repair", arguments{"budget_usd": 2}); refused {
				assert.Contains(t, said, "has $1.00 left")
			} else {
				started <- gjson.Get(said, "run_id").Str
			}
		})
	}
	calls.Wait()
	require.Len(t, started, 1)
	id := <-started

	// The run outlives both, and a new server counts it.
	require.NoError(t, second.Close())
	require.NoError(t, errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()))
	c = overStdio(t, r.command(binary, terms...))
	assert.JSONEq(t, `{"budget_usd": 3, "spent_usd": 0, "held_usd": 2, "left_usd": 1, "runs_under_way": 1}`, c.call("runs", nil).Get("budget").Raw)
	assert.Equal(t, gjson.Null, c.call("status", arguments{"run_id": id, "wait_s": 0.2}).Get("outcome").Type)
	require.NoError(t, os.WriteFile(goOn, nil, 0o600))
	ended := c.call("status", arguments{"run_id": id, "wait_s": 120})
	require.Equal(t, "verified", ended.Get("outcome").Str, ended.Raw)
	require.Positive(t, ended.Get("cost_usd").Num)

	// A council is held to what is left, whatever the contract says. With nothing left, only what is free starts.
	review := c.call("verify", arguments{"head": ended.Get("branch").Str, "review": true})
	assert.InDelta(t, 3-ended.Get("cost_usd").Num, review.Get("budget_usd").Num, 1e-9)
	c.refused("repair", nil, "has $0.00 left")
	free := c.call("verify", arguments{"head": ended.Get("branch").Str, "checks": []string{"false"}, "wait_s": 120})
	assert.Equal(t, "blocked", free.Get("verdict").Str, free.Raw)
	assert.Equal(t, "cancelled", c.call("cancel", arguments{"run_id": review.Get("run_id").Str}).Get("outcome").Str)

	// A wait for a run that has lost its worker ends at once, and the run can still be cancelled.
	lost := arguments{"run_id": c.call("repair", arguments{"budget_usd": 0.5}).Get("run_id").Str}
	r.must("sh", "-c", `kill -KILL "$(cat "$0")"`, home.Home(r.home).WorkerLock(lost["run_id"].(string)))
	assert.Contains(t, c.call("status", arguments{"run_id": lost["run_id"], "wait_s": 120}).Get("needs").Str, "proofloop resume")
	assert.Equal(t, "cancelled", c.call("cancel", lost).Get("outcome").Str)
	assert.Zero(t, c.call("runs", nil).Get("budget.held_usd").Num)
}

func TestMCPRefusesBadTerms(t *testing.T) {
	r := newRig(t, mcpFiles, modeltest.New(nil))
	for args, why := range map[string]string{
		"":                                   "not in a git repository",
		"--repo repo/linked":                 "only a part of the repo",
		"--repo repo -f repo/proofloop.yaml": "where callers could change",
		"--repo repo -f missing.yaml":        "read the contract",
		"--repo repo --budget NaN":           "number of dollars",
		"--repo repo --runs 0":               "at least 1",
		"--repo repo --http nowhere":         "HOST:PORT",
		"--repo repo 9000":                   "did you mean --http",
	} {
		var stderr bytes.Buffer
		server := r.command(binary, append([]string{"mcp"}, strings.Fields(args)...)...)
		server.Stderr = &stderr
		stdout, _ := server.Output()
		assert.Equal(t, 2, server.ProcessState.ExitCode(), args)
		assert.Contains(t, stderr.String(), why)
		assert.Empty(t, stdout)
	}
}
