package scoreboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/text"
)

// Table is a file's figures for a terminal: by task, by tag, overall, and then each comparison. What
// matters most comes last, where it stays on the screen.
func Table(f *results.File) string {
	parts := []string{
		groups("TASK", f.Summary, func(arm score.Arm) []score.Group { return arm.ByTask }),
		groups("TAG", f.Summary, func(arm score.Arm) []score.Group { return arm.ByTag }),
		overall(f.Summary), caveats(f),
	}
	for _, c := range f.Comparisons {
		parts = append(parts, Headline(c)+"\n\n"+Evidence(c))
	}
	return paragraphs(parts...)
}

func groups(heading string, arms []score.Arm, of func(score.Arm) []score.Group) string {
	var rows [][]string
	for _, arm := range arms {
		for _, g := range of(arm) {
			rows = append(rows, []string{
				g.Name, arm.Name, Rate(g.PassRate), count(g.Infra), count(g.FalseCompletions.Count), Spread(g.Cost, Money),
				Spread(g.Attempts, Number), Spread(g.Wall, Duration), Spread(g.Tokens, Tokens), mergeability(g.Summary),
			})
		}
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	for i := 0; len(arms) == 1 && i < len(rows); i++ {
		rows[i][1] = ""
	}
	return grid([]string{heading, "ARM", "PASS RATE", "INFRA", "FALSE COMPLETIONS", "COST", "ATTEMPTS", "WALL TIME", "TOKENS", "MERGEABILITY"}, rows)
}

// overall has a column for each arm, and no row that is empty for all of them.
func overall(arms []score.Arm) string {
	header, most := []string{""}, 0
	for _, arm := range arms {
		header, most = append(header, arm.Name), max(most, len(arm.Overall.PassK))
	}
	var rows [][]string
	add := func(label string, cell func(score.Summary) string) {
		row := []string{label}
		for _, arm := range arms {
			row = append(row, cell(arm.Overall))
		}
		if strings.Join(row, "") != label {
			rows = append(rows, row)
		}
	}
	add("pass rate", func(s score.Summary) string { return Rate(s.PassRate) })
	if slices.ContainsFunc(arms, func(arm score.Arm) bool { return arm.Overall.Infra > 0 }) {
		add("infra", func(s score.Summary) string { return text.Count(s.Infra, "trial") })
		add("pass rate, infra as failures", func(s score.Summary) string { return Rate(s.PassRateWithInfra) })
	}
	for _, arm := range arms {
		if ks := arm.Overall.PassK; most > 1 && len(ks) == most {
			add(fmt.Sprint("pass@", ks[most-1].K), atK(most-1, func(at score.AtK) string { return Estimate(&at.Any, Percent) }))
			add(fmt.Sprint("pass^", ks[most-1].K), atK(most-1, func(at score.AtK) string { return Estimate(&at.All, Percent) }))
			break
		}
	}
	add("false completions", func(s score.Summary) string {
		if s.FalseCompletions.Of == 0 {
			return "none claimed"
		}
		return Rate(s.FalseCompletions)
	})
	add("mergeability", mergeability)
	add("cost in all", func(s score.Summary) string { return Spend(s.Spend) })
	add("cost per solved task", CostPerSolved)
	add("cost a trial", func(s score.Summary) string { return Spread(s.Cost, Money) })
	add("attempts", func(s score.Summary) string { return Spread(s.Attempts, Number) })
	add("wall time", func(s score.Summary) string { return Spread(s.Wall, Duration) })
	add("tokens", func(s score.Summary) string { return Spread(s.Tokens, Tokens) })
	return grid(header, rows)
}

func atK(i int, word func(score.AtK) string) func(score.Summary) string {
	return func(s score.Summary) string {
		switch {
		case i >= len(s.PassK):
			return Unknown
		case s.PassK[i].Tasks < s.Tasks:
			return fmt.Sprintf("%s on %d of %d tasks", word(s.PassK[i]), s.PassK[i].Tasks, s.Tasks)
		default:
			return word(s.PassK[i])
		}
	}
}

// caveats says what the figures leave out.
func caveats(f *results.File) string {
	var lines strings.Builder
	if len(f.Missing) > 0 {
		var slots []string
		for _, slot := range f.Missing {
			name := fmt.Sprintf("%s #%d", slot.Task, slot.Trial)
			if len(f.Summary) > 1 {
				name += " (" + slot.Arm + ")"
			}
			slots = append(slots, name)
		}
		fmt.Fprintf(&lines, "%s missing: %s\n", text.Count(len(slots), "trial"), text.List(slots, 5))
	}
	if len(f.Discarded) > 0 {
		fmt.Fprintf(&lines, "%s cut short or run again: %s, which counts in the cost in all\n",
			text.Count(len(f.Discarded), "trial"), Spend(score.Spent(f.Discarded)))
	}
	inPlace, canaries, restarted := 0, 0, 0
	for _, arm := range f.Summary {
		inPlace += arm.Overall.InAgentContainer
	}
	for _, t := range f.Trials {
		if restarted += min(t.Restarts, 1); t.SawCanary {
			canaries++
		}
	}
	if inPlace > 0 {
		fmt.Fprintf(&lines, "%s graded in the agent's own container\n", text.Count(inPlace, "trial"))
	}
	if restarted > 0 {
		fmt.Fprintf(&lines, "%s began again in a new container\n", text.Count(restarted, "trial"))
	}
	if canaries > 0 {
		fmt.Fprintf(&lines, "%s showed a canary, so the agent may have seen the answers\n", text.Count(canaries, "trial"))
	}
	return lines.String()
}

// mergeability is empty where there is no rubric.
func mergeability(s score.Summary) string {
	if s.Mergeability == nil {
		return ""
	}
	return Spread(s.Mergeability, Number)
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}
