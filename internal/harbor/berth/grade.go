package berth

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Grade sums up a trial after the step that gave v, or is nil if another step follows. Its reward is
// Harbor's, which leaves out steps that were never graded; but it passes only if none was.
func Grade(task *harbor.Task, earlier []map[string]float64, v Verdict) *run.Grade {
	n := len(earlier)
	step, last := task.Steps[n], n == len(task.Steps)-1
	if !last && v.Rewards != nil && step.Clears(v.Rewards) {
		return nil
	}
	g := &run.Grade{GradedIn: v.GradedIn, Rewards: task.Rewards(append(slices.Clip(earlier), v.Rewards))}
	if reward, given := harbor.Reward(g.Rewards); given {
		g.Reward = &reward
	}
	switch {
	case v.Rewards == nil:
		g.Reason = v.Reason
	case !last:
		g.Reason = "it gave " + listed(v.Rewards) + ", which is below its min_reward"
	default:
		if g.Passed = harbor.Passes(g.Rewards); !g.Passed {
			g.Reason = text.Line("the verifier gave "+listed(g.Rewards), 400)
		}
		return g
	}
	if step.Name != "" {
		g.Reason = "in the step " + step.Name + ", " + g.Reason
	}
	g.Reason = text.Line(g.Reason, 400)
	return g
}

func listed(rewards map[string]float64) string {
	if len(rewards) == 0 {
		return "no reward"
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(rewards)) {
		parts = append(parts, fmt.Sprintf("%s %g", key, rewards[key]))
	}
	return strings.Join(parts, ", ")
}
