package board

import (
	"slices"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/trial"
)

// colours is how many the style sheet has for arms. No arm is known by its colour alone.
const colours = 6

// arm is all that a file has of one set-up.
type arm struct {
	score.Arm // under the name that the page gives it
	Spec      results.Arm
	Colour    int

	perTask   int
	trials    map[string][]*trial.Trial // by task, in order; a task with none has a key too
	discarded []*trial.Trial
	missing   []trial.Slot
}

func armOf(f *results.File, key, shown string) *arm {
	a := &arm{perTask: f.PerTask, trials: map[string][]*trial.Trial{}}
	if i := slices.IndexFunc(f.Summary, func(s score.Arm) bool { return s.Name == key }); i >= 0 {
		a.Arm = f.Summary[i]
	}
	if i := slices.IndexFunc(f.Arms, func(s results.Arm) bool { return s.Name == key }); i >= 0 {
		a.Spec = f.Arms[i]
	}
	a.Name = name(shown)
	for _, task := range f.Tasks {
		a.trials[task.Name] = nil
	}
	for _, t := range within(f.Trials, key) {
		a.trials[t.Task] = append(a.trials[t.Task], t)
	}
	a.discarded = within(f.Discarded, key)
	for _, slot := range f.Missing {
		if slot.Arm == key {
			a.missing = append(a.missing, slot)
		}
	}
	return a
}

func within(trials []trial.Trial, arm string) (own []*trial.Trial) {
	for i := range trials {
		if trials[i].Arm == arm {
			own = append(own, &trials[i])
		}
	}
	slices.SortStableFunc(own, byNumber)
	return own
}

func (a *arm) incomplete() bool { return len(a.missing) > 0 || a.Overall.Infra > 0 }

// scripted means that its agent talks to no model, so that no transcript is to be expected.
func (a *arm) scripted() bool { return a.Spec.Agent == "oracle" || a.Spec.Agent == "nop" }
