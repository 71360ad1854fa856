package contract

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Defaults for what the tactics leave out.
const (
	DefaultClusters      = 4
	DefaultReviewTimeout = 5 * time.Minute

	// mostAbreast bounds the candidates of a rung, the clusters and the reviewers.
	mostAbreast = 8
)

// Lenses are the reviewers that a council has by default, and that need no focus.
var Lenses = []string{"correctness", "security", "maintainer"}

// Tactics are how a repair spends its budget. None changes what its checks demand.
type Tactics struct {
	Route       Route    `yaml:"route" doc:"auto: choose the first rung by the failure, and by this repo's record." oneof:"auto first"`
	Clusters    Clusters `yaml:"clusters" doc:"Fix independent groups of failing tests side by side. Default: false."`
	VerifyEvery Interval `yaml:"verify_every" doc:"Verify an agent's checkpoints this often, and stop it once one passes. Default: false."`
	StallAfter  Count    `yaml:"stall_after" doc:"How many attempts may fail in one way before that is a stall. Default: 2."`
	Review      Council  `yaml:"review" doc:"Read-only reviewers of a change that has passed every other gate. Default: false."`
	Memory      *Switch  `yaml:"memory" doc:"Advise agents from earlier runs on this repo. Default: true, but false in a benchmark."`
}

var tacticKeys = []string{"route", "clusters", "verify_every", "stall_after", "review", "memory"}

// Route is whether a run chooses its first rung.
type Route bool

func (r *Route) set(text string) error {
	on, isSwitch := parseSwitch(text)
	if *r = Route(on || strings.EqualFold(text, "auto")); !isSwitch && !bool(*r) && !strings.EqualFold(text, "first") {
		return fmt.Errorf("must be auto or first, not %q", text)
	}
	return nil
}

// Interval is a Duration, or false.
type Interval Duration

func (i *Interval) set(text string) error {
	if on, isSwitch := parseSwitch(text); isSwitch && !on {
		*i = 0
	} else if (*Duration)(i).set(text) != nil || time.Duration(*i) < time.Second {
		return fmt.Errorf("must be false, or a time with a unit of at least 1s, such as 30s, not %q", text)
	}
	return nil
}

// Lever is a setting that is written as true, as false, or in full, which is true.
type Lever struct{ On, off bool }

func (l *Lever) set(text string) error {
	var on Switch
	if on.set(text) != nil {
		return fmt.Errorf("must be true, false or a mapping of its settings, not %q", text)
	}
	l.On, l.off = bool(on), !bool(on)
	return nil
}

func (l *Lever) settle(written bool) { l.On = (l.On || written) && !l.off }

// Clusters says how failures are split among agents.
type Clusters struct {
	Lever
	Max      Count `yaml:"max" doc:"The most that are worked on side by side. Default: 4."`
	MinTests Count `yaml:"min_tests" doc:"A group with fewer failing tests joins another. Default: 1."`
}

// Hand is an agent, apart from any place on the ladder.
type Hand struct {
	Agent   string `yaml:"agent" doc:"Default: builtin." oneof:"builtin claude-code codex gemini opencode command"`
	Model   string `yaml:"model" doc:"PROVIDER/ID. Default: by the agent, and by which key is set."`
	Package string `yaml:"package" doc:"The agent's npm tarball, unpacked folder or program, instead of the pinned one."`
	Run     string `yaml:"run" doc:"For a command agent: what to run."`
	Files   string `yaml:"files" doc:"For a command agent: a folder that arrives at /agent."`
}

// Rung is one with this agent and no other setting.
func (h Hand) Rung() Rung {
	return Rung{Agent: strings.ToLower(h.Agent), Model: h.Model, Package: h.Package, Run: h.Run, Files: h.Files}
}

func (r Rung) hand() Hand { return Hand{r.Agent, r.Model, r.Package, r.Run, r.Files} }

// Candidate is written as an agent's name, or in full.
type Candidate struct{ Hand }

func (c *Candidate) set(text string) error {
	if c.Agent = strings.TrimSpace(text); c.Agent == "" {
		return errors.New("must name an agent")
	}
	return nil
}

// Council is written as a Lever, or as the list of its reviewers. Its Hand is that of each who names none.
type Council struct {
	Lever
	Hand
	Reviewers []Reviewer `yaml:"reviewers" doc:"Default: correctness, security and maintainer."`
	Budget    *Dollars   `yaml:"budget_usd" doc:"For one review by all of them, and kept from the agents. Default: a fifth of the run's."`
	Timeout   Duration   `yaml:"timeout" doc:"For each reviewer. Default: 5m."`
}

func (c *Council) list() any { return &c.Reviewers }

// Reviewer is written as its name, or in full.
type Reviewer struct {
	Name   string  `yaml:"name" doc:"correctness, security, maintainer, behaviour, or any other with a focus."`
	Focus  string  `yaml:"focus" doc:"What it is to look for."`
	Weight *Weight `yaml:"weight" doc:"Its part in the score. Default: 1."`
	Hand
}

func (r *Reviewer) set(text string) error {
	if r.Name = strings.TrimSpace(text); r.Name == "" {
		return errors.New("must name a reviewer")
	}
	return nil
}

// Seats are the council's reviewers, with their defaults. A council that is off has none.
func (c Council) Seats() (seats []Reviewer) {
	if !c.On {
		return nil
	}
	if seats = slices.Clone(c.Reviewers); len(seats) == 0 {
		seats = make([]Reviewer, len(Lenses))
	}
	for i := range seats {
		seat := &seats[i]
		if seat.Name == "" && seat.Focus == "" && i < len(Lenses) {
			seat.Name = Lenses[i]
		}
		seat.Name, seat.Weight = strings.ToLower(cmp.Or(seat.Name, fmt.Sprint("reviewer-", i+1))), cmp.Or(seat.Weight, new(Weight(1)))
		if seat.Agent == "" || strings.EqualFold(seat.Agent, cmp.Or(c.Agent, Builtin)) {
			seat.Hand = Hand{c.Agent, cmp.Or(seat.Model, c.Model), cmp.Or(seat.Package, c.Package), cmp.Or(seat.Run, c.Run), cmp.Or(seat.Files, c.Files)}
		}
	}
	return seats
}

// SeatKey is where reviewer i is written.
func (c *Contract) SeatKey(i int) string {
	if c.States("review.reviewers") {
		return fmt.Sprintf("review.reviewers[%d]", i)
	}
	return fmt.Sprintf("review[%d]", i)
}

// singly is the ladder with each candidate as a rung of its own.
func (c *Contract) singly() (rungs []Rung) {
	for _, rung := range c.Ladder {
		for _, candidate := range rung.Candidates {
			rungs = append(rungs, candidate.Rung())
		}
		if len(rung.Candidates) == 0 {
			rungs = append(rungs, rung)
		}
	}
	return rungs
}

// Hands are all the agents that the contract names.
func (c *Contract) Hands() (hands []Hand) {
	for _, rung := range c.singly() {
		hands = append(hands, rung.hand())
	}
	for _, seat := range c.Review.Seats() {
		hands = append(hands, seat.Hand)
	}
	if c.Grill.On {
		hands = append(hands, c.Grill.Hand)
	}
	return hands
}

func (c *Contract) settleLevers() {
	c.Clusters.settle(c.States("clusters"))
	c.Review.settle(c.States("review"))
}

func (c *Contract) validateTactics() error {
	c.settleLevers()
	abreast := c.Clusters.On || slices.ContainsFunc(c.Ladder, func(r Rung) bool { return len(r.Candidates) > 0 })
	switch {
	case c.Clusters.Max == 1 || c.Clusters.Max > mostAbreast:
		return c.Errorf("clusters.max", "clusters.max must be from 2 to %d", mostAbreast)
	case abreast && bool(c.Approvals.Hosts):
		return c.Errorf("approvals.hosts", "agents that work side by side cannot wait for a host to be approved: list theirs in sandbox.agent_egress")
	}
	return c.validateCouncil()
}

var reviewerName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,29}$`)

func (c *Contract) validateCouncil() error {
	seats, total := c.Review.Seats(), Weight(0)
	for i, seat := range seats {
		switch key := c.SeatKey(i); {
		case !reviewerName.MatchString(seat.Name):
			return c.Errorf(key, "a reviewer's name is at most 30 of a to z, digits, - and _, not %q", seat.Name)
		case slices.ContainsFunc(seats[:i], func(other Reviewer) bool { return other.Name == seat.Name }):
			return c.Errorf(key, "the name %q is taken by another reviewer", seat.Name)
		case strings.TrimSpace(seat.Focus) == "" && !slices.Contains(Lenses, seat.Name) && seat.Name != BehaviourLens:
			return c.Errorf(key, "the reviewer %q needs a focus; did you mean %q, or {agent: ...}? (%s need none)", seat.Name, Nearest(seat.Name, Lenses), strings.Join(Lenses, ", "))
		case strings.EqualFold(seat.Agent, Oracle), strings.EqualFold(seat.Agent, Nop):
			return c.Errorf(key, "%s cannot review", seat.Agent)
		}
		if err := c.validateRung(c.SeatKey(i), new(seat.Rung())); err != nil {
			return err
		}
		total += *seat.Weight
	}
	switch {
	case c.Review.Reviewers != nil && len(c.Review.Reviewers) == 0:
		return c.Errorf("review", "review lists no reviewer: write false for none, or true for the usual three")
	case len(seats) > mostAbreast:
		return c.Errorf("review", "a council has at most %d reviewers", mostAbreast)
	case len(seats) > 0 && total == 0:
		return c.Errorf("review", "some reviewer needs a weight above zero")
	case c.Review.Budget != nil && *c.Review.Budget == 0:
		return c.Errorf("review.budget_usd", "review.budget_usd must be above zero: remove it for a fifth of the run's")
	}
	return nil
}

func (c *Contract) validateCandidates(key string, rung *Rung) (err error) {
	switch n := len(rung.Candidates); {
	case n < 2 || n > mostAbreast:
		return c.Errorf(key+".candidates", "a rung has from 2 to %d candidates, and this has %d", mostAbreast, n)
	case rung.hand() != Hand{} || rung.Context != "" || bool(rung.ReadOnly):
		return c.Errorf(key, "beside candidates, a rung takes only first, attempts and budget_usd: each candidate names its own agent and model")
	case rung.Attempts != 0 && int(rung.Attempts) < n:
		return c.Errorf(key+".attempts", "each candidate is an attempt, so this rung needs at least %d", n)
	}
	for i, candidate := range rung.Candidates {
		err = cmp.Or(err, c.validateRung(fmt.Sprintf("%s.candidates[%d]", key, i), new(candidate.Rung())))
	}
	return err
}

// over gives an arm's tactics: those that it states, and for the rest the benchmark's.
func (t Tactics) over(all Tactics, states func(key string) bool) Tactics {
	return Tactics{
		pick(states("route"), t.Route, all.Route), pick(states("clusters"), t.Clusters, all.Clusters),
		pick(states("verify_every"), t.VerifyEvery, all.VerifyEvery), cmp.Or(t.StallAfter, all.StallAfter),
		pick(states("review"), t.Review, all.Review), cmp.Or(t.Memory, all.Memory, new(Switch(false))),
	}
}

func pick[T any](stated bool, own, other T) T {
	if stated {
		return own
	}
	return other
}
