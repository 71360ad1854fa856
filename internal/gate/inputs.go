package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/workspace"
)

// pin finds what defines the checks, now that it is known which runners they start.
func (r *reproduction) pin(ctx context.Context, site *workspace.Site) error {
	base, err := site.Source.Listing(ctx)
	if err != nil {
		return err
	}
	r.files = base
	var commands []pin.Command
	for _, check := range r.plan.Checks() {
		runners := slices.Concat(r.results.Checks[check.Name].Account.Runners, r.results.Hidden[check.Name].Account.Runners)
		commands = append(commands, pin.Command{Name: check.Name, Run: check.Run, Dir: check.Dir, Runners: runners})
	}
	r.results.Pins, r.results.Testless = pin.Find(base, commands), true
	inputs := map[string]string{}
	for _, name := range base.Paths() {
		inline := path.Ext(name) == ".rs" && strings.Contains(base.Text(name), "test]")
		if r.results.Pins.RoleOf(name) != pin.Subject || inline {
			inputs[name] = site.Source.Manifest[name].ID
		}
		r.results.Testless = r.results.Testless && !inline && !r.results.Pins.IsTestCode(name)
	}
	if r.plan.Recipe != "" {
		r.leaveRoom(base)
	}
	r.summary.Inputs, err = site.Store.PutJSON(ctx, inputs)
	return err
}

// comesWithChange reports whether a check found nothing to run on the base, where the change under
// review may bring it: a test, or a file that the command names.
func (r *reproduction) comesWithChange(result Result) bool {
	named := slices.ContainsFunc(r.added, func(name string) bool {
		return strings.Contains(result.check.Run, strings.TrimSuffix(path.Base(name), path.Ext(name))) || result.notFound() && strings.Contains(result.check.Run, path.Dir(name)+"/")
	})
	return len(result.Account.Tests) == 0 && (named || result.counted() && len(result.Account.Broken) == 0)
}
