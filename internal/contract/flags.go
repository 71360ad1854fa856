package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
)

// Flags are what the command line can say in place of the file.
type Flags struct {
	Checks []string
	Goal   string
	Image  string
	Agent  string
	Model  string
	Budget *string // nil: not given
	Review *bool
	Grill  *bool
	Recipe string
	Spec   string // an absolute path
}

// SetFlag sets the limit that a flag of `resume` names.
func (l *Limits) SetFlag(name, value string) error {
	if name == "budget" {
		l.Budget = new(Dollars)
	}
	return map[string]scalar{"budget": l.Budget, "attempts": &l.Attempts, "tokens": &l.Tokens, "time": &l.RunTimeout}[name].set(value)
}

// Override applies flags to the contract and makes sure that it then has work to do.
func (c *Contract) Override(f Flags) error {
	if err := cmp.Or(c.apply(f), c.validateRecipe()); err != nil {
		return err
	}
	c.Grill.Hand = cmp.Or(c.Grill.Hand, c.standIn())
	c.seatReviewer()
	return c.validate()
}

// ForReview applies flags, and drops all that is about agents but the council, the grill and the estimator: without those,
// `verify` needs no model and no key.
func (c *Contract) ForReview(f Flags) error {
	c.Grill.Hand = cmp.Or(c.Grill.Hand, c.standIn())
	hands := c.Hands()
	usual := slices.IndexFunc(hands, func(h Hand) bool { return h.Model != "" })
	for _, hand := range []*Hand{&c.Review.Hand, &c.Grill.Hand} {
		if hand.Model = cmp.Or(f.Model, hand.Model); *hand == (Hand{}) && usual >= 0 { // as in a repair
			hand.Model = hands[usual].Model
		}
	}
	c.forget("clusters")
	c.Recipe, c.Ladder, c.Tactics, c.Approvals, c.Notify, f.Model = "", nil, Tactics{Review: c.Review}, Approvals{}, Notify{}, ""
	err := c.apply(f)
	if !c.Review.On && !c.Grill.On && c.Estimator == "" {
		c.Providers, c.Prices, c.Sandbox.AgentEgress = nil, nil, nil
	}
	return err
}

func (c *Contract) apply(f Flags) error {
	c.Objective = cmp.Or(f.Goal, c.Objective)
	if f.Image != "" {
		c.forget("sandbox.image")
		c.Sandbox.Image, c.Sandbox.Dockerfile = f.Image, ""
	}
	if f.Budget != nil {
		c.Limits.Budget = new(Dollars)
		if err := c.Limits.Budget.set(*f.Budget); err != nil {
			return fault.BadInput("--budget %w", err)
		}
	}
	if f.Review != nil {
		c.Review.Lever = Lever{*f.Review, !*f.Review}
	}
	if f.Grill != nil {
		c.Grill.Lever = Lever{*f.Grill, !*f.Grill}
	}
	if f.Recipe != "" {
		c.forget("recipe")
		if err := c.Recipe.set(f.Recipe); err != nil {
			return fault.BadInput("--recipe %w", err)
		}
	}
	if f.Spec != "" {
		c.forget("spec")
		c.Spec = f.Spec
	}
	if len(f.Checks) > 0 {
		c.forget("checks.visible")
		c.Checks.Visible = nil
		for _, run := range f.Checks {
			c.Checks.Visible = append(c.Checks.Visible, Check{Run: run})
		}
	}
	if f.Agent != "" || f.Model != "" {
		// One rung: the file's first with that agent, for what no flag can say.
		var rung Rung
		rungs := c.singly()
		if i := slices.IndexFunc(rungs, func(r Rung) bool { return f.Agent == "" || strings.EqualFold(cmp.Or(r.Agent, Builtin), f.Agent) }); i >= 0 {
			rung = rungs[i]
		}
		rung.Agent, rung.Model, rung.Attempts = cmp.Or(f.Agent, rung.Agent), cmp.Or(f.Model, rung.Model), 0
		c.forget("ladder")
		c.Ladder, c.Approvals.Rungs = []Rung{rung}, nil // whoever names a rung has approved it
	}
	return c.validate()
}

// forget stops errors from pointing at lines of the file that a flag has replaced.
func (c *Contract) forget(prefix string) {
	maps.DeleteFunc(c.lines, func(key string, _ int) bool {
		return strings.HasPrefix(key, prefix) || strings.HasPrefix(prefix, key)
	})
}
