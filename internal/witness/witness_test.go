package witness_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	image   = "proofloop-test:local"
	workdir = "/workspace"
)

var update = flag.Bool("update", false, "rewrite the accounts in testdata")

// box is as much of a workspace as Place needs.
type box struct{ sandbox.Sandbox }

func (b box) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	c.Dir = path.Join(workdir, c.Dir)
	return b.Sandbox.Run(ctx, c)
}

func (b box) Put(ctx context.Context, dir string, files tree.Files) error {
	archive, err := files.Archive()
	if err != nil {
		return err
	}
	return b.Write(ctx, sandbox.Files{Dir: dir}, bytes.NewReader(archive))
}

// A project is a tree in a sandbox.
type project struct {
	box
	files tree.Files
}

func start(t *testing.T, user string, archive *txtar.Archive) project {
	backend, err := sandbox.NewDocker()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	started, err := backend.Start(t.Context(), sandbox.Spec{Image: image, User: user, Lifetime: 20 * time.Minute})
	require.NoError(t, err, "`make test` provides the engine and the image")
	t.Cleanup(started.Discard)

	p := project{box: box{started}}
	for _, file := range archive.Files {
		p.files = append(p.files, tree.File{Path: file.Name, Mode: tree.Regular, Content: file.Data})
	}
	require.NoError(t, p.Put(t.Context(), workdir, p.files))
	return p
}

func (p project) sh(t *testing.T, script string) string {
	exit, err := p.Run(t.Context(), sandbox.Command{Script: script})
	require.NoError(t, err)
	require.Zero(t, exit.Code, "%s", exit.Output)
	return string(exit.Output)
}

func (p project) observe(t *testing.T, command string, timeout time.Duration) (witness.Account, sandbox.Exit) {
	sources := slices.DeleteFunc(slices.Clone(p.files), func(f tree.File) bool { return !witness.Instruments(f.Path) })
	probe, err := witness.Place(t.Context(), p, workdir, sources)
	require.NoError(t, err)
	exit, err := p.Run(t.Context(), sandbox.Command{Script: probe.Script(command), Timeout: cmp.Or(timeout, 3*time.Minute)})
	require.NoError(t, err)
	require.NoError(t, p.StopAll(t.Context()))
	account, err := probe.Collect(t.Context(), exit.Output)
	require.NoError(t, err)
	return account, exit
}

func render(a witness.Account) string {
	var text strings.Builder
	list := func(label string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(&text, "%s: %s\n", label, strings.Join(names, ", "))
		}
	}
	list("runners", a.Runners)
	for _, test := range a.Tests {
		fmt.Fprintf(&text, "%s %-8s %s\n", test.Outcome, test.Witness, test.Name)
	}
	list("broken", a.Broken)
	list("unclosed", a.Unclosed)
	list("tampered", a.Tampered)
	if a.Partial {
		text.WriteString("partial\n")
	}
	return text.String()
}

// Each archive in testdata is a project, and above it cases that run in turn in one sandbox: a title,
// a command, and the exit code and the account that it must give.
func TestRunners(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			p := start(t, "", archive)
			cases := strings.Split(strings.TrimSpace(string(archive.Comment)), "\n\n")
			for i, text := range cases {
				title, rest, _ := strings.Cut(text, "\n$ ")
				command, want, _ := strings.Cut(rest, "\n")
				t.Run(strings.TrimPrefix(title, "# "), func(t *testing.T) {
					account, exit := p.observe(t, command, 0)
					got := strings.TrimSpace(fmt.Sprintf("exit %d\n%s", exit.Code, render(account)))
					t.Logf("%s", exit.Output)
					if *update {
						cases[i] = title + "\n$ " + command + "\n" + got
						return
					}
					assert.Equal(t, want, got)
				})
			}
			if *update {
				archive.Comment = []byte(strings.Join(cases, "\n\n") + "\n\n")
				require.NoError(t, os.WriteFile(name, txtar.Format(archive), 0o644))
			}
		})
	}
}
