package receipt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/run"
)

// generalLimits hold for every run.
var generalLimits = []string{
	"Checks show only what they test: not that the change is correct elsewhere, secure or well made.",
	"Code under test shares a process with its test runner, so a false pass is hard to forge and not impossible.",
	"The evidence is for this one tree in this one image. A merge, a rebase or another platform needs its own.",
	"The machine that ran the checks is trusted, and whoever holds its key can sign anything.",
}

// notShown lists what a reader might take the receipt to show and it does not, the particular first.
func (r *Receipt) notShown() (limits []string) {
	add := func(format string, names []string) {
		if len(names) > 0 {
			limits = append(limits, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	if r.Tree.V == "" {
		limits = append(limits, "No candidate was kept, so this is about the base and certifies no change.")
	}
	add("The contract turned these gates off: %s.", r.GatesOff)
	skipped, unreached := r.absentGates()
	add("These gates were never reached: %s.", unreached)
	add("These gates were skipped, and show nothing: %s.", skipped)
	if len(r.Checks) > 0 && !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Kind == "hidden" }) {
		limits = append(limits, "There were no hidden checks: the change's author could read every check that judged it.")
	}
	for _, record := range r.Gates() {
		for _, limit := range record.NotShown {
			if !slices.Contains(limits, limit) {
				limits = append(limits, limit)
			}
		}
	}
	if r.Recipe == run.Heal && r.Tactics.Council == nil {
		limits = append(limits, "The contract has no council, so no reviewer looked for changed behaviour.")
	}
	if n := r.attempt().Checkpoints; n > 1 {
		limits = append(limits, fmt.Sprintf("The checks judged %d checkpoints of this attempt, so its agent had as many chances at them.", n))
	}
	if r.UpperBound {
		limits = append(limits, "The usage of some model calls never arrived, so the cost is an upper bound.")
	}
	return append(limits, generalLimits...)
}

// absentGates names the gates that are not turned off and yet say nothing of the receipt's tree.
func (r *Receipt) absentGates() (skipped, unreached []string) {
	records := r.Gates()
	for _, record := range records {
		if record.Result == evidence.Skipped && !slices.Contains(r.GatesOff, record.Name) {
			skipped = append(skipped, record.Name)
		}
	}
	for _, g := range gate.All {
		recorded := slices.ContainsFunc(records, func(record evidence.Record) bool { return record.Name == g.Name })
		if r.Tree.V != "" && !recorded && !slices.Contains(r.GatesOff, g.Name) {
			unreached = append(unreached, g.Name)
		}
	}
	return skipped, unreached
}
