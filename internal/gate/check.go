package gate

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	keptOutput = 2 << 20
	// excerptBytes is how much of one check's diagnostics an agent is shown.
	excerptBytes = 6000
)

// Result is one run of one check.
type Result struct {
	Code        int               `json:"code"`
	TimedOut    bool              `json:"timed_out,omitempty"`
	OutOfMemory bool              `json:"out_of_memory,omitempty"`
	Clipped     bool              `json:"clipped,omitempty"` // the middle of its output was not kept
	Report      diagnostic.Report `json:"report"`
	Excerpt     string            `json:"excerpt,omitempty"` // of a failure

	check  plan.Check
	output []byte
	took   time.Duration
}

// Passed is about the exit alone. What the output can take away from that is for shortfall to say.
func (r Result) Passed() bool { return r.Code == 0 && !r.TimedOut }

// launcherFailed is how the shell, make, `python -m` and pytest say that they found nothing to run.
var launcherFailed = regexp.MustCompile(`(?m)^(sh: -c: line \d+: |ERROR: file or directory not found: )` +
	`|^(make(\[\d+\])?: \*\*\* .* Error 127|\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|pylint|tox|nox|coverage))\z`)

// notFound reports whether the check never got as far as checking anything. A shell exits 127 for
// a command that it cannot find.
func (r Result) notFound() bool {
	return r.Code == 127 || len(r.Report.Failed) == 0 && launcherFailed.MatchString(r.Excerpt)
}

// runCheck runs a check once. With uncached set, go test may not answer from an earlier run.
func runCheck(ctx context.Context, w *workspace.Workspace, check plan.Check, uncached bool) (Result, error) {
	script := check.Run
	if uncached {
		script = `export GOFLAGS="${GOFLAGS:+$GOFLAGS }-count=1"; ` + script
	}
	began := time.Now()
	if err := w.RenewServices(ctx); err != nil {
		return Result{}, err
	}
	waited := time.Since(began).Truncate(time.Millisecond)
	exit, err := w.Run(ctx, sandbox.Command{Script: script, Dir: check.Dir, Timeout: check.Timeout, Keep: keptOutput})
	if err != nil {
		return Result{}, fmt.Errorf("run the check %q: %w", check.Name, err)
	}
	r := Result{
		Code: exit.Code, TimedOut: exit.TimedOut, OutOfMemory: exit.OutOfMemory, Clipped: exit.Omitted > 0,
		Report: diagnostic.Read(exit.Output), check: check, output: exit.Output, took: waited + exit.Duration,
	}
	if !r.Passed() {
		r.Excerpt = diagnostic.Excerpt(exit.Output, excerptBytes)
	}
	return r, nil
}

// again reports whether a check that has given one answer this often should be asked once more.
// A second answer is the only sign of flakiness, so the cheaper the check, the more it is asked.
func again(check plan.Check, runs int, took time.Duration) bool {
	switch {
	case check.Runs > 0:
		return runs < check.Runs
	case took < 500*time.Millisecond:
		return runs < 10
	case took < time.Minute:
		return runs < 3
	default:
		return runs < 2
	}
}

// distance is how far a failed run is from passing.
func (r Result) distance() evidence.Distance {
	d := r.Report.Distance()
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
	case len(r.Report.Failed) > 0:
		return "failed: " + text.List(r.Report.Failed, 3)
	default:
		return fmt.Sprintf("failed with exit code %d", r.Code)
	}
}

// lastWords is the best hint at the cause of a failure that names no test, to follow its ending.
func (r Result) lastWords() string {
	if r.Excerpt == "" || len(r.Report.Failed) > 0 {
		return ""
	}
	return ": " + text.LastLine(r.Excerpt, 160)
}

// shortfall says why a run shows less than the same check did on the base, whatever its exit.
func (r Result) shortfall(base Result) string {
	before, now := base.Report, r.Report
	switch {
	case !before.Closed:
		return ""
	case !now.Closed:
		return "ended without its test runner's summary"
	case r.Clipped:
		return ""
	case now.Ran < before.Ran:
		return "ran fewer tests than on the base: some were skipped, or are gone"
	case now.Passed < before.Passed:
		return "passed fewer tests than on the base"
	default:
		return ""
	}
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

// refuse records that a check, which agents may know of, stands in a candidate's way.
func (v *verdict) refuse(r Result, how string, distance evidence.Distance) {
	v.find(evidence.Blocking, r.check.Name+" "+how+r.lastWords())
	v.distance = v.distance.Plus(distance)
	v.failure = fmt.Appendf(v.failure, "%s %s\n%s\n", r.check.Name, how, r.output)
	v.feedback.WriteString(r.told(how))
}
