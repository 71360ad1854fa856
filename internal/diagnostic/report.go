// Package diagnostic reads what a check printed: which tests failed, what an agent should be shown
// of it, and whether two failures are the same.
//
// Code under test can print anything. So a reading may refuse a tree that exited 0, and may rank
// trees, but a check that exited otherwise never passes because of one.
package diagnostic

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/text"
)

// Report is what could be read of one run of a check.
type Report struct {
	Failed []string `json:"failed,omitempty"` // tests, by name
	Passed int      `json:"passed,omitempty"` // tests, or for go test packages
	Ran    int      `json:"ran,omitempty"`    // likewise: those that passed or failed
	// Closed means that a known runner printed its closing summary.
	Closed bool `json:"closed,omitempty"`
	// Partial means that the runner gave up early, so that other tests may never have run.
	Partial bool `json:"partial,omitempty"`
	// Located counts the distinct file:line messages, as compilers and linters print them.
	Located int `json:"located,omitempty"`
}

// runner is how one test runner's console output reads. Each pattern matches within one line.
type runner struct {
	named   *regexp.Regexp // captures a failing test's name
	closed  *regexp.Regexp
	partial *regexp.Regexp
	// What a line adds to the counts of tests that passed and that failed.
	passed, failed func(line string) int
}

var runners = []runner{
	{ // go test
		named:   regexp.MustCompile(`^\s*--- FAIL: (\S+)`),
		closed:  regexp.MustCompile(`^(ok  |FAIL)\t\S`),
		partial: regexp.MustCompile(`^(panic|fatal error): |^FAIL\t.*\[(build|setup) failed\]`),
		passed:  less(count(`^ok  \t`), count(`^ok  \t.*\[no tests to run\]$`)),
		failed:  count(`^FAIL\t\S+\t`),
	},
	{ // pytest
		named:   regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py(?:::.*?)?)(?: - .*)?$`),
		closed:  regexp.MustCompile(`^(=+ )?(\d+ [a-z ]+(, )?|no tests ran)+ in [\d.]+s`),
		partial: regexp.MustCompile(`^!+ (Interrupted|stopping after|_pytest\.outcomes\.Exit)|^INTERNALERROR>`),
		passed:  count(`^(?:=+ )?(?:\d+ \w+, )*(\d+) passed.* in [\d.]+s`),
		// A failed subtest is among its failures, though a passing one is not among its passes.
		failed: less(count(`^(?:=+ )?(\d+) failed.* in [\d.]+s`), count(`^SUBFAILED`)),
	},
	{ // unittest counts every test as passed at "Ran 3 tests", and takes some back at "FAILED (errors=1)".
		named:   regexp.MustCompile(`^(?:FAIL|ERROR): (\w+ \(.*)$`),
		closed:  regexp.MustCompile(`^Ran \d+ tests? in `),
		partial: regexp.MustCompile(`^ImportError: Failed to import test module`),
		passed:  less(less(count(`^Ran (\d+) tests? in `), unittestFailed), count(`^(?:OK|FAILED) \(.*skipped=(\d+)`)),
		failed:  unittestFailed,
	},
	{ // node --test, and other TAP. A test named for its file means that the file gave no result.
		named:   regexp.MustCompile(`^\s*not ok \d+ -? ?([^#]*[^#\s])\s*$`),
		closed:  regexp.MustCompile(`^[#ℹ] pass +\d+$`),
		partial: regexp.MustCompile(`^Bail out!|^not ok \d+ - /\S+\.[cm]?[jt]s$`),
		passed:  less(count(`^[#ℹ] pass +(\d+)$`), count(`^ok \d+ - /\S+\.[cm]?[jt]s$`)),
		failed:  less(count(`^[#ℹ] fail +(\d+)$`), count(`^not ok \d+ - /\S+\.[cm]?[jt]s$`)),
	},
	{ // Jest and Vitest
		named:   regexp.MustCompile(`^  ● (.+)$|^ FAIL  (.+ > .+)$`),
		closed:  regexp.MustCompile(`^\s*Tests:? +\d+ \w+`),
		partial: regexp.MustCompile(`● Test suite failed to run|⎯ Failed Suites`),
		passed:  count(`^\s*Tests:? .*?(\d+) passed`),
		failed:  count(`^\s*Tests:? +(\d+) failed`),
	},
	{ // cargo test
		named:   regexp.MustCompile(`^test (.+) \.\.\. FAILED$`),
		closed:  regexp.MustCompile(`^test result: `),
		partial: regexp.MustCompile(`^error: (could not compile|test failed, to rerun)`),
		passed:  count(`^test result: \w+\. (\d+) passed`),
		failed:  count(`^test result: .*; (\d+) failed`),
	},
}

var (
	located         = regexp.MustCompile(`^\s*(--> )?[^\s:]+\.\w+(:\d+(:\d+)?(:|$)|\(\d+,\d+\):)`)
	goFailedPackage = regexp.MustCompile(`^FAIL\t(\S+)`)
	unittestFailed  = count(`^FAILED \((?:failures=(\d+))?(?:, )?(?:errors=(\d+))?`)
)

// jestConsole heads what tests have logged, in the very form that heads a failure.
const jestConsole = "  ● Console"

// longestLine bounds the time spent on output that is one endless line.
const longestLine = 1000

// Read reads a check's output.
func Read(output []byte) Report {
	var r Report
	places := map[string]bool{}
	inPackage := 0 // r.Failed from here on belongs to the Go package that has not been named yet
	for _, line := range lines(output) {
		for _, runner := range runners {
			if m := runner.named.FindStringSubmatch(line); m != nil && line != jestConsole {
				r.Failed = append(r.Failed, strings.Join(m[1:], ""))
			}
			r.Closed = r.Closed || runner.closed.MatchString(line)
			r.Partial = r.Partial || runner.partial.MatchString(line)
			passed := runner.passed(line)
			r.Passed, r.Ran = r.Passed+passed, r.Ran+passed+runner.failed(line)
		}
		if m := goFailedPackage.FindStringSubmatch(line); m != nil {
			r.Partial = r.Partial || inPackage == len(r.Failed) // it failed, yet named no test
			for ; inPackage < len(r.Failed); inPackage++ {
				r.Failed[inPackage] += " in " + m[1]
			}
		}
		if located.MatchString(line) {
			places[line] = true
		}
	}
	slices.Sort(r.Failed)
	r.Failed, r.Passed, r.Located = slices.Compact(r.Failed), max(r.Passed, 0), len(places)
	return r
}

// Distance is how far from passing a check is that failed with this report.
func (r Report) Distance() evidence.Distance {
	if len(r.Failed) == 0 {
		return evidence.Distance{Broken: true, Failing: max(1, r.Located)}
	}
	return evidence.Distance{Broken: r.Partial && r.Passed == 0, Failing: len(r.Failed)}
}

// lines splits output into safe lines of bounded length.
func lines(output []byte) []string {
	all := strings.Split(string(output), "\n")
	for i, line := range all {
		if len(line) > longestLine {
			line = line[:longestLine*3/4] + " … " + line[len(line)-longestLine/4:]
		}
		all[i] = strings.TrimRight(text.Safe(line), " \t")
	}
	return all
}

// count gives the sum of the numbers that a pattern captures in a line, or 1 if it has no groups.
func count(pattern string) func(line string) int {
	re := regexp.MustCompile(pattern)
	return func(line string) (sum int) {
		match := re.FindStringSubmatch(line)
		if len(match) == 1 {
			return 1
		}
		for _, group := range match[min(1, len(match)):] {
			n, _ := strconv.Atoi(group)
			sum += n
		}
		return sum
	}
}

func less(all, some func(string) int) func(string) int {
	return func(line string) int { return all(line) - some(line) }
}
