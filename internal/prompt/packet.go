package prompt

import (
	"cmp"
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/boundary"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

const (
	// Only the latest attempts are retold, and those briefly, so that a packet stays small.
	retold          = 8
	diffBytes       = 2000
	diagnosticBytes = 24_000
)

// Assemble makes the packet of the attempt that s.Current names. The candidates of a round have one in common.
func Assemble(ctx context.Context, site *workspace.Site, s *run.Status, task run.AgentTask) (Packet, error) {
	var base gate.Baseline
	if err := site.Store.GetJSON(ctx, s.Base.Results, &base); err != nil {
		return Packet{}, err
	}
	p := Packet{
		Objective: site.Plan.Objective, Occasion: site.Plan.Occasion, Visible: site.Plan.Visible, Protected: site.Plan.Protected, Scope: site.Plan.Scope,
		Diagnostics: base.Feedback, N: s.Current.Began(), Attempts: s.MostAttempts(), Time: text.Duration(task.Time.Duration),
		AskSure: s.Tactics.Route && s.Current.Rung < len(s.Ladder), Cluster: s.Current.Cluster > 0,
		Hosts: site.Plan.Sandbox.AgentEgress, Services: site.Plan.Sandbox.Services, ReadOnly: s.Ladder[s.Current.Rung-1].ReadOnly,
	}
	at := ladder.Reached(s)
	p.Recipe, p.Phase, p.Kept, p.Spec = s.Recipe, s.Current.Phase, at.Kept, specOf(site.Plan)
	if site.Plan.Grill != nil {
		p.Required, p.Assumptions, p.Note = s.Grilling.Required(), s.Grilling.Assumptions(), cmp.Or(s.Acknowledgement(), &run.Reply{}).Text
	}
	from := site.Source.Base.Unchanged()
	if at.Kept > 0 {
		from, p.Diagnostics = s.Attempts[at.Kept-1].Candidate(), ""
	}
	for _, b := range base.Masters.Boundaries {
		if b.Intentional == "" {
			p.Boundaries = append(p.Boundaries, b.Name+": "+boundary.Describe(b))
		}
	}
	if _, ok := base.Checks[contract.SuiteName]; ok {
		p.Suite = site.Plan.Suite
	}
	if site.Plan.Hand(*s.Current).Priced {
		p.Money = task.Allowance.String()
	}
	if s.Base.Advice != "" {
		if err := site.Store.GetJSON(ctx, s.Base.Advice, &p.Advice); err != nil {
			return Packet{}, err
		}
	}
	if p.Cluster {
		brief, err := site.Store.Get(ctx, s.Partition.Clusters[s.Current.Cluster-1].Brief)
		if p.Diagnostics = string(brief); err != nil {
			return Packet{}, err
		}
	}
	p.Incumbent, _ = ladder.Incumbent(s)
	for _, request := range s.Asked(run.Question) {
		if request.Reply != nil {
			p.Answers = append(p.Answers, Answer{request.Subject, request.Reply.Text})
		}
	}
	for _, host := range ladder.Hosts(s).Approved {
		p.Hosts = append(slices.Clip(p.Hosts), egress.Host(host))
	}
	for _, attempt := range s.Attempts[at.After:] {
		if attempt.Result == run.NeedsInput { // which is no failure
			p.Unjudged = p.Unjudged || attempt.N == p.Incumbent
			continue
		}
		merged := p.Incumbent > 0 && slices.Contains(s.Attempts[p.Incumbent-1].Merges, attempt.N)
		if attempt.Void || attempt.Outrun || merged || attempt.N != p.Incumbent && attempt.N < p.N-retold {
			continue
		}
		earlier, err := retell(ctx, site, from, attempt)
		if err != nil {
			return Packet{}, err
		}
		switch {
		case attempt.N == p.Incumbent:
			p.Diagnostics, earlier.Diagnostics = earlier.Diagnostics, ""
		case attempt.N < p.N-1, attempt.Round > 0:
			earlier.Diagnostics = text.Clip(earlier.Diagnostics, diffBytes/2)
		}
		p.Earlier = append(p.Earlier, earlier)
	}
	p.Diagnostics = text.Clip(p.Diagnostics, diagnosticBytes)
	return p, nil
}

// retell takes from a gate its Feedback and nothing else: findings are for the user. Its diff is from a given tree.
func retell(ctx context.Context, site *workspace.Site, from tree.Candidate, a run.Attempt) (Earlier, error) {
	e := Earlier{N: a.N, Verdict: "failed", Notes: a.Notes, BadClaim: a.Claim.Kind == string(run.CannotSatisfy)}
	switch {
	case a.Result == run.Rejected:
		return Earlier{N: a.N, Verdict: "rejected"}, nil
	case site.Plan.Ladder[a.Rung-1].ReadOnly:
		return Earlier{N: a.N, Verdict: "advised", Account: text.Line(a.Claim.Reason, 2000)}, nil
	case a.Tree.V == from.ID:
		e.Verdict = "unchanged"
	case a.Result == run.Repeated:
		e.Verdict = "repeated"
	case a.Cluster > 0:
		e.Verdict = "partial"
	}
	e.Account = text.Line(a.Claim.Reason, 400)
	blocker, judged := a.Blocker()
	if !judged {
		return e, nil
	}
	feedback, err := site.Store.Get(ctx, blocker.Feedback)
	switch {
	case err != nil:
		return e, err
	case blocker.Name == run.ReviewGate: // whose reviewers know nothing that the agent may not
		feedback = []byte(council.Feedback(blocker))
	case blocker.Feedback == "":
		e.Verdict = "withheld"
	}
	diff, err := site.Source.Diff(ctx, from, a.Candidate(), "--unified=1")
	e.Diagnostics, e.Diff = text.Clip(string(feedback), diagnosticBytes), text.Safe(text.Clip(string(diff), diffBytes))
	return e, err
}
