package rounds

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/text"
)

// Lineage makes dir, which must not exist, a repository with a commit for the original prompt and one for
// each that was kept. The same result gives the same commits.
func Lineage(ctx context.Context, r *annals.Result, dir string) error {
	g, err := git.Scratch(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(g.Dir)
	for _, who := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		g = g.With(who+"NAME=proofloop", who+"EMAIL=proofloop@localhost", fmt.Sprintf("%sDATE=@%d +0000", who, r.StartedAt.Unix()))
	}
	if _, err := g.Run(ctx, nil, "symbolic-ref", "HEAD", "refs/heads/main"); err != nil {
		return err
	}
	err = commit(ctx, g, "The original prompt\n\nProofloop-Run: "+r.RunID, map[string]string{brief.PromptFile: r.Original})
	for _, round := range r.Rounds {
		if why := rationale(round); round.Keeps() && err == nil {
			written, _ := json.MarshalIndent(why, "", "  ")
			message := fmt.Sprintf("Round %d: %s\n\nHypothesis: %s\n\nFix: %s\n\nHeld-in: %s\nHeld-out: %s\nProofloop-Run: %s",
				round.N, text.Line(why.Fix, 60), text.Line(why.Hypothesis, 2000), text.Line(why.Fix, 2000), report.Measure(round.In), report.Measure(round.Out), r.RunID)
			err = commit(ctx, g, message, map[string]string{brief.PromptFile: round.After, brief.RationaleFile: string(written) + "\n"})
		}
	}
	if err != nil {
		return err
	}
	// By way of a neighbour, so that a folder of this name is always whole.
	part := dir + ".part"
	if err := errors.Join(os.RemoveAll(part), os.CopyFS(part, os.DirFS(g.Dir))); err != nil {
		return err
	}
	return os.Rename(part, dir)
}

func commit(ctx context.Context, g git.Git, message string, files map[string]string) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(g.Dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	_, err := g.Run(ctx, nil, "add", "--all")
	if err == nil {
		_, err = g.Run(ctx, []byte(message), "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--file=-")
	}
	return err
}
