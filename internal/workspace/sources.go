package workspace

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/tree"
)

// sourcesFile travels in the set-up's snapshot, so that any run on it can tell whether it is stale.
const sourcesFile = "setup-sources.json"

var (
	// installed matches what installers put in a tree that is not made from its code.
	installed = regexp.MustCompile(`(^|/)(node_modules|\.venv|venv|vendor|\.yarn|\.husky|\.bundle|\.mvn|__pycache__|[^/]+\.(egg|dist)-info)/` +
		`|(^|/)(\.pnp\.[^/]+|_?_?version_?_?\.py|\.env[^/]*)$`)
	prose = regexp.MustCompile(`(?i)\.(md|rst)$|(^|/)(licen[cs]e|copying|notice|authors|readme)[^/]*$`)
)

// Sources are the files of the tree that the environment was made from, each with its id then.
// Checks meet what was made of them, and so never see a change to one.
type Sources map[string]string

// Code lists those that are not merely lists of dependencies.
func (s Sources) Code() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), detect.IsLockFile)
}

func (s Sources) staleFor(manifest tree.Manifest) bool {
	for name, id := range s {
		if manifest[name].ID != id {
			return true
		}
	}
	return false
}

// keepSources records, of the files that set-up has read, the lock files, those that it copied, and,
// if it has built anything in the tree, all. A tool's own cache, which knows when it is stale, is no build.
func (w *Workspace) keepSources(ctx context.Context) error {
	uses, err := w.Uses(ctx)
	if err != nil {
		return err
	}
	changes, err := w.Changes(ctx, w.Dir("."))
	if err != nil {
		return err
	}
	manifest := w.site.Source.Manifest
	built := slices.ContainsFunc(withoutCaches(pathsOf(changes)), func(name string) bool {
		return !manifest[name].InSandbox() && !installed.MatchString(name) && !detect.IsLockFile(name)
	})
	sources := Sources{}
	for _, use := range uses {
		if entry := manifest[use.Path]; entry.InSandbox() && !prose.MatchString(use.Path) && (built || use.Copied || detect.IsLockFile(use.Path)) {
			sources[use.Path] = entry.ID
		}
	}
	data, _ := json.Marshal(sources)
	return w.Put(ctx, RunDir, tree.Files{{Path: sourcesFile, Mode: tree.Regular, Content: data}})
}

// sources reads what keepSources recorded, in any later sandbox.
func (w *Workspace) sources(ctx context.Context) (sources Sources, err error) {
	files, err := w.Get(ctx, RunDir, []string{sourcesFile}, tree.MaxChangedBytes)
	if err == nil && files[0].Mode != tree.Removed {
		err = json.Unmarshal(files[0].Content, &sources)
	}
	return sources, err
}
