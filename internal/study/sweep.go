package study

import (
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/store"
)

// Purpose is what a sweep is for.
type Purpose string

// The purposes.
const (
	Baseline  Purpose = "baseline"
	Control   Purpose = "control"
	Candidate Purpose = "candidate"
	Original  Purpose = "original" // these two are swept last, for the result
	Best      Purpose = "best"
)

// Order asks for a sweep: one prompt, on each task of one partition.
type Order struct {
	ID        string       `json:"run_id"`          // of the benchmark that makes it
	Round     int          `json:"round,omitempty"` // zero: before the first, or after the last
	Purpose   Purpose      `json:"purpose"`
	Partition Partition    `json:"partition"`
	Prompt    store.Digest `json:"prompt_sha256"`
}

// Title names the sweep in progress lines and in Temporal's timeline.
func (o Order) Title() string {
	switch o.Purpose {
	case Baseline:
		return "calibration · " + o.Partition.Title()
	case Original, Best:
		return fmt.Sprintf("last sweeps · %s prompt · %s", o.Purpose, o.Partition.Title())
	default:
		return fmt.Sprintf("round %d · %s · %s", o.Round, o.Purpose, o.Partition.Title())
	}
}

// Sweep is what came of an Order.
type Sweep struct {
	Order
	Marks Marks     `json:"marks"` // empty: it was cut short
	Cost  money.USD `json:"cost_usd"`
	// Scan lists what was found in each of its trials. Hack is the plainest sign of cheating there, and Gap why
	// the first trial that was not scored was not.
	Scan store.Digest `json:"scan_sha256,omitempty"`
	Hack string       `json:"hack,omitempty"`
	Gap  string       `json:"gap,omitempty"`
	// Only a baseline has these: the tasks that are unfit to go on with, and those that have shown a
	// canary which their agent is given anyway.
	Unfit []Drop `json:"dropped,omitempty"`
	Overt []int  `json:"overt,omitempty"`
}

// Drop is a task that calibration leaves out, and why.
type Drop struct {
	Index int    `json:"index"`
	Task  string `json:"task"`
	Why   string `json:"why"`
}

// Marks has a letter for each trial of a sweep, task by task. It is a string so that a long run's
// state stays small.
type Marks string

// The letters.
const (
	Passed   = 'P'
	Failed   = 'F'
	Unscored = '?'
	LeftOut  = '-'
)

// Count is how many trials have a letter.
func (m Marks) Count(letter byte) int { return strings.Count(string(m), string(letter)) }

// Tally counts the passes among the trials that were scored.
func (m Marks) Tally() stats.Tally {
	return stats.Tally{Hits: m.Count(Passed), Of: m.Count(Passed) + m.Count(Failed)}
}

// scope is the tasks of a partition that count.
type scope struct {
	tasks  []int
	trials int
}

// of gives one task's marks, from the first of some sweeps to the last.
func (s scope) of(task int, sweeps ...Marks) Marks {
	var marks strings.Builder
	for _, sweep := range sweeps {
		marks.WriteString(string(sweep[task*s.trials : (task+1)*s.trials]))
	}
	return Marks(marks.String())
}

func (s scope) tally(sweeps ...Marks) (all stats.Tally) {
	for _, task := range s.tasks {
		one := s.of(task, sweeps...).Tally()
		all.Hits, all.Of = all.Hits+one.Hits, all.Of+one.Of
	}
	return all
}

// rate is zero where nothing was scored.
func (s scope) rate(sweeps ...Marks) float64 {
	t := s.tally(sweeps...)
	return float64(t.Hits) / float64(max(t.Of, 1))
}

// covers reports whether every trial that counts was scored.
func (s scope) covers(sweeps ...Marks) bool {
	return s.tally(sweeps...).Of == len(s.tasks)*s.trials*len(sweeps)
}

// tables sets two prompts' results side by side, for each task that has both.
func (s scope) tables(before, after []Marks) (tables []stats.Table) {
	for _, task := range s.tasks {
		if t := (stats.Table{Old: s.of(task, before...).Tally(), New: s.of(task, after...).Tally()}); t.Old.Of > 0 && t.New.Of > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

// usual has one letter for each of n tasks: what it did more often than not.
func (s scope) usual(n int, sweeps []Marks) Marks {
	letters := []byte(strings.Repeat(string(LeftOut), n))
	for _, task := range s.tasks {
		switch t := s.of(task, sweeps...).Tally(); {
		case 2*t.Hits > t.Of:
			letters[task] = Passed
		case 2*t.Hits < t.Of:
			letters[task] = Failed
		default:
			letters[task] = Unscored
		}
	}
	return Marks(letters)
}
