// Package memory keeps what runs have learnt of a repo, for later runs to take as advice.
//
// An entry is made only of what the run's own agents were told or did, so it has nothing of a hidden check.
// No gate ever reads one.
package memory

import (
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/route"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	// Age is how long an entry counts. By then gc may take it.
	Age = 30 * 24 * time.Hour

	mostApproaches = 4
	diffBytes      = 1500
)

// Entry is what one run leaves.
type Entry struct {
	Version int       `json:"version"`
	Run     string    `json:"run_id"`
	At      time.Time `json:"at"`
	Failure
	Rejected []Approach `json:"rejected"`
	Fix      *Approach  `json:"fix"`    // nil: none was verified
	Failed   []string   `json:"failed"` // the rungs that were tried in vain
	Solver   string     `json:"solved_by,omitempty"`
	Cost     money.USD  `json:"cost_usd"`
}

// Failure is what a run set out to mend.
type Failure struct {
	// Fingerprints has one for each test that failed, or for the output of a check that names none.
	Fingerprints []string        `json:"fingerprints"`
	Kind         diagnostic.Kind `json:"kind"`
	Difficulty   int             `json:"difficulty"`
}

// Approach is a change that was tried.
type Approach struct {
	Change  string `json:"change"` // the same for the same files, whatever the base
	Account string `json:"account,omitempty"`
	Diff    string `json:"diff"`
}

// Identify gives what entries are matched by.
func Identify(failures []diagnostic.Failure, checks []plan.Check) Failure {
	const most = 200
	commands := map[string]string{}
	for _, check := range checks {
		commands[check.Name] = check.Run
	}
	signs := route.Read(failures)
	f := Failure{Kind: signs.Kind, Difficulty: signs.Difficulty()}
	for _, failure := range failures[:min(len(failures), most)] {
		what := failure.Test + "\n" + failure.Error
		if failure.Test == "" {
			what = failure.Unit + "\n" + commands[failure.Check] + "\n" + failure.Excerpt
		}
		f.Fingerprints = append(f.Fingerprints, diagnostic.Fingerprint([]byte(what)))
	}
	f.Fingerprints = slices.Compact(slices.Sorted(slices.Values(f.Fingerprints)))
	return f
}

// name tells a rung from any other, wherever on a ladder it stands.
func name(r plan.Rung) string {
	var parts []string
	for _, hand := range plan.Hands([]plan.Rung{r}, nil) {
		parts = append(parts, hand.Agent, hand.Model, hand.Run)
	}
	return text.Line(r.Agent+" "+r.Model, 100) + " " + plan.Hash(parts)[:8]
}

// Remember keeps the entry of a run that has its outcome.
func Remember(ctx context.Context, to *store.Store, p *plan.Plan, s *run.Status, now time.Time) error {
	e := Entry{Version: run.Version, Run: s.ID, At: now, Rejected: []Approach{}, Failed: []string{}, Cost: s.Cost}
	source, err := tree.Open(ctx, to, p.Base)
	if err == nil {
		err = to.GetJSON(ctx, s.Base.Failure, &e.Failure)
	}
	if err != nil {
		return err
	}
	if best, _ := ladder.Best(s); s.Outcome.V == run.Verified {
		if e.Fix, err = approach(ctx, source, best); err != nil {
			return err
		}
		e.Solver = name(p.Ladder[best.Rung-1])
	}
	for _, a := range slices.Backward(s.Attempts) {
		rung := name(p.Ladder[a.Rung-1])
		if a.Void || a.Uncounted && !a.Borrows() || a.Outrun || a.Refused || a.Result == run.Accepted || a.Result == run.NeedsInput {
			continue
		}
		if rung != e.Solver && !slices.Contains(e.Failed, rung) && !p.Ladder[a.Rung-1].ReadOnly {
			e.Failed = append(e.Failed, rung)
		}
		// Neither a part of a fix, nor a cheat, which is best not shown to anybody.
		if _, refused := a.Blocker(); refused && a.Result == run.NotAccepted && a.Cluster == 0 && len(e.Rejected) < mostApproaches {
			rejected, err := approach(ctx, source, a)
			if err != nil {
				return err
			}
			e.Rejected = append(e.Rejected, *rejected)
		}
	}
	return to.Save(ctx, folder(p, s.Of)+"/"+s.ID+".json", e)
}

func approach(ctx context.Context, source *tree.Source, a run.Attempt) (*Approach, error) {
	diff, err := source.Diff(ctx, source.Base.Unchanged(), a.Candidate(), "--unified=1")
	return &Approach{Change: plan.Hash(a.Change)[:16], Account: text.Line(a.Claim.Reason, 400), Diff: text.Safe(text.Clip(string(diff), diffBytes))}, err
}

// folder keeps the trials of a benchmark from any run but each other.
func folder(p *plan.Plan, benchmark string) string {
	return "memory/" + plan.Hash([]string{p.Memory, benchmark})[:16]
}
