package board

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/stats"
)

const (
	mostDots  = 300 // of more tasks, the dots would be a blot
	logSpan   = 30  // costs that differ more than this many times go on a log scale
	laneWidth = 76
)

// plot is cost against pass rate, in pixels.
type plot struct {
	Class                    string
	Width, Height            float64
	Left, Top, Right, Bottom float64
	// Lane is the middle of a strip beside the cost axis, for arms whose cost is not known. Zero: none.
	Lane, LaneLeft, AxisRight float64
	Log                       bool
	Costs, Rates              []tick
	Marks                     []mark
	Dots                      []mark // a lone arm's tasks
}

// mark is a point and the ends of its two intervals.
type mark struct {
	Arm                      *arm
	Title                    string
	X, Y                     float64
	Left, Top, Right, Bottom float64
	Unpriced                 bool
	Label                    *label
}

// Plots draws twice, because a drawing that shrinks to fit a phone takes its words with it.
func (p *page) Plots() []plot {
	arms := slices.DeleteFunc(slices.Clone(p.Arms), func(a *arm) bool { return a.Overall.PassRate.Value == nil })
	if len(arms) == 0 {
		return nil
	}
	var tasks []score.Group
	if !p.Several() && len(arms[0].ByTask) > 1 && len(arms[0].ByTask) <= mostDots {
		tasks = slices.DeleteFunc(slices.Clone(arms[0].ByTask), func(g score.Group) bool { return priced(g.Summary) == nil })
	}
	return []plot{draw("wide", 960, 360, 8, arms, tasks), draw("narrow", 360, 320, 3, arms, tasks)}
}

// priced is a trial's cost, unless that of any is unknown: the mean of the rest could pass for a saving.
func priced(s score.Summary) *stats.Spread {
	if s.Cost == nil || s.Cost.N < s.PassRate.Of || s.PassRate.Value == nil {
		return nil
	}
	return s.Cost
}

func draw(class string, width, height float64, steps int, arms []*arm, tasks []score.Group) plot {
	p := plot{Class: class, Width: width, Height: height, Left: 48, Top: 30, Right: width - 22, Bottom: height - 50}
	p.AxisRight = p.Right
	var costs []float64
	for _, a := range arms {
		if c := priced(a.Overall); c == nil {
			p.Lane, p.LaneLeft, p.AxisRight = p.Right-laneWidth/2, p.Right-laneWidth, p.Right-laneWidth-28
		} else if costs = append(costs, c.Mean); c.Interval != nil {
			costs = append(costs, c.Interval.High)
			if c.Interval.Low > 0 {
				costs = append(costs, c.Interval.Low)
			}
		}
	}
	for _, task := range tasks {
		costs = append(costs, task.Cost.Mean)
	}
	x, y := costAxis(costs, steps).between(p.Left+12, p.AxisRight), linear(0, 1, 5).between(p.Bottom, p.Top)
	p.Log, p.Costs, p.Rates = x.log, x.ticks(scoreboard.Money), y.ticks(scoreboard.Percent)
	for _, a := range arms {
		p.Marks = append(p.Marks, p.mark(a, a.Name, a.Overall, x, y))
	}
	for _, task := range tasks {
		p.Dots = append(p.Dots, p.mark(arms[0], name(task.Name), task.Summary, x, y))
	}
	p.spreadLane()
	placeLabels(p.Marks, box{p.Left, p.Top - labelHeight, p.Width, p.Bottom})
	return p
}

func costAxis(costs []float64, steps int) axis {
	if len(costs) == 0 {
		return axis{high: 1}
	}
	switch low, high := slices.Min(costs), slices.Max(costs); {
	case high <= 0:
		return axis{high: 1, values: []float64{0}}
	case low > 0 && high > logSpan*low:
		return logarithmic(low, high, steps+1)
	default:
		return linear(0, max(high, 0.001), steps) // finer ticks would all read alike
	}
}

func (p *plot) mark(a *arm, title string, s score.Summary, x, y axis) mark {
	m := mark{Arm: a, Y: y.at(*s.PassRate.Value), Unpriced: priced(s) == nil}
	m.Top, m.Bottom = m.Y, m.Y
	if i := s.PassRate.Interval; i != nil {
		m.Top, m.Bottom = y.at(i.High), y.at(i.Low)
	}
	paid := "cost " + scoreboard.Unknown
	if c := priced(s); c != nil {
		m.X = x.at(c.Mean)
		m.Left, m.Right = m.X, m.X
		if c.Interval != nil {
			m.Left, m.Right = x.at(c.Interval.Low), x.at(c.Interval.High)
		}
		paid = scoreboard.Estimate(&stats.Estimate{Value: c.Mean, Interval: c.Interval}, scoreboard.Money) + " a trial"
	}
	m.Title = fmt.Sprintf("%s: passed %s, %s", title, scoreboard.Rate(s.PassRate), paid)
	return m
}

// spreadLane sets the arms of unknown cost side by side, where no place means an amount.
func (p *plot) spreadLane() {
	var lane []*mark
	for i := range p.Marks {
		if p.Marks[i].Unpriced {
			lane = append(lane, &p.Marks[i])
		}
	}
	for i, m := range lane {
		m.X = math.Round(p.LaneLeft + laneWidth*float64(i+1)/float64(len(lane)+1))
		m.Left, m.Right = m.X, m.X
	}
}

// Whiskers is the path of a mark's intervals, each with a cap at both ends.
func (m mark) Whiskers() string {
	var path strings.Builder
	if m.Top != m.Bottom {
		fmt.Fprintf(&path, "M%g %gh-4h8h-4V%gh-4h8", m.X, m.Top, m.Bottom)
	}
	if m.Left != m.Right {
		fmt.Fprintf(&path, "M%g %gv-4v8v-4H%gv-4v8", m.Left, m.Y, m.Right)
	}
	return path.String()
}
