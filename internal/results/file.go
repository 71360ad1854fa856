package results

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/trial"
)

// Version is that of the format.
const Version = 1

// File is a results file.
type File struct {
	Version int `json:"version"`
	Hashes
	Facts
	Figures
}

// Hashes name what was run, and on what.
type Hashes struct {
	CorpusHash string `json:"corpus_hash"`
	PricesHash string `json:"prices_hash"`
	PromptHash string `json:"prompt_hash"`
	SetupHash  string `json:"setup_hash"`
	TrialsHash string `json:"trials_hash"`
}

// Figures are what follows from the facts.
type Figures struct {
	Missing     []trial.Slot      `json:"missing"`
	Cost        *money.USD        `json:"cost_usd"`    // of the trials and the discarded; nil: unknown
	Summary     []score.Arm       `json:"summary"`     // in the order of the arms
	Comparisons []ship.Comparison `json:"comparisons"` // each later arm against the first
}

// Seal puts facts in order and works out all that follows from them. It leaves its argument as it was.
func Seal(facts Facts) *File {
	facts.Runs, facts.Arms = list(facts.Runs), list(facts.Arms)
	facts.Conditions, facts.Prices = table(facts.Conditions), table(facts.Prices)
	facts = facts.sorted()
	return &File{Version, facts.hashes(), facts, facts.figures()}
}

// Write replaces the file at path, whole or not at all.
func (f *File) Write(path string) error {
	data, err := json.MarshalIndent(f, "", "  ")
	if err == nil {
		err = renameio.WriteFile(path, append(data, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the results: %w", err)
	}
	return nil
}

// ArmNames lists the arms as the file declares them, and then any that only its trials name.
func (f Facts) ArmNames() []string {
	var names []string
	seen := map[string]bool{}
	add := func(name string) {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	for _, arm := range f.Arms {
		add(arm.Name)
	}
	for _, t := range f.Trials {
		add(t.Arm)
	}
	return names
}

func (f Facts) sorted() Facts {
	place := map[string]int{}
	for i, name := range f.ArmNames() {
		place[name] = i
	}
	bySlot := func(a, b trial.Trial) int {
		return cmp.Or(cmp.Compare(place[a.Arm], place[b.Arm]), cmp.Compare(a.Arm, b.Arm), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Trial, b.Trial))
	}
	f.Tasks, f.Trials, f.Discarded = list(f.Tasks), list(f.Trials), list(f.Discarded)
	slices.SortFunc(f.Tasks, func(a, b Task) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(f.Trials, bySlot)
	slices.SortFunc(f.Discarded, func(a, b trial.Trial) int {
		if order := bySlot(a, b); order != 0 {
			return order
		}
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(hash(a), hash(b))) // a slot may be discarded often
	})
	return f
}

// list copies s, and is never null in JSON.
func list[T any](s []T) []T { return append([]T{}, s...) }

// table does the same for a map.
func table[V any](m map[string]V) map[string]V {
	copied := make(map[string]V, len(m))
	maps.Copy(copied, m)
	return copied
}
