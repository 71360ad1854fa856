package stats

import "math"

// kinds are the distinct tables, which are few however many tasks there are.
type kinds []kind

type kind struct {
	Table
	count float64
}

func group(tables []Table) (all kinds) {
	place := map[Table]int{}
	for _, t := range tables {
		if _, seen := place[t]; !seen {
			place[t], all = len(all), append(all, kind{Table: t})
		}
		all[place[t]].count++
	}
	return all
}

// bound finds the difference of rates, on the way from the observed one to an end, that is z
// standard errors away.
func (all kinds) bound(observed, end, z float64) float64 {
	near := observed
	for range 45 {
		if middle := (near + end) / 2; all.refuse(observed, middle, z) {
			end = middle
		} else {
			near = middle
		}
	}
	return end
}

func (all kinds) refuse(observed, difference, z float64) bool {
	var total, variance float64
	for _, k := range all {
		before, after := k.likeliest(difference)
		m, n := float64(k.Old.Of), float64(k.New.Of)
		total += k.count * k.weight()
		variance += k.count * square(k.weight()) * (before*(1-before)/m + after*(1-after)/n) * (m + n) / (m + n - 1)
	}
	return math.Abs(observed-difference)*total-0.5 > z*math.Sqrt(variance)
}

// likeliest gives the rates that best explain t among those with this difference: the root of a
// cubic, in Farrington and Manning's closed form.
func (t Table) likeliest(difference float64) (before, after float64) {
	p, q, theta := t.New.share(), t.Old.share(), float64(t.Old.Of)/float64(t.New.Of)
	a := 1 + theta
	b := -(a + p + theta*q + difference*(theta+2))
	c := square(difference) + difference*(2*p+a) + p + theta*q
	d := -p * difference * (1 + difference)
	v := b*b*b/(27*a*a*a) - b*c/(6*a*a) + d/(2*a)
	after = -b / (3 * a)
	if u := math.Copysign(math.Sqrt(b*b/(9*a*a)-c/(3*a)), v); math.Abs(u) > Rounding {
		after += 2 * u * math.Cos((math.Pi+math.Acos(within(v/(u*u*u), -1, 1)))/3)
	}
	return within(after-difference, 0, 1), within(after, 0, 1)
}
