package board

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/text"
)

// fact is a row of the provenance, with a value for each results file.
type fact struct {
	Name    string
	Values  []string
	Differs bool // between the files, in something that could explain a difference in their figures
}

// Provenance says what was run, and on what.
func (p *page) Provenance() (rows []fact) {
	add := func(name string, telling bool, of func(source) string) {
		row := fact{Name: name}
		for _, s := range p.Sources {
			row.Values = append(row.Values, cmp.Or(text.Line(of(s), 2000), scoreboard.Unknown))
			row.Differs = telling && row.Values[0] != row.Values[len(row.Values)-1]
		}
		rows = append(rows, row)
	}
	add("proofloop", true, func(s source) string { return s.Product })
	add("runs", false, func(s source) string { return text.List(s.Runs, 20) })
	add("started", false, func(s source) string { return moment(s.StartedAt) })
	add("ended", false, func(s source) string { return moment(s.EndedAt) })
	add("stop reason", false, func(s source) string { return string(s.Stop) })
	add("spent", false, source.spent)
	add("conditions", true, source.conditions)
	add("prices", false, source.prices)
	add("corpus hash", true, func(s source) string { return s.CorpusHash })
	add("prices hash", true, func(s source) string { return s.PricesHash })
	add("prompt hash", true, func(s source) string { return s.PromptHash })
	add("set-up hash", true, func(s source) string { return s.SetupHash })
	add("trials hash", false, func(s source) string { return s.TrialsHash })
	return rows
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2 January 2006, 15:04 MST")
}

func (s source) spent() string {
	if s.Budget == nil {
		return dollars(s.Cost)
	}
	return dollars(s.Cost) + ", of a budget of " + s.Budget.String()
}

func (s source) conditions() string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(s.Conditions)) {
		all = append(all, key+": "+s.Conditions[key])
	}
	return cmp.Or(text.List(all, 20), "none recorded")
}

func (s source) prices() string {
	var all []string
	for _, model := range slices.Sorted(maps.Keys(s.Prices)) {
		all = append(all, fmt.Sprintf("%s ($%g in, $%g out)", model, s.Prices[model].Input, s.Prices[model].Output))
	}
	if len(all) == 0 {
		return "none recorded"
	}
	return text.List(all, 20) + ", for a million tokens"
}

// Settings are an arm's ladder and its prompt, as entries that open.
func (a *arm) Settings() (all []entry) {
	var setup bytes.Buffer
	if json.Indent(&setup, a.Spec.Setup, "", "  ") == nil && setup.String() != "null" {
		all = append(all, entry{Kind: "set-up", Title: "Ladder and limits", Text: text.Safe(text.Clip(setup.String(), mostText))})
	}
	if prompt := a.Spec.Prompt; prompt != "" {
		all = append(all, entry{Kind: "system", Title: text.Line(prompt, titleRoom), Text: text.Safe(text.Clip(prompt, mostText))})
	}
	return all
}
