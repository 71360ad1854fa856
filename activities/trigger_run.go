package activities

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"go.temporal.io/sdk/activity"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

// occasionBytes bounds what an agent is shown of an event and its logs.
const occasionBytes = 24_000

// PlanEventRun records an event's run, unless it has one, and gives its id.
func (t *Triggers) PlanEventRun(ctx context.Context, c trigger.Case, seat trigger.Seat) (id string, err error) {
	id = seat.Run
	err = t.try(ctx, c, func(ctx context.Context) error {
		terms, err := t.terms(c)
		if err != nil {
			return err
		} else if terms.schedule.Bench == "" {
			return t.planRepair(ctx, c, terms, seat)
		} else if err := os.MkdirAll(filepath.Dir(t.results(c)), 0o700); err != nil {
			return err
		}
		id, err = t.Submitter.Benchmark(ctx, terms.schedule.Bench, t.results(c))
		return err
	})
	return id, err
}

func (t *Triggers) results(c trigger.Case) string {
	return filepath.Join(t.Base.Home.Serve(), "results", c.ID+".json")
}

func (t *Triggers) planRepair(ctx context.Context, c trigger.Case, terms terms, seat trigger.Seat) error {
	s, err := t.earlier(ctx, seat.Run)
	if err != nil || s != nil && s.Leg+1 != seat.Reopens {
		return err
	}
	rules, err := Rules(terms.Contract, c.Event)
	switch err = cmp.Or(terms.withdrawn, err); {
	case err != nil:
		return err
	case s != nil && s.Outcome.V == run.BudgetExhausted && seat.Budget() <= s.Limits.Budget:
		return fault.Permanent("the daily budget of %s has %s left, too little to raise the run's budget above the %s that it ran out on", c.Repo, seat.Grant, s.Limits.Budget)
	case s != nil:
		return t.Submitter.Reopen(ctx, seat.Run, terms.Contract, seat.Budget())
	}
	rules.Limits.Budget = new(contract.Dollars(seat.Budget()))
	logs, unread := t.Forge.Repo(c.Repo).Logs(ctx, c.WorkflowRun, c.Job)
	if unread != nil {
		t.say(c, "going on without CI's logs: "+unread.Error())
	}
	m, err := t.mirror(ctx, terms)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := m.CheckOut(ctx, c.Commit); err != nil {
		return err
	} else if err := t.noteScheduled(ctx, c, terms, seat.Run); err != nil {
		return err
	}
	t.say(c, fmt.Sprintf("starting on %s at %.12s, with %s", c.Branch, c.Commit, seat.Budget()))
	return t.Submitter.Repair(ctx, seat.Run, c, rules, m.Repo, text.Safe(text.Clip(t.Forge.Redact(strings.TrimSpace(c.Text+"\n\n"+logs)), occasionBytes)))
}

// Rules reads the operator's contract, as it stands now, for an event.
func Rules(path string, e trigger.Event) (*contract.Contract, error) {
	c, err := contract.Read(path)
	if err != nil {
		return nil, err
	}
	if e.Kind == trigger.Comment {
		c.Amend(fmt.Sprintf("Do what a comment on pull request %d asks.", e.Pull))
	}
	return c, cmp.Or(forge.CheckSecrets(c), c.Override(contract.Flags{}))
}

// AwaitEventRun starts an event's run and waits for its result, for as long as that takes.
func (t *Triggers) AwaitEventRun(ctx context.Context, c trigger.Case, id string) (result trigger.Result, err error) {
	err = t.Base.beating(ctx, func(ctx context.Context) error {
		s, err := t.Submitter.Await(ctx, id)
		switch {
		case err == nil:
			result = trigger.Result{Version: run.Version, Fate: trigger.Ran, RunID: run.Known(id), Ending: s.Ending, Cost: s.Cost, Branch: s.Branch}
			t.say(c, fmt.Sprintf("run %s is %s, with %s spent", id, report.Outcome(s), report.Cost(s.Spend)))
		case ctx.Err() != nil:
			err = errHandedBack
		case !fault.IsPermanent(err):
			t.say(c, "will try again: "+err.Error())
		}
		return err
	})
	return result, t.Base.failure(ctx, err)
}

// HandOverEvent publishes a repair as far as the operator allows, or compares a benchmark with its baseline.
func (t *Triggers) HandOverEvent(ctx context.Context, c trigger.Case, result trigger.Result) (trigger.Result, error) {
	err := t.try(ctx, c, func(ctx context.Context) error {
		v := Vetting{Case: c}
		terms, err := t.terms(c)
		if err == nil && c.Yields() && activity.GetInfo(ctx).Attempt > 1 { // which may be long after the workflow looked
			err = t.revisit(ctx, &v)
		}
		switch {
		case err != nil:
			return err
		case v.Why != "":
			result.Fate, result.Why = trigger.Superseded, v.Why
			return nil
		case terms.schedule.Bench != "":
			return t.compare(c, terms.schedule.Baseline, &result)
		default:
			return t.publish(ctx, v.Case, terms, &result)
		}
	})
	return result, err
}

func (t *Triggers) compare(c trigger.Case, baseline string, result *trigger.Result) error {
	comparison, err := results.Compare(results.Source{Path: baseline}, results.Source{Path: t.results(c)}, ship.Options{})
	if err == nil {
		result.Verdict.V = string(comparison.Verdict)
		t.say(c, scoreboard.Headline(comparison))
		t.say(c, "for the evidence: "+shellescape.QuoteCommand([]string{"proofloop", "bench", "compare", baseline, t.results(c)}))
	}
	return err
}

func (t *Triggers) publish(ctx context.Context, c trigger.Case, terms terms, result *trigger.Result) error {
	s, err := run.Load(ctx, t.Base.Store, result.RunID.V)
	if err != nil || terms.Deliver == (contract.Delivery{}) {
		return err
	}
	where := publish.Terms{Delivery: terms.Deliver, API: t.File.GitHubAPI, Repo: c.Repo, Base: c.Branch, Pull: c.Pull}
	if c.Kind == trigger.Comment { // each is a topic of its own
		where.Topic = plan.Hash(c.ID)[:16]
	}
	if err := t.Submitter.Publish(ctx, s, where); err != nil {
		return err
	}
	done, err := publish.Load(ctx, t.Base.Store, s.ID)
	if done != nil {
		result.Branch, result.PullRequest = cmp.Or(done.Branch, result.Branch), done.PullRequest
		t.say(c, "delivered: "+cmp.Or(done.PullRequest.V, done.Branch.V, done.Comment.V))
	}
	return err
}

// TellSuperseded lets whoever made a comment know that nothing will come of it, if comments are allowed.
func (t *Triggers) TellSuperseded(ctx context.Context, c trigger.Case) error {
	return t.try(ctx, c, func(ctx context.Context) error {
		terms, err := t.terms(c)
		if err == nil && terms.Deliver.Comment {
			said := fmt.Sprintf("This pull request has been changed or closed since `%.12s`, so the work on a comment was stopped. Ask again if it is still wanted.\n", c.Commit)
			_, err = t.Forge.Repo(c.Repo).CommentOnce(ctx, forge.Thread{Pull: c.Pull}, said, forge.MarkPrefix+"superseded="+c.ID+" -->")
		}
		return err
	})
}
