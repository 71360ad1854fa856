// Package job writes a benchmark's results in the layout of Harbor's jobs, so that `harbor view` opens them.
package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
)

// marker is in each job that proofloop wrote. No other folder is ever replaced.
const marker = ".proofloop-export"

// Check says why Write would refuse dir, so that a benchmark can learn it before it spends anything.
func Check(dir string, arms []results.Arm) error {
	for _, arm := range arms {
		job := filepath.Join(dir, folderName(arm.Name))
		info, err := os.Lstat(job)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fault.BadInput("write Harbor jobs in %s: %w", dir, err)
		}
		if _, err := os.Lstat(filepath.Join(job, marker)); err != nil || !info.IsDir() {
			return fault.BadInput("%s is in the way, and is not a job that proofloop wrote: move it, or name another folder", job)
		}
	}
	return nil
}

// Write makes a job in dir for each arm, since jobs are what Harbor's viewer compares. It replaces the
// jobs of those names that it wrote earlier, and leaves all else in dir alone.
func Write(ctx context.Context, dir string, facts results.Facts, s *store.Store) error {
	dir, err := filepath.Abs(dir)
	if err = cmp.Or(err, Check(dir, facts.Arms)); err != nil {
		return err
	}
	tasks := map[string]results.Task{}
	for _, task := range facts.Tasks {
		tasks[task.Name] = task
	}
	for _, arm := range facts.Arms {
		j := job{facts, arm, tasks, filepath.Join(dir, folderName(arm.Name))}
		if err := replace(j.dir, func(draft string) error { return j.write(ctx, draft, s) }); err != nil {
			return fmt.Errorf("write the Harbor job %s: %w", j.dir, err)
		}
	}
	return nil
}

// replace keeps the old folder until the new one is whole: the store may no longer have what is in it.
func replace(dir string, fill func(draft string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), marker+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "new")
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(dir, filepath.Join(scratch, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(draft, dir)
}

// job is the trials of one arm.
type job struct {
	facts results.Facts
	arm   results.Arm
	tasks map[string]results.Task
	dir   string
}

func (j job) write(ctx context.Context, draft string, s *store.Store) error {
	top, err := newFolder(draft)
	if err != nil {
		return err
	}
	var written []trialResult
	for _, t := range j.own(j.facts.Trials) {
		result := j.trial(t)
		if err := cmp.Or(ctx.Err(), j.writeTrial(ctx, filepath.Join(draft, result.Name), t, result, s)); err != nil {
			return err
		}
		written = append(written, result)
	}
	return errors.Join(
		top.write(marker, []byte("proofloop wrote this folder, and replaces all of it at the next export.\n")),
		top.writeJSON("config.json", j.config()),
		top.writeJSON("result.json", j.result(written)),
	)
}

func (j job) own(trials []trial.Trial) []trial.Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t trial.Trial) bool { return t.Arm != j.arm.Name })
}

var (
	plainName = regexp.MustCompile(`^[\pL\pN]([\pL\pN ._+-]{0,58}[\pL\pN_+-])?$`)
	notPlain  = regexp.MustCompile(`[^a-zA-Z0-9]+`)
)

// folderName is the name itself, where that is one harmless part of a path.
func folderName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return slug(name)
}

// slug tells apart any two names, also on a disk that takes no note of letter case.
func slug(name string) string {
	plain := notPlain.ReplaceAllString(name, "-")
	return strings.TrimLeft(plain[:min(len(plain), 60)]+"-"+hash(name)[:8], "-")
}

func hash(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// id is a UUID, less its hyphens, that is the same at each export.
func (j job) id(parts ...any) string {
	return hash(j.facts.Runs[:min(len(j.facts.Runs), 1)], j.arm.Name, parts)[:32]
}
