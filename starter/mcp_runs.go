package starter

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/purse"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// longestWait keeps a call from being held for as long as its run.
	longestWait = 5 * time.Minute
	// largestPatch is as much as a model could read.
	largestPatch = 256 << 10
	usualRuns    = 20
)

type runInput struct {
	ID string `json:"run_id" jsonschema:"As repair, verify or runs gave it."`
}

type waitInput struct {
	Wait float64 `json:"wait_s,omitempty" jsonschema:"Answer once the run has ended or needs a person, or after this many seconds: at most 300, and less than your own timeout. Default: at once."`
}

type statusInput struct {
	runInput
	waitInput
}

type diffInput struct {
	runInput
	Attempt int  `json:"attempt,omitempty" jsonschema:"The attempt whose tree to show, from 1. Default: the best."`
	Stat    bool `json:"stat,omitempty" jsonschema:"Show only which files changed, and by how much."`
}

type runsInput struct {
	Limit int `json:"limit,omitempty" jsonschema:"The most runs to list. Default: 20."`
}

type runsReport struct {
	Version int            `json:"version"`
	Repos   []string       `json:"repos"`
	Budget  purse.Standing `json:"budget"`
	Total   int            `json:"total"`
	Runs    []runHeading   `json:"runs"`
}

func (in waitInput) wait() (time.Duration, error) {
	if !(in.Wait >= 0 && in.Wait <= longestWait.Seconds()) {
		return 0, fault.BadInput("wait_s must be from 0 to %.0f, not %v", longestWait.Seconds(), in.Wait)
	}
	return time.Duration(in.Wait * float64(time.Second)), nil
}

// repoOf gives the repo of a run that callers may know of. Only the home that submitted a run knows its repo.
func (c *call) repoOf(ctx context.Context, id string) (root string, ours bool) {
	if !validID(id) || !c.submitted(id) {
		return "", false
	}
	o, err := c.origin(ctx, id)
	return o.Repo, err == nil && c.repos.has(o.Repo)
}

// find answers for another repo's run as it does for none.
func (c *call) find(ctx context.Context, id string) (v view, root string, err error) {
	root, ours := c.repoOf(ctx, id)
	if !ours {
		return v, "", fault.BadInput("there is no run %.100q in the allowed repos: the tool runs lists them", id)
	}
	v, err = c.look(ctx, id)
	return v, root, err
}

func (c *call) readStatus(ctx context.Context, in statusInput) (runReport, error) {
	wait, err := in.wait()
	if err != nil {
		return runReport{}, err
	}
	return c.await(ctx, in.ID, wait)
}

// await reports on a run once waiting longer would change nothing, or the time is up.
func (c *call) await(ctx context.Context, id string, wait time.Duration) (runReport, error) {
	v, root, err := c.find(ctx, id)
	for deadline := time.Now().Add(wait); err == nil; v, err = c.look(ctx, id) {
		if !v.working || v.still() || !time.Now().Before(deadline) {
			c.deliverIfAble(ctx, v)
			return reportOf(v, root), nil
		}
		select {
		case <-time.After(c.lookInterval()):
		case <-ctx.Done():
			return runReport{}, ctx.Err()
		}
	}
	return runReport{}, err
}

func (c *call) readDiff(ctx context.Context, in diffInput) (none diffResult, err error) {
	v, _, err := c.find(ctx, in.ID)
	if err != nil {
		return none, err
	}
	attempt, err := v.attempt(in.Attempt)
	if err != nil {
		return none, err
	}
	source, err := c.source(ctx, v.Status)
	if err != nil {
		return none, err
	}
	patch, err := source.Diff(ctx, source.Base.Unchanged(), attempt.Candidate(), map[bool]string{true: "--stat", false: "--binary"}[in.Stat])
	switch {
	case err != nil:
		return none, err
	case len(patch) > largestPatch && !in.Stat: // a part of one might apply, and pass for the whole
		return none, fault.BadInput("the patch is larger than %d KiB: ask for its stat, or run `proofloop diff %s`", largestPatch>>10, v.ID)
	case !utf8.Valid(patch):
		return none, fault.BadInput("the patch is not UTF-8, so JSON would change it: ask for its stat, or run `proofloop diff %s`", v.ID)
	}
	return diffResult{run.Version, v.ID, attempt.N, attempt.Result, v.BaseTree, attempt.Tree.V, text.Clip(string(patch), largestPatch)}, nil
}

func (c *call) readRuns(ctx context.Context, in runsInput) (none runsReport, err error) {
	if in.Limit < 0 {
		return none, fault.BadInput("limit must not be negative")
	}
	ledger, standing, err := c.openLedger(ctx)
	if err != nil {
		return none, err
	}
	ledger.Close()
	views, err := c.lookAtAll(ctx)
	listed := runsReport{Version: run.Version, Repos: c.repos.roots(), Budget: standing, Runs: []runHeading{}}
	for _, v := range views {
		if root, ours := c.repoOf(ctx, v.ID); ours {
			if listed.Total++; listed.Total <= cmp.Or(in.Limit, usualRuns) {
				c.deliverIfAble(ctx, v)
				listed.Runs = append(listed.Runs, headingOf(v, root))
			}
		}
	}
	return listed, err
}

func (c *call) cancelRun(ctx context.Context, in runInput) (runReport, error) {
	v, _, err := c.find(ctx, in.ID)
	if err == nil && v.State != run.Ended {
		_, err = c.end(ctx, v)
	}
	if err != nil {
		return runReport{}, err
	}
	return c.await(ctx, in.ID, 0)
}
