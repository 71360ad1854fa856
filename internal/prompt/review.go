package prompt

import (
	"context"
	"strings"

	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

const (
	reviewedBytes = 60_000
	specBytes     = 100_000
)

// Reader is System for a member of the council, or for the grill.
func Reader(step run.Step) (string, error) {
	if step.Grills {
		return render("griller.md", nil)
	}
	return render("reviewer.md", nil)
}

// Grill is all that the grill is told. Like any agent, it hears nothing of hidden checks.
func Grill(p *plan.Plan) (string, error) {
	return render("grill.md", map[string]any{"Objective": p.Objective, "Spec": specOf(p), "Visible": p.Visible, "Suite": p.Suite})
}

// specOf gives the spec's text, if there is one.
func specOf(p *plan.Plan) string {
	if p.Spec == nil {
		return ""
	}
	return text.Inert(text.Clip(p.Spec.Text, specBytes))
}

// Review is all that the reviewer which s.Current names is told: nothing of what the change's author has
// claimed, nor of what other reviewers have found.
func Review(ctx context.Context, site *workspace.Site, s *run.Status, candidate tree.Candidate) (string, error) {
	diff, err := site.Source.Diff(ctx, site.Source.Base.Unchanged(), candidate)
	if err != nil {
		return "", err
	}
	seat := s.Current.Reviewer - 1
	name, earlier := s.Tactics.Council.Reviewers[seat].Name, []string{}
	for _, o := range council.Earlier(s, name) {
		earlier = append(earlier, council.Bullet(o.ID, o.Path, o.Line, o.Message))
	}
	var comment string
	if site.Plan.Recipe == run.Amend {
		comment = site.Plan.Occasion
	}
	return render("review.md", map[string]any{
		"Objective": site.Plan.Objective, "Spec": specOf(site.Plan), "Diff": text.Inert(text.Clip(string(diff), reviewedBytes)), "Clipped": len(diff) > reviewedBytes,
		"Comment": comment, "Name": name, "Focus": site.Plan.Reviewers[seat].Focus, "Earlier": strings.Join(earlier, "\n"),
	})
}
