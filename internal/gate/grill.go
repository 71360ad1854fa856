package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// The grill itself has run before any work. This gate holds a tree to what it found.
var grill = Gate{
	Name:      run.GrillGate,
	Title:     "the grill's findings",
	Criterion: "each critical or high finding of the grill has a check that passes, or a person has acknowledged it",
	applies:   func(p *plan.Plan, _ Baseline) bool { return p.Grill != nil },
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		grilling := cmp.Or(p.Grilling, &run.Opinion{Unread: "it never ran"})
		v.doesNotShow("The grill is an opinion, and its checks are its own. That it found nothing more does not show that the objective is clear.")
		if grilling.Unread != "" {
			v.find(evidence.Doubt, "the grill is inconclusive: "+grilling.Unread).ID = run.GrillGate + "-unread"
		}
		for _, o := range grilling.Objections {
			switch {
			case !o.Grave():
				v.find(evidence.Note, fmt.Sprintf("%s (%s)", o.Message, o.Severity)).ID = o.ID
			case o.Check != "":
				if err := p.require(ctx, b, o, v); err != nil {
					return err
				}
			case p.Acknowledgement != nil:
				v.find(evidence.Note, fmt.Sprintf("%s has acknowledged the assumption: %s", text.Line(p.Acknowledgement.By, 60), o.Message)).ID = o.ID
			default:
				v.find(evidence.Doubt, "nobody has acknowledged the assumption: "+o.Message).ID = o.ID
			}
		}
		return nil
	}),
}

// require runs a finding's check. One that wants a tool of the image can be met by no change, so it falls to a person.
func (p parts) require(ctx context.Context, b *bench, o run.Objection, v *verdict) error {
	check := plan.Check{Name: o.ID, Run: o.Check, Dir: ".", Timeout: contract.DefaultGrillTimeout}
	r, err := b.run(ctx, p.Change, check)
	if err != nil {
		return err
	}
	idle := false
	if r.Passed() {
		if idle, err = p.cannotFail(ctx, b, check); err != nil {
			return err
		}
	}
	v.log = append(v.log, r.logged()...)
	switch l := (standard{target: true}).assess(r); {
	case r.notFound() && !r.lacksFile():
		v.find(evidence.Doubt, fmt.Sprintf("its check cannot be run%s, so this stays open: %s", r.lastWords(), o.Message))
	case l.weight == evidence.Blocking:
		v.refuse(r, fmt.Sprintf("(%s) %s", o.Message, l.how), l.distance)
	case idle:
		v.find(evidence.Doubt, fmt.Sprintf("`%s` passes on the base, and with no code at all, so this stays open: %s", text.Line(o.Check, 120), o.Message))
	default:
		v.find(evidence.Note, fmt.Sprintf("`%s` passes, for: %s", text.Line(o.Check, 120), o.Message))
	}
	v.findings[len(v.findings)-1].ID = o.ID
	return nil
}

// cannotFail reports whether a check passes in an empty folder and on the base too. One that passes only on the base
// still guards what is there.
func (p parts) cannotFail(ctx context.Context, b *bench, check plan.Check) (bool, error) {
	elsewhere := check
	elsewhere.Run = "cd \"$(mktemp -d)\" || exit\n" + check.Run
	r, err := b.run(ctx, p.Change, elsewhere)
	if err == nil && r.Passed() {
		r, err = b.run(ctx, nil, check)
	}
	return err == nil && r.Passed(), err
}
