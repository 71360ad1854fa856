package rounds

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/frame"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"head":       func() template.HTML { return frame.Head(style) },
		"partitions": func() []study.Partition { return study.Partitions },
		"plots":      plots,
		"terms":      report.Study,
		"measure":    report.Measure,
		"gain":       report.Gain,
		"points":     report.Points,
		"percent":    scoreboard.Percent,
		"score":      func(z float64) string { return fmt.Sprintf("%.2f", z) },
		"spent":      spent,
		"cost":       roundCost,
		"audit":      audit,
		"changes":    changes,
		"list":       text.List,
		"tone":       tone,
		"headTone":   headTone,
	}).Parse(markup))
)

// Page is one self-contained HTML file.
func Page(r *annals.Result) ([]byte, error) { return frame.Render(layout, r) }

// tone is the class of a decision.
func tone(reason study.Reason) string {
	switch reason {
	case study.Improved:
		return "pass"
	case study.WithinNoise, study.ControlNotBeaten:
		return "plain"
	case study.Regressed, study.HeldOutRegressed, study.Quarantined:
		return "fail"
	default:
		return "doubt"
	}
}

// headTone is green only for a gain that the last sweeps have shown.
func headTone(r *annals.Result) string {
	switch {
	case !r.Audit.Passed, r.Gain.Worse():
		return "fail"
	case r.Kept == 0:
		return "plain"
	case r.Gain != nil && r.Gain.Interval.Low > 0:
		return "pass"
	default:
		return "doubt"
	}
}

type change struct{ Class, Text string }

func changes(before, after string) (lines []change) {
	const header, longest = 2, 400
	all := strings.Split(strings.TrimSuffix(string(Diff(brief.PromptFile, []byte(before), []byte(after))), "\n"), "\n")
	for _, line := range all[min(header, len(all)):] {
		if len(lines) == longest {
			return append(lines, change{"hunk", "…"})
		}
		lines = append(lines, change{map[string]string{"+": "added", "-": "removed", "@": "hunk"}[line[:min(1, len(line))]], text.Clip(line, 4000)})
	}
	return lines
}
