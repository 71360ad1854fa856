package tree

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/proofloop/proofloop/internal/git"
)

// Diff is the patch from one candidate to another, as `git diff` with these options prints it.
func (s *Source) Diff(ctx context.Context, from, to Candidate, options ...string) ([]byte, error) {
	before, err := s.Change(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := s.Change(ctx, to)
	if err != nil {
		return nil, err
	}
	base, err := s.Files(ctx, append(before.Paths(), after.Paths()...))
	if err != nil {
		return nil, err
	}
	scratch, err := git.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch.Dir)

	var stream bytes.Buffer
	importCommit(&stream, "before", base, before)
	importCommit(&stream, "after", base, after)
	if _, err := scratch.Run(ctx, stream.Bytes(), "fast-import", "--quiet"); err != nil {
		return nil, err
	}
	return scratch.Run(ctx, nil, append([]string{"diff", "--find-renames", "before", "after"}, options...)...)
}

// importCommit writes a commit of only the files in question, for `git fast-import`.
func importCommit(stream *bytes.Buffer, branch string, layers ...Files) {
	fmt.Fprintf(stream, "commit refs/heads/%s\ncommitter proofloop <> 0 +0000\ndata 0\n", branch)
	for _, layer := range layers {
		removed, written := layer.Split()
		for _, file := range removed {
			fmt.Fprintf(stream, "D %s\n", quote(file.Path))
		}
		for _, file := range written {
			if file.Mode == Submodule {
				fmt.Fprintf(stream, "M %o %s %s\n", file.Mode, file.Content, quote(file.Path))
				continue
			}
			fmt.Fprintf(stream, "M %o inline %s\ndata %d\n%s\n", file.Mode, quote(file.Path), len(file.Content), file.Content)
		}
	}
}

func quote(path string) []byte {
	quoted := []byte{'"'}
	for _, b := range []byte(path) {
		quoted = fmt.Appendf(quoted, `\%03o`, b)
	}
	return append(quoted, '"')
}
