package activities

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// RunReviewer has one member of the council read a tree, or the grill the base, in a sandbox that cannot be written
// to. Like any agent, it goes on from its last step if it is run again.
func (a *Activities) RunReviewer(ctx context.Context, task run.AgentTask) (run.Opinion, error) {
	t, err := a.shift(ctx, task)
	if err == nil {
		t.site.Plan.Watched = nil // its prompt is not the one under test
		t.site.Plan.System, err = prompt.Reader(*task.Step)
	}
	if err == nil {
		err = t.workOnTree(ctx)
	}
	if err != nil {
		return run.Opinion{}, a.failure(ctx, err)
	}
	work := t.saved.Work
	opinion := run.Opinion{Spend: work.Spend, Draw: work.Draw, Duration: work.Duration}
	name := run.GrillGate
	if !task.Step.Grills {
		name = t.status.Tactics.Council.Reviewers[task.Step.Reviewer-1].Name
	}
	for _, words := range t.saved.Replies() {
		if opinion.Objections, err = council.Read(name, words, council.Earlier(&t.status, name)); opinion.Objections != nil {
			break
		}
	}
	if t.saved.TimedOut() || t.saved.Crashed() || work.Refused { // its last words may be only what it was reading
		err = errors.New("it did not finish")
	}
	if err != nil { // whatever stood in its way is the likelier cause
		opinion.Unread = text.Line(cmp.Or(strings.Join(work.Notes, "; "), err.Error()), 300)
	}
	return opinion, nil
}
