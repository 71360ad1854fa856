// Package route chooses the rung on which a run begins. It is pure.
package route

import (
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/cluster"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	manyFailures = 5
	wideSpread   = 3
	// enoughRuns is how often a rung must have met such failures before its record counts.
	enoughRuns = 3
	hardest    = 3
)

// Signs are what a reproduction shows.
type Signs struct {
	Failures, Spread int
	Kind             diagnostic.Kind // the hardest of them
}

// Read sums failures up.
func Read(failures []diagnostic.Failure) Signs {
	order := []diagnostic.Kind{diagnostic.Build, diagnostic.Assertion, diagnostic.Crash, diagnostic.Timeout}
	s := Signs{Failures: len(failures), Spread: len(cluster.Group(failures).Units())}
	for _, f := range failures {
		if slices.Index(order, f.Kind) > slices.Index(order, s.Kind) {
			s.Kind = f.Kind
		}
	}
	return s
}

// Difficulty is from 0 to 3. Failures of one difficulty and kind count as alike in a repo's record.
func (s Signs) Difficulty() int {
	points := map[diagnostic.Kind]int{diagnostic.Build: -1, diagnostic.Timeout: 2}[s.Kind]
	if s.Failures >= manyFailures {
		points++
	}
	if s.Spread >= wideSpread {
		points++
	}
	return min(max(points, 0), hardest)
}

func (s Signs) String() string {
	return fmt.Sprintf("%s of the kind %s, in %s", text.Count(s.Failures, "failure"), s.Kind, text.Count(s.Spread, "place"))
}

// Record is how one rung has fared in the repo.
type Record struct {
	Tried, Solved int    // in runs with failures alike
	SolvedThis    string // the run in which it mended this very failure, if that is the latest word on it
}

// Choose takes the record of each rung of a ladder. What the repo has shown outweighs what the signs suggest.
func Choose(s Signs, records []Record) run.Route {
	if i := slices.IndexFunc(records, func(r Record) bool { return r.SolvedThis != "" }); i >= 0 {
		return run.Route{Rung: i + 1, Why: "it mended this same failure in the run " + records[i].SolvedThis}
	}
	top := len(records) - 1
	at := (2*s.Difficulty()*top + hardest) / (2 * hardest)
	why := fmt.Sprintf("%s make a difficulty of %d in %d", s, s.Difficulty(), hardest)
	if i := slices.IndexFunc(records[:at], func(r Record) bool { return r.Tried >= enoughRuns && 3*r.Solved >= 2*r.Tried }); i >= 0 {
		return run.Route{Rung: i + 1, Why: fmt.Sprintf("%s, but it has mended %d of %d such here", why, records[i].Solved, records[i].Tried)}
	}
	for ; at < top && records[at].Tried >= enoughRuns && 5*records[at].Solved <= records[at].Tried; at++ {
		why += fmt.Sprintf("; rung %d has mended only %d of %d such here", at+1, records[at].Solved, records[at].Tried)
	}
	return run.Route{Rung: at + 1, Why: why}
}
