package plan

import (
	"cmp"
	"context"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// Grill is the agent that attacks the objective, with its terms.
type Grill struct {
	Rung  Rung      `json:"rung"`
	Terms run.Grill `json:"terms"`
}

// GrillTerms are the grill's as the workflow sees them, or nil.
func (p *Plan) GrillTerms() *run.Grill {
	if p.Grill == nil {
		return nil
	}
	return &p.Grill.Terms
}

// Lone reports whether the plan is for one run of an agent, with no loop: a trial that only its grader judges.
func (p *Plan) Lone() bool { return len(p.Visible) == 0 && p.Recipe == "" && p.Review == nil }

func (b *builder) objective() string {
	usual := "Make the failing checks pass."
	if b.Contract.Recipe.Is(run.Implement) {
		usual = "Build what the spec asks."
	} else if b.Contract.Recipe.Is(run.Heal) {
		usual = "Modernise the code without changing what it does."
	}
	return cmp.Or(strings.TrimSpace(b.Contract.Objective), usual)
}

func (b *builder) grill(ctx context.Context, p *Plan) (*Grill, error) {
	c := b.Contract
	if !c.Grill.On {
		return nil, nil
	} else if b.Head != nil && c.Spec == "" && strings.TrimSpace(c.Objective) == "" {
		b.Tell("there is nothing to grill: the contract has no objective and no spec")
		return nil, nil
	}
	rung, err := b.reader(ctx, "grill", c.Grill.Hand, p.Ladder)
	terms := run.Grill{Agent: rung.Agent, Model: rung.Model, Priced: rung.Priced, Timeout: run.Seconds{Duration: c.Grill.Timeout.Or(contract.DefaultGrillTimeout)}}
	if c.Grill.Budget != nil {
		terms.Budget = money.USD(*c.Grill.Budget)
	}
	return &Grill{rung, terms}, err
}

// checkJudges refuses to verify what nothing would ever run. What is yet to be built may turn out to be an app.
func (b *builder) checkJudges(p *Plan) error {
	switch {
	case len(p.Checks()) == 0 && p.Recipe == run.Heal:
		b.Tell(`warning: there is no check and no suite, so the tests that heal writes will not be run, and will need review. --check "pytest" may name tests that are yet to be written`)
	case len(p.Checks()) > 0 || p.Exercises():
	case p.Review != nil:
		return fault.BadInput(`there is no check to run, and the base has no test suite that could be detected: pass --check "go test ./...", or commit a %s`, contract.FileName)
	case p.Recipe == run.Amend:
		return fault.BadInput("there is no check that must stay green: list one under checks.visible in %s", b.Contract.Path)
	case p.Recipe == run.Implement:
		b.Tell(`warning: there is no check, so only an app that boots can be verified. --check "pytest" may name tests that are yet to be written`)
	}
	return nil
}

// Exercises reports whether the contract has the code run by other means than its checks.
func (p *Plan) Exercises() bool { return p.App != nil && p.App.Declared || p.Holds() }
