package diagnostic

import (
	"regexp"
	"slices"
	"strings"
)

// Failure is a test that fails, or else a file of tests that does not load or a check that names no test.
type Failure struct {
	Check string `json:"check"`
	Test  string `json:"test,omitempty"`
	Unit  string `json:"unit"` // the file or package of its test; with none, its check
	Kind  Kind   `json:"kind"`
	// Frames are the files of the tree, other than tests, that its report passes through.
	Frames  []string `json:"frames,omitempty"`
	Error   string   `json:"error,omitempty"` // what was raised, unless that was an assertion
	Excerpt string   `json:"-"`
}

// Kind is how something fails.
type Kind string

// The kinds, from the plainest to mend.
const (
	Build     Kind = "build" // it does not compile or load, or a linter objects
	Assertion Kind = "assertion"
	Crash     Kind = "crash"
	Timeout   Kind = "timeout"
)

var (
	// heading begins one test's report: in pytest, go test, unittest, TAP, Jest, Vitest and Cargo.
	heading = regexp.MustCompile(`^_+ (?:ERROR at \w+ of |ERROR collecting )?(_*[^_ ].*?) _+$|^--- FAIL: (\S+)|^(?:FAIL|ERROR): (\w+) \(|^\s*not ok \d+ -? ?(.+)$|^  ● (?:.* › )?(.+)$|^ FAIL  .* > (.+)$|^---- (\S+) stdout ----$`)
	ending  = regexp.MustCompile(`^={4,} .+ ={4,}$|^(ok  |FAIL)\t|^\s*ok \d+|^Ran \d+ tests?|^failures:$|^1\.\.\d+$|^Test Suites:`)
	frame   = regexp.MustCompile(`([\w./@+-]+\.\w+)(?::\d+|", line \d+)`)
	raised  = regexp.MustCompile(`\b\w*(?:Error|Exception): .+|^panic: .+`)
)

// Reports splits a check's output by test. Each key is a test as its runner heads its report.
func Reports(output []byte) map[string][]string {
	reports, name := map[string][]string{}, ""
	for _, line := range lines(output) {
		if m := heading.FindStringSubmatch(line); m != nil {
			name = strings.Join(m[1:], "")
		} else if ending.MatchString(line) {
			name = ""
		}
		if name != "" {
			reports[name] = append(reports[name], line)
		}
	}
	return reports
}

// Lines is all of a check's output as a report.
func Lines(output []byte) []string { return lines(output) }

// Describe fills in a failure from its report. source gives the file of the tree that a path stands for, if it
// is one that a fix could be in.
func (f *Failure) Describe(report []string, source func(path string) string) {
	for _, line := range report {
		for _, m := range frame.FindAllStringSubmatch(line, -1) {
			if name := source(m[1]); name != "" && !slices.Contains(f.Frames, name) {
				f.Frames = append(f.Frames, name)
			}
		}
		if said := raised.FindString(line); said != "" && f.Error == "" && !strings.Contains(strings.ToLower(said), "assert") && !strings.Contains(said, "expect(") {
			f.Error = noise.ReplaceAllString(said, "~")
		}
	}
	if f.Kind == Assertion && f.Error != "" {
		f.Kind = Crash
	}
	f.Excerpt = Excerpt([]byte(strings.Join(report, "\n")), 2000)
}
