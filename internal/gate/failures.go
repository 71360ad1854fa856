package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
)

// mostDescribed bounds the time spent on a run in which thousands of tests fail. The rest go by their files alone.
const mostDescribed = 500

// Failures takes apart how the visible checks have failed. It is for the Baseline that Reproduce gives, which
// alone has their output.
func (b Baseline) Failures(p *plan.Plan, files tree.Manifest) (failures []diagnostic.Failure) {
	for _, check := range p.Visible {
		r := b.Checks[check.Name]
		if r.Passed() {
			continue
		}
		source := func(name string) string {
			name = strings.TrimPrefix(name, p.Sandbox.Workdir+"/")
			for _, name := range []string{path.Join(check.Dir, name), path.Clean(name)} {
				if files[name].InSandbox() && b.Pins.RoleOf(name) == pin.Subject {
					return name
				}
			}
			return ""
		}
		found, reports := r.failures(check.Name), diagnostic.Reports(r.output)
		headings := slices.Sorted(maps.Keys(reports))
		for i := range found[:min(len(found), mostDescribed)] {
			if len(found) == 1 {
				found[i].Describe(diagnostic.Lines(r.output), source)
			} else if at := slices.IndexFunc(headings, func(h string) bool { return heads(h, cmp.Or(found[i].Test, found[i].Unit)) }); at >= 0 {
				found[i].Describe(reports[headings[at]], source)
			}
		}
		failures = append(failures, found...)
	}
	return failures
}

func (r Result) failures(check string) (found []diagnostic.Failure) {
	kind := diagnostic.Assertion
	if r.TimedOut {
		kind = diagnostic.Timeout
	}
	for _, t := range r.Account.Tests {
		if module := strings.LastIndex(t.Name, "::"); t.Runner == witness.Cargo && module > 0 { // whose target is often the whole project
			t.Unit += " " + t.Name[:module]
		}
		if t.Outcome == witness.Failed {
			found = append(found, diagnostic.Failure{Check: check, Test: t.Name, Unit: cmp.Or(t.Unit, check), Kind: kind})
		}
	}
	for _, unit := range r.Account.Broken {
		found = append(found, diagnostic.Failure{Check: check, Unit: unit, Kind: diagnostic.Build})
	}
	if len(found) > 0 {
		return found
	}
	if r.Report.Located > 0 && len(r.Report.Failed) == 0 && !r.TimedOut {
		kind = diagnostic.Build
	}
	return []diagnostic.Failure{{Check: check, Unit: check, Kind: kind}}
}

// heads reports whether a report's heading is a test's name, less its file, class, package or subtest.
func heads(heading, test string) bool {
	heading, test = strings.ReplaceAll(heading, "::", "."), " "+strings.ReplaceAll(test, "::", ".")+" "
	return strings.Contains(test, " "+heading+" ") || strings.Contains(test, "."+heading+" ") || strings.HasPrefix(test, " "+heading+"/")
}
