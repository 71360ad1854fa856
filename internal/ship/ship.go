package ship

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
)

// The chances that noise is taken for a change in one direction.
const (
	alphaAlone  = 0.025 // of the pass rate, of its tags together, and of a metric that is asked for by name
	alphaSaving = 0.01  // of each of three metrics, so that noise ships at most 3% of the time
	alphaDoubt  = 0.05  // of a tag's drop, before the correction for the other tags
)

// Compare judges a candidate against a baseline on the same corpus.
func Compare(baseline, candidate Side, o Options) Comparison {
	all := pair(baseline, candidate)
	both := all.where((*task).compared)
	c := Comparison{
		Old: baseline.sample(), New: candidate.sample(), Options: o,
		Tasks:    len(both),
		LeftOut:  all.where(func(t *task) bool { return !t.compared() }).names(),
		PassRate: passRate(both.tables(scored), alphaAlone),
		Tags:     tagRates(both),
	}
	if c.Old.lost()+c.New.lost() > 0 {
		c.PassRateWithLost = new(passRate(all.tables(planned), alphaAlone))
	}
	for _, m := range []Metric{Cost, Attempts, WallTime} {
		alpha := alphaSaving
		if m == o.Metric {
			alpha = alphaAlone
		}
		c.Metrics = append(c.Metrics, saving(m, both, alpha))
	}
	c.Verdict, c.Reason = c.decide(all)
	c.Notes = c.notes()
	return c
}

// decide looks for every reason not to ship before it looks for a gain.
func (c *Comparison) decide(all tasks) (Verdict, string) {
	for _, e := range slices.Concat([]Effect{c.PassRate}, c.Tags) {
		if c.drops(e) && e.Finding == Worse {
			return Regression, fmt.Sprintf("%s fell beyond noise: %s", e.subject(), e.Amount())
		}
	}
	if lopsided := all.where((*task).lopsided); len(lopsided) > 0 {
		return Inconclusive, fmt.Sprintf("only one side has a scored trial of %s; run the trials that are infra or missing", text.List(lopsided.names(), 3))
	}
	if c.Tasks <= len(c.LeftOut) {
		return Inconclusive, fmt.Sprintf("%d of %s have a scored trial on both sides; run the trials that are infra or missing", c.Tasks, text.Count(len(all), "task"))
	}
	for _, e := range slices.Concat([]Effect{c.PassRate}, c.Tags) {
		if c.drops(e) && (e.Tag == "" || *e.P <= alphaDoubt+stats.Rounding) {
			c.TrialsNeeded = new(all.where((*task).compared).toSettle(e))
			return Inconclusive, fmt.Sprintf("%s is lower, but within noise: %s; about %d trials of each task on each side would settle it", e.subject(), e.Amount(), *c.TrialsNeeded)
		}
	}
	gains := c.found(Better, true)
	if len(gains) == 0 {
		return NoEffect, c.noGain()
	}
	if lost := c.PassRateWithLost; lost != nil && (c.drops(*lost) || c.Metric == PassRate && lost.Finding != Better) {
		return Inconclusive, fmt.Sprintf("%s, but if infra and missing trials are failures the pass rate changes by %s; run those trials", changes(gains), lost.Amount())
	}
	return Ship, c.gain(gains)
}

// drops reports whether a pass rate is lower by more than the margin.
func (c *Comparison) drops(e Effect) bool {
	return e.Change != nil && e.Change.Value < -c.Margin-stats.Rounding
}

// found lists the effects with a finding, among those that were asked about or among all.
func (c *Comparison) found(finding Finding, askedOnly bool) []Effect {
	return slices.DeleteFunc(slices.Concat([]Effect{c.PassRate}, c.Metrics), func(e Effect) bool {
		asked := e.Metric == c.Metric || c.Metric == "" && e.Metric != PassRate
		return e.Finding != finding || askedOnly && !asked
	})
}

func (c *Comparison) gain(gains []Effect) string {
	reason := changes(gains) + ", beyond noise"
	switch {
	case c.PassRate.Change.Value < 0:
		reason += fmt.Sprintf(", and the pass rate's drop of %.1f points is within the margin", -100*c.PassRate.Change.Value)
	case c.Metric != PassRate:
		reason += ", and the pass rate is no lower"
	}
	if losses := slices.DeleteFunc(c.found(Worse, false), func(e Effect) bool { return e.Metric == PassRate }); len(losses) > 0 {
		reason += "; but " + changes(losses)
	}
	return reason
}

func (c *Comparison) noGain() string {
	reason := "none of cost, attempts and wall time improved beyond noise"
	if c.Metric != "" {
		reason = Effect{Metric: c.Metric}.subject() + " did not improve beyond noise"
	}
	if losses := c.found(Worse, false); len(losses) > 0 {
		reason += "; " + changes(losses)
	}
	if c.PassRate.Finding == Better {
		reason += "; but " + changes([]Effect{c.PassRate}) + ", which is what --metric pass_rate asks about"
	}
	return reason
}

func (c *Comparison) notes() []string {
	notes := []string{}
	if len(c.LeftOut) > 0 {
		notes = append(notes, fmt.Sprintf("%s left out, for want of a scored trial on both sides: %s", text.Count(len(c.LeftOut), "task"), text.List(c.LeftOut, 5)))
	}
	return notes
}

// changes is "cost fell by 25% and wall time fell by 10%", for effects that are beyond noise.
func changes(effects []Effect) string {
	var phrases []string
	for _, e := range effects {
		verb := " fell "
		if (e.Finding == Better) == (e.Metric == PassRate) {
			verb = " rose "
		}
		amount := e.Amount()
		if e.Change != nil {
			amount = "by " + strings.TrimLeft(e.bare(), "+-")
		}
		phrases = append(phrases, e.subject()+verb+amount)
	}
	return strings.Join(phrases, " and ")
}
