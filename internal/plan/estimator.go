package plan

import (
	"cmp"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/run"
)

// estimator plans the model that estimates effort, if the contract names one. It is a rung so that its key and
// its price are checked as any agent's are.
func (b *builder) estimator() (*Rung, error) {
	if b.Contract.Estimator == "" {
		return nil, nil
	}
	rung := &Rung{Rung: run.Rung{Agent: contract.Builtin, Model: b.Contract.Estimator, ReadOnly: true}}
	return rung, b.resolveModel("estimator", rung)
}

// EstimatorModel is the estimator as the workflow sees it; empty if there is none.
func (p *Plan) EstimatorModel() string { return cmp.Or(p.Estimator, &Rung{}).Model }
