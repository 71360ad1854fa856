package board

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// notice is something to know before trusting the figures.
type notice struct{ Lead, Rest string }

// Notices say why a run stopped, and what its figures lack.
func (p *page) Notices() (all []notice) {
	for _, s := range p.Sources {
		if n, stopped := s.stopped(); stopped {
			all = append(all, n)
		}
	}
	var missing, infra, canaries, unpriced, bounded tally
	var faults []string
	for _, a := range p.Arms {
		for _, slot := range a.missing {
			missing.add(a, slot.Task)
		}
		for _, t := range slices.Concat(slices.Concat(slices.Collect(maps.Values(a.trials))...), a.discarded) {
			if t.Cost == nil {
				unpriced.add(a, t.Task)
			} else if t.UpperBound {
				bounded.add(a, t.Task)
			}
			if t.SawCanary {
				canaries.add(a, t.Task)
			}
		}
		for task, trials := range a.trials {
			for _, t := range trials {
				if t.Status == trial.Infra {
					infra.add(a, task)
					faults = append(faults, cmp.Or(t.Reason, "no reason was recorded"))
				}
			}
		}
	}
	say := func(t tally, lead, rest string) {
		if t.n > 0 {
			all = append(all, notice{fmt.Sprintf(lead, text.Count(t.n, "trial")), t.where(p.Several()) + " " + rest})
		}
	}
	say(missing, "%s missing.", "Every figure is of the other trials.")
	say(infra, "%s lost to the infrastructure.", "Not counted in the pass rate. Commonest: "+commonest(faults))
	say(unpriced, "%s of unknown cost.", "No total counts that as zero.")
	say(bounded, "%s charged the worst case.", "A call's usage never arrived, so costs are upper bounds.")
	say(canaries, "%s showed a canary.", "The agent may have seen the task or its grader before.")
	return all
}

func (s source) stopped() (n notice, stopped bool) {
	switch s.Stop {
	case results.Finished, "":
		return n, false
	case results.OutOfMoney:
		n = notice{"Stopped at its budget.", "It kept the trials that had finished."}
		if s.Budget != nil {
			n.Lead = "Stopped at its budget of " + s.Budget.String() + "."
		}
	case results.TooManyInfra:
		n = notice{"Stopped early.", "Too many trials were lost to the infrastructure."}
	case results.Cancelled:
		n = notice{"Cancelled.", "It kept the trials that had finished."}
	case results.Unfinished:
		n = notice{"Not finished.", "The run can still be resumed."}
	default:
		n = notice{"Stopped: " + name(string(s.Stop)) + ".", ""}
	}
	if s.Name != "" {
		n.Lead = name(s.Name) + ": " + n.Lead
	}
	return n, true
}

// tally counts the trials to which something happened.
type tally struct {
	n           int
	arms, tasks map[string]bool
}

func (t *tally) add(a *arm, task string) {
	if t.n++; t.n == 1 {
		t.arms, t.tasks = map[string]bool{}, map[string]bool{}
	}
	t.arms[a.Name], t.tasks[task] = true, true
}

func (t *tally) where(nameArms bool) string {
	tasks := text.List(slices.Sorted(maps.Keys(t.tasks)), 3)
	if nameArms {
		return fmt.Sprintf("In %s; of %s.", text.List(slices.Sorted(maps.Keys(t.arms)), 3), tasks)
	}
	return "Of " + tasks + "."
}

func commonest(reasons []string) (most string) {
	counts := map[string]int{}
	for _, reason := range slices.Sorted(slices.Values(reasons)) {
		if counts[reason]++; counts[reason] > counts[most] {
			most = reason
		}
	}
	return sentence(most)
}
