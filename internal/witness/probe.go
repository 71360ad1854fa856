package witness

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// maxRecords is room for about 100,000 tests.
	maxRecords = 64 << 20
	// choreTimeout ends a script of ours that the code under test has found a way to block.
	choreTimeout = time.Minute
)

var (
	//go:embed hooks/*/*.sh hooks/*/*.py hooks/*/*.cjs
	hooks embed.FS
	//go:embed hooks/place.sh
	placeScript string
	//go:embed hooks/collect.sh
	collectScript string
)

// Box is a sandbox with a tree in it.
type Box interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
	Put(ctx context.Context, dir string, files tree.Files) error
}

// Probe is the hooks that watch one run of a check.
type Probe struct {
	box     Box
	workdir string
	home    string   // the folder of the hooks
	records string   // the folder that they write to
	planted []string // files of ours outside home

	goTests    map[goFunc]string // the file of each function that has a witness
	rustMacros []string          // the standard assertions that the tree redefines
}

// Instruments reports whether Place needs this file of the tree.
func Instruments(path string) bool {
	return strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".rs")
}

// Place readies a sandbox for one run of a check, and leaves the tree in workdir as it is. Sources
// are the files of that tree that Instruments wants.
func Place(ctx context.Context, box Box, workdir string, sources tree.Files) (*Probe, error) {
	p := &Probe{box: box, workdir: path.Clean(workdir), home: "/tmp/." + rand.Text(), goTests: map[goFunc]string{}}
	p.records = path.Join(p.home, rand.Text())

	files, err := hookFiles()
	if err != nil {
		return nil, err
	}
	files = append(files, regular("settings", []byte(p.workdir+"\n"+p.records+"\n")))
	files = append(files, copies("go", sources, "_test.go", p.instrumentGo)...)
	files = append(files, copies("cargo", sources, ".rs", p.instrumentRust)...)
	if err := box.Put(ctx, p.home, files); err != nil {
		return nil, fmt.Errorf("put the test hooks in the sandbox: %w", err)
	}
	exit, err := box.Run(ctx, sandbox.Command{
		Script: placeScript, Args: []string{p.home, p.records, p.workdir, p.pthName(), p.pthLine()}, Timeout: choreTimeout,
	})
	if err != nil {
		return nil, fmt.Errorf("place the test hooks: %w", err)
	}
	if exit.Code != 0 {
		return nil, fmt.Errorf("place the test hooks: exit code %d: %s", exit.Code, exit.Output)
	}
	p.plantPython(ctx, string(exit.Output))
	return p, ctx.Err()
}

// Script is a command, unchanged, after the exports that bring in the hooks. A hook sets
// PROOFLOOP_WITNESS to off for all that a test starts, so that a nested runner goes unrecorded.
func (p *Probe) Script(command string) string {
	// On the command's first line, so that the shell's messages keep their line numbers.
	return fmt.Sprintf(`export PROOFLOOP_WITNESS=on PATH="%[1]s/bin:$PATH" `+
		`NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require %[1]s/node_modules/preload.cjs"; %[2]s`, p.home, command)
}

// Collect gives the account of the run that printed console, and removes the hooks. No process of
// the run may be left.
func (p *Probe) Collect(ctx context.Context, console []byte) (Account, error) {
	exit, err := p.box.Run(ctx, sandbox.Command{
		Script: collectScript, Args: append([]string{p.home, p.records}, p.planted...), Timeout: choreTimeout, Keep: maxRecords,
	})
	if err != nil {
		return Account{}, fmt.Errorf("collect the tests' records: %w", err)
	}
	var l ledger
	if exit.Code != 0 || exit.Omitted > 0 {
		l.Unclosed = append(l.Unclosed, "the tests' records")
	}
	r := splitRecords(string(exit.Output))
	readEvents(&l, r["events"])
	p.readGo(&l, r, console)
	p.readCargo(&l, r, console)
	return l.account(), nil
}

// inTree names a path of the sandbox from the tree's root, if it is in the tree.
func (p *Probe) inTree(name string) string {
	if name = path.Clean(name); name == p.workdir {
		return "."
	}
	return strings.TrimPrefix(name, strings.TrimSuffix(p.workdir, "/")+"/")
}

func hookFiles() (files tree.Files, err error) {
	err = fs.WalkDir(hooks, "hooks", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := hooks.ReadFile(name)
		// What is in node_modules counts for nothing in a project's coverage.
		name = strings.Replace(strings.TrimPrefix(name, "hooks/"), "node/", "node_modules/", 1)
		files = append(files, tree.File{Path: name, Mode: tree.Executable, Content: content})
		return err
	})
	return files, err
}

func regular(name string, content []byte) tree.File {
	return tree.File{Path: name, Mode: tree.Regular, Content: content}
}
