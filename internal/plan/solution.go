package plan

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	solveScript = "solve.sh"
	runSolution = "/agent/" + solveScript // a script with no #! is the shell's to run
	applyPatch  = "#!/bin/sh\nif command -v git >/dev/null; then git apply --whitespace=nowarn /agent/solution.patch; else patch -p1 </agent/solution.patch; fi\n"
)

// solution stores a patch, a script or a folder with a solve.sh, as the files of an agent.
func (b *builder) solution(ctx context.Context, written string) (store.Digest, error) {
	if written == "" {
		return "", nil
	}
	files, err := b.solutionFiles(written)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == solveScript })
	if at < 0 {
		return "", b.Contract.Errorf("solution", "the folder %s has no %s", written, solveScript)
	}
	files[at].Mode = tree.Executable
	return files.Sorted().Save(ctx, b.Store)
}

func (b *builder) solutionFiles(written string) (tree.Files, error) {
	onHost := realPath(b.Contract.HostPath(written))
	if info, err := os.Stat(onHost); err == nil && info.IsDir() {
		b.hide(onHost)
		files, _, err := tree.ReadFolder(onHost, nil)
		return files, err
	}
	content, isFile, err := b.Contract.FileOrText("solution", written)
	if isFile {
		b.hide(onHost)
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if slices.Contains([]string{".patch", ".diff"}, strings.ToLower(filepath.Ext(written))) && isFile || isPatch(content) {
		return tree.Files{{Path: solveScript, Content: []byte(applyPatch)}, {Path: "solution.patch", Mode: tree.Regular, Content: content}}, err
	}
	return tree.Files{{Path: solveScript, Content: content}}, err
}

func isPatch(content []byte) bool {
	return bytes.HasPrefix(content, []byte("diff --git ")) || bytes.HasPrefix(content, []byte("--- "))
}

// CheckSolution says why the oracle cannot run. No other agent needs a solution.
func (t *Task) CheckSolution(ctx context.Context, s *store.Store) error {
	if t.Harbor != nil {
		return t.Harbor.CheckSolution(ctx, s)
	} else if t.Solution == "" {
		return fault.BadInput("it has no solution for the oracle to run: add solution, with a patch or a script")
	}
	files, err := tree.Load(ctx, s, t.Solution)
	if len(files.CRLFScripts(solveScript)) > 0 {
		return fault.BadInput("its solution %s", hasCRLF)
	}
	return err
}
