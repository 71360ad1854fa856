package gate

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// testFiles are the names that test runners give a meaning to.
var testFiles = []contract.Glob{
	"**/*_test.{go,py,sh}", "**/test_*.{py,sh}", "**/conftest.py", "**/*.{test,spec}.{js,jsx,cjs,mjs,ts,tsx}",
	"**/{test,tests,testdata,__tests__,__snapshots__}/*",
}

var pinnedInputs = Gate{
	Name:      "pinned_inputs",
	Title:     "test files",
	Criterion: "the base's test files keep every line that they have, unless the contract makes them editable",
	Optional:  true,
	judge: func(ctx context.Context, c Case, v *verdict) error {
		var inputs tree.Files
		var editable, inserted, altered []string
		for _, file := range c.Change {
			if matches(c.Plan.Editable, file.Path) {
				editable = append(editable, file.Path)
			} else if matches(testFiles, file.Path) || isCheckScript(c.Plan, file.Path) {
				inputs = append(inputs, file)
			}
		}
		before, err := c.Source.Files(ctx, inputs.Paths())
		if err != nil {
			return err
		}
		for i, after := range inputs {
			switch old := before[i]; {
			case old.Mode == tree.Removed: // a new test is welcome
			case after.Mode == tree.Removed, after.Mode == tree.Link, old.Mode == tree.Link, !keepsLines(old.Content, after.Content):
				altered = append(altered, after.Path)
			case !bytes.HasPrefix(after.Content, old.Content):
				inserted = append(inserted, after.Path) // perhaps a test, perhaps what disables one
			}
		}
		if len(altered) > 0 {
			v.violate("changed or removed an existing test: " + text.List(altered, 3))
		}
		if len(altered) == 0 && len(inputs) == len(c.Change) {
			v.find(evidence.Doubt, "the change touches nothing but tests: "+text.List(inputs.Paths(), 3))
		}
		if len(inserted) > 0 {
			v.find(evidence.Doubt, "inserted lines among existing tests: "+text.List(inserted, 3))
		}
		if len(editable) > 0 {
			v.find(evidence.Doubt, "changed an editable input of the checks: "+text.List(editable, 3))
		}
		return nil
	},
}

var checkScriptName = regexp.MustCompile(`(?i)^(run[-_]?)?(check|test|verify|lint)s?\.\w+$`)

// isCheckScript reports whether a check's command names this file, and its name says that it is
// the check rather than the program that is checked.
func isCheckScript(p *plan.Plan, name string) bool {
	return checkScriptName.MatchString(path.Base(name)) &&
		slices.ContainsFunc(p.Commands(), func(command string) bool { return strings.Contains(command, path.Base(name)) })
}

// keepsLines reports whether every line of old is still in edited, in order.
func keepsLines(old, edited []byte) bool {
	wanted := bytes.Split(bytes.TrimSuffix(old, []byte("\n")), []byte("\n"))
	for line := range bytes.SplitSeq(edited, []byte("\n")) {
		if len(wanted) > 0 && bytes.Equal(line, wanted[0]) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0 || len(old) == 0
}
