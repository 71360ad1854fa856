package forge

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/google/go-github/v93/github"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/proofloop/proofloop/internal/text"
)

var (
	mention = regexp.MustCompile(`(?im)(^|[^\w/@])@proofloop($|[^\w/-])`)
	command = regexp.MustCompile(`(?im)^/proofloop($|\s)`)
	// shown matches the elements of HTML that quote.
	shown = regexp.MustCompile(`(?is)<code\b.*?</code>|<blockquote\b.*?</blockquote>`)
)

// addressed reports whether a comment speaks to proofloop. What it only shows does not count: code, and the words of others.
func addressed(comment string) bool {
	const longest = 65_536 // that GitHub takes
	source := shown.ReplaceAll([]byte(comment[:min(len(comment), longest)]), []byte("…"))
	var said strings.Builder
	_ = ast.Walk(goldmark.DefaultParser().Parse(markdown.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		} else if node.Type() == ast.TypeBlock {
			said.WriteString("\n")
		}
		switch node := node.(type) {
		case *ast.Blockquote, *ast.CodeSpan:
			said.WriteString(" ")
			return ast.WalkSkipChildren, nil
		case *ast.HTMLBlock: // the lines below a tag, such as an image's, are still the comment's words
			if node.HTMLBlockType >= ast.HTMLBlockType6 {
				said.Write(node.Lines().Value(source))
			}
		case *ast.Text:
			if said.Write(node.Value(source)); node.SoftLineBreak() || node.HardLineBreak() {
				said.WriteString("\n")
			}
		}
		return ast.WalkContinue, nil
	})
	return mention.MatchString(said.String()) || command.MatchString(said.String()) && command.Match(source)
}

// inPlace is a comment on a line, with the code that it is on.
func inPlace(c *github.PullRequestComment) string {
	return paragraphs(c.GetBody(), fmt.Sprintf("That is on %q, at line %d:", c.GetPath(), c.GetLine()), text.Clip(c.GetDiffHunk(), maxText/10))
}

// WithNotes adds to a review's own words its comments on lines, but for those that start runs of their own.
func (r Repo) WithNotes(ctx context.Context, said string, pull int, review int64) (string, error) {
	notes, err := all(ctx, r, "list a review's comments", func() iter.Seq2[*github.PullRequestComment, error] {
		return r.api.PullRequests.ListReviewCommentsIter(ctx, r.owner, r.name, pull, review, &fullPages)
	})
	for _, note := range notes {
		if !addressed(note.GetBody()) {
			said = paragraphs(said, inPlace(note))
		}
	}
	return text.Safe(text.Clip(r.Redact(said), maxText)), err
}
