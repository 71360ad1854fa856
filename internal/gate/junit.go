package gate

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

var (
	xmlPath   = regexp.MustCompile(`[\w./-]+\.xml\b`)
	javaBuild = regexp.MustCompile(`\b(mvn|gradle)w?\b`)
)

// reports are the JUnit files that a check names.
type reports struct {
	w        *workspace.Workspace
	inTree   []string // patterns
	outside  []string // paths from the sandbox's root
	promised bool     // by the contract, and not merely seen in the command
}

func reportsOf(check plan.Check, w *workspace.Workspace) reports {
	r, named := reports{w: w, promised: check.JUnit != ""}, []string{check.JUnit}
	if !r.promised {
		if named = xmlPath.FindAllString(check.Run, -1); javaBuild.MatchString(check.Run) {
			named = append(named, "**/{surefire-reports,test-results}/**/TEST-*.xml")
		}
	}
	for _, name := range named {
		if !path.IsAbs(name) {
			name = w.Dir(path.Join(check.Dir, name))
		}
		if pattern, inside := strings.CutPrefix(path.Clean(name), w.Dir(".")+"/"); inside {
			r.inTree = append(r.inTree, pattern)
		} else {
			r.outside = append(r.outside, pattern[1:])
		}
	}
	return r
}

// clear removes an old report that lies where nothing tells whether the run has written it.
func (r reports) clear(ctx context.Context) error {
	for _, name := range r.outside {
		if r.promised || strings.HasPrefix(name, "tmp/") {
			if _, err := r.w.Run(ctx, sandbox.Command{Args: []string{"rm", "-f", "--", "/" + name}}); err != nil {
				return err
			}
		}
	}
	return nil
}

// addTo reads the reports that the run wrote. One that the contract promised must be there, and whole.
func (r reports) addTo(ctx context.Context, account witness.Account, changes []sandbox.Change) (witness.Account, error) {
	if len(r.inTree)+len(r.outside) == 0 || len(account.Runners) > 0 && !r.promised {
		return account, nil
	}
	paths := slices.Clone(r.outside)
	for _, c := range changes {
		if slices.ContainsFunc(r.inTree, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, c.Path) }) {
			paths = append(paths, r.w.Dir(c.Path)[1:])
		}
	}
	files, err := r.w.Get(ctx, "/", paths, tree.MaxChangedBytes)
	if err != nil && !errors.Is(err, tree.ErrTooLarge) {
		return account, err
	}
	_, written := files.Split()
	read, unreadable := witness.ReadJUnit(written)
	if err != nil || unreadable != nil || len(written) == 0 {
		if !r.promised {
			return account, nil
		}
		read = witness.Account{Runners: []string{witness.JUnit}, Unclosed: []string{"its JUnit report"}}
	}
	account.Runners, account.Tests = slices.Concat(account.Runners, read.Runners), slices.Concat(account.Tests, read.Tests)
	account.Broken, account.Unclosed = slices.Concat(account.Broken, read.Broken), slices.Concat(account.Unclosed, read.Unclosed)
	return account, nil
}
