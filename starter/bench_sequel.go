package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// sequel is what a benchmark has to do, given the results that are there already.
type sequel struct {
	earlier *results.File // nil: there are none
	running *view         // the run that is still adding to them
	facts   results.Facts
	slots   []trial.Slot
	stale   []string // tasks that have changed since
	other   string   // what they are of, if that is not this benchmark
}

// lockResults keeps two commands from each beginning a run for one file.
func (a *app) lockResults(ctx context.Context, path string) (unlock func(), err error) {
	return background.Lock(ctx, filepath.Join(string(a.home), "results", plan.Hash(path)[:24]+".lock"))
}

// claimResults is lockResults for a benchmark that is to be reopened. One whose file a later run has taken over
// would buy that run's trials again, and spend its budget a second time.
func (a *app) claimResults(ctx context.Context, v view) (unlock func(), err error) {
	from, err := a.origin(ctx, v.ID)
	path := from.Outputs.Results
	switch {
	case err == nil && v.Batch != nil && from.Version == 0:
		return nil, fault.BadInput("the benchmark %s can be reopened only on the machine that has its results", v.ID)
	case err != nil, path == "":
		return func() {}, err
	}
	if unlock, err = a.lockResults(ctx, path); err != nil {
		return nil, err
	}
	if there, err := results.Read(path); err == nil && lastRun(there) != v.ID {
		unlock()
		return nil, fault.BadInput("the run %s has gone on from %s, in %s: resume that one", text.Line(lastRun(there), 100), v.ID, path)
	}
	return unlock, nil
}

func (a *app) sequel(ctx context.Context, c *corpus.Corpus, o benchRunOptions) (s sequel, err error) {
	if s.earlier, s.running, err = a.earlier(ctx, o.Results); err != nil {
		return s, err
	}
	if s.facts = c.Facts(); s.earlier != nil {
		s.facts, s.stale, s.other = c.Continue(s.earlier)
	}
	s.slots = c.Lacking(s.facts, o.retryInfra && s.running == nil)
	switch now := results.Seal(s.facts); {
	case s.running != nil && (s.other != "" || now.CorpusHash != s.earlier.CorpusHash || now.PerTask != s.earlier.PerTask || !reflect.DeepEqual(now.Budget, s.earlier.Budget)):
		return s, fault.BadInput("%s is of the run %s, which has not ended and had other tasks, arms, trials or another budget: %s",
			o.Results, s.running.ID, resumeOrCancel(s.running.ID))
	case o.retryInfra && s.earlier == nil:
		return s, fault.BadInput("--retry-infra needs the results of an earlier run, and there is no %s", o.Results)
	case o.retryInfra && s.other != "":
		return s, fault.BadInput("%s is of %s, so none of its trials can be run again with this benchmark", o.Results, s.other)
	case o.retryInfra && len(s.stale) > 0:
		return s, fault.BadInput("%s has changed since %s was written, so all of its trials are to be run again: leave out --retry-infra", text.List(s.stale, 5), o.Results)
	}
	return s, nil
}

// earlier reads the results at path, with all that the store knows of a run which never got to write them.
func (a *app) earlier(ctx context.Context, path string) (f *results.File, running *view, err error) {
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil, nil
	}
	differences, err := results.Verify(path)
	if err == nil && len(differences) > 0 {
		err = fmt.Errorf("it has been edited, as `proofloop bench verify %s` shows", path)
	} else if err == nil {
		f, err = results.Read(path)
	}
	if err != nil {
		return nil, nil, fault.BadInput("%s is there already, and cannot be added to: name another file with --out, or remove it (%w)", path, err)
	}
	v, err := a.look(ctx, lastRun(f))
	if reopened := err == nil && len(v.Revisions) > 0; len(f.Runs) == 0 || f.Stop != results.Unfinished && !reopened {
		return f, nil, nil
	} else if err != nil || v.Batch == nil {
		return nil, nil, fault.BadInput("%s is of the run %s, which has not ended and is not in this home. What it has spent is known only there: "+
			"end it there, or name another file with --out", path, text.Line(lastRun(f), 100))
	}
	if v.State != run.Ended {
		running = &v
	}
	f, err = corpus.Gather(ctx, a.store, v.Status)
	return f, running, err
}

func lastRun(f *results.File) string {
	if len(f.Runs) == 0 {
		return ""
	}
	return f.Runs[len(f.Runs)-1]
}

// makeWay says what becomes of the earlier results. Those of another set-up were paid for, so they are
// moved, and never written over.
func (s sequel) makeWay(path string, tell func(string)) error {
	switch {
	case s.other != "":
		aside := fmt.Sprintf("%s.%.8s%s", strings.TrimSuffix(path, filepath.Ext(path)), plan.Hash(s.earlier.Hashes), filepath.Ext(path))
		tell(fmt.Sprintf("%s is of %s, so it is now %s", path, s.other, aside))
		return errors.Join(s.earlier.Write(aside), os.Remove(path))
	case len(s.stale) > 0:
		tell(fmt.Sprintf("changed or gone since %s was written, so their trials are discarded: %s", path, text.List(s.stale, 5)))
	}
	if n := len(s.facts.Trials); n > 0 {
		tell(fmt.Sprintf("%s has %s already", path, text.Count(n, "trial")))
	}
	return nil
}

func (s sequel) nothingToRun(o benchRunOptions) string {
	switch {
	case o.retryInfra:
		return "nothing to run: no trial in " + o.Results + " is infra"
	case len(s.stale) > 0:
		return fmt.Sprintf("nothing to run; gone since %s was written, so their trials are discarded: %s", o.Results, text.List(s.stale, 5))
	}
	return "nothing to run: " + o.Results + " has every trial already. For a fresh sample, name another file with --out"
}
