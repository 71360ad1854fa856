package boundary

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// The names of a command's parts, and how that of a file begins.
const (
	exitPart   = "the exit code"
	stdoutPart = "stdout"
	stderrPart = "stderr"
	filePart   = "the file "
)

// maxFiles bounds those of one boundary.
const maxFiles = 2000

// apart runs $1 with its stderr in the file $2, of at most $3 blocks. That goes through a pipe, since a write
// to /dev/stderr would empty a file. Something that $1 leaves running may hold the pipe for ever.
const apart = `pipe=/dev/shm/${2##*/}
mkfifo "$pipe" || exit 126
exec 2>/dev/null
(ulimit -f "$3"; exec cat) <"$pipe" >"$2" &
reader=$!
"${BASH:-/bin/sh}" -c "$1" sh 2>"$pipe"
code=$?
(sleep 2; kill $reader) >/dev/null &
watch=$!
wait $reader
kill $watch
exit $code`

func (t taker) command(ctx context.Context, b plan.Boundary) ([]golden.Part, error) {
	const block = 512
	name := rand.Text()
	if err := t.w.Put(ctx, workspace.RunDir, tree.Files{{Path: name, Mode: tree.Regular}}); err != nil {
		return nil, err
	}
	exit, err := t.w.Run(ctx, sandbox.Command{
		Script: apart, Args: []string{b.Run, path.Join(workspace.RunDir, name), strconv.Itoa(maxBytes/block + 1)},
		Dir: b.Dir, Timeout: b.Timeout, Keep: maxBytes,
	})
	if err != nil {
		return nil, err
	} else if err := finished("its command", exit, b.Timeout); err != nil {
		return nil, err
	}
	stderr, err := t.w.Get(ctx, workspace.RunDir, []string{name}, maxBytes)
	switch {
	case errors.Is(err, tree.ErrTooLarge):
		return nil, tooLarge("its stderr")
	case err != nil:
		return nil, err
	case stderr[0].Mode == tree.Removed:
		return nil, failure("its command removed the record of its stderr")
	}
	return []golden.Part{
		{Name: exitPart, Data: []byte(strconv.Itoa(exit.Code)), Exact: true, Aside: true},
		{Name: stdoutPart, Data: exit.Output},
		{Name: stderrPart, Data: stderr[0].Content},
	}, nil
}

// files takes only those that the earlier steps touched, so that a copy in the tree cannot stand in for one.
func (t taker) files(ctx context.Context, b plan.Boundary) (parts []golden.Part, err error) {
	changes, err := t.w.Changes(ctx, t.w.Dir("."))
	var names []string
	for _, c := range changes {
		if slices.ContainsFunc(b.Files, func(glob contract.Glob) bool { return glob.Match(c.Path) }) {
			names = append(names, c.Path)
		}
	}
	if errors.Is(err, sandbox.ErrTooManyChanges) || len(names) > maxFiles {
		return nil, failure(fmt.Sprintf("it writes more than the limit of %s", text.Count(maxFiles, "file")))
	} else if err != nil {
		return nil, err
	}
	files, err := t.w.Get(ctx, t.w.Dir("."), names, maxBytes)
	if errors.Is(err, tree.ErrTooLarge) {
		return nil, tooLarge("what it writes")
	}
	for _, file := range files {
		name := filePart + file.Path + map[tree.Mode]string{tree.Removed: " (removed)", tree.Link: " (a link)", tree.Executable: " (executable)"}[file.Mode]
		parts = append(parts, golden.Part{Name: name, Data: file.Content})
	}
	return parts, err
}
