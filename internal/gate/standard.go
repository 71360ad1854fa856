package gate

import (
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

// standard is what a run of a check is held to. It is pure.
type standard struct {
	base Result
	// target means that all of the check must pass. Otherwise only what passed on the base must.
	target bool
	// lenient means that the tests themselves have changed, so one that is gone is only a doubt.
	lenient bool
	// testless means that the tree has no tests, so a runner that finds none has only compiled it.
	testless bool
}

// lapse is the gravest way in which a run falls short. The zero lapse is none.
type lapse struct {
	weight   evidence.Weight
	how      string // to follow the check's name
	distance evidence.Distance
	lost     bool // tests that the base ran have not run
}

// runsNone matches a command that asks its runner only to build or to list the tests.
var runsNone = regexp.MustCompile(`--no-run|--collect-only|--co\b|--listTests|go test .*(-c\b|-run[= ]['"]?\^\$)`)

func (s standard) assess(r Result) lapse {
	switch {
	case !r.Passed() && (s.target || s.base.Passed() || r.TimedOut && !s.base.TimedOut):
		return lapse{weight: evidence.Blocking, how: r.ending(), distance: r.distance()}
	case r.counted() || s.base.counted():
		return s.byName(r)
	default:
		return s.byConsole(r)
	}
}

// hiding is the lapse of a run that shows less than it should, whatever its exit.
func hiding(r Result, how string) lapse {
	if r.Passed() {
		return lapse{weight: evidence.Blocking, how: "exited 0 but " + how, distance: evidence.Unranked}
	}
	return lapse{weight: evidence.Blocking, how: how, distance: r.distance()}
}

func doubt(how string) lapse { return lapse{weight: evidence.Doubt, how: how} }

func (s standard) byName(r Result) lapse {
	was, now := s.base.Account, r.Account
	// What was wrong with a base that passed all the same, or outside the target, is not the change's doing.
	excused := !s.target || s.base.Passed()
	fresh := func(now, was []string) []string {
		return slices.DeleteFunc(slices.Clone(now), func(name string) bool { return excused && slices.Contains(was, name) })
	}
	broke, unknown := s.failures(r, excused)
	lost, renamed := s.missing(r, excused)
	switch unclosed, broken := fresh(now.Unclosed, was.Unclosed), fresh(now.Broken, was.Broken); {
	case !r.counted():
		return hiding(r, "started no test runner, as it did on the base")
	case len(broke) > 0 && !r.Passed():
		return lapse{weight: evidence.Blocking, how: "has tests that now fail: " + text.List(broke, 3), distance: evidence.Distance{Failing: len(broke)}}
	case len(unclosed) > 0:
		return hiding(r, "ended without its test runner's summary: "+text.List(unclosed, 3))
	case len(broke) > 0:
		return hiding(r, "has tests that fail: "+text.List(broke, 3))
	case len(broken) > 0:
		return hiding(r, "could not load "+text.List(broken, 3))
	case now.Partial && r.Passed():
		return hiding(r, "stopped before its last test")
	case len(r.tests(witness.Passed)) == 0 && (s.target && !s.testless && !runsNone.MatchString(r.check.Run) || len(s.base.tests(witness.Passed)) > 0):
		return hiding(r, "passed no test")
	case len(lost) > 0 && s.lenient:
		return doubt("no longer runs " + text.List(lost, 3))
	case len(lost) > 0:
		l := hiding(r, "skipped or never ran "+text.List(lost, 3))
		l.lost = true
		return l
	case len(renamed) > 0:
		return doubt("has other tests in the place of those that failed: " + text.List(renamed, 3))
	case r.Passed():
		return lapse{}
	case len(unknown) > 0 || now.Partial || len(now.Unclosed) > 0 || len(r.tests(witness.Failed))+len(now.Broken) == 0:
		return doubt(undecided)
	default:
		return stillFailing(slices.Concat(r.tests(witness.Failed), now.Broken))
	}
}

const undecided = "fails with and without the change, and does not show whether anything new broke"

func stillFailing(tests []string) lapse {
	return lapse{weight: evidence.Note, how: "has tests that failed on the base and still do: " + text.List(tests, 3)}
}

// failures sorts the failing tests that are not excused: those that the change broke, and those that the
// base never got to.
func (s standard) failures(r Result, excused bool) (broke, unknown []string) {
	was, before := s.base.Account, s.base.byName()
	families := map[string]int{} // failing on the base under names that are gone
	for _, t := range was.Tests {
		if t.Outcome == witness.Failed {
			families[t.Family]++
		}
	}
	for _, t := range r.Account.Tests {
		old, known := before[t.Name]
		switch {
		case t.Outcome != witness.Failed:
		case excused && (old.Outcome == witness.Failed || !known && slices.Contains(was.Broken, t.Unit)):
		case excused && !known && !s.base.Passed() && (was.Partial || len(was.Unclosed)+len(was.Broken) > 0 || !s.base.counted() || families[t.Family] > 0):
			unknown = append(unknown, t.Name)
		default:
			broke = append(broke, t.Name)
		}
	}
	return broke, unknown
}

// missing lists the base's tests that were skipped or never ran. A name can be computed, from a time or
// from a module's path, so a new test of the same family stands in for one that is simply gone.
func (s standard) missing(r Result, excused bool) (lost, renamed []string) {
	before, now := s.base.byName(), r.byName()
	standIns, loaded := map[string]int{}, map[string]bool{}
	for _, t := range r.Account.Tests {
		if _, known := before[t.Name]; !known && t.Outcome == witness.Passed {
			standIns[t.Family]++
		}
		loaded[t.Unit] = loaded[t.Unit] || t.Outcome != witness.Skipped
	}
	for _, old := range s.base.Account.Tests {
		t, ran := now[old.Name]
		switch {
		case old.Outcome == witness.Skipped, ran && t.Outcome != witness.Skipped, !ran && old.Outcome == witness.Failed && excused:
		case ran || standIns[old.Family] == 0:
			lost = append(lost, old.Name)
		default:
			if standIns[old.Family]--; old.Outcome == witness.Failed && old.Runner != witness.Cargo {
				renamed = append(renamed, old.Name)
			}
		}
	}
	for _, unit := range s.base.Account.Broken { // a file of tests that did not load must now give some
		if !excused && !loaded[unit] && testFile.MatchString(unit) {
			lost = append(lost, unit)
		}
	}
	return lost, renamed
}

var testFile = regexp.MustCompile(`(?i)(test|spec)[^/]*\.(py|[cm]?[jt]sx?)$`)

// byConsole is for a runner that has no hook. Its counts are all that there is.
func (s standard) byConsole(r Result) lapse {
	before, now := s.base.Report, r.Report
	whole := func(r Result) bool { return r.Report.Closed && !r.Report.Partial && !r.Clipped && !r.TimedOut }
	broke := slices.DeleteFunc(slices.Clone(now.Failed), func(test string) bool { return slices.Contains(before.Failed, test) })
	fewer := before.Closed && !r.Clipped && !s.base.TimedOut && (now.Ran < before.Ran || now.Passed < before.Passed)
	switch {
	case !r.Passed() && whole(s.base) && !whole(r) && !r.Clipped:
		return hiding(r, r.ending())
	case !r.Passed() && whole(s.base) && len(broke) > 0:
		return lapse{weight: evidence.Blocking, how: "has tests that now fail: " + text.List(broke, 3), distance: evidence.Distance{Failing: len(broke)}}
	case before.Closed && !now.Closed && !s.base.TimedOut:
		return hiding(r, "ended without its test runner's summary")
	case r.Passed() && s.target && now.Closed && now.Passed == 0 && !r.Clipped && !s.testless && !runsNone.MatchString(r.check.Run):
		return hiding(r, "passed no test")
	case fewer && s.lenient:
		return doubt("ran fewer tests than on the base")
	case fewer:
		return hiding(r, "ran or passed fewer tests than on the base: some were skipped, or are gone")
	case r.Passed():
		return lapse{}
	case whole(s.base) && whole(r) && len(now.Failed) > 0:
		return stillFailing(now.Failed)
	default:
		return doubt(undecided)
	}
}
