package starter

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

// publication finds out before a repair, and not after it, whether its result could go where --deliver says.
func (a *app) publication(ctx context.Context, d contract.Delivery, checkout *repo.Repo, p *plan.Plan, baseCommit string) (terms publish.Terms, err error) {
	if d == (contract.Delivery{}) {
		return terms, nil
	}
	// On GitHub's runners, a checkout of one commit is detached.
	terms = publish.Terms{Delivery: d, Topic: topicOf(p), Base: cmp.Or(checkout.Branch(ctx), os.Getenv("GITHUB_HEAD_REF"), os.Getenv("GITHUB_REF_NAME"))}
	address, err := checkout.Remote(repo.Login{}).Address(ctx)
	if err != nil {
		return terms, err
	}
	if terms.API, terms.Repo, err = forge.Locate(address, os.Getenv); err != nil && (d.PullRequest || d.Comment) {
		return terms, err
	}
	hub, err := a.forge(terms)
	if err != nil {
		return terms, err
	}
	if d.PullRequest || d.Comment {
		if err := hub.Repo(terms.Repo).Find(ctx); fault.IsPermanent(err) { // an outage may be over by the run's end
			return terms, fault.BadInput("--deliver cannot %s", err.Error())
		}
	}
	if head, _ := checkout.Commit(ctx, "HEAD"); head != baseCommit {
		return terms, fault.BadInput("--deliver would publish your uncommitted and untracked files with the fix: commit and push them, stash them, or have git ignore them")
	} else if terms.Base == "" {
		return terms, fault.BadInput("--deliver needs a branch to be checked out, and HEAD is detached")
	}
	pushed, err := checkout.Remote(hub.Login()).Has(ctx, terms.Base, baseCommit)
	if err == nil && !pushed {
		err = fault.BadInput("--deliver needs HEAD to be on the branch %s of origin: push it first", terms.Base)
	}
	return terms, err
}

// topicOf is the same for repairs of the same thing, on whichever commit.
func topicOf(p *plan.Plan) string {
	var checks []string
	for _, check := range p.Visible {
		checks = append(checks, check.Dir, check.Run)
	}
	return fmt.Sprintf("%.16s", plan.Hash([]any{p.Recipe, p.Objective, checks}))
}

func (a *app) forge(terms publish.Terms) (*forge.Client, error) {
	hub, err := forge.New(cmp.Or(terms.API, contract.DefaultGitHubAPI), os.Getenv, a.tell)
	if err != nil {
		return nil, err
	}
	return hub, hub.Allows(terms.Delivery)
}

// publishRepair does what --deliver asked, which only the commands that wait for a run's end do.
func (a *app) publishRepair(ctx context.Context, v *view, terms publish.Terms) (err error) {
	const tries = 3
	if terms.Delivery == (contract.Delivery{}) {
		return nil
	}
	for try := 1; ; try++ {
		if err = a.publishRun(ctx, v.Status, terms); err == nil || fault.IsPermanent(err) || try == tries || ctx.Err() != nil {
			break
		}
		time.Sleep(time.Duration(try) * time.Second)
	}
	var unread error
	if v.Delivered, unread = publish.Load(ctx, a.store, v.ID); err != nil {
		return fault.Permanent("the result is safe, and `proofloop resume %s` delivers what is left of it: %s", v.ID, err.Error())
	}
	return unread
}

// publishRun holds a lock meanwhile, so that no two commands, of one run or of two, both find that there is no pull request yet.
func (a *app) publishRun(ctx context.Context, s *run.Status, terms publish.Terms) error {
	if due, err := publish.Due(ctx, a.store, terms, s); !due { // and then no token is needed
		return err
	}
	hub, err := a.forge(terms)
	if err != nil {
		return err
	}
	from, err := a.origin(ctx, s.ID)
	if err != nil {
		return err
	}
	checkout, err := repo.Open(ctx, from.Repo)
	if err != nil {
		return err
	}
	p := publish.Publisher{Terms: terms, Run: s, BaseCommit: from.BaseCommit, Remote: checkout.Remote(hub.Login()), Forge: hub.Repo(terms.Repo), Store: a.store}
	unlock, err := background.Lock(ctx, a.home.PublishLock(terms.Repo))
	if err != nil {
		return err
	}
	defer unlock()
	p.Commit = func(ctx context.Context) (string, error) { return a.commitFix(ctx, checkout, s, from) }
	return p.Publish(ctx)
}

// unpublished reports whether a run's fix has yet to be published, or its event may yet be retried. Both need its files.
func (a *app) unpublished(ctx context.Context, s *run.Status) bool {
	if d, err := trigger.Read(a.home); err != nil || d.Awaits(s.ID) {
		return true
	} else if !s.Delivers() || !a.submitted(s.ID) {
		return false
	}
	from, originErr := a.origin(ctx, s.ID)
	due, err := publish.Due(ctx, a.store, from.Publication, s)
	return cmp.Or(originErr, err) != nil || due
}

// owing says what holds up the delivery of a run that has ended, and what takes it up. It is empty if nothing does.
func (a *app) owing(ctx context.Context, s *run.Status) string {
	if s.State != run.Ended || !a.submitted(s.ID) {
		return ""
	}
	from, err := a.origin(ctx, s.ID)
	if err != nil {
		return ""
	} else if due, _ := publish.Due(ctx, a.store, from.Publication, s); due {
		return fmt.Sprintf("`proofloop resume %s` delivers what is left, or says why it cannot", s.ID)
	} else if from.Event.ID == "" || !s.Delivers() {
		return ""
	}
	if d, err := trigger.Read(a.home); err == nil {
		if f := d.Failure(from.Event.ID); f != nil {
			return fmt.Sprintf("`proofloop serve retry %s` takes up its event, which has failed: %s", f.ID, f.Error)
		}
	}
	return ""
}

// summary is that of a run that has ended, with where its result has gone.
func (v view) summary() report.Summary {
	summary, r := report.Summarize(v.Status), cmp.Or(v.Delivered, &publish.Record{})
	for _, row := range [][2]string{{"pushed", r.Branch.V}, {"pull request", r.PullRequest.V}, {"comment", r.Comment.V}, {"undelivered", v.Undelivered}} {
		if row[1] != "" {
			summary.Rows = append(summary.Rows, [2]string{row[0], text.Line(row[1], 600)})
		}
	}
	return summary
}
