package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// Candidates is the agent of a rung that has several.
const Candidates = "candidates"

// Reviewer is the agent of one seat of the council.
type Reviewer struct {
	Rung
	Focus string `json:"focus,omitempty"` // empty: that of its name
}

// tactics reads the contract's.
func (b *builder) tactics(ctx context.Context, ladder []Rung) (t run.Tactics, reviewers []Reviewer, err error) {
	c := b.Contract
	t = run.Tactics{
		Route: bool(c.Route), VerifyEvery: run.Seconds{Duration: time.Duration(c.VerifyEvery)}, StallAfter: int(c.StallAfter),
		Memory: b.Head == nil && c.Recipe == "" && bool(*cmp.Or(c.Memory, new(contract.Switch(true)))),
	}
	if c.Clusters.On {
		t.Clusters = &run.Clustering{Max: cmp.Or(int(c.Clusters.Max), contract.DefaultClusters), MinTests: max(1, int(c.Clusters.MinTests))}
	}
	if !c.Review.On {
		return t, nil, nil
	}
	t.Council = &run.Council{Timeout: run.Seconds{Duration: c.Review.Timeout.Or(contract.DefaultReviewTimeout)}}
	if c.Review.Budget != nil {
		t.Council.Budget = money.USD(*c.Review.Budget)
	}
	for i, seat := range c.Review.Seats() {
		rung, err := b.reader(ctx, c.SeatKey(i), seat.Hand, ladder)
		if err != nil {
			return t, nil, err
		}
		reviewers = append(reviewers, Reviewer{rung, strings.TrimSpace(seat.Focus)})
		t.Council.Reviewers = append(t.Council.Reviewers, run.Reviewer{
			Name: seat.Name, Agent: rung.Agent, Model: rung.Model, Priced: rung.Priced, Weight: float64(*seat.Weight),
			Confirms: c.Recipe.Is(run.Amend) && seat.Name == contract.CommentLens,
		})
	}
	return t, reviewers, nil
}

// reader plans an agent that only reads. By default it has the model of the first rung with one.
func (b *builder) reader(ctx context.Context, key string, hand contract.Hand, ladder []Rung) (Rung, error) {
	written, hands := hand.Rung(), Hands(ladder, nil)
	usual := slices.IndexFunc(hands, func(r Rung) bool { return r.Model != "" })
	if written.ReadOnly = true; written.Model == "" && cmp.Or(written.Agent, contract.Builtin) == contract.Builtin && usual >= 0 {
		written.Model = hands[usual].Model
	}
	return b.rung(ctx, key, written)
}

// checkReserve refuses a council that would leave its run's agents nothing.
func (b *builder) checkReserve(council *run.Council, limits run.Limits) error {
	if b.Head == nil && council.Priced() && council.Budget >= limits.Budget {
		return b.Contract.Errorf("review.budget_usd", "review.budget_usd is kept from the agents, so it must be below the run's budget of %s", limits.Budget)
	}
	return nil
}

func (b *builder) candidates(ctx context.Context, key string, written contract.Rung) (rung Rung, err error) {
	rung.Agent, rung.Attempts, rung.First = Candidates, int(written.Attempts), bool(written.First)
	if written.Budget != nil {
		rung.Budget = money.USD(*written.Budget)
	}
	for i, candidate := range written.Candidates {
		one, err := b.rung(ctx, fmt.Sprintf("%s.candidates[%d]", key, i), candidate.Rung())
		if err != nil {
			return rung, err
		}
		one.Continues = false
		rung.Candidates, rung.Priced = append(rung.Candidates, one), rung.Priced || one.Priced
	}
	return rung, nil
}

// Hands gives each agent of a ladder and of a council as a rung of its own.
func Hands(ladder []Rung, reviewers []Reviewer) (hands []Rung) {
	for _, rung := range ladder {
		if hands = append(hands, rung.Candidates...); len(rung.Candidates) == 0 {
			hands = append(hands, rung)
		}
	}
	for _, reviewer := range reviewers {
		hands = append(hands, reviewer.Rung)
	}
	return hands
}

// Hands are all the agents that the plan may yet run.
func (p *Plan) Hands() []Rung {
	hands := Hands(p.InUse(), p.Reviewers)
	if p.Grill != nil {
		hands = append(hands, p.Grill.Rung)
	}
	if p.Estimator != nil {
		hands = append(hands, *p.Estimator)
	}
	return hands
}

// Hand is the agent that takes a step.
func (p *Plan) Hand(step run.Step) Rung {
	switch {
	case step.Estimates:
		return *p.Estimator
	case step.Grills:
		return p.Grill.Rung
	case step.Reviewer > 0:
		return p.Reviewers[step.Reviewer-1].Rung
	case step.Entrant > 0:
		return p.Ladder[step.Rung-1].Candidates[step.Entrant-1]
	}
	return p.Ladder[max(step.Rung, 1)-1]
}
