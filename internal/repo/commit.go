package repo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/tree"
)

// commitWorkingTree returns a commit, on no branch, with the captured files as `git add` would
// store them. Secrets stay as HEAD has them.
func (r *Repo) commitWorkingTree(ctx context.Context, captured tree.Manifest, secrets []string) (string, error) {
	head, err := r.resolve(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	committed, err := r.list(ctx, head)
	if err != nil {
		return "", err
	}
	var entries, fromDisk []string
	for path, entry := range committed {
		if _, ok := captured[path]; !ok {
			entries = append(entries, indexEntry(tree.Removed, entry.ID, path))
		}
	}
	for path, entry := range captured {
		switch old := committed[path]; {
		case entry.Role == tree.Carried, old.Mode == entry.Mode && old.ID == entry.ID, slices.Contains(secrets, path):
		case entry.Mode == tree.Submodule:
			entries = append(entries, indexEntry(entry.Mode, entry.ID, path))
		default:
			fromDisk = append(fromDisk, path)
		}
	}
	if head != "" && len(entries)+len(fromDisk) == 0 {
		return head, nil
	}
	id, err := r.writeTree(ctx, head, entries, fromDisk)
	if err != nil {
		return "", err
	}
	if unchanged, err := r.resolve(ctx, "HEAD^{tree}"); err != nil || unchanged == id {
		return head, err // the files differ from their blobs only as .gitattributes says
	}
	return r.commit(ctx, id, head, "Uncommitted work that the repair started from", time.Now())
}

// CheckBranch makes sure that a branch could be made, so that a run does not find out at its end.
func (r *Repo) CheckBranch(ctx context.Context, branch string) error {
	ref := "refs/heads/" + branch
	existing, err := r.git.Line(ctx, nil, "for-each-ref", "--format=%(refname)", filepath.Dir(ref))
	if err != nil {
		return err
	}
	for other := range strings.Lines(existing) {
		switch other = strings.TrimSpace(other); {
		case within(other, []string{ref}):
			return fault.BadInput("there is already a branch %s: delete it, or choose another --id", strings.TrimPrefix(other, "refs/heads/"))
		case within(ref, []string{other}):
			return fault.BadInput("the branch %s is in the way of %s: rename it", strings.TrimPrefix(other, "refs/heads/"), branch)
		}
	}
	return nil
}

// CommitChange makes a commit on top of parent, on no branch. The same arguments give the same commit.
func (r *Repo) CommitChange(ctx context.Context, parent string, change tree.Files, message string, at time.Time) (string, error) {
	var entries []string
	removed, written := change.Split()
	for _, file := range removed {
		entries = append(entries, indexEntry(tree.Removed, parent, file.Path))
	}
	for _, file := range written {
		id, err := r.writeBlob(ctx, file)
		if err != nil {
			return "", err
		}
		entries = append(entries, indexEntry(file.Mode, id, file.Path))
	}
	id, err := r.writeTree(ctx, parent, entries, nil)
	if err != nil {
		return "", err
	}
	return r.commit(ctx, id, parent, message, at)
}

// MakeBranch is safe to repeat, and never moves a branch.
func (r *Repo) MakeBranch(ctx context.Context, branch, commit string) error {
	if existing, err := r.resolve(ctx, heads+branch); err != nil || existing == commit {
		return err
	}
	_, err := r.git.Run(ctx, nil, "update-ref", heads+branch, commit, "")
	return err
}

// writeBlob stores a file in the repo's own form (line ends, LFS, other filters) where a checkout
// of that gives back the verified bytes, and as it is where it would not.
func (r *Repo) writeBlob(ctx context.Context, file tree.File) (string, error) {
	if file.Mode != tree.Link {
		id, err := r.git.Line(ctx, file.Content, "hash-object", "-w", "--stdin", "--path="+file.Path)
		if err != nil || id == tree.BlobID(file.Content) {
			return id, err
		}
		checkedOut, err := r.git.Run(ctx, nil, "cat-file", "--filters", "--path="+file.Path, id)
		if err != nil || bytes.Equal(checkedOut, file.Content) {
			return id, err
		}
	}
	return r.git.Line(ctx, file.Content, "hash-object", "-w", "--stdin", "--no-filters")
}

// indexEntry is a line for `git update-index --index-info`. A removal's id need only be well formed.
func indexEntry(mode tree.Mode, id, path string) string {
	return fmt.Sprintf("%o %s\t%s", mode, id, path)
}

// writeTree changes a commit's tree, in an index of its own.
func (r *Repo) writeTree(ctx context.Context, commit string, entries, fromDisk []string) (string, error) {
	dir, err := os.MkdirTemp("", "proofloop-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	g := r.git.With("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := g.Run(ctx, nil, "read-tree", cmp.Or(commit, "--empty")); err != nil {
		return "", err
	}
	if _, err := g.Records(ctx, entries, "update-index", "-z", "--replace", "--index-info"); err != nil {
		return "", err
	}
	if _, err := g.Records(ctx, fromDisk, "update-index", "-z", "--add", "--replace", "--stdin"); err != nil {
		return "", err
	}
	return g.Line(ctx, nil, "write-tree")
}

const ourEmail = "proofloop@localhost"

func (r *Repo) commit(ctx context.Context, treeID, parent, message string, at time.Time) (string, error) {
	g := r.git
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		g = g.With(role+"_NAME=proofloop", role+"_EMAIL="+ourEmail, fmt.Sprintf("%s_DATE=@%d +0000", role, at.Unix()))
	}
	args := []string{"commit-tree", "--no-gpg-sign", treeID}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return g.Line(ctx, []byte(message+"\n"), args...)
}
