package brief

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/study"
)

// Cause is whether the signals that a rationale cites show the pattern that it claims.
type Cause string

// Unknown is for a rationale that claims no known pattern, or cites no signal that it was given.
const (
	Matched      Cause = "matched"
	Contradicted Cause = "contradicted"
	Unknown      Cause = "unknown"
)

// Attribution is how a rationale fared on held-in. It holds none of the proposer's own words.
type Attribution struct {
	Fixed       []string `json:"predicted_fixes_that_came_true"`
	Broken      []string `json:"risks_that_came_true"`
	Unpredicted []Flip   `json:"unpredicted_flips"`
	Cause       Cause    `json:"cited_signal_against_cause"`
}

// Attribute scores a rationale by what each held-in task usually did before the candidate, and under it.
func Attribute(r Rationale, given *Evidence, names []string, before, after study.Marks) Attribution {
	a := Attribution{Fixed: []string{}, Broken: []string{}, Unpredicted: []Flip{}, Cause: cause(r, given)}
	for i, name := range names {
		named := func(tasks list) bool { return slices.Contains(tasks, name) || slices.Contains(tasks, "failure/"+name) }
		switch from, to := outcomes[before[i]], outcomes[after[i]]; {
		case to == "" || to == from:
		case after[i] == study.Passed && named(r.Fixes):
			a.Fixed = append(a.Fixed, name)
		case after[i] == study.Failed && named(r.Risks):
			a.Broken = append(a.Broken, name)
		case from != "":
			a.Unpredicted = append(a.Unpredicted, Flip{Task: name, From: from, To: to})
		}
	}
	return a
}

func cause(r Rationale, given *Evidence) Cause {
	shows := map[string][]Pattern{}
	for _, f := range given.Failures {
		if shows[f.ID] = []Pattern{f.Class}; len(f.ToolFailures) > 0 {
			shows[f.ID] = append(shows[f.ID], ToolFailure)
		}
	}
	for _, c := range given.ToolFailures {
		shows[c.ID] = []Pattern{ToolFailure}
	}
	if changes := given.Changes; changes != nil {
		for _, flip := range slices.Concat(changes.LastKept, changes.Previous) {
			if shows[flip.ID] = []Pattern{""}; flip.To == outcomes[study.Failed] {
				shows[flip.ID] = []Pattern{Regression}
			}
		}
	}
	var cited []Pattern
	for _, id := range r.Evidence {
		cited = append(cited, shows[id]...)
	}
	switch claimed := Pattern(strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(r.Pattern))); {
	case len(cited) == 0 || !slices.Contains(patterns, claimed):
		return Unknown
	case slices.Contains(cited, claimed):
		return Matched
	default:
		return Contradicted
	}
}

// confine drops the tasks that are no longer addressable.
func (a *Attribution) confine(addressable func(task string) bool) {
	gone := func(task string) bool { return !addressable(task) }
	a.Fixed, a.Broken = slices.DeleteFunc(a.Fixed, gone), slices.DeleteFunc(a.Broken, gone)
	a.Unpredicted = slices.DeleteFunc(a.Unpredicted, func(f Flip) bool { return gone(f.Task) })
}
