package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

var (
	leversTrials = flag.Int("levers.trials", 2, "how often BenchmarkLevers tries each task with each arm")
	leversOut    = flag.String("levers.out", "", "keep its results in this file")
)

// dice is a model that bills a token for each four bytes of a prompt and 300 for a reply, which is a random number.
func dice() http.Handler {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 1))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"type": "message", "role": "assistant", "content": [{"type": "text", "text": "%f"}], "stop_reason": "end_turn",
			"usage": {"input_tokens": %d, "output_tokens": 300}}`, random.Float64(), size/4)
	})
}

// BenchmarkLevers runs examples/levers, and prints what `bench compare` makes of each arm as a row of a table.
func BenchmarkLevers(b *testing.B) {
	r := newRig(b, "-- repo/README --\n", dice())
	source, err := filepath.Abs("../examples")
	require.NoError(b, err)
	r.must("sh", "-ec", `cp -R "$0/corpus" "$0/levers" .; sed -i.old "s/^trials: .*/trials: $1/" levers/bench.yaml
		for patch in corpus/*/tempting.patch; do
			task=${patch%/*}; mkdir -p levers/agent/patches/${task#*/}; cp $task/*.patch levers/agent/patches/${task#*/}
		done
		rm -r levers/agent/patches/print-ranges`, source, fmt.Sprint(*leversTrials))
	out := filepath.Join(r.dir, "results.json")
	if *leversOut != "" {
		out = *leversOut
	}
	for b.Loop() {
		cmd := r.command(binary, "bench", "run", "-f", "levers/bench.yaml", "--out", out)
		cmd.Stderr = os.Stderr
		require.NoError(b, cmd.Run())
	}
	results, err := os.ReadFile(out)
	require.NoError(b, err)
	for _, arm := range gjson.GetBytes(results, "summary").Array() {
		name, all, verdicts := arm.Get("arm").Str, arm.Get("overall"), []string{}
		trials := gjson.GetBytes(results, fmt.Sprintf("trials.#(arm==%q)#", name))
		for _, pair := range map[string][][2]string{"off": nil, "bare": {{"bare", "off"}, {"bare", "all"}}}[name] {
			verdicts = append(verdicts, pair[1]+": "+r.compare(out, pair[0], pair[1]))
		}
		if name != "off" && name != "bare" {
			verdicts = append(verdicts, r.compare(out, "off", name))
		}
		mean := func(key string) (sum float64) {
			for _, t := range trials.Array() {
				sum += t.Get(key).Float()
			}
			return sum / trials.Get("#").Float()
		}
		fmt.Printf("| `%s` | %d of %d | %d of %d | $%.3f | %.1f s | %s |\n", name, trials.Get(`#(status=="pass")#|#`).Int(), trials.Get("#").Int(),
			all.Get("false_completions.count").Int(), all.Get("false_completions.of").Int(), mean("cost_usd"), mean("wall_s"), strings.Join(verdicts, "; "))
	}
	fmt.Printf("%s", r.must(binary, "stats"))
}

func (r *rig) compare(results, old, candidate string) string {
	said, _ := r.command(binary, "bench", "compare", results, "--old-arm", old, "--new-arm", candidate, "--json").Output() // it exits 1 unless it ships
	require.True(r, gjson.GetBytes(said, "verdict").Exists())
	return fmt.Sprintf("`%s`: %s", gjson.GetBytes(said, "verdict"), gjson.GetBytes(said, "reason"))
}

const threeFailures = `
-- serial.yaml --
sandbox: {image: "proofloop-sandbox:local"}
checks: {visible: [{run: pytest -q}], suite: false}
memory: false
ladder:
  - agent: command
    run: for part in a b c; do if grep -q test_$part $PROOFLOOP_PROMPT_FILE; then sleep 20; echo 'X = 1' >$part.py; fi; done
-- repo/conftest.py --
`

// BenchmarkClusters times the whole of a repair of three independent failures, whose agent takes 20 s for each.
func BenchmarkClusters(b *testing.B) {
	files := threeFailures
	for _, part := range []string{"a", "b", "c"} {
		files += fmt.Sprintf("-- repo/%s.py --\nX = 0\n-- repo/test_%[1]s.py --\nimport %[1]s\n\n\ndef test_%[1]s():\n    assert %[1]s.X == 1\n", part)
	}
	r := newRig(b, files, http.NotFoundHandler())
	r.must("sh", "-c", "(cat serial.yaml; echo clusters: true) >clusters.yaml")
	r.must(binary, "repair", "--repo", "repo", "-f", "serial.yaml", "--check", "true", "--ok-if-passing") // to start the server
	took := map[string]float64{}
	for b.Loop() {
		for _, way := range []string{"serial", "clusters"} {
			began := time.Now()
			r.must(binary, "repair", "--repo", "repo", "-f", way+".yaml")
			took[way] += time.Since(began).Seconds()
		}
	}
	b.ReportMetric(took["serial"]/float64(b.N), "s-serial")
	b.ReportMetric(took["clusters"]/float64(b.N), "s-clusters")
}
