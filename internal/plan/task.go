package plan

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Task is a benchmark's task, made ready to meet any arm.
type Task struct {
	Plan // with no ladder and no limits
	// Hash covers all that an agent or a grader is given, and is the same on any machine.
	Hash     string
	Solution store.Digest // of a repo task: tree.Files with a solve.sh; empty: it has none

	limits contract.Limits
}

// Harbor is a Harbor task, with what its benchmark allows it.
type Harbor struct {
	harbor.Task
	Isolate bool     `json:"isolate,omitempty"`
	HostEnv []string `json:"host_env,omitempty"` // the worker's variables that it may read
}

// Patience is the most that one step can take, but for its agent.
func (h *Harbor) Patience() (most time.Duration) {
	for _, step := range h.Steps {
		took := readying(&h.Environment) + readying(step.Separate) + step.Health.Patience() + SetupTimeout + step.Verifier.Timeout
		for _, c := range step.Collect {
			took += c.Timeout
		}
		most = max(most, took)
	}
	return most
}

// SetupTimeout bounds a step's setup.sh, and the pull of an image.
const SetupTimeout = 30 * time.Minute

func readying(e *harbor.Environment) time.Duration {
	switch {
	case e == nil:
		return 0
	case e.Build != nil:
		return 2*e.Build.Timeout + e.Health.Patience()
	default:
		return SetupTimeout + e.Health.Patience()
	}
}

// HarborTask is the Task for one of Harbor's. Its images are made when a trial first needs them.
func HarborTask(h Harbor, hash string, defaults contract.SandboxDefaults) *Task {
	return &Task{Hash: hash, Plan: Plan{
		Version: run.Version, Objective: h.Steps[0].Instruction, Harbor: &h,
		Sandbox: Sandbox{Runtime: defaults.Runtime, CPUs: float64(defaults.CPUs), Memory: int64(defaults.Memory)},
	}}
}

// Hash is that of a value as JSON.
func Hash(value any) string {
	data, _ := json.Marshal(value)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// BuildTask captures a repo task. With no Backend it pins no image, and the Task cannot be run.
func BuildTask(ctx context.Context, r Request, written *contract.Task) (_ *Task, err error) {
	r.Contract = &written.Contract
	b := &builder{Request: r, contractDir: ".", withhold: []string{contract.FileName}}
	closeRepo, err := b.openRepo(ctx, written)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeRepo()) }()

	t := &Task{Plan: Plan{Version: run.Version}, limits: written.Limits}
	b.hide(append(slices.Clip(r.Private), realPath(written.Path))...)
	if err = b.terms(ctx, &t.Plan); err != nil {
		return nil, err
	}
	if t.Grader, err = b.grader(ctx, written); err != nil {
		return nil, err
	}
	if t.Solution, err = b.solution(ctx, written.Solution); err != nil {
		return nil, err
	}
	secrets, err := b.secrets(ctx)
	if err != nil {
		return nil, err
	}
	captured, err := b.capture(ctx)
	if err != nil {
		return nil, err
	}
	if t.Base = captured.Base; len(t.Visible) > 0 {
		t.setSuite(b.suite())
		t.VisibleSuite = nil // no trial is revised
		t.App = b.trialApp()
	}
	if t.Hash, err = b.hash(ctx, *t); err != nil || r.Backend == nil {
		return t, err
	}
	t.Sandbox, err = b.sandbox(ctx, &t.Plan)
	t.Sandbox.Secrets = secrets
	return t, err
}

func (b *builder) openRepo(ctx context.Context, t *contract.Task) (closeRepo func() error, err error) {
	if t.Remote() {
		b.Repo, err = repo.Fetch(ctx, filepath.Join(b.Home, "repos"), t.Repo, t.Commit)
	} else {
		b.Repo, err = repo.Folder(ctx, t.HostPath(t.Repo))
	}
	if err != nil {
		return nil, t.Errorf("repo", "%w", err)
	} else if t.Commit == "" {
		return b.Repo.Close, nil
	}
	commit, err := b.Repo.Commit(ctx, t.Commit)
	if err != nil {
		err = t.Errorf("commit", "%s has no commit %s", t.Repo, t.Commit)
	} else if b.Base, err = b.Repo.Export(ctx, commit); err == nil {
		return func() error { return errors.Join(b.Base.Close(), b.Repo.Close()) }, nil
	}
	return nil, errors.Join(err, b.Repo.Close())
}

// hide keeps real paths of the host out of the tree and out of images, but for the folders that those
// are made from.
func (b *builder) hide(paths ...string) {
	own := realPath(b.Contract.Path)
	for _, name := range paths {
		if !strings.HasPrefix(own, name+"/") {
			b.private = append(b.private, name)
		}
		if rel, inside := strings.CutPrefix(name, b.Repo.Root+"/"); inside {
			b.skip, b.withhold = append(b.skip, rel), append(b.withhold, rel)
		}
	}
}

// hash takes the sandbox as it is written: an image's id differs from one engine to the next.
func (b *builder) hash(ctx context.Context, t Task) (string, error) {
	var built []string
	written := b.Contract.Sandbox
	if written.Dockerfile != "" {
		files, err := b.contextOf(ctx, b.Contract.HostPath(written.Dockerfile))
		if err != nil {
			return "", b.Contract.Errorf("sandbox.dockerfile", "%w", err)
		}
		for _, file := range files {
			built = append(built, file.Path, file.ID())
		}
	}
	t.Base = tree.Base{ID: t.Base.ID}
	return Hash([]any{t.Plan, t.Solution, t.limits, written, built}), nil
}
