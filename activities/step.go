package activities

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/harbor/berth"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// RunStep runs one step of a Harbor task: it readies the container, runs the agent, and has the verifier
// grade what that left. A retry goes on from where the last try was, in the same container.
func (a *Activities) RunStep(ctx context.Context, task run.StepTask) (run.StepResult, error) {
	t, err := a.shift(ctx, task.AgentTask)
	s := &step{shift: t, StepTask: task, n: len(task.Earlier)}
	if err == nil {
		err = a.Store.LoadIfSaved(ctx, run.StepRecord(task.Run, task.Attempt), &s.record)
	}
	if err == nil && s.record.Result == nil {
		err = s.play(ctx)
	}
	switch {
	case err == nil:
		return *s.record.Result, nil
	case errors.Is(err, sandbox.ErrRefused): // no loss, even if its container has gone: the next try says whose doing it is
		return run.StepResult{}, a.failure(ctx, err)
	case ctx.Err() == nil && (errors.Is(err, sandbox.ErrNotFound) || errors.Is(err, berth.ErrUnready)):
		return run.StepResult{}, temporal.NewNonRetryableApplicationError(text.Line(err.Error(), 1000), run.LostError, nil)
	default:
		return run.StepResult{}, a.failure(ctx, err)
	}
}

// step is a shift in a Harbor task's container.
type step struct {
	*shift
	run.StepTask
	n         int // from 0
	container *berth.Container
	record    struct {
		Verifying bool            `json:"verifying,omitempty"`
		Result    *run.StepResult `json:"result,omitempty"`
	}
}

func (s *step) terms() harbor.Step { return s.site.Plan.Harbor.Steps[s.n] }

func (s *step) play(ctx context.Context) (err error) {
	holder := s.saved
	if holder.Sandbox == "" && s.Sandbox != "" {
		holder, err = agent.LoadCheckpoint(ctx, s.Store, s.Run, s.Attempt-1)
	}
	last, progressErr := s.lastProgress(ctx, s.Task)
	if err = cmp.Or(err, progressErr, s.takeOver(ctx, holder)); err != nil {
		return err
	}
	var v berth.Verdict
	err = s.beating(ctx, s.ready, last)
	if s.saved.Sandbox != "" && errors.Is(err, sandbox.ErrRefused) { // the agent has ended its container
		return s.abandon(ctx, err)
	}
	if s.n > 0 && (errors.Is(err, berth.ErrUnready) || errors.Is(err, sandbox.ErrRefused)) { // an agent has had the container
		v = berth.Verdict{Mishap: trial.SetupFailed, Reason: err.Error(), GradedIn: trial.AgentContainer}
		return s.conclude(ctx, v)
	}
	if err == nil && !s.saved.Done {
		if err = s.metered(ctx, s.work); err != nil && !s.saved.Done {
			err = errors.Join(err, s.checkpoint(context.WithoutCancel(ctx))) // so that the next try finds the container
		}
		last = s.progress(last)
	}
	if err != nil {
		return err
	}
	return s.beating(ctx, func(ctx context.Context) (err error) {
		v, err = s.container.Verify(ctx, s.n, berth.Checkpoint{Begun: s.record.Verifying, Begin: func(ctx context.Context) error {
			s.record.Verifying = true
			return s.note(ctx)
		}})
		if err != nil {
			return err
		}
		return s.conclude(ctx, v)
	}, last)
}

// abandon ends a step that has no container left to grade, with all that its agent has spent.
func (s *step) abandon(ctx context.Context, cause error) error {
	if !s.saved.Done {
		if err := s.metered(ctx, func(ctx context.Context) error { return s.settle(ctx) }); err != nil {
			return err
		}
	}
	return s.conclude(ctx, berth.Verdict{GradedIn: trial.AgentContainer}.Wrecked(cause))
}

func (s *step) progress(known run.Progress) run.Progress {
	if s.pulse == nil {
		return known
	}
	return s.pulse.progress()
}

func (s *step) note(ctx context.Context) error {
	return s.Store.Advance(ctx, run.StepRecord(s.Run, s.Attempt), s.fence, s.record)
}

// ready finds or makes the container. Meanwhile one is started for a later trial.
func (s *step) ready(ctx context.Context) (err error) {
	site := &berth.Site{Site: s.site, Yard: s.Yard}
	switch {
	case s.saved.Sandbox != "":
		s.container, err = site.Attach(ctx, s.saved.Sandbox)
		return err
	case s.Sandbox != "":
		s.container, err = site.Attach(ctx, s.Sandbox)
	default:
		s.container, err = site.Open(ctx)
	}
	if err != nil {
		return err
	}
	if s.Then != nil && s.Worker == "" { // in a fleet, that trial could go to any worker
		if later, err := s.Activities.site(ctx, *s.Then); err == nil {
			(&berth.Site{Site: later, Yard: s.Yard}).Warm(ctx)
		}
	}
	if err = s.container.Begin(ctx, s.n); err == nil && s.n == 0 {
		err = s.probe(ctx)
	}
	if err == nil {
		s.saved.Sandbox, s.saved.Rung = s.container.ID(), 1
	} else if s.n == 0 {
		s.container.Discard()
	}
	return err
}

func (s *step) probe(ctx context.Context) error {
	cli, fromNPM := adapter.All[s.rung.Agent]
	deck, err := s.container.Deck(s.n, false)
	if err == nil {
		err = deck.Check(ctx)
	}
	if err != nil || !fromNPM {
		return err
	}
	return agent.Probe(ctx, cli, deck, "of "+s.site.Plan.Harbor.Name)
}

func (s *step) work(ctx context.Context) error {
	terms, oracle := s.terms(), s.rung.Agent == contract.Oracle
	if oracle {
		s.rung.Run, s.rung.Files, s.filesDir = berth.RunSolution, terms.Solution, berth.SolutionDir
	}
	deck, err := s.container.Deck(s.n, oracle)
	if err != nil {
		return err
	}
	session, err := s.session(ctx, terms.Instruction, func(ctx context.Context, _ bool) error { return s.checkpoint(ctx) })
	if err != nil {
		return err
	}
	network := &workspace.Network{Proxy: egress.New(nil, s.Getenv), Close: func() {}}
	if len(terms.Agent.Network) > 0 {
		if network, err = deck.Connect(ctx, terms.Agent.Network); err != nil {
			return err
		}
	}
	limit := min(terms.Agent.Timeout, s.Time.Duration)
	session.Workspace, session.TimeLeft = deck, func() time.Duration { return limit - s.pulse.elapsed() }
	if err := s.employ(ctx, session, network, limit); errors.Is(err, sandbox.ErrRefused) {
		return s.settle(ctx, "the agent left its container unfit for use")
	} else if err != nil {
		return err
	}
	return s.settle(ctx)
}

// conclude saves the step's result, and only then gives up the container of a trial that is over.
func (s *step) conclude(ctx context.Context, v berth.Verdict) (err error) {
	work := s.saved.Work
	result := &run.StepResult{Work: work, Sandbox: s.saved.Sandbox, Grade: berth.Grade(&s.site.Plan.Harbor.Task, s.Earlier, v), Step: trial.Step{
		N: s.Attempt, Name: s.terms().Name, Notes: slices.Concat(work.Notes, v.Notes), Cost: work.Cost, Usage: work.Tokens, Rewards: v.Rewards, Mishap: v.Mishap,
	}}
	if v.Mishap == "" && s.saved.TimedOut() {
		result.Step.Mishap = trial.AgentTimeout
	} else if v.Mishap == "" && s.saved.Crashed() {
		result.Step.Mishap = trial.AgentExit
	}
	if result.Step.Files, err = v.Files.Sorted().Save(ctx, s.Store); err != nil {
		return err
	}
	if result.Grade != nil {
		if result.Grade.Log, err = s.Store.Put(ctx, v.Output()); err != nil {
			return err
		}
	}
	s.record.Result = result
	if err := s.note(ctx); err != nil {
		s.record.Result = nil
		return err
	}
	if result.Grade != nil {
		s.Yard.Drop(s.Run) // in case it was started too late to be taken
	}
	if result.Grade != nil && s.container != nil {
		s.container.Discard()
	}
	return nil
}
