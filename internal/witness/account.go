// Package witness finds out what a check did, test by test, with the user's command unchanged.
//
// It takes two accounts of each test: the runner's report, and a witness from inside the test, who
// notes that its body ended without failing. Code under test shares a process with both, so they
// make a lie hard and not impossible. The package only observes: the gates judge.
package witness

// Outcome is what a runner reported of a test.
type Outcome string

// An expected failure, a todo and an ignored test are all skipped.
const (
	Passed  Outcome = "pass"
	Failed  Outcome = "fail"
	Skipped Outcome = "skip"
)

// Testimony is what was heard from inside a test.
type Testimony string

// A pass is void if its witness was placed, and is Silent.
const (
	Heard    Testimony = "heard"    // the body ended without failing
	Silent   Testimony = "silent"   // it failed, never ended, or never began
	Unplaced Testimony = "unplaced" // nothing can be put inside a test of this kind
)

// The runners whose tests are read.
const (
	GoTest   = "go test"
	Pytest   = "pytest"
	Unittest = "unittest"
	NodeTest = "node --test"
	Jest     = "jest"
	Vitest   = "vitest"
	Mocha    = "mocha"
	Cargo    = "cargo test"
	JUnit    = "JUnit XML"
)

// Test is one test in one run. Several of one name, as when a command runs a test twice, are one
// Test with the worst of their outcomes and testimonies.
type Test struct {
	// Name is unique in an Account and the same in every run, so it has no line number or time. Where
	// the runner has a way to write one, such as tests/test_fare.py::test_far[12], it is that.
	Name   string `json:"name"`
	Runner string `json:"runner"`
	// Unit is what the runner loads as a whole: a file, a Go package's folder, or a Cargo target.
	Unit string `json:"unit"`
	// Family is shared by the tests that could stand in for each other when a name is computed or a
	// module is moved: a function's parameters or subtests, a JavaScript file's titles, and Rust
	// functions of one name.
	Family  string    `json:"family"`
	Outcome Outcome   `json:"outcome"`
	Witness Testimony `json:"witness"`
}

// Account is all that was observed in one run of a check.
type Account struct {
	// Runners are those that started, even if they found no test. With none, the check has no tests
	// that can be read.
	Runners []string `json:"runners,omitempty"`
	// Tests are sorted by name. One that began and has no result has Failed.
	Tests []Test `json:"tests,omitempty"`
	// Broken are the units that could not be compiled or loaded, whose tests are therefore unknown.
	Broken []string `json:"broken,omitempty"`
	// Unclosed are the runners or units that began, and never wrote their closing record.
	Unclosed []string `json:"unclosed,omitempty"`
	// Partial means that a runner chose to stop early, as at its first failure.
	Partial bool `json:"partial,omitempty"`
	// Tampered names the parts of a runner or an assertion library that were replaced in the run, such
	// as unittest.TestCase.assertEqual. Plugins do that too, so only a difference from the base tells.
	Tampered []string `json:"tampered,omitempty"`
}
