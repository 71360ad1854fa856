package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/run"
)

// Defaults for heal, which is three loops.
const (
	DefaultHealAttempts = 12
	DefaultHealTimeout  = 3 * DefaultRunTimeout

	DefaultGrillTimeout = 5 * time.Minute
)

// The reviewers that heal and amend add to a council.
const (
	BehaviourLens = "behaviour"
	CommentLens   = "comment"
)

// Recipes are the names that a contract can give.
var Recipes = []string{"repair", string(run.Implement), string(run.Heal)}

// Recipe is the kind of work that `repair` does.
type Recipe run.Recipe

func (r *Recipe) set(text string) error {
	switch name := strings.ToLower(strings.TrimSpace(text)); {
	case name == Recipes[0]:
		*r = ""
	case slices.Contains(Recipes, name):
		*r = Recipe(name)
	default:
		return fmt.Errorf("must be repair, implement or heal, not %q", text)
	}
	return nil
}

// Is reports whether the recipe is the given one.
func (r Recipe) Is(recipe run.Recipe) bool { return run.Recipe(r) == recipe }

// validateRecipe makes sure that there is something for a run to do, and to judge it by. Only the plan knows of a
// suite that is detected.
func (c *Contract) validateRecipe() error {
	switch {
	case c.Recipe == "" && len(c.Checks.Visible) == 0:
		return c.Errorf("checks.visible", `there is no check to repair: pass --check "go test ./...", or list one under checks.visible in %s`, cmp.Or(c.Path, FileName))
	case c.Recipe.Is(run.Implement) && c.Spec == "" && strings.TrimSpace(c.Objective) == "":
		return c.Errorf("recipe", "implement needs to be told what to build: name a Markdown or OpenAPI file with spec, or with --spec")
	case c.Recipe.Is(run.Heal) && c.Gates["boundaries"].Off:
		return c.Errorf("gates.boundaries", "heal is judged by its boundaries, so their gate cannot be turned off")
	}
	return nil
}

// Amend makes the contract one for a comment on a pull request. What it says of its own objective, and of tests that
// must fail before, is about its repairs.
func (c *Contract) Amend(objective string) {
	c.Recipe, c.Objective, c.Expect, c.Grill.Lever = Recipe(run.Amend), objective, nil, Lever{off: true}
}

// seatReviewer gives a recipe its own, beside any that the contract has. With review: false, heal does without. But
// nothing else could tell whether a comment has been met.
func (c *Contract) seatReviewer() {
	seats, own := c.Review.Seats(), Reviewer{Hand: c.standIn()}
	switch {
	case c.Recipe.Is(run.Heal) && !c.Review.off:
		own.Name = BehaviourLens
	case c.Recipe.Is(run.Amend):
		own.Name, own.Focus, c.Review.off = CommentLens, commentFocus, false
		seats = slices.DeleteFunc(seats, func(r Reviewer) bool { return r.Name == own.Name })
	}
	if own.Name == "" || slices.ContainsFunc(seats, func(r Reviewer) bool { return r.Name == own.Name }) {
		return
	}
	if len(seats) > 0 {
		own.Hand = seats[0].Hand
	}
	seats = append(seats, own)
	c.Review.On, c.Review.Reviewers = true, seats
}

const commentFocus = `Does the change do all that the comment above asks of the code? Read the code, and take nobody's word for it. If any
part is not done, or you cannot tell what was asked, that is high. So is an edit that the comment does not call for and that
changes behaviour. Report nothing else. No check tests this, so to give no findings is to confirm that the comment is met.`

// standIn is the agent for a part that the contract gives to none. That is builtin, on the ladder's model; but a
// ladder of commands alone may have no key to go with it, so its first takes the part.
func (c *Contract) standIn() Hand {
	rungs := c.singly()
	if len(rungs) == 0 || slices.ContainsFunc(rungs, func(r Rung) bool { return r.Agent != Command || r.Model != "" }) {
		return Hand{}
	}
	return rungs[0].hand()
}

// Grill is written as a Lever.
type Grill struct {
	Lever
	Hand
	Budget  *Dollars `yaml:"budget_usd" doc:"The most that it may spend. Default: a fifth of the run's."`
	Timeout Duration `yaml:"timeout" doc:"Default: 5m."`
}

func (c *Contract) validateGrill() error {
	switch c.Grill.settle(c.States("grill")); {
	case !c.Grill.On:
		return nil
	case c.Grill.Budget != nil && *c.Grill.Budget == 0:
		return c.Errorf("grill.budget_usd", "grill.budget_usd must be above zero: remove it for a fifth of the run's")
	}
	return c.validateRung("grill", new(c.Grill.Rung()))
}

// behaviourKeys are for `repair` and `verify`, and not for a benchmark's task.
var behaviourKeys = []string{"recipe", "spec", "grill", "boundaries", "intentional", "ignore", "estimator"}
