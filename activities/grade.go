package activities

import (
	"context"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Grade has a repo task's grader score the tree that a trial ended with, in a sandbox of its own.
func (a *Activities) Grade(ctx context.Context, task run.GradeTask) (grade run.Grade, err error) {
	err = a.check(ctx, task.Task, func(ctx context.Context, site *workspace.Site) error {
		c, err := a.caseOf(ctx, site, task.Candidate, task.Baseline)
		if err != nil {
			return err
		}
		if grade, err = gate.Grade(ctx, c); err == nil {
			grade.SawCanary, err = a.sawCanary(ctx, task.Task, c.Change, site.Plan.Grader.Canaries)
		}
		return err
	})
	return grade, err
}

// sawCanary looks for a text that only the grader's files have, in the change and in every transcript.
func (a *Activities) sawCanary(ctx context.Context, task run.Task, change tree.Files, canaries []string) (bool, error) {
	for n := 1; n <= task.Attempt && len(canaries) > 0; n++ {
		saved, err := agent.LoadCheckpoint(ctx, a.Store, task.Run, n)
		if err != nil {
			return false, err
		}
		if words := saved.Words(); slices.ContainsFunc(canaries, func(canary string) bool { return strings.Contains(words, canary) }) {
			return true, nil
		}
	}
	return slices.ContainsFunc(canaries, change.Hold), nil
}
