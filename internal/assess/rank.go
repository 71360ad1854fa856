package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/text"
)

// Isolation is how far a change to a module could reach.
type Isolation string

// A tie is a module that it imports, or that imports it.
const (
	Isolated Isolation = "isolated" // it has no tie
	Loose    Isolation = "loose"    // it has few
	Coupled  Isolation = "coupled"
	Cyclic   Isolation = "cyclic"
)

const fewTies = 3

// isolations are in the order of the ranking. The last is unknown.
var isolations = []Isolation{Isolated, Loose, Coupled, Cyclic, ""}

// Candidate is a module to start with.
type Candidate struct {
	Module     string     `json:"module"`
	Language   string     `json:"language"`
	Lines      int        `json:"lines"`
	Isolation  *Isolation `json:"isolation"`
	Imports    *int       `json:"imports"`
	ImportedBy *int       `json:"imported_by"`
	Tests      *Tests     `json:"tests"`
	Changes    *int       `json:"changes"`
	Reason     string     `json:"reason"`
}

// rank puts first what is safest to change, and of what is as safe, that which repays it most.
func rank(modules []*module) []Candidate {
	lines := linesOf(modules)
	if worthy := those(modules, func(m *module) bool { return !m.slight(lines) }); len(worthy) > 0 {
		modules = worthy
	}
	ranked := slices.SortedStableFunc(slices.Values(modules), func(a, b *module) int {
		return cmp.Or(
			slices.Index(isolations, a.isolation())-slices.Index(isolations, b.isolation()),
			a.ties()-b.ties(),
			len(a.imports)-len(b.imports), // what needs less is easier to run alone
			b.gain()-a.gain(),
		)
	})
	candidates := make([]Candidate, len(ranked))
	for i, m := range ranked {
		c := Candidate{Module: m.path, Language: m.files[0].language, Lines: m.lines, Changes: m.changes, Reason: m.reason()}
		if m.importsRead() {
			c.Isolation, c.Imports, c.ImportedBy = new(m.isolation()), new(len(m.imports)), &m.users
		}
		if m.tests != "" {
			c.Tests = &m.tests
		}
		candidates[i] = c
	}
	return candidates
}

// slight reports whether a module has nothing to heal: no logic, or a few lines in a large product.
func (m *module) slight(product int) bool {
	return m.importsRead() && !m.logic || m.lines < min(30, product/1000)
}

func (m *module) ties() int { return len(m.imports) + m.users }

func (m *module) isolation() Isolation {
	switch ties := m.ties(); {
	case !m.importsRead():
		return ""
	case m.cycle != nil:
		return Cyclic
	case ties == 0:
		return Isolated
	case ties <= fewTies:
		return Loose
	default:
		return Coupled
	}
}

// gain grows with how much there is to read and how often somebody has to.
func (m *module) gain() int {
	if m.changes == nil {
		return m.lines
	}
	return m.lines * (1 + *m.changes)
}

func (m *module) reason() string {
	ties := fmt.Sprintf("imports %s, imported by %d", text.Count(len(m.imports), "module"), m.users)
	parts := []string{map[Isolation]string{
		Isolated: "isolated: imports no module, and none imports it",
		Loose:    "loosely tied: " + ties,
		Coupled:  "coupled: " + ties,
		Cyclic:   fmt.Sprintf("in a cycle of %d: %s", len(m.cycle), ties),
		"":       "ties unknown: imports are not read in " + m.files[0].language,
	}[m.isolation()]}
	if m.tests != "" {
		parts = append(parts, map[Tests]string{Direct: "has tests", Indirect: "tested only through others", None: "untested"}[m.tests])
	}
	if m.changes != nil && *m.changes > 0 {
		parts = append(parts, "changed in "+text.Count(*m.changes, "commit"))
	}
	return strings.Join(parts, "; ")
}
