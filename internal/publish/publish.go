// Package publish takes a run's result beyond this machine: a push, a pull request, a comment. Each is made once.
// A step is recorded when it is done, and one with no record first looks whether it was done all the same.
//
// Only branches under proofloop/ are ever pushed to, and none that somebody else has added to.
package publish

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// Terms say where a result goes. They hold no token.
type Terms struct {
	contract.Delivery
	API  string `json:"api,omitempty"`
	Repo string `json:"repo,omitempty"`
	Base string `json:"base,omitempty"`                // the branch that a pull request is into
	Pull int    `json:"pull_request_number,omitempty"` // to comment on; zero: that of Base, or else the commit
	// Topic is the same for runs of which the later replaces the earlier, and takes over its pull request.
	Topic string `json:"topic,omitempty"`
}

// Record is what has been published of a run.
type Record struct {
	Branch      run.Nullable[string] `json:"branch"` // on the remote; an earlier run's, if its pull request was reused
	Commit      run.Nullable[string] `json:"commit"`
	PullRequest run.Nullable[string] `json:"pull_request"`
	Comment     run.Nullable[string] `json:"comment"`
}

// progress is a Record as it is stored.
type progress struct {
	Version int `json:"version"`
	Record
	Proposed bool `json:"proposed,omitempty"`
	Told     int  `json:"told,omitempty"` // one more than the last Leg whose end has its comment
}

// Load gives what has been published of a run, or nil.
func Load(ctx context.Context, from *store.Store, id string) (*Record, error) {
	var p progress
	if err := from.LoadIfSaved(ctx, run.PublicationRecord(id), &p); err != nil || p.Version == 0 {
		return nil, err
	}
	return &p.Record, nil
}

// Publisher publishes one run that has ended.
type Publisher struct {
	Terms
	Run        *run.Status
	BaseCommit string
	Commit     func(context.Context) (string, error) // makes that of the run's change
	Remote     repo.Remote
	Forge      forge.Repo
	Store      *store.Store

	done progress
}

// left says which steps are still to be taken.
func (done progress) left(t Terms, s *run.Status) (push, propose, comment bool) {
	return t.Push && s.Delivers() && done.Commit.V == "", t.PullRequest && s.Delivers() && !done.Proposed, t.Comment && worthTelling(s) && done.Told <= s.Leg
}

// Due reports whether a run has anything left to publish.
func Due(ctx context.Context, from *store.Store, t Terms, s *run.Status) (bool, error) {
	var done progress
	if err := from.LoadIfSaved(ctx, run.PublicationRecord(s.ID), &done); err != nil {
		return false, err
	}
	push, propose, comment := done.left(t, s)
	return push || propose || comment, nil
}

// Publish takes the steps that are left.
func (p *Publisher) Publish(ctx context.Context) error {
	if err := p.Store.LoadIfSaved(ctx, run.PublicationRecord(p.Run.ID), &p.done); err != nil {
		return err
	}
	push, propose, comment := p.done.left(p.Terms, p.Run)
	for _, step := range []struct {
		due  bool
		take func(context.Context) error
	}{{push, p.push}, {propose, p.propose}, {comment, p.comment}} {
		if !step.due {
			continue
		}
		if err := step.take(ctx); err != nil {
			return err
		}
		p.done.Version = run.Version
		if err := p.Store.Save(ctx, run.PublicationRecord(p.Run.ID), p.done); err != nil {
			return err
		}
	}
	return nil
}

// worthTelling leaves out the ends that are no news of the code. A failure may also name things of this machine.
func worthTelling(s *run.Status) bool {
	return s.Outcome.V != run.Failed && s.Outcome.V != run.Cancelled && s.Ending != run.End(run.NotReproduced, run.PassesOnBase)
}

func (p *Publisher) push(ctx context.Context) error {
	fix, err := p.Commit(ctx)
	if err != nil {
		return err
	}
	branch, tip, err := p.destination(ctx, fix)
	if err == nil && tip != fix {
		err = p.Remote.Push(ctx, fix, branch, tip)
	}
	p.done.Branch.V, p.done.Commit.V = branch, fix
	return err
}

// destination is the run's own branch, unless an open pull request on its topic is as proofloop left it.
func (p *Publisher) destination(ctx context.Context, fix string) (branch, tip string, err error) {
	own := run.Branch(p.Run.ID)
	ownTip, err := p.Remote.Tip(ctx, own)
	if err != nil || ownTip == fix {
		return own, ownTip, err
	}
	var open []forge.Pull
	if p.PullRequest {
		if open, err = p.Forge.OpenInto(ctx, p.Base); err != nil {
			return "", "", err
		}
	}
	for _, pull := range reusable(open, p.Topic, p.draft()) {
		if tip, ours, err := p.Remote.Untouched(ctx, pull.Head, p.Base, markedCommit(pull.Body, p.Topic)); err != nil || ours {
			return pull.Head, tip, err
		}
	}
	if ownTip != "" {
		return "", "", fault.Permanent("the remote has a branch %s already, at another commit: delete it there", own)
	}
	return own, "", nil
}

func (p *Publisher) draft() bool { return p.Run.Outcome.V != run.Verified }

func (p *Publisher) propose(ctx context.Context) error {
	proposal := p.proposal()
	pulls, err := p.Forge.From(ctx, proposal.Head)
	if err != nil {
		return err
	}
	var pull forge.Pull
	if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return markedCommit(pull.Body, p.Topic) == p.done.Commit.V }); i >= 0 {
		pull = pulls[i] // even if somebody has closed it since
	} else if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Open && pull.Base == p.Base }); i >= 0 {
		pull, err = pulls[i], p.Forge.Reword(ctx, pulls[i].Number, proposal)
	} else {
		pull, err = p.Forge.Propose(ctx, proposal)
	}
	p.done.PullRequest.V, p.done.Proposed = pull.URL, true
	return err
}

func (p *Publisher) comment(ctx context.Context) (err error) {
	thread := forge.Thread{Pull: p.Pull, Commit: p.BaseCommit}
	if thread.Pull == 0 {
		pulls, err := p.Forge.From(ctx, p.Base)
		if err != nil {
			return err
		}
		// One that has been closed since counts if it is of this commit, or a second try would comment elsewhere.
		if i := slices.IndexFunc(pulls, func(pull forge.Pull) bool { return pull.Open || pull.Commit == p.BaseCommit }); i >= 0 {
			thread.Pull = pulls[i].Number
		}
	}
	p.done.Comment.V, err = p.Forge.CommentOnce(ctx, thread, p.notice(), commentMark(p.Run))
	p.done.Told = p.Run.Leg + 1
	return err
}
