package gate

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

// excerptBytes is how much of one check's diagnostics an agent is shown.
const excerptBytes = 6000

// Results are runs, by the name of their check.
type Results map[string]Result

// Result is one run of one check.
type Result struct {
	Code        int               `json:"code"`
	TimedOut    bool              `json:"timed_out,omitempty"`
	OutOfMemory bool              `json:"out_of_memory,omitempty"`
	Clipped     bool              `json:"clipped,omitempty"` // the middle of its output was not kept
	Report      diagnostic.Report `json:"report"`
	Excerpt     string            `json:"excerpt,omitempty"` // of a failure

	Account witness.Account `json:"account,omitzero"`
	Touched []string        `json:"touched,omitempty"` // files under the workdir
	// Absent means that what the check runs is not in the base, and may come with the change.
	Absent bool `json:"absent,omitempty"`

	check  plan.Check
	output []byte
	took   time.Duration
}

// Passed is about the exit alone. What the output can take away from that is for a standard to say.
func (r Result) Passed() bool { return r.Code == 0 && !r.TimedOut }

func (r Result) outcome() string {
	if r.Passed() {
		return pass
	}
	return fail
}

// launcherFailed is how the shell, make, `python -m` and pytest say that they found nothing to run.
var launcherFailed = regexp.MustCompile(`(?m)^(sh: -c: line \d+: |ERROR: file or directory not found: )` +
	`|^(make(\[\d+\])?: \*\*\* .* Error 127|\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|pylint|tox|nox|coverage))\z`)

// notFound reports whether the check never got as far as checking anything. A shell exits 127 for
// a command that it cannot find.
func (r Result) notFound() bool {
	return r.Code == 127 || len(r.Report.Failed) == 0 && launcherFailed.MatchString(r.Excerpt)
}

// again reports whether a check that has given one answer this often should be asked once more.
// A second answer is the only sign of flakiness, so the cheaper the check, the more it is asked.
func again(p *plan.Plan, check plan.Check, runs int, took time.Duration) bool {
	switch {
	case check.Runs > 0:
		return runs < check.Runs
	case p.Review != nil: // where no pass is credited to anyone as a repair
		return false
	case took < 500*time.Millisecond:
		return runs < 10
	case took < time.Minute:
		return runs < 3
	default:
		return runs < 2
	}
}

// tests names those with one outcome.
func (r Result) tests(outcome witness.Outcome) (names []string) {
	for _, t := range r.Account.Tests {
		if t.Outcome == outcome {
			names = append(names, t.Name)
		}
	}
	return names
}

// byName indexes the tests.
func (r Result) byName() map[string]witness.Test {
	index := make(map[string]witness.Test, len(r.Account.Tests))
	for _, t := range r.Account.Tests {
		index[t.Name] = t
	}
	return index
}

// counted reports whether the run can be read test by test.
func (r Result) counted() bool { return len(r.Account.Runners) > 0 }

// failed names the failing tests, from the console if there is no better account.
func (r Result) failed() []string {
	if failed := r.tests(witness.Failed); len(failed) > 0 {
		return failed
	}
	return r.Report.Failed
}

// distance is how far a failed run is from passing.
func (r Result) distance() evidence.Distance {
	d := r.Report.Distance()
	if failed := r.tests(witness.Failed); len(r.Report.Failed) == 0 && len(failed) > 0 {
		d = evidence.Distance{Failing: len(failed)}
	}
	d.Broken = d.Broken || r.TimedOut
	return d
}

// ending says how the run ended, to follow the check's name.
func (r Result) ending() string {
	switch {
	case r.TimedOut:
		return "timed out after " + text.Duration(r.check.Timeout)
	case r.OutOfMemory:
		return "ran out of memory"
	case r.Passed():
		return "passed"
	case len(r.failed()) > 0:
		return "failed: " + text.List(r.failed(), 3)
	case len(r.Account.Broken) > 0:
		return "could not load " + text.List(r.Account.Broken, 3)
	default:
		return fmt.Sprintf("failed with exit code %d", r.Code)
	}
}

var compilerError = regexp.MustCompile(`(?m)^(\S+\.go:\d+:\d+: |error(\[\w+\])?: |E +\w+Error).*`)

// lastWords is the best hint at the cause of a failure that names no test, to follow its ending.
func (r Result) lastWords() string {
	if r.Excerpt == "" || len(r.failed()) > 0 {
		return ""
	}
	if cause := compilerError.FindString(r.Excerpt); cause != "" && len(r.Account.Broken) > 0 {
		return ": " + text.Line(cause, 160)
	}
	return ": " + text.LastLine(r.Excerpt, 160)
}

// logged is the run as `proofloop logs` shows it.
func (r Result) logged() []byte {
	return fmt.Appendf(nil, "$ %s\n%s\n[%s %s in %s]\n", r.check.Run, bytes.TrimRight(r.output, "\n"), r.check.Name, r.ending(), r.took.Round(time.Millisecond))
}

// told is the run as an agent is told of it.
func (r Result) told(how string) string {
	excerpt := r.Excerpt
	if r.Passed() {
		excerpt = diagnostic.Excerpt(r.output, excerptBytes)
	}
	return strings.TrimSpace(fmt.Sprintf("%s (`%s`) %s\n%s", r.check.Name, r.check.Run, how, excerpt)) + "\n\n"
}
