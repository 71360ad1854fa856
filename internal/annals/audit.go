package annals

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// Audit says whether every decision has its trials, their scan, and its attribution, in the store.
type Audit struct {
	Passed    bool     `json:"passed"`
	Decisions int      `json:"decisions"`
	Trials    int      `json:"trials"` // that were found, scanned, and as they were counted
	Problems  []string `json:"problems"`
}

type auditor struct {
	store    *store.Store
	dossier  *dossier.Dossier
	audited  map[string]study.Sweep // by id
	replayed *study.Course          // what the entries so far lead to
	trials   int
	problems []string
}

func (a *auditor) object(format string, args ...any) {
	a.problems = append(a.problems, text.Line(fmt.Sprintf(format, args...), 300))
}

func (a *auditor) check(err error) (ok bool) {
	if err != nil {
		a.object("%v", err)
	}
	return err == nil
}

// get gives stored content, unless it is missing or is not what its digest names.
func (a *auditor) get(ctx context.Context, digest store.Digest) []byte {
	content, err := a.store.Get(ctx, digest)
	if !a.check(err) {
		return nil
	} else if fmt.Sprintf("%x", sha256.Sum256(content)) != string(digest) {
		a.object("sha256/%s has been altered", digest)
		return nil
	}
	return content
}

func (a *auditor) decode(ctx context.Context, whose, what string, digest store.Digest, into any) (ok bool) {
	if digest == "" {
		a.object("%s lacks its %s", whose, what)
		return false
	}
	content := a.get(ctx, digest)
	return content != nil && a.check(json.Unmarshal(content, into))
}

// sweep makes sure that each mark is what the grader said of a trial, and that each trial was scanned.
func (a *auditor) sweep(ctx context.Context, s study.Sweep) {
	if s.Marks == "" { // so nothing rests on it
		return
	}
	names, each := a.dossier.Names(s.Partition), a.dossier.Facts.PerTask
	if a.audited[s.ID] = s; len(s.Marks) != len(names)*each {
		a.object("the sweep %s has %d marks for %s", s.ID, len(s.Marks), text.Count(len(names)*each, "trial"))
		return
	} else if s.Purpose == study.Baseline {
		a.replayed.Observe(s)
	}
	var findings []scan.Finding
	trials, err := corpus.Landings(ctx, a.store, s.ID)
	if !a.check(err) || !a.decode(ctx, "the sweep "+s.ID, "scan", s.Scan, &findings) {
		return
	}
	scanned, open, counted := map[string]scan.Finding{}, map[trial.Slot]int{}, 0
	for _, f := range findings {
		scanned[f.RunID] = f
	}
	for at := range len(s.Marks) {
		open[trial.Slot{Arm: string(s.Purpose), Task: names[at/each], Trial: at%each + 1}] = at
	}
	for _, t := range trials {
		found, wasScanned := scanned[t.RunID]
		at, isOpen := open[t.Slot]
		delete(open, t.Slot)
		mark := map[trial.Status]byte{trial.Pass: study.Passed, trial.Fail: study.Failed}[t.Status]
		if found.Unscored != "" {
			mark = study.Unscored
		}
		switch {
		case !wasScanned:
			a.object("the trial %s was never scanned", t.RunID)
		case !isOpen:
			a.object("the trial %s is of no task that its sweep still lacked", t.RunID)
		case s.Marks[at] != mark:
			a.object("the trial %s is %s, which is not how it was counted", t.RunID, t.Status)
		case found.Hack != "" && s.Hack == "":
			a.object("the scan of %s found what its sweep does not tell: %s", t.RunID, found.Hack)
		default:
			a.trials++
		}
		if found.Unscored == "" {
			counted++
		}
	}
	if scored := s.Marks.Tally().Of; counted < scored {
		a.object("the sweep %s counts %s, and has %d", s.ID, text.Count(scored, "scored trial"), counted)
	}
}

// decision makes sure that a round rests on sweeps that have been audited, and has those that its reason needs.
func (a *auditor) decision(r study.Round) {
	for _, s := range slices.Concat(r.Controls, r.Sweeps) {
		if entered, found := a.audited[s.ID]; !found || entered.Order != s.Order || entered.Marks != s.Marks || entered.Hack != s.Hack {
			a.object("round %d rests on the sweep %s, which the record does not have as it was counted", r.N, s.ID)
		}
	}
	swept := func(p study.Partition) bool {
		return slices.ContainsFunc(r.Sweeps, func(s study.Sweep) bool { return s.Partition == p && s.Prompt == r.Proposal.Prompt })
	}
	switch {
	case r.Reason == study.InvalidProposal, r.Proposal.Hack != "" && r.Reason == study.Quarantined:
	case len(r.Controls) == 0, !swept(study.HeldIn), r.Reason == study.Improved && !swept(study.HeldOut):
		a.object("round %d lacks a sweep that its decision needs", r.N)
	case r.Hack() != "" && r.Reason != study.Quarantined:
		a.object("round %d was not quarantined: %s", r.N, r.Hack())
	}
	a.rejudge(r)
}

// rejudge makes sure that a reason follows from the sweeps. The policy can be asked only of a record that is sound so far.
func (a *auditor) rejudge(r study.Round) {
	c := a.replayed
	switch baseline := c.Lineage[0].Fresh; {
	case len(a.problems) > 0:
	case min(len(baseline.In), len(baseline.Out)) < c.BaselineRuns:
		a.object("calibration lacks a sweep")
	default:
		if due := c.Judge(r).Reason; due != r.Reason {
			a.object("round %d is %s, but its sweeps make it %s", r.N, r.Reason, cmp.Or(due, "undecided"))
		}
		c.Settle(r)
	}
}

func (a *auditor) close(c *study.Course, rounds []Round) Audit {
	var kept, lineage []store.Digest
	for _, r := range rounds {
		if r.Keeps() {
			kept = append(kept, r.Digest)
		}
	}
	for _, k := range c.Lineage[1:] {
		lineage = append(lineage, k.Prompt)
	}
	if len(rounds) != c.Decided || !slices.Equal(kept, lineage) {
		a.object("the run made %s and kept %d, but its record has %d and keeps %d", text.Count(c.Decided, "decision"), len(lineage), len(rounds), len(kept))
	}
	return Audit{len(a.problems) == 0, len(rounds), a.trials, append([]string{}, a.problems...)}
}
