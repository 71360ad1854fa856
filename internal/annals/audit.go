package annals

import (
	"context"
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
	audited  map[string]study.Marks // by sweep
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

// sweep makes sure that each mark is what the grader said of a trial, and that each trial was scanned.
func (a *auditor) sweep(ctx context.Context, s study.Sweep) {
	if s.Marks == "" { // so nothing rests on it
		return
	} else if a.audited == nil {
		a.audited = map[string]study.Marks{}
	}
	a.audited[s.ID] = s.Marks
	var findings []scan.Finding
	trials, err := corpus.Landings(ctx, a.store, s.ID)
	if !a.check(err) || !a.check(a.store.GetJSON(ctx, s.Scan, &findings)) {
		return
	}
	scanned, first, counted := map[string]scan.Finding{}, map[string]int{}, 0
	for _, f := range findings {
		scanned[f.RunID] = f
	}
	for i, name := range a.dossier.Names(s.Partition) {
		first[name] = i * a.dossier.Facts.PerTask
	}
	for _, t := range trials {
		found, wasScanned := scanned[t.RunID]
		mark, at := map[trial.Status]byte{trial.Pass: study.Passed, trial.Fail: study.Failed}[t.Status], first[t.Task]+t.Trial-1
		if found.Unscored != "" {
			mark = study.Unscored
		}
		switch {
		case !wasScanned:
			a.object("the trial %s was never scanned", t.RunID)
		case at < 0 || at >= len(s.Marks) || s.Marks[at] != mark:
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
		if marks, found := a.audited[s.ID]; !found || marks != s.Marks {
			a.object("round %d rests on the sweep %s, which the record does not have as it was counted", r.N, s.ID)
		}
	}
	swept := func(p study.Partition) bool {
		return slices.ContainsFunc(r.Sweeps, func(s study.Sweep) bool { return s.Partition == p && s.Prompt == r.Proposal.Prompt })
	}
	switch {
	case r.Reason == study.InvalidProposal, r.Proposal.Hack != "" && r.Reason == study.Quarantined:
	case !swept(study.HeldIn), r.Reason == study.Improved && !swept(study.HeldOut):
		a.object("round %d lacks a sweep that its decision needs", r.N)
	case r.Hack() != "" && r.Reason != study.Quarantined:
		a.object("round %d was not quarantined: %s", r.N, r.Hack())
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
