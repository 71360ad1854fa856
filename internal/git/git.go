// Package git runs the user's own git.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Git runs commands in one repository, with no hooks and no writes to its index.
type Git struct {
	Dir string
	env []string
}

// At returns the git of the checkout that holds dir, with the user's configuration.
func At(dir string) Git {
	// A hook that calls proofloop has these set, and they would win over Dir.
	env := without(os.Environ(), "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_PREFIX=")
	return Git{dir, append(env, "GIT_OPTIONAL_LOCKS=0")}
}

// Scratch makes an empty repository that no configuration reaches. The caller removes its Dir.
func Scratch(ctx context.Context) (Git, error) {
	dir, err := os.MkdirTemp("", "proofloop-git-")
	if err != nil {
		return Git{}, err
	}
	g := Git{dir, without(os.Environ(), "GIT_", "HOME=", "XDG_CONFIG_HOME=")}.With("GIT_CONFIG_NOSYSTEM=1")
	if _, err := g.Run(ctx, nil, "init", "--quiet", "--template="); err != nil {
		return Git{}, errors.Join(err, os.RemoveAll(dir))
	}
	return g, nil
}

// With returns g with more in its environment.
func (g Git) With(env ...string) Git { return Git{g.Dir, slices.Concat(g.env, env)} }

// Run returns what a command printed, even when it failed.
func (g Git) Run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
	}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = g.Dir, g.env, bytes.NewReader(stdin), &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // killed, git would leave its lock files
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("git %s: %s: %w", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return out, nil
}

// Line runs a command that prints one line.
func (g Git) Line(ctx context.Context, stdin []byte, args ...string) (string, error) {
	out, err := g.Run(ctx, stdin, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Records runs a command that, with -z, ends each record with a NUL.
func (g Git) Records(ctx context.Context, stdin []string, args ...string) ([]string, error) {
	out, err := g.Run(ctx, Input(stdin), args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// Input is records as a command reads them with -z.
func Input(records []string) (input []byte) {
	for _, record := range records {
		input = append(append(input, record...), 0)
	}
	return input
}

// ExitCode is the status of the command that returned err, or -1 if it did not get to exit.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

func without(env []string, prefixes ...string) []string {
	return slices.DeleteFunc(env, func(entry string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}
