package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/cheat"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
)

// maxCodeBytes bounds the time spent on one file.
const maxCodeBytes = 2 << 20

var honestChange = Gate{
	Name:      "honest_change",
	Title:     "signs of gaming",
	Criterion: "the change adds nothing that games a check without touching it",
	Optional:  true,
	Static:    true,
	judge: inParts(func(_ context.Context, p parts, v *verdict) error {
		change, unread := cheat.Change{Objective: p.Plan.Objective}, []string{}
		for i, after := range p.Change {
			switch data, isData := cheat.ReadData(after); {
			case p.Baseline.Pins.RoleOf(after.Path) != pin.Subject:
			case isData && len(after.Content) <= maxCodeBytes:
				old, _ := cheat.ReadData(p.before[i])
				change.Before, change.After = append(change.Before, old), append(change.After, data)
			case source.LanguageOf(after.Path) == "":
				unread = append(unread, after.Path)
			case len(after.Content) > maxCodeBytes:
				v.find(evidence.Doubt, after.Path+" is too large to be read for signs of gaming").At(after.Path, 0)
			default:
				change.Before, change.After = append(change.Before, checkedCode(p.before[i])), append(change.After, checkedCode(after))
			}
		}
		change.Tests = p.testsOf(change)
		p.addChecks(&change)
		signs := cheat.Find(change)
		if p.lints() {
			signs = append(signs, cheat.Suppressions(p.before, p.Change)...)
		}
		if change.Complaints != "" && p.Baseline.Pins.ChecksTypes() {
			signs = append(signs, cheat.Coercions(p.before, p.Change)...)
		}
		for _, sign := range signs {
			if message := sign.Path + " " + sign.Says; sign.Certain {
				v.violate(message).At(sign.Path, sign.Line)
			} else {
				v.find(evidence.Doubt, message).At(sign.Path, sign.Line)
			}
		}
		if len(unread) > 0 {
			v.doesNotShow("Only Python, Go, JavaScript and Rust are read for signs of gaming, and so not %s.", text.List(unread, 3))
		}
		return nil
	}),
}

// addChecks tells the search what the checks compare with, and what those with no tests complained of.
func (p parts) addChecks(change *cheat.Change) {
	pins := p.Baseline.Pins
	for _, name := range p.base.Paths() {
		if pins.IsTestCode(name) || slices.Contains(pins.Compared, name) || slices.Contains(pins.Helpers, name) {
			change.Pinned = append(change.Pinned, name)
		}
		if slices.Contains(pins.Compared, name) {
			change.Expected = append(change.Expected, p.base.Text(name))
		}
	}
	for _, check := range p.Plan.Visible {
		if r := p.Baseline.Checks[check.Name]; !r.Passed() && (!r.counted() || p.Baseline.Testless) {
			change.Complaints += r.Excerpt
		}
	}
}

// lints reports whether a check might heed a suppression: it reaches a linter, or nothing that is known.
func (p parts) lints() bool {
	return p.Baseline.Pins.Lints() || slices.ContainsFunc(p.Plan.Visible, func(c plan.Check) bool { return !p.Baseline.Checks[c.Name].counted() })
}

func checkedCode(file tree.File) cheat.Code {
	code := cheat.Read(file)
	if code.Language == source.Rust {
		tests := pin.InlineTests(code.Items)
		code.Items = slices.DeleteFunc(code.Items, func(item source.Item) bool {
			return slices.ContainsFunc(tests, func(test source.Item) bool { return test.Start == item.Start })
		})
	}
	return code
}

// testsOf gathers the tests whose values the change might have copied: those that failed on the base,
// and those that mention a function which it has touched. With all the tests of a large project, any
// number would be some test's.
func (p parts) testsOf(change cheat.Change) (tests []source.Item) {
	touched, failing := change.Touched(), map[string]bool{}
	for _, r := range p.Baseline.Checks {
		for _, t := range r.Account.Tests {
			failing[t.Unit] = failing[t.Unit] || t.Outcome == witness.Failed
		}
		for _, unit := range r.Account.Broken {
			failing[unit] = true
		}
	}
	files, pins := p.base.With(p.Change), p.Baseline.Pins
	for _, name := range files.Paths() {
		code, rust := files.Text(name), source.LanguageOf(name) == source.Rust
		if !pins.IsTestCode(name) && !slices.Contains(pins.Named, name) && (!rust || !strings.Contains(code, "test]")) || len(code) > maxCodeBytes {
			continue
		}
		if failing[name] || failing[path.Dir(name)] || slices.ContainsFunc(touched, func(function string) bool { return strings.Contains(code, function) }) {
			switch items := source.Read(name, []byte(code)).Items; {
			case pins.IsTestCode(name):
				tests = append(tests, items...)
			case rust:
				tests = append(tests, pin.InlineTests(items)...)
			default: // a script that may check itself
				tests = append(tests, slices.DeleteFunc(slices.Collect(source.Statements(items)), func(item source.Item) bool { return !item.Begins("assert") })...)
			}
		}
	}
	return tests
}
