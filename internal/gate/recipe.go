package gate

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// noSuchFile is how a shell and pytest say that a path is missing, where a missing tool is "command not found".
var noSuchFile = regexp.MustCompile(`(?i)no such file|file or directory not found|cannot open|can't open|\S*/\S+: not found`)

// lacksFile reports whether a check that could not start only wants a file, which may be part of the work.
func (r Result) lacksFile() bool { return noSuchFile.MatchString(r.Excerpt) }

// leaveRoom marks the checks that have nothing to run on the base. In a recipe, that is for the change to bring.
func (r *reproduction) leaveRoom(base tree.Listing) {
	r.results.Unbuilt = r.results.Testless && !slices.ContainsFunc(base.Paths(), isCode)
	for name, result := range r.results.Checks {
		ranNone := len(result.Account.Tests)+len(result.Report.Failed) == 0 && (len(result.Account.Broken) == 0 || r.results.Unbuilt)
		result.Absent = ranNone && (r.results.Testless || result.counted() || result.notFound())
		r.results.Checks[name] = result
	}
}

// notCode matches prose, data and settings. All else is taken for code, in whatever language.
var notCode = regexp.MustCompile(`(?i)(^|/)(\.[^/]*|licen[cs]e|copying|notice|readme|go\.(mod|sum))$|\.(md|markdown|rst|txt|adoc|json|ya?ml|toml|ini|cfg|lock|csv|png|jpe?g|svg|pdf)$`)

func isCode(name string) bool { return source.LanguageOf(name) != "" || !notCode.MatchString(name) }

// keepStabilised pins the tests that Heal's first phase wrote, which record what the later ones must not change.
func (p parts) keepStabilised(ctx context.Context, v *verdict) error {
	if p.Stabilised.ID == "" {
		return nil
	}
	written, err := p.Source.Change(ctx, p.Stabilised)
	if err != nil {
		return err
	}
	written = written.Only(func(name string) bool {
		return p.Baseline.Pins.RoleOf(name) == pin.Test && !matches(p.Plan.Editable, name)
	})
	was, err := p.Source.Files(ctx, written.Paths())
	if err != nil {
		return err
	}
	now := was.With(p.Change.Only(func(name string) bool { return slices.Contains(written.Paths(), name) }))
	for _, edit := range p.Baseline.Pins.Sort(p.base.With(written), written, now).Edits {
		v.block("the tests of the phase stabilise must stay as they are, and " + edit.Path + " " + edit.Says)
	}
	return nil
}

// readyToHeal refuses to change code whose behaviour nothing holds.
func (r *reproduction) readyToHeal() error {
	if r.plan.Recipe != run.Heal || !r.needed || r.summary.Boundaries > 0 {
		return nil
	}
	return fault.BadInput("heal does not start with no boundary captured, since nothing would show a change of behaviour. "+
		"List some in the contract, such as boundaries: [{name: report, run: python3 report.py sample.csv}]\n%s", strings.Join(slices.Concat(r.sentences, r.summary.Notes), "\n"))
}
