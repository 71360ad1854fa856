package starter

import (
	"context"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) reopenRepair(ctx context.Context, s *run.Status, r run.Revision, o revisionOptions, from origin) (err error) {
	// Its spend was counted as the run ended. It keeps its number, or the next attempt would take its records for its own.
	unfinished, err := agent.Unfinished(ctx, a.store, s)
	if s.Attempts = append(s.Attempts, unfinished...); err != nil {
		return err
	}
	if o.answer != "" {
		if err := a.answerLate(s, r.Signature, o.answer); err != nil {
			return err
		}
	}
	var rungs []run.Rung
	if o.file != "" || len(o.checks) > 0 {
		if rungs, err = a.replan(ctx, s, &r, o, from); err != nil {
			return err
		}
	}
	if err := ladder.Reopen(s, r, rungs); err != nil {
		return fault.BadInput("run %s cannot be reopened: %w", s.ID, err)
	}
	if asks := s.Base != nil && !r.Voids && ladder.Ask(s) != nil; asks && !s.Attended() {
		return fault.BadInput("run %s would be blocked again at once: it needs a terminal, a notify, or for a question --answer", s.ID)
	}
	s.From = ""
	s.From, err = a.store.PutJSON(ctx, s)
	return err
}

// answerLate answers the question on which a run has ended.
func (a *app) answerLate(s *run.Status, signed run.Signature, answer string) (err error) {
	n := len(s.Requests)
	if last := ladder.Latest(s); last.Result != run.NeedsInput || n > 0 && s.Requests[n-1].Attempt == last.N && s.Requests[n-1].Reply != nil {
		return fault.BadInput("run %s has no question to answer", s.ID)
	} else if n == 0 || s.Requests[n-1].Attempt != last.N { // it was never put to anybody
		question := ladder.Question(s)
		question.N, question.AskedAt, question.Deadline, n = n+1, signed.At, signed.At, n+1
		s.Requests = append(s.Requests, question)
	}
	reply := run.Reply{Request: n, Decision: run.Answer, Signature: signed}
	if reply.Text, err = a.words(answer); err != nil {
		return err
	}
	if err := s.Requests[n-1].Fits(reply); err != nil {
		return fault.BadInput("%w", err)
	}
	s.Take(reply)
	return nil
}

// replan stores the plan that a revision gives a run, and gives the rungs that it adds.
func (a *app) replan(ctx context.Context, s *run.Status, r *run.Revision, o revisionOptions, from origin) (rungs []run.Rung, err error) {
	earlier, err := plan.Load(ctx, a.store, s.Plan)
	if err != nil {
		return nil, err
	}
	var p *plan.Plan
	if o.file == "" {
		p, err = earlier.WithChecks(o.checks)
	} else {
		p, rungs, err = a.planOnBase(ctx, s, earlier, r, o, from)
	}
	if err != nil {
		return nil, err
	}
	r.Voids, p.Limits = !p.JudgesLike(earlier), r.Limits
	s.Tactics, s.Grill, s.Oversight, s.Objective = p.Tactics, p.GrillTerms(), p.Oversight(s.Terminal), text.Line(p.Objective, 200)
	s.Estimator = p.EstimatorModel()
	r.Plan, err = a.store.PutJSON(ctx, p)
	return rungs, err
}

// planOnBase plans a contract on the tree that a run began with, whatever has become of the working tree. What
// the contract does not say of limits, the recipe, the ladder, tactics, approvals and notify stays as it is.
func (a *app) planOnBase(ctx context.Context, s *run.Status, earlier *plan.Plan, r *run.Revision, o revisionOptions, from origin) (*plan.Plan, []run.Rung, error) {
	if from.Repo == "" {
		return nil, nil, fault.BadInput("the contract of run %s can be replaced only on the machine that submitted it", s.ID)
	}
	c, err := contract.Read(o.file)
	if err == nil {
		if earlier.Recipe == run.Amend {
			c.Amend(earlier.Objective)
		} else if !c.States("recipe") {
			c.Recipe = contract.Recipe(earlier.Recipe)
		}
		if c.Spec == "" && earlier.Spec != nil && filepath.IsAbs(earlier.Spec.Name) { // as a flag gave it
			c.Spec = earlier.Spec.Name
		}
		err = c.Override(contract.Flags{Checks: o.checks})
	}
	if err != nil {
		return nil, nil, err
	}
	checkout, err := repo.Open(ctx, from.Repo)
	if err != nil {
		return nil, nil, err
	}
	base, err := checkout.Export(ctx, from.BaseCommit)
	if err != nil {
		return nil, nil, err
	}
	defer base.Close()
	request := plan.Request{Contract: c, Repo: checkout, Base: base, Ladder: earlier.InUse()}
	if len(o.checks) > 0 {
		request.CheckDir = earlier.CheckDir()
	}
	r.Limits = plan.Stated(o.limits, plan.Stated(c.Limits, s.Limits))
	p, _, err := a.build(ctx, request, false)
	if err != nil {
		return nil, nil, err
	}
	rungs, err := p.Succeed(earlier, c)
	return p, rungs, err
}
