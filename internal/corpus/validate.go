package corpus

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trial"
)

// Validating makes a benchmark one that tries each task once with its solution and once with nothing.
func Validating(b *contract.Benchmark) {
	b.Trials, b.Setup, b.Budget, b.MaxInfraRate = 1, contract.Setup{}, nil, new(contract.Share(1))
	b.Arms = nil
	for _, agent := range []string{contract.Oracle, contract.Nop} {
		b.Arms = append(b.Arms, contract.Arm{Name: agent, Setup: contract.Setup{Ladder: []contract.Rung{{Agent: agent}}}})
	}
}

// Soundness is whether a task tells a solution from doing nothing.
type Soundness struct {
	Task     string   `json:"task"`
	Valid    bool     `json:"valid"`
	Problems []string `json:"problems"`
}

// Validate judges each task by the trials of a Validating benchmark.
func Validate(facts results.Facts, unfit []Problem) []Soundness {
	tried := map[trial.Slot]trial.Trial{}
	for _, t := range facts.Trials {
		tried[t.Slot] = t
	}
	all := []Soundness{}
	for _, p := range unfit {
		all = append(all, Soundness{Task: p.Task, Problems: strings.Split(p.Reason, "\n")})
	}
	for _, task := range facts.Tasks {
		problems := problemsOf(tried[trial.Slot{Arm: contract.Oracle, Task: task.Name, Trial: 1}], tried[trial.Slot{Arm: contract.Nop, Task: task.Name, Trial: 1}])
		all = append(all, Soundness{task.Name, len(problems) == 0, problems})
	}
	slices.SortFunc(all, func(a, b Soundness) int { return cmp.Compare(a.Task, b.Task) })
	return all
}

func problemsOf(solved, idle trial.Trial) []string {
	problems := []string{}
	add := func(t trial.Trial, problem string) {
		problems = append(problems, problem+" (see `proofloop logs "+t.RunID+"`)")
	}
	for _, t := range []trial.Trial{solved, idle} {
		switch t.Status {
		case "":
			return []string{"it was not tried"}
		case trial.Infra:
			return []string{"it could not be run: " + t.Reason}
		}
	}
	if solved.Status != trial.Pass {
		why := solved.Reason
		if slices.ContainsFunc(solved.Steps, func(s trial.Step) bool { return s.Result == string(run.Rejected) }) {
			why += "; the loop rejected it, for changing what judges it"
		}
		add(solved, "the solution fails: "+why)
	}
	for _, mark := range solved.Rubric {
		if mark.Blocker && !mark.Passed && solved.Status == trial.Pass {
			add(solved, "the solution fails the rubric's blocker "+mark.Name)
		}
	}
	if idle.Status == trial.Pass {
		add(idle, "doing nothing passes")
	}
	return problems
}
