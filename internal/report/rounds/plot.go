package rounds

import (
	"fmt"
	"math"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/study"
)

// plot is each round's candidate against the noise, on one partition, in pixels.
type plot struct {
	Partition                study.Partition
	Class                    string
	Width, Height            float64
	Left, Top, Right, Bottom float64
	Rates, Numbers           []tick
	Columns                  []column
}

type tick struct {
	At    float64
	Label string
}

// column is a round. One whose candidate has no Measure is only a cross under the plot.
type column struct {
	Round              annals.Round
	Title              string
	Measured           bool
	X, Left, Width     float64
	Top, Height        float64 // of the noise
	Reference, Rate, R float64
	Control            *float64
}

// plots draws each twice, because a drawing that shrinks to fit a phone takes its words with it.
func plots(r *annals.Result, p study.Partition) []plot {
	return []plot{draw(r.Rounds, p, "wide", 960, 20), draw(r.Rounds, p, "narrow", 360, 7)}
}

func draw(rounds []annals.Round, partition study.Partition, class string, width float64, mostNumbers int) plot {
	p := plot{Partition: partition, Class: class, Width: width, Height: 270, Left: 48, Top: 16, Right: width - 14, Bottom: 216}
	y := func(rate float64) float64 { return tenth(p.Bottom - max(0, min(rate, 1))*(p.Bottom-p.Top)) }
	for _, rate := range []float64{0, 0.25, 0.5, 0.75, 1} {
		p.Rates = append(p.Rates, tick{y(rate), scoreboard.Percent(rate)})
	}
	step, every := (p.Right-p.Left)/float64(len(rounds)), (len(rounds)+mostNumbers-1)/mostNumbers
	for i, round := range rounds {
		c := column{Round: round, X: tenth(p.Left + step*(float64(i)+0.5)), Width: tenth(min(0.7*step, 56)), R: tenth(max(1.5, min(0.25*step, 6)))}
		c.Left, c.Title = tenth(c.X-c.Width/2), fmt.Sprintf("round %d: %s", round.N, round.Reason)
		if m := *round.Of(partition); m != nil {
			c.Measured, c.Title = true, c.Title+", "+report.Measure(m)
			c.Top, c.Reference, c.Rate = y(m.Reference+m.Noise), y(m.Reference), y(m.Rate)
			if c.Height = tenth(y(m.Reference-m.Noise) - c.Top); m.Control != nil {
				c.Control = new(y(*m.Control))
			}
		}
		if p.Columns = append(p.Columns, c); round.N%every == 0 {
			p.Numbers = append(p.Numbers, tick{c.X, fmt.Sprint(round.N)})
		}
	}
	return p
}

func tenth(x float64) float64 { return math.Round(10*x) / 10 }
