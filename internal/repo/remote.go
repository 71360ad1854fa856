package repo

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
)

const (
	origin = "origin"
	heads  = "refs/heads/"
)

// Login is a token for the repositories under one address. With none, git uses its own credentials.
type Login struct{ Site, Token string }

// Remote is a checkout's origin.
type Remote struct {
	repo *Repo
	git  git.Git
}

// Remote gives the token to git in its environment, so that it is in no file and on no command line.
func (r *Repo) Remote(login Login) Remote {
	settings := [][2]string{{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"}}
	if header := "http." + login.Site + ".extraHeader"; login.Token != "" { // the empty one drops any that a CI checkout has left
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + login.Token))
		settings = append(settings, [2]string{header, ""}, [2]string{header, "Authorization: Basic " + basic})
	}
	g := r.git.With("GIT_TERMINAL_PROMPT=0")
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, setting := range settings {
		g = g.With(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, setting[1]))
		n++
	}
	return Remote{r, g.With(fmt.Sprint("GIT_CONFIG_COUNT=", n))}
}

// Address is the origin's as its user wrote it.
func (r Remote) Address(ctx context.Context) (string, error) {
	address, err := r.git.Line(ctx, nil, "config", "remote."+origin+".url")
	if git.ExitCode(err) == 1 {
		return "", fault.BadInput("%s has no remote named %s to deliver to", r.repo.Root, origin)
	}
	return address, err
}

// Tip is the commit of a branch there, or "" if there is no such branch.
func (r Remote) Tip(ctx context.Context, branch string) (string, error) {
	listed, err := r.git.Line(ctx, nil, "ls-remote", origin, heads+branch)
	for line := range strings.Lines(listed) { // the pattern matches the end of any ref
		if commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); ref == heads+branch {
			return commit, err
		}
	}
	return "", err
}

// Has reports whether a commit is on a branch there. It moves no ref of the checkout.
func (r Remote) Has(ctx context.Context, branch, commit string) (bool, error) {
	tip, err := r.Tip(ctx, branch)
	if err != nil || tip == "" || tip == commit {
		return tip == commit, err
	}
	if err := r.fetch(ctx, "--refmap=", origin, heads+branch); err != nil {
		return false, err
	}
	return r.repo.descends(ctx, tip, commit)
}

// Untouched reports whether a branch there holds nothing of anybody else's: it is at the commit that proofloop is known
// to have pushed, or all that it adds to base is one commit of proofloop's.
func (r Remote) Untouched(ctx context.Context, branch, base, pushed string) (tip string, ours bool, err error) {
	if tip, err = r.Tip(ctx, branch); err != nil || tip == "" || tip == pushed {
		return tip, err == nil && tip != "", err
	}
	baseTip, err := r.Tip(ctx, base)
	if err == nil {
		err = r.fetch(ctx, "--refmap=", origin, heads+branch, heads+base)
	}
	if err != nil {
		return tip, false, err
	}
	committers, err := r.git.Line(ctx, nil, "log", "--no-show-signature", "--format=%ce", baseTip+".."+tip, "--")
	return tip, committers == ourEmail, err
}

func (r Remote) fetch(ctx context.Context, args ...string) error {
	_, err := r.git.Run(ctx, nil, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}, args...)...)
	return err
}

// Push puts a branch there at a commit, if it is still at was; "" means that there is no such branch.
func (r Remote) Push(ctx context.Context, commit, branch, was string) error {
	_, err := r.git.Run(ctx, nil, "push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease="+heads+branch+":"+was, origin, commit+":"+heads+branch)
	return err
}

// descends reports whether a commit is an ancestor, or comes from it.
func (r *Repo) descends(ctx context.Context, commit, ancestor string) (bool, error) {
	_, err := r.git.Run(ctx, nil, "merge-base", "--is-ancestor", ancestor, commit)
	if git.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// Branch names the one that is checked out, or is "" if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) string {
	name, _ := r.git.Line(ctx, nil, "branch", "--show-current")
	return name
}
