package tree

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/git"
)

// ExcludeFile is where, among ignore rules, those go that are in no .gitignore.
const ExcludeFile = ".git/info/exclude"

// Caches are what test runners leave behind. They are ignored whatever the repo says, since they
// differ on every run and would make every tree look new.
var Caches = []string{"__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"}

// IsIgnoreFile reports whether a path holds ignore rules.
func IsIgnoreFile(name string) bool { return path.Base(name) == ".gitignore" }

// Unignored returns those of paths that git would not ignore under these rules.
func Unignored(ctx context.Context, rules Files, paths []string) ([]string, error) {
	if len(rules) == 0 || len(paths) == 0 {
		return paths, nil
	}
	scratch, err := git.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch.Dir)
	root, err := os.OpenRoot(scratch.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range rules {
		if err := root.MkdirAll(path.Dir(file.Path), 0o700); err != nil {
			return nil, err
		}
		if err := root.WriteFile(file.Path, file.Content, 0o600); err != nil {
			return nil, err
		}
	}

	asked := make([]string, len(paths))
	for i, name := range paths {
		asked[i] = "./" + name // or a leading colon would be pathspec magic
	}
	matches, err := scratch.Records(ctx, asked, "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && git.ExitCode(err) != 1 { // 1: none is ignored
		return nil, err
	}
	ignored := map[string]bool{}
	for _, match := range matches {
		ignored[strings.TrimPrefix(match, "./")] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return ignored[name] }), nil
}

// Unignored returns those of paths that are in the base, or that its rules do not ignore.
func (s *Source) Unignored(ctx context.Context, paths []string) ([]string, error) {
	var known, added []string
	for _, name := range paths {
		if _, ok := s.Manifest[name]; ok {
			known = append(known, name)
		} else {
			added = append(added, name)
		}
	}
	rules, err := Load(ctx, s.store, s.Base.Ignore)
	if err == nil {
		added, err = Unignored(ctx, rules, added)
	}
	return append(known, added...), err
}
