package repo

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/tree"
)

// survey lists a working tree without reading its files, so that one too large is refused quickly.
type survey struct {
	skip       []string
	files      []found
	submodules map[string]string // the commit checked out, by path
	nested     []string          // repositories that are not submodules
	bytes      int64
}

type found struct {
	path    string
	mode    tree.Mode
	size    int64
	carried bool // in a submodule
	// committed is the git that has this file at HEAD, as name, or nil if none has.
	committed *git.Git
	name      string
}

// add surveys the checkout r, which lies at prefix in the tree.
func (s *survey) add(ctx context.Context, r *Repo, prefix string) error {
	modes, err := r.paths(ctx)
	if err != nil {
		return err
	}
	head, err := r.resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	committed, err := r.list(ctx, head)
	if err != nil {
		return err
	}
	trustModes, _ := r.git.Line(ctx, nil, "config", "--type=bool", "core.fileMode")
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer root.Close()

	for _, name := range slices.Sorted(maps.Keys(modes)) {
		file := found{path: path.Join(prefix, name), name: name, carried: prefix != ""}
		info, err := tree.Lstat(root, path.Clean(name))
		switch {
		case os.IsNotExist(err), within(file.path, s.skip):
			continue
		case err != nil:
			return err
		case strings.HasSuffix(name, "/"):
			s.nested = append(s.nested, file.path)
			continue
		case info.IsDir() && modes[name].Mode == tree.Submodule:
			if err := s.addSubmodule(ctx, filepath.Join(r.Root, name), file.path, modes[name].ID); err != nil {
				return err
			}
			continue
		}
		if file.mode, file.size = tree.ModeOf(info.Mode()), info.Size(); file.mode == tree.Removed {
			continue
		}
		if trustModes == "false" && file.mode != tree.Link {
			if file.mode = tree.Regular; modes[name].Mode == tree.Executable {
				file.mode = tree.Executable
			}
		}
		if _, ok := committed[name]; ok {
			file.committed = &r.git
		}
		s.files, s.bytes = append(s.files, file), s.bytes+file.size
		if len(s.files) > tree.MaxFiles || s.bytes > tree.MaxBytes {
			return fault.BadInput("the working tree is larger than the limit of %d files and %d GiB, which it passes at %s: "+
				"add what the checks do not need to .gitignore", tree.MaxFiles, tree.MaxBytes>>30, file.path)
		}
	}
	return nil
}

func (s *survey) addSubmodule(ctx context.Context, dir, at, recorded string) error {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		s.submodules[at] = recorded // not checked out, so the user's own checks do without it too
		return nil
	}
	sub := &Repo{Root: dir, git: git.At(dir)}
	edits, err := sub.git.Run(ctx, nil, "status", "--porcelain", "--untracked-files=no")
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		return fault.BadInput("the submodule %s has uncommitted changes, which no branch of this repo could carry: commit or stash them", at)
	}
	if s.submodules[at], err = sub.resolve(ctx, "HEAD"); err != nil {
		return err
	}
	return s.add(ctx, sub, at)
}

// paths lists the index, and with no mode the untracked files that git does not ignore.
func (r *Repo) paths(ctx context.Context) (tree.Manifest, error) {
	staged, err := r.git.Records(ctx, nil, "ls-files", "-z", "-t", "--stage")
	if err != nil {
		return nil, err
	}
	paths := tree.Manifest{}
	for _, record := range staged {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // status, mode, id, stage
		if fields[0] == "S" {
			if _, err := os.Lstat(filepath.Join(r.Root, name)); err != nil {
				return nil, fault.BadInput("%s is a sparse checkout, so it holds files that cannot be read or checked: "+
					"run `git sparse-checkout disable`, or use another worktree", r.Root)
			}
		}
		paths[name] = tree.Entry{Mode: parseMode(fields[1]), ID: fields[2]}
	}
	args := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	for _, cache := range tree.Caches {
		args = append(args, "--exclude="+cache)
	}
	untracked, err := r.git.Records(ctx, nil, args...)
	for _, name := range untracked {
		paths[name] = tree.Entry{}
	}
	return paths, err
}
