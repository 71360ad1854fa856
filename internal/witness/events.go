package witness

import (
	"cmp"
	"encoding/json"
	"slices"
)

// An event is a line of JSON from a hook that lives in its runner's process, as those of Python and
// JavaScript do.
type event struct {
	Run    string `json:"run"` // one start of a runner, or of one of its workers or files
	Runner string `json:"runner"`
	Kind   string `json:"kind"`
	// ID tells a run's tests apart. A test that begins again is being retried, and the last try counts.
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Unit    string  `json:"unit"`
	Family  string  `json:"family"`
	Outcome Outcome `json:"outcome"`
}

var eventRunners = []string{Pytest, Unittest, NodeTest, Jest, Vitest, Mocha}

func readEvents(l *ledger, lines []string) {
	type key struct{ run, id string }
	tests := map[key]*Test{}
	open := map[string]string{}
	for _, line := range lines {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil || !slices.Contains(eventRunners, e.Runner) {
			continue
		}
		if !slices.Contains(l.Runners, e.Runner) {
			l.Runners = append(l.Runners, e.Runner)
		}
		switch e.Kind {
		case "open":
			open[e.Run] = cmp.Or(e.Unit, e.Runner)
		case "close":
			delete(open, e.Run)
		case "broken":
			l.Broken = append(l.Broken, e.Unit)
		case "partial":
			l.Partial = true
		case "tampered":
			l.Tampered = append(l.Tampered, e.Name)
		case "begin":
			tests[key{e.Run, e.ID}] = &Test{Name: e.Name, Runner: e.Runner, Unit: e.Unit, Family: e.Family, Outcome: Failed, Witness: Silent}
		default:
			if test := tests[key{e.Run, e.ID}]; test != nil {
				e.update(test)
			}
		}
	}
	for _, test := range tests {
		l.Tests = append(l.Tests, *test)
	}
	for _, unit := range open {
		l.Unclosed = append(l.Unclosed, unit)
	}
}

func (e event) update(test *Test) {
	switch {
	case e.Kind == "heard":
		test.Witness = Heard
	case e.Kind == "unplaced":
		test.Witness = Unplaced
	case e.Kind == "result" && slices.Contains(outcomes, e.Outcome):
		test.Outcome = e.Outcome
	}
}
