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
	// Closed means that a known runner printed its closing summary.
	Closed bool `json:"closed,omitempty"`
	// Partial means that the runner gave up early, so that other tests may never have run.
	Partial bool `json:"partial,omitempty"`
	// Located counts the distinct file:line messages, as compilers and linters print them.
	Located int `json:"located,omitempty"`
}

// runner is how one test runner's console output reads. Each pattern matches within one line.
type runner struct {
	failed  *regexp.Regexp // captures a test's name
	closed  *regexp.Regexp
	passed  func(line string) int
	partial *regexp.Regexp
}

var runners = []runner{
	{ // go test
		failed:  regexp.MustCompile(`^\s*--- FAIL: (\S+)`),
		closed:  regexp.MustCompile(`^(ok  |FAIL)\t\S`),
		passed:  goPackagePassed,
		partial: regexp.MustCompile(`^(panic|fatal error): |^FAIL\t.*\[(build|setup) failed\]`),
	},
	{ // pytest
		failed:  regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py(?:::.*?)?)(?: - .*)?$`),
		closed:  regexp.MustCompile(`^(=+ )?(\d+ \w+(, )?|no tests ran)+ in [\d.]+s`),
		passed:  number(`^(?:=+ )?(?:\d+ \w+, )*(\d+) passed.* in [\d.]+s`),
		partial: regexp.MustCompile(`^!+ (Interrupted|stopping after|_pytest\.outcomes\.Exit)|^INTERNALERROR>`),
	},
	{ // unittest
		failed:  regexp.MustCompile(`^(?:FAIL|ERROR): (\w+ \(.*)$`),
		closed:  regexp.MustCompile(`^Ran \d+ tests? in `),
		passed:  unittestPassed,
		partial: regexp.MustCompile(`^ImportError: Failed to import test module`),
	},
	{ // node --test, and other TAP
		failed:  regexp.MustCompile(`^\s*not ok \d+ -? ?([^#]*[^#\s])\s*$`),
		closed:  regexp.MustCompile(`^[#ℹ] pass +\d+$`),
		passed:  number(`^[#ℹ] pass +(\d+)$`),
		partial: regexp.MustCompile(`^Bail out!|^not ok \d+ - /\S+\.[cm]?[jt]s$`),
	},
	{ // Jest and Vitest
		failed:  regexp.MustCompile(`^  ● (.+)$|^ FAIL  (.+ > .+)$`),
		closed:  regexp.MustCompile(`^\s*Tests:? +\d+ \w+`),
		passed:  number(`^\s*Tests:? .*?(\d+) passed`),
		partial: regexp.MustCompile(`● Test suite failed to run|⎯ Failed Suites`),
	},
	{ // cargo test
		failed:  regexp.MustCompile(`^test (.+) \.\.\. FAILED$`),
		closed:  regexp.MustCompile(`^test result: `),
		passed:  number(`^test result: \w+\. (\d+) passed`),
		partial: regexp.MustCompile(`^error: (could not compile|test failed, to rerun)`),
	},
}

var (
	located         = regexp.MustCompile(`^\s*(--> )?[^\s:]+\.\w+(:\d+(:\d+)?(:|$)|\(\d+,\d+\):)`)
	goFailedPackage = regexp.MustCompile(`^FAIL\t(\S+)`)
	goPassedPackage = regexp.MustCompile(`^ok  \t`)
	unittestRan     = number(`^Ran (\d+) tests? in `)
	unittestVerdict = regexp.MustCompile(`^(OK|FAILED) \((.*=\d+)\)$`)
	unittestOthers  = regexp.MustCompile(`(?:^|, )(?:failures|errors|skipped)=(\d+)`)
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
			if m := runner.failed.FindStringSubmatch(line); m != nil && line != jestConsole {
				r.Failed = append(r.Failed, strings.Join(m[1:], ""))
			}
			r.Closed = r.Closed || runner.closed.MatchString(line)
			r.Partial = r.Partial || runner.partial.MatchString(line)
			r.Passed += runner.passed(line)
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

func number(pattern string) func(string) int {
	re := regexp.MustCompile(pattern)
	return func(line string) (n int) {
		if m := re.FindStringSubmatch(line); m != nil {
			n, _ = strconv.Atoi(m[1])
		}
		return n
	}
}

func goPackagePassed(line string) int {
	if goPassedPackage.MatchString(line) && !strings.HasSuffix(line, "[no tests to run]") {
		return 1
	}
	return 0
}

// unittestPassed counts every test at "Ran 3 tests", and takes some back at "FAILED (errors=1)".
func unittestPassed(line string) int {
	n := unittestRan(line)
	if verdict := unittestVerdict.FindStringSubmatch(line); verdict != nil {
		for _, m := range unittestOthers.FindAllStringSubmatch(verdict[2], -1) {
			others, _ := strconv.Atoi(m[1])
			n -= others
		}
	}
	return n
}
