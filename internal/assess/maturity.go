package assess

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/text"
)

// Levels are the names of the scale's levels, from the first.
var Levels = [...]string{"untested", "tested", "guarded", "modular"}

// Maturity is the highest level whose rules are all met, as are those of the levels below it.
type Maturity struct {
	Level int    `json:"level"`
	Name  string `json:"name"`
	// AtLeast means that no rule of the next level failed, but one could not be told.
	AtLeast    bool   `json:"at_least"`
	HeldBackBy []Rule `json:"held_back_by"`
	Rules      []Rule `json:"rules"`
}

// Rule is something that a level asks for.
type Rule struct {
	Level int    `json:"level"`
	Rule  string `json:"rule"`
	Met   *bool  `json:"met"`
	Found string `json:"found"`
}

// facts are what the scale goes by. Churn is not among them, so that a shallow clone has the same level.
type facts struct {
	Debt
	unknown  map[string]string
	size     Size
	tested   bool
	pipeline string // a file that sets up CI
	lines    int    // of all modules
}

func place(f facts) *Maturity {
	m := &Maturity{Level: len(Levels), HeldBackBy: []Rule{}, Rules: []Rule{
		{2, "there are tests", &f.tested, text.Count(f.size.TestFiles, "test file")},
		{3, "CI is set up", new(f.pipeline != ""), cmp.Or(f.pipeline, "no file of a known CI service")},
		f.reach(3, 60),
		f.cycles(3, 25),
		f.reach(4, 90),
		f.cycles(4, 0),
		f.noneDead(4),
	}}
	if f.tested && f.size.TestFiles == 0 {
		m.Rules[0].Found = "tests outside the folder"
	}
	for _, rule := range m.Rules {
		if (rule.Met == nil || !*rule.Met) && rule.Level <= m.Level+1 {
			m.Level, m.HeldBackBy = rule.Level-1, append(m.HeldBackBy, rule)
		}
	}
	m.Name = Levels[m.Level-1]
	m.AtLeast = len(m.HeldBackBy) > 0 && !slices.ContainsFunc(m.HeldBackBy, func(r Rule) bool { return r.Met != nil })
	return m
}

// mostlyRead reports whether the graph has enough of the product to speak for it.
func (f facts) mostlyRead() bool { return f.Coupling != nil && 2*f.Coupling.Lines >= f.lines }

const mostlyUnread = "imports cannot be read in most of the code"

func (f facts) reach(level, percent int) Rule {
	rule := Rule{level, fmt.Sprintf("tests reach at least %d%% of lines", percent), nil, mostlyUnread}
	if f.mostlyRead() {
		reached, all := f.Untested.OfLines-f.Untested.Lines, f.Untested.OfLines
		rule.Met, rule.Found = new(100*reached >= percent*all), fmt.Sprintf("%d%%", 100*reached/all)
	}
	return rule
}

func (f facts) cycles(level, percent int) Rule {
	rule := Rule{level, fmt.Sprintf("at most %d%% of lines are in import cycles", percent), nil, mostlyUnread}
	if percent == 0 {
		rule.Rule = "there is no import cycle"
	}
	if c := f.Coupling; f.mostlyRead() {
		rule.Met, rule.Found = new(100*c.LinesInCycles <= percent*c.Lines), fmt.Sprintf("%d%%", Percent(c.LinesInCycles, c.Lines))
		if percent == 0 {
			rule.Found = text.Count(len(c.Cycles), "cycle")
		}
	}
	return rule
}

func (f facts) noneDead(level int) Rule {
	rule := Rule{level, "no dependency is dead", nil, f.unknown[SignDead]}
	if f.Dead != nil {
		rule.Met, rule.Found = new(len(f.Dead.Unused) == 0), fmt.Sprintf("%d of %d", len(f.Dead.Unused), f.Dead.Declared)
	}
	return rule
}

// Percent is a share of debt. It rounds up, so that what breaks a rule never looks as if it met it.
func Percent(part, whole int) int { return (100*part + whole - 1) / whole }

var ciFile = regexp.MustCompile(`^(\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(gitlab-ci|travis|drone|cirrus|woodpecker|appveyor)\.ya?ml` +
	`|(\.azure-pipelines/)?(azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild|buildspec)\.ya?ml|\.(circleci|buildkite|woodpecker|teamcity|ci)/.+|Jenkinsfile)$`)

var aboutTests = regexp.MustCompile(`(?i)\b(test|ci\b|check)`)

// pipeline gives a file that sets up the repo's CI: one whose name speaks of tests, if there is one.
func pipeline(in Inventory) (found string) {
	for _, f := range in.files {
		if ciFile.MatchString(f.path) && (found == "" || !aboutTests.MatchString(found) && aboutTests.MatchString(f.path)) {
			found = f.path
		}
	}
	return found
}
