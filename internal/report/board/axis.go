package board

import (
	"math"
	"slices"
)

// axis maps values to places between from and to, in whatever unit the drawing has.
type axis struct {
	low, high float64
	log       bool
	values    []float64 // of its ticks
	from, to  float64
}

// tick is a place on an axis, and what is written there.
type tick struct {
	At    float64
	Label string
}

// linear covers low to high with round numbers, in about as many steps as asked.
func linear(low, high float64, steps int) axis {
	rough := (high - low) / float64(steps)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough {
			step *= times
			break
		}
	}
	first, last := math.Floor(low/step), math.Ceil(high/step)
	a := axis{low: first * step, high: last * step}
	for i := range int(last-first) + 1 {
		a.values = append(a.values, (first+float64(i))*step)
	}
	return a
}

// logarithmic covers low to high, both above zero, with no more ticks than most.
func logarithmic(low, high float64, most int) axis {
	var round []float64
	for power := math.Floor(math.Log10(low)) - 1; power <= math.Ceil(math.Log10(high))+1; power++ {
		round = append(round, math.Pow(10, power), 2*math.Pow(10, power), 5*math.Pow(10, power))
	}
	first := slices.IndexFunc(round, func(v float64) bool { return v > low }) - 1
	last := slices.IndexFunc(round, func(v float64) bool { return v >= high })
	a := axis{low: round[first], high: round[last], log: true}
	every := 1
	if n := last - first + 1; n > most {
		every = 3 * ((n + 3*most - 1) / (3 * most)) // powers of ten alone
	}
	for i := first; i <= last; i++ {
		if i%every == 0 {
			a.values = append(a.values, round[i])
		}
	}
	return a
}

func (a axis) between(from, to float64) axis {
	a.from, a.to = from, to
	return a
}

// at is the place of a value, or the nearer end if the axis does not reach it.
func (a axis) at(value float64) float64 {
	value = min(max(value, a.low), a.high)
	share := (value - a.low) / (a.high - a.low)
	if a.log {
		share = math.Log(value/a.low) / math.Log(a.high/a.low)
	}
	return math.Round(100*(a.from+share*(a.to-a.from))) / 100
}

func (a axis) ticks(label func(float64) string) (all []tick) {
	for _, value := range a.values {
		all = append(all, tick{a.at(value), label(value)})
	}
	return all
}
