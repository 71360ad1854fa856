package plan

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// GraderName is the grader's among checks.
const GraderName = "grader"

// Grader scores a trial once its loop is over. No gate of the loop reads it.
type Grader struct {
	Check
	Tests    []string    `json:"tests,omitempty"` // each must be seen to pass
	Rubric   []Criterion `json:"rubric,omitempty"`
	Canaries []string    `json:"canaries,omitempty"`
	// Planted is tree.Files that only hold a canary. They go with the overlay.
	Planted store.Digest `json:"planted,omitempty"`
}

// Criterion is one command of a rubric.
type Criterion struct {
	Check
	Weight  float64 `json:"weight"`
	Blocker bool    `json:"blocker,omitempty"`
}

// Patience is the most that the grader's commands can take: it also runs once on the base.
func (g *Grader) Patience() time.Duration {
	total := 2 * g.Timeout
	for _, c := range g.Rubric {
		total += c.Timeout
	}
	return total
}

func (b *builder) grader(ctx context.Context, t *contract.Task) (_ *Grader, err error) {
	written := t.Grader
	g := &Grader{Tests: written.Tests, Canaries: slices.DeleteFunc(slices.Clone(t.Canaries), func(s string) bool { return strings.TrimSpace(s) == "" })}
	g.Check = Check{Name: GraderName, Run: written.Run, Dir: ".", JUnit: written.JUnit, Timeout: written.Timeout.Or(contract.DefaultCheckTimeout)}
	for _, c := range t.Rubric {
		g.Rubric = append(g.Rubric, Criterion{Check{Name: c.Name, Run: c.Run, Dir: ".", Timeout: c.Timeout.Or(g.Timeout)}, float64(*c.Weight), bool(c.Blocker)})
	}
	if written.Overlay == "" {
		return g, nil
	}
	if rel, inside := b.rel(t.HostPath(written.Overlay)); inside && rel == "." {
		return nil, t.Errorf("grader.overlay", "an overlay is kept from the agent, so it cannot be the repo itself")
	}
	if g.Overlay, err = b.folder(ctx, "grader.overlay", written.Overlay, ".", nil); err != nil {
		return nil, err
	}
	b.hide(realPath(t.HostPath(written.Overlay)))
	files, err := tree.Load(ctx, b.Store, g.Overlay)
	if err != nil {
		return nil, err
	}
	// It would fail every trial, and seem to be the agent's failure.
	if names := files.CRLFScripts(shellScript(written.Run)); len(names) > 0 {
		return nil, t.Errorf("grader.overlay", "%s/%s %s", written.Overlay, names[0], hasCRLF)
	}
	return g, nil
}

const hasCRLF = "has CRLF line ends, which a shell cannot run: save it with LF"

// shellScript is the first that a command names, which need not start with #! to be one.
func shellScript(command string) string {
	for word := range strings.FieldsSeq(command) {
		if strings.HasSuffix(word, ".sh") {
			return path.Clean(word)
		}
	}
	return ""
}
