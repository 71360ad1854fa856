package forge

import (
	"context"
	"iter"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Pull is a pull request.
type Pull struct {
	Number      int
	URL, Body   string
	Base        string
	Head        string // a branch, which is the repo's own unless Fork
	Commit      string
	Open, Draft bool
	Fork        bool
}

// Proposal is what a pull request is made of.
type Proposal struct {
	Title, Body, Head, Base string
	Draft                   bool
}

func (r Repo) pull(p *github.PullRequest) Pull {
	head := p.GetHead()
	return Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Body: p.GetBody(), Base: p.GetBase().GetRef(), Head: head.GetRef(), Commit: head.GetSHA(),
		Open: p.GetState() != "closed", Draft: p.GetDraft(),
		Fork: !strings.EqualFold(head.GetRepo().GetFullName(), r.String()), // a fork that has been deleted has no name
	}
}

// Pull reads a pull request.
func (r Repo) Pull(ctx context.Context, number int) (Pull, error) {
	p, err := call(ctx, r, "read a pull request", func() (*github.PullRequest, *github.Response, error) {
		return r.api.PullRequests.Get(ctx, r.owner, r.name, number)
	})
	return r.pull(p), err
}

// OpenInto lists the open pull requests into a branch, but for those of forks.
func (r Repo) OpenInto(ctx context.Context, base string) ([]Pull, error) {
	return r.pulls(ctx, github.PullRequestListOptions{State: "open", Base: base}, func(p Pull) bool { return p.Open && !p.Fork && p.Base == base })
}

// From lists the pull requests of a branch, closed ones too.
func (r Repo) From(ctx context.Context, head string) ([]Pull, error) {
	return r.pulls(ctx, github.PullRequestListOptions{State: "all", Head: r.owner + ":" + head}, func(p Pull) bool { return p.Head == head })
}

// pulls has its own filter, since GitHub drops one that it does not understand.
func (r Repo) pulls(ctx context.Context, options github.PullRequestListOptions, keep func(Pull) bool) (pulls []Pull, err error) {
	options.ListOptions = fullPages
	listed, err := all(ctx, r, "list the pull requests", func() iter.Seq2[*github.PullRequest, error] {
		return r.api.PullRequests.ListIter(ctx, r.owner, r.name, &options)
	})
	for _, p := range listed {
		if keep(r.pull(p)) {
			pulls = append(pulls, r.pull(p))
		}
	}
	return pulls, err
}

// Propose opens a pull request.
func (r Repo) Propose(ctx context.Context, p Proposal) (Pull, error) {
	made, err := call(ctx, r, "open a pull request", func() (*github.PullRequest, *github.Response, error) {
		return r.api.PullRequests.Create(ctx, r.owner, r.name, github.CreatePullRequest{Title: &p.Title, Body: &p.Body, Head: p.Head, Base: p.Base, Draft: &p.Draft})
	})
	return r.pull(made), err
}

// Reword gives a pull request a proposal's title and body.
func (r Repo) Reword(ctx context.Context, number int, p Proposal) error {
	_, err := call(ctx, r, "update a pull request", func() (*github.PullRequest, *github.Response, error) {
		return r.api.PullRequests.Edit(ctx, r.owner, r.name, number, &github.PullRequest{Title: &p.Title, Body: &p.Body})
	})
	return err
}

// MayWrite reports whether somebody may push to the repo. An event's author_association does not say: a member of
// the organisation may have no such right.
func (r Repo) MayWrite(ctx context.Context, login string) (bool, error) {
	level, err := call(ctx, r, "read a user's permission", func() (*github.RepositoryPermissionLevel, *github.Response, error) {
		return r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, login)
	})
	if status(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "maintain" || level.GetPermission() == "write", err
}
