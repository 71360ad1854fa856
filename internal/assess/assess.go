// Package assess says what state a repo is in, and where to begin healing it. It runs none of the
// repo's code and asks no model. Read does all of the I/O, and the rest is rules.
//
// What it cannot tell is nil, with the reason in Unknown.
package assess

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/run"
)

// Assessment is the result of `proofloop assess`. Its lines are those that are not blank.
type Assessment struct {
	Version   int        `json:"version"`
	Repo      string     `json:"repo"`
	Folder    string     `json:"folder"` // the part of Repo that it is about
	Size      Size       `json:"size"`
	Languages []Language `json:"languages"` // largest first
	LeftOut   LeftOut    `json:"left_out"`
	Debt      Debt       `json:"debt"`
	// Unknown says why a field of Debt is nil, by its name in JSON.
	Unknown  map[string]string `json:"unknown"`
	Maturity *Maturity         `json:"maturity"` // nil, like Next, where there is no source
	Start    []Candidate       `json:"start"`    // best first
	Next     *Next             `json:"next"`
}

// Size is that of some source, with its tests.
type Size struct {
	Files     int `json:"files"`
	Lines     int `json:"lines"`
	TestFiles int `json:"test_files"`
	TestLines int `json:"test_lines"`
}

// Language is how much there is of one.
type Language struct {
	Name string `json:"name"`
	Size
	ImportsRead bool `json:"imports_read"`
}

// LeftOut is the files that git does not ignore, and that are in no figure.
type LeftOut struct {
	Vendored   int      `json:"vendored"`
	Generated  int      `json:"generated"`
	Fixtures   int      `json:"fixtures"`
	NotSource  int      `json:"not_source"`
	Unreadable []string `json:"unreadable"`
}

// Next is the step that follows.
type Next struct {
	Recipe run.Recipe `json:"recipe"`
	Module string     `json:"module"`
}

// Of assesses the inventory's folder. Imports and tests count from wherever in the repo they come.
func Of(in Inventory) Assessment {
	a := Assessment{Version: run.Version, Repo: in.root, Folder: in.folder, Languages: []Language{}, Unknown: map[string]string{}, Start: []Candidate{}}
	modules := modulesOf(in.files)
	a.measure(in)
	modules = slices.DeleteFunc(modules, func(m *module) bool { return !in.covers(m.files[0].path) })
	if a.Size.Lines == 0 {
		for _, sign := range []string{SignChurn, SignCoupling, SignUntested, SignDead} {
			a.Unknown[sign] = "there is no source"
		}
		return a
	}
	a.Debt.Churn, a.Unknown[SignChurn] = churn(in, modules)
	a.Debt.Coupling, a.Unknown[SignCoupling] = coupling(modules)
	a.Debt.Untested, a.Unknown[SignUntested] = untested(modules)
	a.Debt.Dead, a.Unknown[SignDead] = deadDependencies(in)
	maps.DeleteFunc(a.Unknown, func(_, why string) bool { return why == "" })

	a.Maturity = place(facts{a.Debt, a.Unknown, a.Size, hasTests(in, modules), pipeline(in), linesOf(modules)})
	if a.Start = rank(modules); len(a.Start) > 0 {
		a.Next = &Next{run.Heal, a.Start[0].Module}
	}
	return a
}

func (a *Assessment) measure(in Inventory) {
	a.LeftOut.Unreadable = []string{}
	languages := map[string]Language{}
	for _, f := range in.files {
		switch {
		case !in.covers(f.path):
		case f.unreadable:
			a.LeftOut.Unreadable = append(a.LeftOut.Unreadable, f.path)
		case f.role == vendored:
			a.LeftOut.Vendored++
		case f.role == generated:
			a.LeftOut.Generated++
		case f.role == fixture:
			a.LeftOut.Fixtures++
		case f.language == "":
			a.LeftOut.NotSource++
		default:
			l := languages[f.language]
			l.Name, l.ImportsRead = f.language, f.code.Language != ""
			l.add(f)
			a.Size.add(f)
			languages[f.language] = l
		}
	}
	a.Languages = slices.AppendSeq(a.Languages, maps.Values(languages))
	slices.SortFunc(a.Languages, func(a, b Language) int { return cmp.Or(b.Lines-a.Lines, strings.Compare(a.Name, b.Name)) })
}

func (s *Size) add(f *file) {
	s.Files, s.Lines = s.Files+1, s.Lines+f.lines
	if f.role == test {
		s.TestFiles, s.TestLines = s.TestFiles+1, s.TestLines+f.lines
	}
}
