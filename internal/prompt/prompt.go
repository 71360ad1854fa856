// Package prompt words what an agent is told. What is the same for every run comes first, and what
// is the same for every attempt next, so that providers can cache it.
package prompt

import (
	"embed"
	"strings"
	"text/template"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/memory"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
)

//go:embed templates/*.md
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"fence": fence}).ParseFS(files, "templates/*.md"))

// Packet is all that an attempt is told. It has no field for a hidden check.
type Packet struct {
	Objective  string
	Occasion   string
	Visible    []plan.Check
	Suite      *plan.Check
	Boundaries []string // each in words; but not those that are meant to change
	Protected  []contract.Glob
	Scope      *plan.Scope
	Hosts      []egress.Host
	Services   []plan.Service
	ReadOnly   bool

	Recipe run.Recipe
	Phase  run.Phase
	Kept   int // the attempt whose tree holds the work of earlier phases; zero: none does
	Spec   string
	// Required and Assumptions are the grill's. Note is what a person said as they acknowledged those.
	Required, Assumptions []run.Objection
	Note                  string

	AskSure bool // a failure that the agent expects would move the run up a rung
	Cluster bool // Diagnostics are only of the failures that are this agent's

	Advice      []memory.Entry
	Answers     []Answer
	Earlier     []Earlier
	Incumbent   int    // the attempt whose tree is in the workspace; zero: the base
	Diagnostics string // of that tree
	Unjudged    bool   // that tree has met no check, so Diagnostics are the base's

	N, Attempts int
	Time, Money string // left; no Money where the rung costs none
}

// Answer is what a person has said to an agent's question.
type Answer struct{ Question, Text string }

// Earlier is an approach that failed.
type Earlier struct {
	N           int
	Verdict     string // failed, withheld (the reason is), rejected, repeated, unchanged, partial or advised
	BadClaim    bool
	Notes       []string
	Account     string
	Diff        string
	Diagnostics string
}

// System is the system prompt, for an agent that declares its outcome with a tool or a command.
func System(recipe run.Recipe, tools bool) (string, error) {
	return render("system.md", map[string]any{"Recipe": recipe, "Tools": tools})
}

// Alone is System for an agent that gets one try at a task, and has no check to repair.
func Alone(tools bool) (string, error) { return render("alone.md", struct{ Tools bool }{tools}) }

// Proposer is System for the agent that proposes an optimisation's prompts.
func Proposer(tools bool) (string, error) { return render("proposer.md", struct{ Tools bool }{tools}) }

// Text is the packet as the agent reads it.
func (p Packet) Text() (string, error) { return render("packet.md", p) }

func render(name string, data any) (string, error) {
	var out strings.Builder
	err := templates.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

// fence quotes text in a block that nothing in the text can close.
func fence(text, language string) string {
	marks := "```"
	for strings.Contains(text, marks) {
		marks += marks
	}
	return marks + language + "\n" + strings.TrimSpace(text) + "\n" + marks
}
