package berth

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Where Harbor puts things in a container.
const (
	SolutionDir  = "/solution"
	testsDir     = "/tests"
	agentLogs    = "/logs/agent"
	verifierLogs = "/logs/verifier"
	artifactLogs = "/logs/artifacts"
)

func withMode(mode tree.Mode, dirs []string) (files tree.Files) {
	for _, dir := range dirs {
		files = append(files, tree.File{Path: strings.TrimPrefix(dir, "/"), Mode: mode})
	}
	return files
}

func openFolders(dirs ...string) tree.Files { return withMode(tree.OpenFolder, dirs) }

func removals(dirs ...string) tree.Files { return withMode(tree.Removed, dirs) }

// emptied makes folders afresh, whatever an agent has put in their place.
func emptied(dirs ...string) tree.Files {
	return slices.Concat(removals(dirs...), openFolders(dirs...))
}

// take reads a file or a whole folder. Paths in the result start with its last name.
func (c *Container) take(ctx context.Context, source string, limit int64, leftOut func(under string) bool) (tree.Files, error) {
	dir, name := path.Split(source)
	archive, err := c.Read(ctx, sandbox.Files{Dir: dir, Paths: []string{path.Clean(name)}, Whole: true})
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return tree.ReadArchive(archive, limit, func(found string) bool {
		under, inside := strings.CutPrefix(found, name+"/")
		return found == name || inside && found == path.Clean(found) && (leftOut == nil || !leftOut(under))
	})
}
