package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"path"
	"strings"
	"sync/atomic"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// standIn is an engine whose sandboxes do nothing and take no time, whose verifiers all give 1, and
// whose proposers all leave the same.
type standIn struct {
	sandbox.Backend
	open, graded atomic.Int64
}

func (*standIn) Image(_ context.Context, name string) (sandbox.Image, error) {
	return sandbox.Image{ID: name}, nil
}

func (s *standIn) Start(context.Context, sandbox.Spec) (sandbox.Sandbox, error) {
	s.open.Add(1)
	return &standInBox{engine: s}, nil
}

func (*standIn) RemoveAll(context.Context, map[string]string) error { return nil }

type standInBox struct {
	sandbox.Sandbox
	engine *standIn
}

func (*standInBox) ID() string                                            { return "stand-in" }
func (*standInBox) Write(context.Context, sandbox.Files, io.Reader) error { return nil }
func (*standInBox) Peek(context.Context, string) ([]byte, error)          { return nil, nil }
func (*standInBox) StopCommands(context.Context) error                    { return nil }
func (*standInBox) StopAll(context.Context) error                         { return nil }
func (b *standInBox) Discard()                                            { b.engine.open.Add(-1) }

func (b *standInBox) Run(_ context.Context, c sandbox.Command) (sandbox.Exit, error) {
	if strings.HasPrefix(c.Script, "/tests/test.sh") {
		b.engine.graded.Add(1)
	}
	return sandbox.Exit{}, nil
}

func (*standInBox) Changes(context.Context, string) ([]sandbox.Change, error) { return nil, nil }

func (*standInBox) Read(_ context.Context, wanted sandbox.Files) (io.ReadCloser, error) {
	var files tree.Files
	switch path.Join(wanted.Dir, wanted.Paths[0]) {
	case "/logs/verifier":
		files = tree.Files{{Path: "verifier/reward.txt", Mode: tree.Regular, Content: []byte("1")}}
	case "/workspace/prompt.md":
		files = tree.Files{
			{Path: "prompt.md", Mode: tree.Regular, Content: []byte("Be polite.")},
			{Path: "rationale.json", Mode: tree.Regular, Content: []byte(`{"hypothesis": "haste", "fix": "manners"}`)},
		}
	}
	archive, err := files.Archive()
	return io.NopCloser(bytes.NewReader(archive)), err
}

func (*standInBox) TakeCalls(ctx context.Context, _ int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
}

func (b *standInBox) Listen(ctx context.Context, port int) (net.Listener, error) {
	return b.TakeCalls(ctx, port)
}
