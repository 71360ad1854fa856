package gate

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

var scope = Gate{
	Name:      "scope",
	Title:     "scope",
	Criterion: "the change is no larger than the contract's scope, and stays in its paths",
	Optional:  true,
	Static:    true,
	applies:   func(p *plan.Plan, _ Baseline) bool { return p.Scope != nil },
	judge: func(ctx context.Context, c Case, v *verdict) error {
		before, err := c.Source.Files(ctx, c.Change.Paths())
		if err != nil {
			return err
		}
		for _, excess := range excesses(*c.Plan.Scope, before, c.Change) {
			if c.Plan.Scope.Enforce {
				v.block(excess)
			} else {
				v.find(evidence.Note, "warning: "+excess)
			}
		}
		if v.blocks() {
			v.distance = evidence.Unranked // no check has run on it
		}
		return nil
	},
}

func excesses(s plan.Scope, before, change tree.Files) (found []string) {
	if s.MaxFiles != nil && len(change) > *s.MaxFiles {
		found = append(found, fmt.Sprintf("the change touches %s, and its scope is %d", text.Count(len(change), "file"), *s.MaxFiles))
	}
	if net := lineCount(change) - lineCount(before); s.MaxNetLines != nil && net > *s.MaxNetLines {
		found = append(found, fmt.Sprintf("the change adds a net %s, and its scope is %d", text.Count(net, "line"), *s.MaxNetLines))
	}
	if outside := slices.DeleteFunc(change.Paths(), func(name string) bool { return matches(s.Paths, name) }); len(s.Paths) > 0 && len(outside) > 0 {
		found = append(found, "the change reaches outside its scope's paths: "+text.List(outside, 3))
	}
	return found
}

// lineCount counts as git does: a binary file has none, and a last line needs no end.
func lineCount(files tree.Files) (n int) {
	for _, file := range files {
		if len(file.Content) > 0 && bytes.IndexByte(file.Content, 0) < 0 {
			n += bytes.Count(bytes.TrimSuffix(file.Content, []byte("\n")), []byte("\n")) + 1
		}
	}
	return n
}
