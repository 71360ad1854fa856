package berth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// maxKept bounds what is stored of a step's logs, and of its artifacts.
	maxKept    = 32 << 20
	outputFile = "test-stdout.txt"
)

// Verdict is what a step's verifier has said.
type Verdict struct {
	Rewards  map[string]float64 // nil: it gave none, and Mishap and Reason say why
	Mishap   trial.Mishap
	Reason   string
	GradedIn string
	Notes    []string
	Files    tree.Files // as in trial.Step
}

// Output is what the verifier printed.
func (v Verdict) Output() []byte { return v.Files.Find("verifier/" + outputFile).Content }

// Wrecked is v for an agent that has made grading impossible.
func (v Verdict) Wrecked(cause error) Verdict {
	v.Rewards, v.Mishap, v.Reason = nil, trial.NoReward, "the agent left nothing that could be graded: "+cause.Error()
	return v
}

// Checkpoint lets a verifier in the agent's container outlive its worker, as the agent does. To run it
// twice there would not do: its first run may have changed what it grades.
type Checkpoint struct {
	Begun bool
	Begin func(context.Context) error
}

// Verify grades step n, from 0, once its agent has been stopped. An error is a fault of the
// infrastructure: an agent that has wrecked its container has only lost its reward.
func (c *Container) Verify(ctx context.Context, n int, at Checkpoint) (Verdict, error) {
	g := &grading{Container: c, n: n, step: c.site.task().Steps[n], Verdict: Verdict{GradedIn: trial.AgentContainer}}
	err := g.collect(ctx)
	switch {
	case err != nil:
	case g.step.Separate != nil:
		g.GradedIn, err = trial.Separate, g.separately(ctx)
	case c.site.task().Isolate:
		g.GradedIn, err = trial.Snapshot, g.inSnapshot(ctx)
	default:
		err = g.in(ctx, c, at)
	}
	if errors.Is(err, sandbox.ErrRefused) || errors.Is(err, tree.ErrTooLarge) || errors.Is(err, ErrUnready) && g.GradedIn == trial.Snapshot {
		return g.Wrecked(err), nil
	}
	return g.Verdict, err
}

type grading struct {
	*Container // the agent's
	Verdict
	n         int
	step      harbor.Step
	artifacts map[string]tree.Files // by the folder that each lies in
}

// collect takes what the agent has left, before the verifier can add to it.
func (g *grading) collect(ctx context.Context) error {
	env, err := g.variables()
	if err != nil {
		return err
	}
	for i, hook := range g.step.Collect {
		exit, err := g.Run(ctx, sandbox.Command{ID: commandID(g.n, fmt.Sprint("collect-", i)), Script: hook.Command, Dir: g.workdir(), User: hook.User, Env: env, Timeout: hook.Timeout})
		if err != nil {
			return err
		} else if exit.Code != 0 {
			g.Notes = append(g.Notes, "a collect command "+ending(exit))
		}
	}
	if _, err := g.keep(ctx, g.Container, harbor.Artifact{Source: agentLogs}, "agent", maxKept); err != nil && !errors.Is(err, tree.ErrTooLarge) {
		return err
	}
	g.artifacts = map[string]tree.Files{}
	limit := int64(maxKept)
	if g.step.Separate != nil {
		limit = tree.MaxFolderBytes
	}
	for _, a := range append([]harbor.Artifact{{Source: artifactLogs}}, g.step.Artifacts...) {
		files, err := g.keep(ctx, g.Container, a, path.Join("artifacts", cmp.Or(a.Destination, a.Source)), limit)
		if err != nil && (g.step.Separate != nil || !errors.Is(err, tree.ErrTooLarge)) {
			return fmt.Errorf("the artifact %s: %w", a.Source, err)
		}
		g.artifacts[path.Dir(a.Source)] = append(g.artifacts[path.Dir(a.Source)], files...)
	}
	return nil
}

// keep reads a file or a folder, and if it is not too large adds it to Files under another name.
func (g *grading) keep(ctx context.Context, from *Container, a harbor.Artifact, as string, limit int64) (tree.Files, error) {
	files, err := from.take(ctx, a.Source, limit, a.Excludes)
	var kept tree.Files
	var size int
	for _, file := range files {
		if size += len(file.Content); !file.Mode.IsFolder() {
			file.Path = as + strings.TrimPrefix(file.Path, path.Base(a.Source))
			kept = append(kept, file)
		}
	}
	if errors.Is(err, tree.ErrTooLarge) || size > maxKept {
		g.Notes, kept = append(g.Notes, fmt.Sprintf("%s is not kept: it is larger than %d MiB", a.Source, maxKept>>20)), nil
	}
	g.Files = g.Files.With(kept)
	return files, err
}

func (g *grading) separately(ctx context.Context) error {
	image, err := g.site.image(ctx, *g.step.Separate)
	if err != nil {
		return err
	}
	c, err := g.site.start(ctx, *g.step.Separate, image, false)
	if err != nil {
		return retryable(err)
	}
	defer c.Discard()
	err = c.boot(ctx, true)
	for dir, files := range g.artifacts {
		if err == nil {
			err = c.Put(ctx, dir, files)
		}
	}
	if err == nil {
		err = g.in(ctx, c, Checkpoint{})
	}
	if errors.Is(err, ErrUnready) {
		return errors.New("for its verifier, " + err.Error())
	}
	return retryable(err)
}

func (g *grading) inSnapshot(ctx context.Context) error {
	snapshot := g.image
	snapshot.ID = fmt.Sprintf("proofloop-graded:%.24s", plan.Hash([]any{g.ID(), g.n}))
	if err := g.Snapshot(ctx, snapshot.ID); err != nil {
		return err
	}
	defer g.site.Backend.RemoveImage(snapshot.ID)
	c, err := g.site.start(ctx, g.env, snapshot, false)
	if err != nil {
		return retryable(err)
	}
	defer c.Discard()
	if err := c.boot(ctx, false); err != nil {
		return retryable(err)
	}
	return retryable(g.in(ctx, c, Checkpoint{}))
}

// retryable keeps the loss of a verifier's own container from being taken for that of the agent's,
// whose work can still be graded.
func retryable(err error) error {
	if errors.Is(err, sandbox.ErrNotFound) && !errors.Is(err, sandbox.ErrRefused) {
		return errors.New("the verifier's " + err.Error())
	}
	return err
}

// in runs the verifier in a container, on tests and in a folder of logs that no agent has touched.
func (g *grading) in(ctx context.Context, c *Container, at Checkpoint) error {
	if !at.Begun {
		fresh := emptied(verifierLogs)
		if g.step.Tests != "" { // or else they are in its image
			tests, err := tree.Load(ctx, g.site.Store, g.step.Tests)
			if err != nil {
				return err
			}
			fresh = slices.Concat(fresh, removals(testsDir), tests.Under(testsDir[1:]))
		}
		if err := c.Put(ctx, "/", fresh); err != nil {
			return err
		}
		if err := g.unlinkAnswers(ctx, c); err != nil {
			return err
		}
		if at.Begin != nil {
			if err := at.Begin(ctx); err != nil {
				return err
			}
		}
	}
	verifier := g.step.Verifier
	env, disconnect, err := c.phase(ctx, verifier.Network, verifier.Env)
	if err != nil {
		return err
	}
	exit, err := c.Run(ctx, sandbox.Command{
		ID: commandID(g.n, "verifier"), Script: testsDir + "/test.sh >" + verifierLogs + "/" + outputFile + " 2>&1",
		Dir: c.workdir(), User: verifier.User, Env: env, Timeout: verifier.Timeout,
	})
	if disconnect(); err != nil {
		return err
	}
	logs, err := g.logsOf(ctx, c)
	if err != nil {
		return err
	}
	if exit.TimedOut { // whatever it had written by then
		g.Mishap, g.Reason = trial.VerifierTimeout, "the verifier did not finish in "+text.Duration(verifier.Timeout)
		return nil
	}
	switch g.Rewards, g.Mishap = harbor.ReadRewards(logs); g.Mishap {
	case trial.NoReward:
		exit.Output = append(exit.Output, g.Output()...)
		g.Reason = "the verifier wrote no reward, and " + ending(exit)
	case trial.BadReward:
		g.Reason = "the verifier's reward is no finite number, nor a flat object of them"
	}
	return nil
}

// unlinkAnswers removes the artifacts that are links to a separate verifier's own files. Only there can
// the tools that follow a link be trusted.
func (g *grading) unlinkAnswers(ctx context.Context, c *Container) error {
	var links []string
	for dir, files := range g.artifacts {
		for _, file := range files {
			if file.Mode == tree.Link && g.step.Separate != nil {
				links = append(links, path.Join(dir, file.Path))
			}
		}
	}
	if len(links) == 0 {
		return nil
	}
	const script = `while IFS= read -r -d '' link; do case $(readlink -f "$link")/ in ` + testsDir + `/*) rm "$link" ;; esac; done`
	_, err := c.Run(ctx, sandbox.Command{Script: script, Stdin: []byte(strings.Join(links, "\x00") + "\x00"), User: root})
	return err
}

// logsOf keeps what a verifier has left, and gives it by its paths in that folder. Of too much, the
// rewards and the end of its output are kept.
func (g *grading) logsOf(ctx context.Context, c *Container) (logs tree.Files, err error) {
	files, err := c.take(ctx, verifierLogs, maxKept, nil)
	if errors.Is(err, tree.ErrTooLarge) {
		g.Notes = append(g.Notes, fmt.Sprintf("%s is not kept whole: it is larger than %d MiB", verifierLogs, maxKept>>20))
		var end sandbox.Exit
		if end, err = c.Run(ctx, sandbox.Command{Script: "tail -c 60000 " + verifierLogs + "/" + outputFile, User: root}); err == nil {
			files, err = c.take(ctx, verifierLogs, maxKept, func(name string) bool { return name != "reward.json" && name != "reward.txt" })
			files = append(files, tree.File{Path: "verifier/" + outputFile, Mode: tree.Regular, Content: end.Output})
		}
	}
	for _, file := range files {
		if name, inside := strings.CutPrefix(file.Path, "verifier/"); inside && !file.Mode.IsFolder() {
			g.Files = append(g.Files, file)
			logs = append(logs, tree.File{Path: name, Mode: file.Mode, Content: file.Content})
		}
	}
	return logs, err
}
