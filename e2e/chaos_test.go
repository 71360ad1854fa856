package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/modeltest"
)

var (
	chaosSeed  = flag.Uint64("chaos.seed", 1, "chooses what TestChaos kills, and when")
	chaosKills = flag.Int("chaos.kills", 0, "how many kills it makes, at least; by default, as many as one run of each kind takes")
)

const (
	chaosBudget = 5.0
	callCost    = modeltest.OutputTokens * 10 / 1e6
	// killsInARun is below the twelve tries of an activity, since all of them could fall on one.
	killsInARun = 8
	// inFlight is how long after its question a call may still be unsaved, on a busy machine.
	inFlight = thinking + 2*time.Second
)

const chaosFiles = `
-- repair.yaml --
checks: {visible: [{run: test -e fixed}], suite: false}
ladder: [{model: anthropic/cheap}]
limits: {budget_usd: 5}
prices: {anthropic/cheap: {input: 0, output: 10}}
-- bench.yaml --
tasks: [loop, in]
trials: 2
concurrency: 2
budget_usd: 5
ladder: [{model: anthropic/cheap}]
prices: {anthropic/cheap: {input: 0, output: 10}}
-- optimize.yaml --
held_in: [in]
held_out: [out]
prompt: prompt.md
policy: band
rounds: 1
trials: 2
budget_usd: 5
ladder: [{model: anthropic/cheap}]
proposer: {model: anthropic/cheap}
prices: {anthropic/cheap: {input: 0, output: 10}}
-- prompt.md --
Do the task.
-- loop/whole/task.yaml --
repo: ../../repo
checks: {visible: [{run: test -e fixed}], suite: false}
grader: {run: test -e fixed}
-- in/first/task.yaml --
repo: ../../repo
objective: Mend this.
grader: {run: test -e thorough}
-- out/second/task.yaml --
repo: ../../repo
objective: Mend that.
grader: {run: test -e thorough}
-- repo/README --
`

// ordeal is one kind of run, and what it must come to however it is treated.
type ordeal struct {
	name, command string
	pace          time.Duration // the longest between two kills
	check         func(c *chaos, result gjson.Result) (agents int)
}

var ordeals = []ordeal{
	{"repair", "repair -f repair.yaml --repo repo --id fix", 1500 * time.Millisecond, func(c *chaos, result gjson.Result) int {
		require.Equal(c, `["verified",1]`, result.Get("[outcome,attempts.#]").Raw)
		require.Equal(c, "main\nproofloop/fix\n", string(c.must("git", "-C", "repo", "branch", "--format=%(refname:short)")))
		require.Equal(c, "fixed\none\ntwo\n", string(c.must("git", "-C", "repo", "log", "--format=", "--name-only", "main..proofloop/fix")))
		c.must(binary, "receipt", "verify", result.Get("receipt").Str, "--repo", "repo", "--commit", "proofloop/fix")
		return 1
	}},
	{"benchmark", "bench run -f bench.yaml --out results.json", 2500 * time.Millisecond, func(c *chaos, result gjson.Result) int {
		require.Equal(c, `["finished",4,["whole","whole"],["first","first"]]`,
			result.Get(`[stop_reason,trials.#,trials.#(status=="pass")#.task,trials.#(status=="fail")#.task]`).Raw)
		c.must(binary, "bench", "verify", "results.json")
		return 4
	}},
	{"optimisation", "optimize -f optimize.yaml", 6 * time.Second, func(c *chaos, result gjson.Result) int {
		require.Equal(c, `["rounds_complete",["keep"],1,true]`, result.Get("[stop_reason,rounds.#.decision,gain.gain,audit.passed]").Raw)
		require.Equal(c, "[]", result.Get("sweeps.#(unscored>0)#").Raw)
		return int(result.Get("audit.trials").Int()) + 1
	}},
}

// TestChaos kills workers, servers and containers at random. `make chaos` is the long version.
func TestChaos(t *testing.T) {
	t.Parallel()
	kills, runs, again := map[string]int{}, 0, 0
	total := func() (n int) {
		for count := range maps.Values(kills) {
			n += count
		}
		return n
	}
	for ; runs < len(ordeals) || total() < *chaosKills; runs++ {
		o := ordeals[runs%len(ordeals)]
		t.Run(fmt.Sprint(runs+1, "-", o.name), func(t *testing.T) {
			model := &tirelessModel{}
			c := &chaos{rig: newRig(t, chaosFiles, model), model: model, random: rand.New(rand.NewPCG(*chaosSeed, uint64(runs))), kills: kills}
			result := c.endure(o)
			again += c.settle(result, o.check(c, result))
		})
	}
	require.Positive(t, total())
	t.Logf("seed %d: %d kills %v in %d runs; %d calls in flight were bought again", *chaosSeed, total(), kills, runs, again)
}

// chaos is one run, and what is done to it.
type chaos struct {
	*rig
	model  *tirelessModel
	random *rand.Rand
	kills  map[string]int
	cuts   []time.Time // when its worker or its server was killed
}

// process is a command at work.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

func (c *chaos) start(command string) *process {
	if id := gjson.GetBytes(c.must(binary, "runs", "--json"), "0.run_id").Str; id != "" && !strings.HasPrefix(command, "bench") {
		command = "resume " + id // a benchmark is given its own command again, which users may do as well
	}
	w := &process{Cmd: c.command(binary, append(strings.Fields(command), "--json")...), exited: make(chan struct{})}
	w.Stdout, w.Stderr = &w.stdout, &w.stderr
	require.NoError(c, w.Start())
	go func() { _ = w.Wait(); close(w.exited) }()
	c.Cleanup(func() { _ = w.Process.Kill() })
	return w
}

// endure gives the result of a run that has been through its kills.
func (c *chaos) endure(o ordeal) gjson.Result {
	w := c.start(o.command)
	for made := 0; ; {
		wait, victim, which := time.Duration(c.random.Int64N(int64(o.pace))), c.random.IntN(5), c.random.Int()
		if made == killsInARun {
			wait = 10 * time.Minute
		}
		select {
		case <-w.exited:
			require.True(c, w.ProcessState.Success(), "%s\n%s", &w.stderr, &w.stdout)
			return gjson.ParseBytes(w.stdout.Bytes())
		case <-time.After(wait):
			require.Less(c, made, killsInARun, "the run hangs")
		}
		killed := "worker"
		switch victim {
		case 0, 1:
			_, c.cuts = w.Process.Kill(), append(c.cuts, time.Now())
			<-w.exited
			c.Log(w.stderr.String())
			w = c.start(o.command)
		case 2:
			killed = c.killServer()
		default:
			killed = c.killContainer(which)
		}
		if killed != "" {
			c.Logf("killed the %s after %s", killed, wait)
			c.kills[killed], made = c.kills[killed]+1, made+1
		}
	}
}

func (c *chaos) killServer() string {
	info, running := localserver.Server{Home: home.Home(c.home)}.Find()
	if !running || syscall.Kill(info.PID, syscall.SIGKILL) != nil {
		return ""
	}
	c.cuts = append(c.cuts, time.Now())
	return "server"
}

func (c *chaos) killContainer(which int) string {
	ids := strings.Fields(string(c.must("docker", "ps", "--quiet", homeFilter(c.home))))
	if len(ids) == 0 || c.command("docker", "kill", ids[which%len(ids)]).Run() != nil {
		return ""
	}
	return "container"
}

// settle checks the bill and the engine, and counts the calls that were bought again.
func (c *chaos) settle(result gjson.Result, expected int) int {
	again, agents, err := c.model.audit()
	require.NoError(c, err)
	require.Equal(c, expected, agents, "no trial is bought twice")
	for _, call := range again {
		cut := slices.ContainsFunc(c.cuts, func(at time.Time) bool { return at.Sub(call.asked).Abs() < inFlight })
		require.True(c, cut, "step %d of conversation %d was bought again, and was not in flight at any kill", call.step, call.conversation)
	}
	cost := result.Get("cost_usd").Float()
	require.GreaterOrEqual(c, cost+1e-9, float64(len(c.model.calls))*callCost, "every call is counted")
	require.LessOrEqual(c, cost, chaosBudget)
	require.EqualValues(c, 1, gjson.GetBytes(c.must(binary, "runs", "--json"), "#").Int())
	require.Eventually(c, func() bool { // the engine may still be removing one
		left, err := output("docker", "ps", "--all", "--quiet", homeFilter(c.home))
		return err == nil && left == ""
	}, time.Minute, 200*time.Millisecond, "a container is left")
	return len(again)
}
