// Package corpus turns a benchmark's file into the work of a run: its tasks, its arms, and a ticket
// for each trial that the results still lack.
package corpus

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/text"
)

// place is a task's folder.
type place struct {
	name, kind string
	dir        string // as messages show it
	root       string // the folder that it was found in
	real       string
	key        string // of the file, that led to it
}

// find lists the tasks in the folders under a key, as often as they are named. It looks for none inside a task.
func find(b *contract.Benchmark, key string, folders []string) (places []place, err error) {
	for i, written := range folders {
		at, root := key+"["+strconv.Itoa(i)+"]", b.HostPath(written)
		if name := filepath.Base(root); name == harbor.FileName || name == contract.TaskFileName {
			root = filepath.Dir(root)
		}
		found, err := search(root, root, map[string]bool{})
		if err != nil {
			return nil, b.Errorf(at, "%s must list folders that can be read: %w", key, err)
		} else if len(found) == 0 {
			return nil, b.Errorf(at, "%s has no task: no folder in it has a %s or a %s", written, harbor.FileName, contract.TaskFileName)
		}
		for _, p := range found {
			p.key = at
			places = append(places, p)
		}
	}
	return places, nil
}

// distinct has each task once, under a name of its own.
func distinct(places []place) []place {
	seen := map[string]bool{}
	places = slices.DeleteFunc(places, func(p place) bool {
		defer func() { seen[p.real] = true }()
		return seen[p.real]
	})
	disambiguate(places)
	return places
}

// search follows links, since a corpus is often a folder of links to chosen tasks.
func search(root, dir string, visited map[string]bool) (found []place, err error) {
	entries, err := os.ReadDir(dir)
	resolved := RealPath(dir)
	if err != nil || visited[resolved] {
		return nil, err
	}
	visited[resolved] = true
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(harbor.FileName) {
		name, _ := harbor.Describe(dir)
		return []place{{name, results.Harbor, dir, root, resolved, ""}}, nil
	} else if has(contract.TaskFileName) {
		whole, _ := filepath.Abs(dir)
		return []place{{filepath.Base(whole), results.Repo, dir, root, resolved, ""}}, nil
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if slices.Contains([]string{"task.yml", harbor.FileName, contract.TaskFileName}, strings.ToLower(entry.Name())) {
			return nil, fault.BadInput("%s would be passed over: name it %s or %s", name, contract.TaskFileName, harbor.FileName)
		}
		if info, err := os.Stat(name); err != nil || !info.IsDir() || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		more, err := search(root, name, visited)
		if found = append(found, more...); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// disambiguate names tasks that share a name by as much of their paths as tells them apart.
func disambiguate(places []place) {
	for depth := 1; ; depth++ {
		count := map[string]int{}
		for _, p := range places {
			count[p.name]++
		}
		if len(count) == len(places) {
			return
		}
		for i, p := range places {
			if parts := strings.Split(p.real, "/"); count[p.name] > 1 {
				places[i].name = strings.Join(parts[max(0, len(parts)-depth):], "/")
			}
		}
	}
}

// matches takes a pattern for a task's name, or for its folder's.
func (p place) matches(pattern string) bool {
	return slices.ContainsFunc([]string{p.name, filepath.Base(p.name), filepath.Base(p.dir)}, func(name string) bool {
		return name == pattern || doublestar.MatchUnvalidated(pattern, name)
	})
}

// choose keeps the tasks that match one of the patterns, each of which must match some.
func choose(places []place, patterns []string) ([]place, error) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(places, func(p place) bool { return p.matches(pattern) }) {
			var names []string
			for _, p := range places {
				names = append(names, p.name)
			}
			return nil, fault.BadInput("--task %q matches no task: there are %s", pattern, text.List(names, 8))
		}
	}
	return slices.DeleteFunc(slices.Clone(places), func(p place) bool { return len(patterns) > 0 && !slices.ContainsFunc(patterns, p.matches) }), nil
}

// RealPath resolves the links in a path whose last part need not exist.
func RealPath(name string) string {
	name, _ = filepath.Abs(name)
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		return filepath.Join(dir, filepath.Base(name))
	}
	return name
}
