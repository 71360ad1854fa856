package board

import (
	"fmt"
	"math"

	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
)

// figure is one cell of a table.
type figure struct {
	Value  string
	Beside string // its count or its standard deviation
	Range  string // its interval
	Caveat string
	Extent string // its samples' least, median and most
}

// Blank reports whether it has words in place of a number.
func (f figure) Blank() bool {
	return f.Value == scoreboard.Unknown || f.Value == noneClaimed || f.Value == noneSolved
}

const (
	noneClaimed = "none claimed"
	noneSolved  = "none solved"
)

// measure is one kind of figure.
type measure struct {
	Name, Hint string
	Of         func(score.Summary) figure
}

var (
	passRate  = measure{"Pass rate", "of the trials that were scored", func(s score.Summary) figure { return rate(s.PassRate) }}
	withInfra = measure{"With infra", "infra counted as failed", func(s score.Summary) figure { return rate(s.PassRateWithInfra) }}
	falsely   = measure{"False completions", "claimed done, failed by the grader", falseCompletions}
	spent     = measure{"Cost in all", "infra and discarded trials too", spend}
	perSolved = measure{"Cost per solved", "cost in all, over the passes", costPerSolved}

	cost     = spread("Cost per trial", "", scoreboard.Money, func(s score.Summary) *stats.Spread { return s.Cost })
	attempts = spread("Attempts", "per trial", scoreboard.Number, func(s score.Summary) *stats.Spread { return s.Attempts })
	wall     = spread("Wall time", "of a trial's agents and gates", scoreboard.Duration, func(s score.Summary) *stats.Spread { return s.Wall })
	tokens   = spread("Tokens", "per trial", scoreboard.Tokens, func(s score.Summary) *stats.Spread { return s.Tokens })
	reward   = spread("Reward", "per trial", scoreboard.Number, func(s score.Summary) *stats.Spread { return s.Reward })
	merging  = spread("Mergeability", "by the task's rubric", scoreboard.Number, func(s score.Summary) *stats.Spread { return s.Mergeability })
)

// measures leaves out those that would say nothing, or only repeat the pass rate.
func measures(arms []*arm) []measure {
	var k int
	var partial, rubric bool
	for _, a := range arms {
		s := a.Overall
		for _, at := range s.PassK {
			if 2*at.Tasks >= s.Tasks { // or a few tasks would speak for the corpus
				k = max(k, at.K)
			}
		}
		partial = partial || s.Reward != nil && s.PassRate.Value != nil && math.Abs(s.Reward.Mean-*s.PassRate.Value) > 1e-9
		rubric = rubric || s.Mergeability != nil
	}
	all := []measure{passRate, withInfra}
	if k > 1 {
		all = append(all,
			passK(k, "pass@%d", "at least one of %d trials passes", func(at score.AtK) stats.Estimate { return at.Any }),
			passK(k, "pass^%d", "all of %d trials pass", func(at score.AtK) stats.Estimate { return at.All }))
	}
	all = append(all, falsely, spent, perSolved, cost, attempts, wall, tokens)
	if partial {
		all = append(all, reward)
	}
	if rubric {
		all = append(all, merging)
	}
	return all
}

func estimate(value float64, i *stats.Interval, unit scoreboard.Unit) figure {
	f := figure{Value: unit(value)}
	if i != nil && unit(i.Low) != unit(i.High) {
		f.Range = scoreboard.Range(i, unit)
	}
	return f
}

func rate(r score.Rate) figure {
	if r.Value == nil {
		return figure{Value: scoreboard.Unknown}
	}
	f := estimate(*r.Value, r.Interval, scoreboard.Percent)
	f.Beside = fmt.Sprintf("%d/%d", r.Count, r.Of)
	return f
}

func falseCompletions(s score.Summary) figure {
	if s.FalseCompletions.Of == 0 && s.PassRate.Of > 0 {
		return figure{Value: noneClaimed}
	}
	return rate(s.FalseCompletions)
}

func passK(k int, name, hint string, pick func(score.AtK) stats.Estimate) measure {
	return measure{fmt.Sprintf(name, k), fmt.Sprintf(hint, k), func(s score.Summary) figure {
		for _, at := range s.PassK {
			if at.K == k {
				f := estimate(pick(at).Value, pick(at).Interval, scoreboard.Percent)
				f.Caveat = fewer(at.Tasks, s.Tasks, "task")
				return f
			}
		}
		return figure{Value: scoreboard.Unknown}
	}}
}

func spend(s score.Summary) figure {
	if s.Spend.Total == nil && s.Spend.Known > 0 {
		return figure{Value: scoreboard.Unknown, Caveat: s.Spend.Known.String() + " is known"}
	}
	return figure{Value: scoreboard.Spend(s.Spend)}
}

func costPerSolved(s score.Summary) figure {
	if s.CostPerSolved == nil || s.Spend.UpperBound {
		return figure{Value: scoreboard.CostPerSolved(s)}
	}
	return estimate(s.CostPerSolved.Value, s.CostPerSolved.Interval, scoreboard.Money)
}

func spread(name, hint string, unit scoreboard.Unit, pick func(score.Summary) *stats.Spread) measure {
	return measure{name, hint, func(summary score.Summary) figure {
		s := pick(summary)
		if s == nil {
			return figure{Value: scoreboard.Unknown}
		}
		f := estimate(s.Mean, s.Interval, unit)
		f.Caveat = fewer(s.N, summary.PassRate.Of, "trial")
		if s.SD != nil && s.Min != s.Max {
			f.Beside = "± " + unit(*s.SD)
			f.Extent = fmt.Sprintf("least %s, median %s, most %s", unit(s.Min), unit(s.Median), unit(s.Max))
		}
		return f
	}}
}

// fewer warns of a figure that stands on only part of the sample.
func fewer(n, all int, noun string) string {
	if n >= all {
		return ""
	}
	return fmt.Sprintf("from %d of %s", n, text.Count(all, noun))
}
