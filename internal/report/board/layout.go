package board

import (
	"cmp"
	"embed"
	"html/template"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report/frame"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

var (
	//go:embed layout/*.html
	markup embed.FS
	//go:embed layout/board.css
	style string

	layout = template.Must(template.New("page.html").Funcs(template.FuncMap{
		"head":        func() template.HTML { return frame.Head(style) },
		"name":        name,
		"sentence":    sentence,
		"count":       text.Count,
		"list":        text.List,
		"moment":      moment,
		"rate":        rate,
		"perSolved":   costPerSolved,
		"rewards":     rewards,
		"number":      scoreboard.Number,
		"percent":     scoreboard.Percent,
		"mishap":      words[trial.Mishap],
		"effects":     effects,
		"verdict":     verdict,
		"tone":        tone,
		"finding":     words[ship.Finding],
		"findingTone": findingTone,
		"moreTags":    func(c ship.Comparison) int { return max(0, len(c.Tags)-mostTags) },
		"points":      func(share float64) string { return scoreboard.Number(100 * share) },
		"tokens":      func(n int64) string { return scoreboard.Tokens(float64(n)) },
	}).ParseFS(markup, "layout/*.html"))
)

func name(s string) string { return cmp.Or(text.Line(s, 120), "(no name)") }

func sentence(s string) string { return text.Line(s, 400) }

// words spells out a value that the results file writes with underscores.
func words[S ~string](s S) string { return strings.ReplaceAll(text.Line(string(s), 40), "_", " ") }

func capital(s string) string {
	if first, size := utf8.DecodeRuneInString(s); size > 0 {
		return string(unicode.ToUpper(first)) + s[size:]
	}
	return s
}

func dollars(amount *money.USD) string {
	if amount == nil {
		return scoreboard.Unknown
	}
	return amount.String()
}

func rewards(byKey map[string]float64) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		all = append(all, text.Line(key, 60)+" "+scoreboard.Number(byKey[key]))
	}
	return text.List(all, 20)
}
