package forge

import (
	"context"
	"iter"
	"strings"

	"github.com/google/go-github/v93/github"
)

// MarkPrefix begins the line, unseen on the page, by which proofloop knows its own words.
const MarkPrefix = "<!-- proofloop "

// Thread is where comments go: a pull request, or with no number a commit.
type Thread struct {
	Pull   int
	Commit string
}

type comment interface {
	GetBody() string
	GetHTMLURL() string
}

// CommentOnce adds a comment that ends with a mark, unless the thread has one. It gives the comment's address.
func (r Repo) CommentOnce(ctx context.Context, t Thread, body, mark string) (string, error) {
	if body += "\n" + mark; t.Pull > 0 {
		return commentOnce(ctx, r, mark, func() iter.Seq2[*github.IssueComment, error] {
			return r.api.Issues.ListCommentsIter(ctx, r.owner, r.name, t.Pull, &github.IssueListCommentsOptions{ListOptions: fullPages})
		}, func() (*github.IssueComment, *github.Response, error) {
			return r.api.Issues.CreateComment(ctx, r.owner, r.name, t.Pull, github.IssueCommentRequest{Body: body})
		})
	}
	return commentOnce(ctx, r, mark, func() iter.Seq2[*github.RepositoryComment, error] {
		return r.api.Repositories.ListCommitCommentsIter(ctx, r.owner, r.name, t.Commit, &fullPages)
	}, func() (*github.RepositoryComment, *github.Response, error) {
		return r.api.Repositories.CreateComment(ctx, r.owner, r.name, t.Commit, github.CreateCommitCommentRequest{Body: body})
	})
}

func commentOnce[C comment](ctx context.Context, r Repo, mark string, list func() iter.Seq2[C, error], add func() (C, *github.Response, error)) (string, error) {
	earlier, err := all(ctx, r, "list the comments", list)
	if err != nil {
		return "", err
	}
	for _, c := range earlier {
		if strings.Contains(c.GetBody(), mark) {
			return c.GetHTMLURL(), nil
		}
	}
	added, err := call(ctx, r, "add a comment", add)
	return added.GetHTMLURL(), err
}
