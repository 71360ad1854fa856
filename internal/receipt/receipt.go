// Package receipt signs what a run showed: a DSSE envelope around an in-toto statement about one
// tree. A valid receipt proves what was recorded and by whose key. It is not a pass: a run that was
// blocked has one too.
package receipt

import (
	"cmp"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Receipt is the statement's predicate. Its text is as repos and agents wrote it, and is not safe to show.
type Receipt struct {
	Version   int       `json:"version"`
	RunID     string    `json:"run_id"`
	Objective string    `json:"objective"`
	StartedAt time.Time `json:"started_at"`
	run.Ending
	Verdict run.Nullable[string] `json:"verdict"`            // null for a repair
	Review  *run.Review          `json:"review,omitempty"`   // nil for a repair
	Of      string               `json:"trial_of,omitempty"` // the benchmark that it is a trial of

	BaseTree string               `json:"base_tree"`
	Tree     run.Nullable[string] `json:"tree"`    // null: there is no candidate
	Attempt  int                  `json:"attempt"` // whose gates judged Tree; zero: none did
	Branch   run.Nullable[string] `json:"branch"`

	Contract run.Nullable[store.Digest] `json:"contract_sha256"` // null: there was no file
	Plan     store.Digest               `json:"plan_sha256"`
	Image    Image                      `json:"image"`
	Services []Image                    `json:"services,omitempty"`
	Checks   []Check                    `json:"checks"`
	Inputs   run.Nullable[store.Digest] `json:"inputs_sha256"`
	GatesOff []string                   `json:"gates_off"`

	// Expected is the content of Expectations, for a reader who has no store.
	Expected     []Expectation              `json:"expectations"`
	Expectations run.Nullable[store.Digest] `json:"expectations_sha256"`

	Recipe   run.Recipe   `json:"recipe,omitempty"`
	Stages   []run.Stage  `json:"phases,omitempty"`
	Grilling *run.Opinion `json:"grilling,omitempty"`
	Tactics  run.Tactics  `json:"tactics,omitzero"`
	Attempts []Attempt    `json:"attempts"`
	run.Spend
	Elapsed run.Seconds `json:"elapsed_s"`
	// Effort is nil in a receipt of an earlier release. Estimation is what the contract's estimator said, and cost.
	Effort     *effort.Estimate `json:"effort_estimate"`
	Estimation *run.Estimation  `json:"estimation,omitempty"`
	// Requests and Revisions are what people were asked, and have changed.
	Requests  []run.Request  `json:"requests,omitempty"`
	Revisions []run.Revision `json:"revisions,omitempty"`
	Waivers   []Waiver       `json:"waivers"`
	NotShown  []string       `json:"not_shown"`
}

// Image is a container image, as it was named and as it was resolved.
type Image struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// Check is a command that judged the run's trees.
type Check struct {
	Kind    string       `json:"kind"` // visible, suite or hidden
	Name    string       `json:"name"`
	Run     string       `json:"run"`
	Dir     string       `json:"dir"`
	Overlay store.Digest `json:"overlay_sha256,omitempty"`
}

// Expectation is one thing that had to be seen.
type Expectation struct {
	Subject string `json:"subject"`
	Before  string `json:"before"`
	After   string `json:"after"`
	Source  string `json:"source"`
}

// Attempt is an attempt with the calls that its gateway really made.
type Attempt struct {
	run.Attempt
	Calls run.Calls `json:"calls"`
	// Progress is whether the run went on from its tree. A receipt of an earlier release does not say.
	Progress *bool `json:"progress,omitempty"`
}

// unfinished is the result of an attempt that broke off with nothing to judge. It may have cost money.
const unfinished run.Result = "unfinished"

// Waiver is a person's word that a finding may stand. It changes no result.
type Waiver struct {
	Finding string    `json:"finding"`
	Tree    string    `json:"tree"`
	Name    string    `json:"name"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}

// Finding is a finding with its gate and its waivers.
type Finding struct {
	evidence.Finding
	Gate    string
	Waivers []Waiver
}

// Subject is the tree that the receipt is about: the candidate, or the base where there is none.
func (r *Receipt) Subject() string { return cmp.Or(r.Tree.V, r.BaseTree) }

// Candidate is the change that the receipt is about, if there is one.
func (r *Receipt) Candidate() (candidate tree.Candidate, ok bool) {
	if r.Review != nil {
		return r.Review.Candidate, true
	}
	return r.attempt().Candidate(), r.Attempt > 0
}

// Gates are the records of the attempt that the receipt is about.
func (r *Receipt) Gates() []evidence.Record { return r.attempt().Gates }

func (r *Receipt) attempt() Attempt {
	if i := slices.IndexFunc(r.Attempts, func(a Attempt) bool { return a.N == r.Attempt }); i >= 0 {
		return r.Attempts[i]
	}
	return Attempt{}
}

// Findings are those on the receipt's tree, the gravest first.
func (r *Receipt) Findings() (findings []Finding) {
	for _, record := range r.Gates() {
		for _, found := range record.Findings {
			others := func(w Waiver) bool { return w.Finding != found.ID || w.Tree != record.Tree }
			findings = append(findings, Finding{found, record.Name, slices.DeleteFunc(slices.Clone(r.Waivers), others)})
		}
	}
	rank := map[evidence.Weight]int{evidence.Doubt: 1, evidence.Note: 2}
	slices.SortStableFunc(findings, func(a, b Finding) int { return rank[a.Weight] - rank[b.Weight] })
	return findings
}
