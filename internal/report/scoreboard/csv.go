package scoreboard

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
)

// CSV writes a row for each trial. An unknown number is an empty cell, which no spreadsheet takes for 0.
func CSV(w io.Writer, f *results.File) error {
	rows := [][]string{{
		"arm", "task", "trial", "status", "reward", "claimed", "false_completion", "cost_usd", "cost_is_upper_bound",
		"tokens", "attempts", "wall_s", "mergeability", "tags", "graded_in", "reason", "run_id",
	}}
	for _, side := range f.Sides() {
		for _, t := range side.Trials {
			rows = append(rows, []string{
				text.Cell(t.Arm), text.Cell(t.Task), strconv.Itoa(t.Trial), text.Cell(string(t.Status)), number(t.Reward), text.Cell(string(t.Claimed)),
				strconv.FormatBool(t.FalseCompletion()), number(score.Dollars(&t)), strconv.FormatBool(t.UpperBound),
				number(score.Float(t.Tokens)), number(score.Float(t.Attempts)), number(t.Wall), number(t.Mergeability),
				text.Cell(strings.Join(slices.Compact(slices.Sorted(slices.Values(t.Tags))), " ")), text.Cell(t.GradedIn), text.Cell(t.Reason), text.Cell(t.RunID),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// SummaryCSV writes a row for each figure of each arm: overall, by tag and by task.
func SummaryCSV(w io.Writer, f *results.File) error {
	rows := [][]string{{"arm", "scope", "name", "figure", "value", "low", "high", "sd", "n"}}
	for _, arm := range f.Summary {
		add := func(scope string, groups ...score.Group) {
			for _, g := range groups {
				for _, figure := range figures(g.Summary) {
					rows = append(rows, append([]string{text.Cell(arm.Name), scope, text.Cell(g.Name)}, figure...))
				}
			}
		}
		add("overall", score.Group{Summary: arm.Overall})
		add("tag", arm.ByTag...)
		add("task", arm.ByTask...)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func figures(s score.Summary) (rows [][]string) {
	add := func(name string, value *float64, i *stats.Interval, sd *float64, n int) {
		var low, high *float64
		if i != nil {
			low, high = &i.Low, &i.High
		}
		rows = append(rows, []string{name, number(value), number(low), number(high), number(sd), strconv.Itoa(n)})
	}
	rate := func(name string, r score.Rate) { add(name, r.Value, r.Interval, nil, r.Of) }
	spread := func(name string, s *stats.Spread) {
		if s == nil {
			add(name, nil, nil, nil, 0)
		} else {
			add(name, &s.Mean, s.Interval, s.SD, s.N)
		}
	}
	rate("pass_rate", s.PassRate)
	rate("pass_rate_infra_as_fail", s.PassRateWithInfra)
	for _, at := range s.PassK {
		add(fmt.Sprint("pass@", at.K), &at.Any.Value, at.Any.Interval, nil, at.Tasks)
		add(fmt.Sprint("pass^", at.K), &at.All.Value, at.All.Interval, nil, at.Tasks)
	}
	rate("false_completions", s.FalseCompletions)
	var total *float64
	if s.Spend.Total != nil {
		total = new(s.Spend.Total.Dollars())
	}
	add("total_usd", total, nil, nil, s.Trials)
	if e := s.CostPerSolved; e == nil {
		add("cost_per_solved_usd", nil, nil, nil, s.PassRate.Count)
	} else {
		add("cost_per_solved_usd", &e.Value, e.Interval, nil, s.PassRate.Count)
	}
	spread("cost_usd", s.Cost)
	spread("attempts", s.Attempts)
	spread("wall_s", s.Wall)
	spread("tokens", s.Tokens)
	spread("reward", s.Reward)
	spread("mergeability", s.Mergeability)
	return rows
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', -1, 64)
}
