package repo

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/tree"
)

// Own lists the regular files of this repo that git does not ignore: no links, and nothing of a
// submodule. Since they are not to be copied, they may be of any size.
func (r *Repo) Own(ctx context.Context) (Listing, error) {
	listed, err := r.paths(ctx)
	if err != nil {
		return Listing{}, err
	}
	if len(listed) > tree.MaxFiles {
		return Listing{}, fault.BadInput("the working tree has %d files, and the limit is %d: add what is not the project's own to .gitignore", len(listed), tree.MaxFiles)
	}
	maps.DeleteFunc(listed, func(name string, _ tree.Entry) bool {
		info, err := os.Lstat(filepath.Join(r.Root, name))
		return os.IsNotExist(err) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() // any other error is for its reader to meet
	})
	return r.Only(slices.Collect(maps.Keys(listed))), nil
}

// Marked gives those of paths for which .gitattributes turns an attribute on or off.
func (r *Repo) Marked(ctx context.Context, paths []string, attribute string) (map[string]bool, error) {
	said, err := r.git.Run(ctx, git.Input(paths), "check-attr", "--stdin", "-z", attribute)
	marked := map[string]bool{}
	for record := range slices.Chunk(strings.Split(string(said), "\x00"), 3) { // path, attribute, value
		if len(record) == 3 && record[2] != "unspecified" {
			marked[record[0]] = record[2] != "unset" && record[2] != "false"
		}
	}
	return marked, err
}
