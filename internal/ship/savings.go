package ship

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// saving tests a metric over all scored trials. One unknown value makes the metric unknown, since
// the trials that lose their numbers are seldom the typical ones.
func saving(m Metric, all tasks, alpha float64) Effect {
	e := unknown(m, alpha)
	e.Relative = m != Attempts
	strata, gaps := m.strata(all)
	notes := gaps.notes()
	if gaps.unknown == 0 && len(strata) > 0 {
		notes = append(notes, e.test(strata)...)
	}
	e.Note = strings.Join(notes, "; ")
	return e
}

func (e *Effect) test(strata []stats.Stratum) (notes []string) {
	before, after := stats.Means(strata)
	e.Old, e.New = &before, &after
	zeros := 0
	if e.Relative {
		strata, zeros = logs(strata)
	}
	d := stats.Shift(strata, e.Alpha)
	if e.Relative {
		d.Value = change(d.Value)
		if d.Interval != nil {
			d.Interval = &stats.Interval{Low: change(d.Interval.Low), High: change(d.Interval.High)}
		}
	}
	e.record(d)
	switch {
	case e.Relative && (before == 0) != (after == 0):
		e.Change = nil
	case zeros > 0:
		notes = append(notes, "a zero counts as half of its task's least other value")
	}
	if d.Interval == nil {
		notes = append(notes, "too few trials to show any change: it takes 2 tasks of 3 trials, 7 tasks of 1, or 1 task of 5")
	}
	if e.Finding == Better && after > before {
		notes = append(notes, "a typical trial is better, but the mean is worse")
	}
	return notes
}

// change turns a difference of logs into a relative one that JSON can hold.
func change(logs float64) float64 { return min(math.Expm1(logs), math.MaxFloat64) }

// gaps count the scored trials whose value is not a measurement.
type gaps struct{ unknown, oldBounds, newBounds int }

func (g gaps) notes() (notes []string) {
	if g.unknown > 0 {
		return []string{fmt.Sprintf("unknown for %s, so it cannot be a saving", text.Count(g.unknown, "trial"))}
	}
	if g.oldBounds > 0 {
		notes = append(notes, fmt.Sprintf("only an upper bound for %s of the old side, left out", text.Count(g.oldBounds, "trial")))
	}
	if g.newBounds > 0 {
		notes = append(notes, fmt.Sprintf("only an upper bound for %s of the new side, counted in full", text.Count(g.newBounds, "trial")))
	}
	return notes
}

// strata leaves out the baseline's upper bounds, against which any real cost would look like a saving.
func (m Metric) strata(all tasks) (strata []stats.Stratum, g gaps) {
	samples := func(h half, isOld bool) (values []float64) {
		for _, t := range h.trials {
			switch x, bound := m.of(t), m == Cost && t.UpperBound; {
			case x == nil:
				g.unknown++
			case bound && isOld:
				g.oldBounds++
			case bound:
				g.newBounds++
				fallthrough
			default:
				values = append(values, *x)
			}
		}
		slices.Sort(values) // a sum of floats depends on its order
		return values
	}
	for _, t := range all {
		if s := (stats.Stratum{Old: samples(t.before, true), New: samples(t.after, false)}); len(s.Old) > 0 && len(s.New) > 0 {
			strata = append(strata, s)
		}
	}
	return strata, g
}

func (m Metric) of(t *trial.Trial) *float64 {
	switch m {
	case Cost:
		return score.Dollars(t)
	case Attempts:
		return score.Float(t.Attempts)
	default:
		return t.Wall
	}
}

// logs puts a zero just under the rest of its stratum, which treats both sides alike, and counts
// the zeros that it so placed. A stratum of nothing else has not changed.
func logs(strata []stats.Stratum) (logged []stats.Stratum, zeros int) {
	for _, s := range strata {
		positive := slices.DeleteFunc(slices.Concat(s.Old, s.New), func(x float64) bool { return x <= 0 })
		floor := 0.0
		if len(positive) > 0 {
			floor, zeros = math.Log(slices.Min(positive))-math.Ln2, zeros+len(s.Old)+len(s.New)-len(positive)
		}
		log := func(values []float64) (out []float64) {
			for _, x := range values {
				out = append(out, max(math.Log(x), floor))
			}
			return out
		}
		logged = append(logged, stats.Stratum{Old: log(s.Old), New: log(s.New)})
	}
	return logged, zeros
}
