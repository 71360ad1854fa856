package plan

import (
	"cmp"
	"context"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/run"
)

const (
	// ProposerTries is how often a proposer may leave something malformed.
	ProposerTries = 3
	// stockImage has all that any agent from npm needs, for an engine that lacks the default image.
	stockImage = "node:22"
)

// BuildProposer plans the runs of an optimisation's proposer, which have no tree. Their budget is for
// one round. With no Backend it pins no image, and the plan cannot be run.
func BuildProposer(ctx context.Context, r Request, o *contract.Optimization) (*Plan, error) {
	r.Contract = o.ProposerContract()
	b := &builder{Request: r, private: r.Private}
	rung, err := b.rung(ctx, "proposer", o.Proposer)
	if err != nil {
		return nil, err
	}
	timeout := o.ProposerTimeout.Or(contract.DefaultAttemptTimeout)
	p := &Plan{
		Version: run.Version, Objective: "Propose a better prompt.",
		Limits: run.Limits{
			Attempts: ProposerTries, Tokens: int64(o.Limits.Tokens),
			AttemptTimeout: run.Seconds{Duration: timeout}, RunTimeout: run.Seconds{Duration: ProposerTries * timeout},
		},
		Sandbox: Sandbox{
			Image: o.ProposerImage, Workdir: contract.DefaultWorkdir,
			Runtime: o.Sandbox.Runtime, CPUs: float64(o.Sandbox.CPUs), Memory: int64(o.Sandbox.Memory),
		},
	}
	if rung.Priced {
		p.Limits.Budget = cmp.Or(rung.Budget, contract.DefaultBudget)
	}
	rung.Budget, rung.Continues = 0, false
	if p.Ladder = []Rung{rung}; r.Backend == nil {
		return p, nil
	}

	if p.Sandbox.Image == "" {
		if p.Sandbox.Image = contract.DefaultImage; !Has(ctx, r.Backend)(contract.DefaultImage) {
			p.Sandbox.Image = stockImage
		}
	}
	image, err := b.pin(ctx, "proposer_image", p.Sandbox.Image)
	if err != nil {
		return nil, err
	}
	p.Sandbox.ImageID, p.Sandbox.User = image.ID, image.User
	_, err = p.InstallAgent(ctx, rung, r.Backend, r.Store, r.Getenv, r.Tell)
	return p, err
}
