package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tidy"
	"github.com/proofloop/proofloop/sandbox"
)

const day = 24 * time.Hour

type gcResult struct {
	Version   int           `json:"version"`
	DryRun    bool          `json:"dry_run"`
	Sandboxes []tidy.Orphan `json:"sandboxes"`
	Snapshots []string      `json:"snapshots"`
	Runs      []string      `json:"pruned_runs"`
	Artifacts int           `json:"artifacts"`
	Bytes     int64         `json:"artifact_bytes"`
}

func (a *app) gcCommand() *cobra.Command {
	age, dryRun := 30*day, false
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove orphaned sandboxes, old snapshots, and what old runs have left",
		Long: `Gc removes this home's sandboxes that no run will come back to, and its old snapshots, which
are made again when needed. Nothing of another home's or another tenant's is touched.

In the store, a run that ended long ago keeps its status, receipt and results. It loses its base,
logs and transcripts, so that diff, logs and a revision no longer work on it. A run that has not
ended, or whose branch has not been made, loses nothing.`,
		Example:           "  proofloop gc --dry-run\n  proofloop gc --older-than 7d",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.gc(ctx, time.Now().Add(-age), dryRun) }),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	cmd.Flags().Func("older-than", "what counts as old: an `AGE` such as 7d or 12h (default 30d)", func(typed string) (err error) {
		age, err = parseAge(typed)
		return err
	})
	return cmd
}

func parseAge(typed string) (time.Duration, error) {
	typed = strings.ToLower(strings.ReplaceAll(typed, " ", ""))
	age, err := time.ParseDuration(typed)
	if digits, inDays := strings.CutSuffix(typed, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		age = time.Duration(days) * day
	}
	if err != nil || age < 0 {
		return 0, errors.New("must be a time with a unit, such as 7d or 12h")
	}
	return age, nil
}

// gc does what it can of the store even where no engine answers, and the other way round.
func (a *app) gc(ctx context.Context, before time.Time, dryRun bool) error {
	result := gcResult{run.Version, dryRun, []tidy.Orphan{}, []string{}, []string{}, 0, 0}
	pruning, storeErr := tidy.Plan(ctx, a.store, before, func(s *run.Status) bool { return a.undelivered(ctx, s) })
	if storeErr == nil && !dryRun {
		storeErr = pruning.Apply(ctx, a.store)
	}
	if storeErr == nil {
		result.Runs, result.Artifacts = append(result.Runs, pruning.Runs...), len(pruning.Items)
		for _, item := range pruning.Items {
			result.Bytes += item.Size
		}
	}
	engineErr := a.tidyEngine(ctx, before, pruning.Busy || storeErr != nil, &result)
	return errors.Join(a.result(result, func() { a.showGC(result) }), storeErr, engineErr)
}

func (a *app) tidyEngine(ctx context.Context, before time.Time, busy bool, result *gcResult) error {
	backend, err := a.fitHere(ctx, nil)
	if err != nil {
		return err
	}
	defer backend.Close()
	yard := tidy.Yard{Home: a.home, Store: a.store, Backend: backend}
	listed, err := yard.Sandboxes(ctx)
	if err != nil {
		return err
	}
	find := yard.Reap
	if result.DryRun {
		find = yard.Orphans
	}
	orphans, orphansErr := find(ctx, listed)
	listed = slices.DeleteFunc(listed, func(box sandbox.Listed) bool {
		return slices.ContainsFunc(orphans, func(o tidy.Orphan) bool { return o.ID == box.ID })
	})
	old, err := yard.OldSnapshots(ctx, before, listed, busy)
	if !result.DryRun {
		old, err = yard.RemoveSnapshots(ctx, old)
	}
	result.Sandboxes, result.Snapshots = append(result.Sandboxes, orphans...), append(result.Snapshots, old...)
	return errors.Join(orphansErr, err)
}

func (a *app) showGC(r gcResult) {
	verb := map[bool]string{true: "would remove", false: "removed"}[r.DryRun]
	for _, orphan := range r.Sandboxes {
		a.stdout.line(text.Line(fmt.Sprintf("%s the sandbox %.12s of %s: %s", verb, orphan.ID, orphan.Run, orphan.Why), 400))
	}
	for _, name := range r.Snapshots {
		a.stdout.line(verb + " the snapshot " + name)
	}
	if len(r.Runs) > 0 {
		a.stdout.line(fmt.Sprintf("%s all but the result of %s: %s", verb, text.Count(len(r.Runs), "run"), text.List(r.Runs, 20)))
	}
	a.stdout.line(fmt.Sprintf("%s %d sandboxes, %s and %s of the store (%s)", verb, len(r.Sandboxes),
		text.Count(len(r.Snapshots), "snapshot"), text.Count(r.Artifacts, "file"), units.HumanSize(float64(r.Bytes))))
}
