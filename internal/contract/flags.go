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
}

// SetFlag sets the limit that a flag of `resume` names.
func (l *Limits) SetFlag(name, value string) error {
	if name == "budget" {
		l.Budget = new(Dollars)
	}
	return map[string]scalar{"budget": l.Budget, "attempts": &l.Attempts, "tokens": &l.Tokens, "time": &l.RunTimeout}[name].set(value)
}

// Override applies flags to the contract and makes sure that it then has a check to repair.
func (c *Contract) Override(f Flags) error {
	if len(f.Checks)+len(c.Checks.Visible) == 0 {
		return c.Errorf("checks.visible", `there is no check to repair: pass --check "go test ./...", or list one under checks.visible in %s`,
			cmp.Or(c.Path, FileName))
	}
	return c.apply(f)
}

// ForReview applies flags, and drops all that is about agents but the council: without one, `verify` needs no model and no key.
func (c *Contract) ForReview(f Flags) error {
	c.Review.Model = cmp.Or(f.Model, c.Review.Model)
	if hands := c.Hands(); c.Review.Hand == (Hand{}) { // as in a repair
		if i := slices.IndexFunc(hands, func(h Hand) bool { return h.Model != "" }); i >= 0 {
			c.Review.Model = hands[i].Model
		}
	}
	c.forget("clusters")
	c.Ladder, c.Tactics, c.Approvals, c.Notify, f.Model = nil, Tactics{Review: c.Review}, Approvals{}, Notify{}, ""
	err := c.apply(f)
	if !c.Review.On {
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
