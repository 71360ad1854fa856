// Package brief is the exchange with a proposer: the evidence that it is given, the rationale that it
// leaves, and how that rationale fared.
//
// No type here has a place for a held-out task or for a decision, whose reason could tell of one.
package brief

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

// Evidence is evidence.json. It is about the addressable held-in tasks, under the prompt in prompt.md.
type Evidence struct {
	Version      int       `json:"version"`
	Round        int       `json:"round"`
	Results      []Result  `json:"results"`
	Failures     []Failure `json:"failures"`
	ToolFailures []Cluster `json:"tool_failures"`
	Patterns     []Pattern `json:"patterns"` // that a rationale can claim
	// Changes and Attribution are nil until a candidate has been swept.
	Changes     *Changes     `json:"changes"`
	Attribution *Attribution `json:"last_rationale"`
}

// Result is how often a task has passed.
type Result struct {
	Task   string `json:"task"`
	Passed int    `json:"passed"`
	Trials int    `json:"trials"`
}

// Changes are what the latest candidate did.
type Changes struct {
	Diff     string `json:"diff"` // from the last prompt that was kept before it
	LastKept []Flip `json:"against_last_kept"`
	Previous []Flip `json:"against_previous_candidate"`
}

// lookBack is how many sweeps of the incumbent are searched for a task's failure.
const lookBack = 4

// Compile gathers the evidence for a round whose controls have been swept.
func Compile(ctx context.Context, s *store.Store, d *dossier.Dossier, status *run.Status, r study.Round) (*Evidence, error) {
	course := status.Course
	sweeps, earlier, err := recall(ctx, s, status)
	if err != nil {
		return nil, err
	}
	e := &Evidence{Version: run.Version, Round: r.N, Patterns: patterns}
	tasks, failing := course.Addressable(study.HeldIn), map[string]dossier.Task{}
	for _, i := range tasks {
		tally := course.Results(r, i)
		if e.Results = append(e.Results, Result{d.Tasks.In[i].Name, tally.Hits, tally.Of}); tally.Hits < tally.Of {
			failing[d.Tasks.In[i].Name] = d.Tasks.In[i]
		}
	}
	if e.Failures, err = digests(ctx, s, sweeps, failing, scan.Redactor(d.Canaries()).Replace); err != nil {
		return nil, err
	}
	e.ToolFailures, e.Failures = cluster(e.Failures), e.Failures[:min(len(e.Failures), maxFailures)]
	if len(earlier) == 0 {
		return e, nil
	}
	return e, e.review(ctx, s, d.Names(study.HeldIn), tasks, earlier)
}

// Disclosed are the answers that the evidence gives away, because a grader has printed them.
func (e *Evidence) Disclosed() (secrets []scan.Secrets) {
	for _, f := range e.Failures {
		secrets = append(secrets, scan.Secrets{Name: f.Task, Answers: scan.Printed(f.Grader, f.Objective)})
	}
	return secrets
}

// Save stores the evidence as its proposer reads it.
func (e *Evidence) Save(ctx context.Context, s *store.Store) (store.Digest, error) {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return "", err
	}
	return s.Put(ctx, file.Bytes())
}

// recall finds, latest first, the incumbent's last sweeps of held-in, and the last two rounds that have
// something to tell. What a candidate gained by cheating is not held up as an example.
func recall(ctx context.Context, s *store.Store, status *run.Status) (sweeps []string, rounds []study.Round, err error) {
	incumbent, since := status.Course.Incumbent().Prompt, true
	for n := status.Course.Entries; n > 0 && (len(rounds) < 2 || since && len(sweeps) < lookBack); n-- {
		entry, err := run.LoadEntry(ctx, s, status.ID, n)
		switch {
		case err != nil:
			return nil, nil, err
		case entry.Sweep != nil && since && len(sweeps) < lookBack && entry.Sweep.Partition == study.HeldIn && entry.Sweep.Prompt == incumbent:
			sweeps = append(sweeps, entry.Sweep.ID)
		case entry.Round != nil:
			r := *entry.Round
			cheated := slices.ContainsFunc(r.Sweeps, func(s study.Sweep) bool { return s.Partition == study.HeldIn && s.Hack != "" })
			if since = since && r.Reason != study.Improved; len(r.Sweeps) > 0 && !cheated {
				rounds = append(rounds, r)
			}
		}
	}
	return sweeps, rounds, nil
}

func (e *Evidence) review(ctx context.Context, s *store.Store, names []string, tasks []int, rounds []study.Round) error {
	latest := rounds[0]
	before, beforeErr := s.Get(ctx, latest.Controls[0].Prompt)
	after, afterErr := s.Get(ctx, latest.Proposal.Prompt)
	if err := cmp.Or(beforeErr, afterErr, s.GetJSON(ctx, latest.Attribution, &e.Attribution)); err != nil {
		return err
	}
	e.Changes = &Changes{
		Diff:     text.Clip(string(diff.Diff("last kept", before, "latest candidate", after)), 8000),
		LastKept: flips("kept", names, tasks, latest.Before, latest.After), Previous: []Flip{},
	}
	if len(rounds) > 1 {
		e.Changes.Previous = flips("previous", names, tasks, rounds[1].After, latest.After)
	}
	e.Attribution.confine(func(task string) bool { return slices.Contains(tasks, slices.Index(names, task)) })
	return nil
}

// Flip is a task that usually passed under one prompt, and usually failed under another.
type Flip struct {
	ID   string `json:"id,omitempty"`
	Task string `json:"task"`
	From string `json:"from"`
	To   string `json:"to"`
}

var outcomes = map[byte]string{study.Passed: "pass", study.Failed: "fail"}

func flips(against string, names []string, tasks []int, before, after study.Marks) []Flip {
	found := []Flip{}
	for _, i := range tasks {
		if from, to := outcomes[before[i]], outcomes[after[i]]; from != "" && to != "" && from != to {
			found = append(found, Flip{"flip/" + against + "/" + names[i], names[i], from, to})
		}
	}
	return found
}
