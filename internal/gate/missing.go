package gate

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// pointOutMissing tells of the checks that fail for want of something that the sandbox lacks. That
// can be the very fault to repair, so it stops a run only if money is at stake, and no change to the
// code could honestly mend any of the failures.
func (r *reproduction) pointOutMissing(ctx context.Context, site *workspace.Site) error {
	var found []string
	hopeless := r.summary.Reproduced()
	for _, name := range r.summary.Failing {
		result := r.results.Checks[name]
		advice, certain, err := diagnose(ctx, site.Source, result.output)
		if err != nil {
			return err
		}
		if advice != "" && (certain || r.plan.Recipe != run.Implement) { // where what is missing is yet to be built
			found = append(found, name+" "+advice)
		}
		hopeless = hopeless && (certain || name == contract.SuiteName)
	}
	if hopeless && !r.plan.Gates[plan.EnvironmentGate].Off && slices.ContainsFunc(r.plan.Ladder, func(rung plan.Rung) bool { return rung.Priced }) {
		return fault.BadInput("nothing was spent, because %s\nIf this is the very failure to repair, put in the contract gates: {%s: false}", found[0], plan.EnvironmentGate)
	}
	for _, note := range found[:min(len(found), 2)] {
		r.summary.Notes = append(r.summary.Notes, "warning: "+note)
	}
	return nil
}

// diagnose says what a failed check lacks, to follow its name; and whether it is certain that this
// is all, and is the sandbox's to supply.
func diagnose(ctx context.Context, source *tree.Source, output []byte) (advice string, certain bool, err error) {
	const install = "install it in sandbox.setup, which `proofloop init` can write"
	m, found := diagnostic.FindMissing(output)
	switch {
	case !found, m.Absence == diagnostic.Module && inTree(source.Manifest, m.Name):
		return "", false, nil
	case m.Absence == diagnostic.Module:
		certain, err = isDependency(ctx, source, m.Name)
		advice = fmt.Sprintf("the module %s is missing. If it is a dependency, %s", m.Name, install)
	case m.Absence == diagnostic.Download:
		advice, certain = "a dependency is missing, and checks have no network: "+install, true
	case m.Absence == diagnostic.Server:
		advice, certain = fmt.Sprintf("%s is missing. Add it under sandbox.services", cmp.Or(m.Name, "a server")), m.Name != ""
	default:
		advice = "the network is missing: checks have none. Run what they need under sandbox.services"
	}
	return fmt.Sprintf("fails with %q, so it seems that %s", m.Line, advice), certain && m.Alone, err
}

// inTree reports whether a dotted module would be part of one of the project's own packages.
func inTree(manifest tree.Manifest, module string) bool {
	top, _, dotted := strings.Cut(module, ".")
	for name := range manifest {
		if dotted && strings.Contains("/"+name, "/"+top+"/") {
			return true
		}
	}
	return false
}

// isDependency reports whether the project lists a module among its dependencies, under that very name.
func isDependency(ctx context.Context, source *tree.Source, module string) (bool, error) {
	if strings.Contains(module, "/") && strings.Contains(module, ".") {
		return false, nil // Go says this of a module that go.mod lacks, and adding it is a fix
	}
	files, err := source.Files(ctx, slices.DeleteFunc(source.Manifest.InSandbox(), func(name string) bool { return !detect.IsLockFile(name) }))
	top, _, _ := strings.Cut(module, ".")
	name := strings.ReplaceAll(text.Pattern(top), "_", "[-_]")
	// Not where it is the project's own name.
	listed, own := regexp.MustCompile(`(?im)(^|["'])`+name+`(-binary)?($|["'\s\[<>=~!;])`), regexp.MustCompile(`(?i)name"?\s*[=:]\s*["']`+name+`["']`)
	return slices.ContainsFunc(files, func(f tree.File) bool { return listed.Match(f.Content) && !own.Match(f.Content) }), err
}
