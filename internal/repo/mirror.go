package repo

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/git"
)

const tracked = "refs/remotes/" + origin + "/"

// Mirror is a server's own clone of a repo. It stays in one place, so that the repo's runs share set-up and memory.
// Whoever has it open has it alone.
type Mirror struct {
	*Repo
	remote Remote
	Close  func()
}

// OpenMirror makes the clone if need be, and brings its branches up to date.
func OpenMirror(ctx context.Context, dir, url string, login Login) (*Mirror, error) {
	unlock, err := background.Lock(ctx, dir+"@lock") // no repo's name has that character
	if err != nil {
		return nil, err
	}
	m := &Mirror{Repo: &Repo{Root: dir, git: git.At(dir)}, Close: unlock}
	m.remote = m.Remote(login)
	if err = os.MkdirAll(dir, 0o700); err == nil {
		_, err = m.git.Run(ctx, nil, "init", "--quiet", "--template=")
	}
	if err == nil {
		_, err = m.git.Run(ctx, nil, "config", "--", "remote."+origin+".url", url)
	}
	if err == nil {
		err = m.remote.fetch(ctx, "--prune", origin, "+"+heads+"*:"+tracked+"*")
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return m, nil
}

var symbolicHead = regexp.MustCompile(`(?m)^ref: ` + heads + `(\S+)\tHEAD$`)

// DefaultBranch is the remote's, or "" if it has none.
func (m *Mirror) DefaultBranch(ctx context.Context) (string, error) {
	listed, err := m.remote.git.Line(ctx, nil, "ls-remote", "--symref", origin, "HEAD")
	if found := symbolicHead.FindStringSubmatch(listed); found != nil {
		return found[1], err
	}
	return "", err
}

// Tip is a branch's commit, or "" if there is no such branch. The name may be any text: git is never given it.
func (m *Mirror) Tip(ctx context.Context, branch string) (string, error) {
	listed, err := m.git.Line(ctx, nil, "for-each-ref", "--format=%(objectname) %(refname)", tracked)
	for line := range strings.Lines(listed) {
		if commit, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ref == tracked+branch {
			return commit, err
		}
	}
	return "", err
}

// Since gives the commits that a tip has beyond one that it comes from. If it does not come from that, on is false.
func (m *Mirror) Since(ctx context.Context, commit, tip string) (newer []string, on bool, err error) {
	if found, err := m.resolve(ctx, commit+"^{commit}"); err != nil {
		return nil, false, err
	} else if found == "" { // the remote may yet have it, on no branch; or it may not have it yet
		if err := m.remote.fetch(ctx, origin, commit); err != nil {
			return nil, false, fmt.Errorf("the commit %.12s cannot be had: %w", commit, err)
		}
	}
	if on, err = m.descends(ctx, tip, commit); !on {
		return nil, false, err
	}
	listed, err := m.git.Line(ctx, nil, "rev-list", commit+".."+tip)
	return strings.Fields(listed), true, err
}

// CheckOut makes the working tree that of a commit, and of nothing else.
func (m *Mirror) CheckOut(ctx context.Context, commit string) error {
	_, err := m.remote.git.Run(ctx, nil, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit) // LFS needs the login
	if err == nil {
		_, err = m.git.Run(ctx, nil, "clean", "--quiet", "-ffdx")
	}
	return err
}
