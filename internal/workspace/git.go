package workspace

import (
	"context"

	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/sandbox"
)

// The sandbox's repository is a convenience for agents and checks, so an image without git does
// without it. Its attributes turn off every conversion: the files are as they were on disk.
const (
	gitPrelude = `set -e; command -v git >/dev/null || exit 0
export GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000'
`
	firstCommit = gitPrelude + `git init -q --template= . && mkdir .git/info
echo '* -text -eol -filter -ident -working-tree-encoding' >.git/info/attributes
cp /proofloop/run/exclude .git/info/exclude
printf '[user]\nname = proofloop\nemail = proofloop@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\ncheckStat = minimal\ntrustctime = false\ncompression = 1\n' >>.git/config
git update-index -z --add --replace --stdin
git commit -q --no-verify --no-gpg-sign --allow-empty -m base`
	stage       = gitPrelude + `git update-index -z --add --remove --replace --stdin`
	amendCommit = stage + `
git commit -q --no-verify --no-gpg-sign --allow-empty --amend --no-edit`
	// hide removes its arguments so that git does not miss them.
	hide = `git ls-files -z -- "$@" | git update-index -z --skip-worktree --stdin; rm -rf -- "$@"`
)

// commit runs one of the scripts above on these paths. Only on the base is its failure anyone's
// mistake: a candidate that git dislikes is judged all the same, with its changes uncommitted.
func (w *Workspace) commit(ctx context.Context, script string, paths []string) (sandbox.Exit, error) {
	return w.Run(ctx, sandbox.Command{Script: script, Stdin: git.Input(paths)})
}
