package workspace

import (
	"bytes"
	"context"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Box is a sandbox that tree.Files go in and out of.
type Box struct {
	sandbox.Sandbox
	Getenv func(string) string // the worker's, for its proxies and certificates
	Owner  string              // of what Put makes; empty: the sandbox's user
}

// Put writes and removes files under any folder of the sandbox.
func (b Box) Put(ctx context.Context, dir string, files tree.Files) error {
	removed, written := files.Split()
	archive, err := written.Archive()
	if err != nil {
		return err
	}
	return b.Write(ctx, sandbox.Files{Dir: dir, Paths: removed.Paths(), Owner: b.Owner}, bytes.NewReader(archive))
}

// Get reads files under any folder of the sandbox, up to limit bytes. One that is not there comes
// back as a removal.
func (b Box) Get(ctx context.Context, dir string, paths []string, limit int64) (tree.Files, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	archive, err := b.Read(ctx, sandbox.Files{Dir: dir, Paths: paths})
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	missing := map[string]bool{}
	for _, name := range paths {
		missing[name] = true
	}
	files, err := tree.ReadArchive(archive, limit, func(name string) bool {
		defer delete(missing, name)
		return missing[name]
	})
	for name := range missing {
		files = append(files, tree.File{Path: name})
	}
	return files.Sorted(), err
}
