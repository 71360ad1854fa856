package golden

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/text"
)

var anyOutput = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"a", "b", "7", "12", "1.5", "ms", " ", "  ", "\t", "\n", "\n", "\r\n", ",", ", ", ";", ":", "-", "_", ".", `"`, `\`, "(", ")", "[", "]", "{", "}",
	"12:00:01", "12:00:02", "2026-03-09", "Mon", "aXbYcZ", "‹", "›", "‹number›", "\x1b[0m", "\xff", "\u202e",
}), 0, 14), func(parts []string) string { return strings.Join(parts, "") })

func TestEveryCaptureFitsItsOwnMaster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var captures []Capture
		for i, output := range rapid.SliceOfN(anyOutput, 1, 4).Draw(t, "outputs") {
			captures = append(captures, printed(noon.Add(time.Duration(i)*time.Second), "start\n"+output))
		}
		m, err := Learn(nil, captures...)
		if err != nil {
			require.ErrorContains(t, err, "come and go")
			return
		}
		for _, c := range captures {
			require.Empty(t, m.Compare(c))
		}
	})
}

func TestWhereNothingVariesEveryByteCountsAndIsShownSafely(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, now := anyOutput.Draw(t, "old"), anyOutput.Draw(t, "new")
		changes := learned(t, old, old).Compare(printed(noon, now))
		require.Equal(t, old != now, len(changes) > 0)
		for _, change := range changes {
			require.Regexp(t, `(?m)^[-+]`, change.Diff())
			require.Regexp(t, `had|gained|lost`, change.Brief())
			require.Equal(t, text.Safe(change.Diff()), change.Diff())
		}
	})
}

// noises are what programs print that varies.
var noises = []func(r *rand.Rand, now time.Time) string{
	func(r *rand.Rand, _ time.Time) string { return fmt.Sprint(r.Int64()) },
	func(r *rand.Rand, _ time.Time) string { return fmt.Sprintf("%.6fs", r.Float64()*20) },
	func(r *rand.Rand, _ time.Time) string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) },
	func(r *rand.Rand, _ time.Time) string {
		return fmt.Sprintf("%08x-%04x-4000-8000-%012x", r.Uint32(), r.IntN(1<<16), r.Int64N(1<<48))
	},
	func(_ *rand.Rand, now time.Time) string { return now.Format(time.RFC3339) },
	func(_ *rand.Rand, now time.Time) string { return now.Format(time.UnixDate) },
	func(_ *rand.Rand, now time.Time) string { return now.Add(-5 * time.Hour).Format(time.TimeOnly) },
	func(_ *rand.Rand, now time.Time) string { return now.AddDate(0, 0, 7).Format(time.RFC1123) },
}

// program prints a row for each of its values, with some noise in it.
type program struct {
	layout   string
	values   []int
	noise    int
	shuffled bool
}

var programs = rapid.Custom(func(t *rapid.T) program {
	return program{
		layout:   rapid.SampledFrom([]string{"row%d %s total %d", "row%d,%s,%d", `{"row": %d, "at": "%s", "total": %d}`, "[r%d] (%s) total=%d"}).Draw(t, "layout"),
		values:   rapid.SliceOfN(rapid.IntRange(0, 20), 2, 12).Draw(t, "values"),
		noise:    rapid.IntRange(0, len(noises)-1).Draw(t, "noise"),
		shuffled: rapid.Bool().Draw(t, "shuffled"),
	}
})

func (p program) rows(r *rand.Rand, now time.Time) (rows []string) {
	for i, value := range p.values {
		rows = append(rows, fmt.Sprintf(p.layout+"\n", i, noises[p.noise](r, now), value))
	}
	return rows
}

func TestNoiseIsMaskedAndTheValueBesideItIsNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, r := programs.Draw(t, "program"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		began := noon.Add(time.Duration(rapid.IntRange(0, 365*86400).Draw(t, "began")) * time.Second)
		again, later := began.Add(2*time.Second), began.Add(time.Duration(rapid.IntRange(4, 400*86400).Draw(t, "later"))*time.Second)
		first, second := p.rows(r, began), p.rows(r, again)
		if i := rapid.IntRange(1, len(second)-1).Draw(t, "swapped"); p.shuffled {
			second[i-1], second[i] = second[i], second[i-1]
		}
		m, err := Learn(nil, printed(began, strings.Join(first, "")), printed(again, strings.Join(second, "")))
		require.NoError(t, err)
		compare := func(rows []string) []Change {
			if p.shuffled {
				r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			}
			return m.Compare(printed(later, strings.Join(rows, "")))
		}
		require.Empty(t, compare(p.rows(r, later)))

		i := rapid.IntRange(0, len(p.values)-1).Draw(t, "row")
		require.NotEmpty(t, compare(slices.Delete(p.rows(r, later), i, i+1)), "a row is lost")
		if reversed := p.rows(r, later); !p.shuffled {
			slices.Reverse(reversed)
			require.NotEmpty(t, compare(reversed), "the order has changed")
		}
		p.values[i]++
		require.NotEmpty(t, compare(p.rows(r, later)), "a value has changed")
	})
}

func BenchmarkLearnAndCompare(b *testing.B) {
	for name, c := range map[string]struct {
		rows     int
		shuffled bool
	}{"50,000 noisy lines": {50_000, false}, "50,000 noisy lines in any order": {50_000, true}} {
		r, p := rand.New(rand.NewPCG(1, 0)), program{layout: "row%d %s total %d", values: make([]int, c.rows), noise: 4}
		var captures []Capture
		for i := range 3 {
			now := noon.Add(time.Duration(i) * time.Minute)
			rows := p.rows(r, now)
			if c.shuffled {
				r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			}
			captures = append(captures, printed(now, strings.Join(rows, "")))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m, err := Learn(nil, captures[:2]...)
				require.NoError(b, err)
				require.Empty(b, m.Compare(captures[2]))
			}
		})
	}
}
