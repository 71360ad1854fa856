package appraisal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/assess"
	"github.com/proofloop/proofloop/internal/text"
)

func debt(a assess.Assessment) string {
	rows := [][]string{{"SIGN OF DEBT", "FOUND"}}
	add := func(sign string, found []string) {
		if why, isUnknown := a.Unknown[sign]; isUnknown {
			found = []string{unknown + ": " + why}
		}
		label := strings.ReplaceAll(sign, "_", " ")
		for _, finding := range found {
			rows, label = append(rows, []string{label, finding}), ""
		}
	}
	add(assess.SignChurn, churn(a.Debt.Churn))
	add(assess.SignCoupling, coupling(a.Debt.Coupling, a.Languages))
	add(assess.SignUntested, untested(a.Debt.Untested))
	add(assess.SignDead, dead(a.Debt.Dead))
	return grid(rows)
}

func churn(c *assess.Churn) []string {
	if c == nil {
		return nil
	}
	return leaders(fmt.Sprintf("%s changed in the latest %s", text.Count(c.Changed, "module"), text.Count(c.Commits, "commit")), "most often", c.HotSpots)
}

func coupling(c *assess.Coupling, languages []assess.Language) []string {
	if c == nil {
		return nil
	}
	found := leaders(fmt.Sprintf("%s among %s; %s", text.Count(c.Imports, "import"), text.Count(c.Modules, "module"), text.Count(len(c.Cycles), "cycle")), "most imported", c.Hubs)
	for _, cycle := range c.Cycles[:min(len(c.Cycles), fewNames)] {
		found = append(found, "cycle: "+text.List(cycle, fewNames))
	}
	var unread []string
	for _, l := range languages {
		if !l.ImportsRead && 100*(l.Lines-l.TestLines) > c.Lines {
			unread = append(unread, l.Name)
		}
	}
	if len(unread) > 0 {
		found = append(found, "not in this figure or the next: "+text.List(unread, fewNames))
	}
	return found
}

func untested(u *assess.Untested) []string {
	if u == nil {
		return nil
	}
	if u.Modules == 0 {
		return []string{"none: a test leads to every module"}
	}
	return leaders(fmt.Sprintf("no test leads to %s, with %d of %s (%d%%)",
		text.Count(u.Modules, "module"), u.Lines, text.Count(u.OfLines, "line"), assess.Percent(u.Lines, u.OfLines)), "largest", u.Largest)
}

func dead(d *assess.Dead) []string {
	if d == nil {
		return nil
	}
	const most = 8
	found := []string{fmt.Sprintf("%d of the %d declared for run time", len(d.Unused), d.Declared)}
	for _, dependency := range d.Unused[:min(len(d.Unused), most)] {
		found = append(found, dependency.Name+", in "+dependency.Manifest)
	}
	if len(d.Unused) > most {
		found = append(found, fmt.Sprintf("and %d more", len(d.Unused)-most))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Skipped))[:min(len(d.Skipped), fewNames)] {
		found = append(found, name+" is skipped: "+d.Skipped[name])
	}
	return found
}

// leaders is a summary, and under it the modules that lead in it, if any do.
func leaders(summary, label string, counts []assess.Count) []string {
	if len(counts) == 0 {
		return []string{summary}
	}
	var names []string
	for _, c := range counts[:min(len(counts), fewNames)] {
		names = append(names, fmt.Sprintf("%s (%d)", c.Module, c.Count))
	}
	return []string{summary, label + ": " + strings.Join(names, ", ")}
}
