package prompt

import (
	"context"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// An estimate needs the gist of a change, and should cost little beside it.
const (
	estimatedDiffBytes = 30_000
	estimatedTextBytes = 6_000
)

// Estimator is System for the model that estimates effort.
func Estimator() (string, error) {
	return render("estimator.md", map[string]any{"Least": effort.LeastHours, "Most": effort.MostHours})
}

// Estimate is all that the estimator is told. Like any agent, it hears nothing of hidden checks.
func Estimate(ctx context.Context, source *tree.Source, accepted tree.Candidate, w effort.Work) (_ string, err error) {
	var diff []byte
	if typed := w.Typed(); len(typed) > 0 { // a lock file would crowd out the work
		only := []string{"--"}
		for _, name := range typed {
			only = append(only, ":(literal)"+name)
		}
		if diff, err = source.Diff(ctx, source.Base.Unchanged(), accepted, only...); err != nil {
			return "", err
		}
	}
	var files strings.Builder
	for _, f := range w.Files {
		if fmt.Fprintf(&files, "%s (%s)", text.Line(f.Path, 200), f.Kind); f.Kind.Typed() {
			fmt.Fprintf(&files, " +%d -%d", f.Added, f.Removed)
		}
		files.WriteByte('\n')
	}
	gist := func(s string) string { return text.Inert(text.Clip(s, estimatedTextBytes)) }
	return render("estimate.md", map[string]any{
		"Objective": gist(w.Objective), "Failing": w.Failing, "Count": len(w.Files), "Files": gist(files.String()),
		"Diff": text.Inert(text.Clip(string(diff), estimatedDiffBytes)), "Steps": gist(strings.Join(w.Steps, "\n")), "Account": gist(w.Account),
	})
}
