package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/store"
)

// version is that of a Saved.
const version = 1

// Origin says who vouches for a saved recipe.
type Origin string

const (
	// FromBase is for one that was detected in a base, or that a contract from outside the repo declares.
	FromBase Origin = "base"
	// FromRepo is for one that the repo's own contract declares, which may be true of one branch alone.
	FromRepo Origin = "repo"
	// FromCandidate is for one that has booted only a change, which may never be accepted.
	FromCandidate Origin = "candidate"
)

// Saved is a recipe that has booted, as the store keeps it for a repo.
type Saved struct {
	Version int    `json:"version"`
	Recipe  Recipe `json:"recipe"` // Redacted
	Origin  Origin `json:"origin"`
	// Way is the Mark of the recipe as it was declared or detected, by which a later run gets its values back.
	Way string `json:"way"`
	Scene
}

// Scene is where an app is booted. Each part is a Mark.
type Scene struct {
	Detected string `json:"detected"` // all that detection finds in the tree
	Setting  string `json:"setting"`  // the tree and the sandbox
}

// Mark tells a value from others.
func Mark(value ...any) string {
	data, _ := json.Marshal(value)
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

// Try is a recipe to try, and the Way to save if it boots.
type Try struct {
	Recipe
	Way   string
	Saved bool
}

// Tries gives the ways that a run has, with no saved recipe among them.
func Tries(ways []Recipe) (tries []Try) {
	for _, way := range ways {
		tries = append(tries, Try{Recipe: way, Way: Mark(way)})
	}
	return tries
}

// Among puts the saved recipe in its place among the ways that a run has to start a base, if it has a place. Proven
// means that the first has booted on this very tree, in this very sandbox.
func (s Saved) Among(ways []Recipe, declared bool, here Scene) (tries []Try, proven bool) {
	tries = Tries(ways)
	saved, same := Try{s.Recipe, s.Way, true}, s.Scene == here
	switch i := slices.IndexFunc(tries, func(t Try) bool { return t.Way == s.Way }); {
	case s.Detected != here.Detected, s.Origin == FromCandidate && !same, i < 0 && declared:
		return tries, false
	case i < 0 && s.Origin == FromBase:
		return slices.Insert(tries, 0, saved), false
	case i < 0:
		return append(tries, saved), false
	default:
		saved.Recipe = ways[i].Answering(s.Recipe)
		if !same && s.Recipe.Health == "/" { // for want of better, which this tree may have
			saved.Health, saved.Status = ways[i].Health, ways[i].Status
		}
		return slices.Insert(tries, 0, saved), same
	}
}

// Serves reports whether the recipe may start a base in which this was detected.
func (s Saved) Serves(detected string) bool {
	return s.Detected == detected && s.Origin != FromCandidate
}

// Load gives a saved recipe. One that cannot be read is as none: the zero Saved, which fits no tree.
func Load(ctx context.Context, from *store.Store, record string) (s Saved) {
	if record == "" || from.Load(ctx, record, &s) != nil || s.Version != version {
		return Saved{}
	}
	return s
}

// Save keeps a recipe, less its values and those of env, for later runs, which can do without.
func (s Saved) Save(ctx context.Context, to *store.Store, record string, env []string) (saved bool) {
	s.Version, s.Recipe = version, s.Recipe.Redacted(env)
	return record != "" && to.Save(ctx, record, s) == nil
}
