package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

type fixture struct {
	*testing.T
	*Repo
	store *store.Store
}

func newFixture(t *testing.T, script string) fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f := fixture{T: t, Repo: &Repo{Root: t.TempDir()}}
	f.sh(`git config --global user.name test; git config --global user.email test@localhost
		git config --global protocol.file.allow always; git init -q -b main; ` + script)
	var err error
	f.Repo, err = Open(t.Context(), f.Root)
	require.NoError(t, err)
	f.store, err = store.Open(t.TempDir())
	require.NoError(t, err)
	return f
}

func (f fixture) sh(script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.Root
	out, err := cmd.CombinedOutput()
	require.NoError(f, err, "%s", out)
	return strings.TrimSuffix(string(out), "\n")
}

// capture returns what a sandbox would get, by path.
func (f fixture) capture(withhold ...string) (Captured, map[string]string) {
	captured, err := f.Capture(f.Context(), f.store, withhold, nil)
	require.NoError(f, err)
	archive, err := f.store.Reader(f.Context(), captured.Base.Archive)
	require.NoError(f, err)
	defer archive.Close()
	files, err := tree.ReadArchive(archive, tree.MaxBytes, func(string) bool { return true })
	require.NoError(f, err)
	contents := map[string]string{}
	for _, file := range files {
		contents[file.Path] = string(file.Content)
	}
	return captured, contents
}

func (f fixture) deliver(c Captured, change ...tree.File) {
	commit, err := f.CommitChange(f.Context(), c.Commit, change, "Fix", time.Unix(1, 0))
	require.NoError(f, err)
	require.NoError(f, f.MakeBranch(f.Context(), "proofloop/x", commit))
}

func file(path, content string) tree.File {
	return tree.File{Path: path, Mode: tree.Regular, Content: []byte(content)}
}

const commit = "\ngit add -A; git commit -qm base\n"

func TestTheTreeIDIsGits(t *testing.T) {
	f := newFixture(t, `mkdir a a.b; touch a/x a.b/x a-b a0 "$(printf 'n\377')" hidden; chmod +x a0; ln -s a l
		head -c 3000000 /dev/urandom >big`+commit)
	captured, files := f.capture("hidden")
	assert.Equal(t, f.sh("git rev-parse HEAD^{tree}"), captured.Base.ID)
	assert.Equal(t, f.sh("git rev-parse HEAD"), captured.Commit)
	assert.Len(t, files["big"], 3000000)
	assert.NotContains(t, files, "hidden")
}

func TestUncommittedWorkIsTakenAndIgnoredFilesAreNot(t *testing.T) {
	f := newFixture(t, `echo '*.o' >.gitignore; mkdir d; echo 1 | tee edited gone d/x forced.o; git add -f forced.o`+commit+`
		echo 2 | tee edited new built.o mine; rm -r gone d; ln -s /etc d; git init -q nested
		echo mine >>.git/info/exclude; mkdir __pycache__; touch __pycache__/a.pyc`)
	captured, files := f.capture()
	assert.Equal(t, map[string]string{".gitignore": "*.o\n", "edited": "2\n", "new": "2\n", "forced.o": "1\n", "d": "/etc"}, files)
	assert.Equal(t, []string{"nested"}, captured.Nested)
	assert.Equal(t, captured.Base.ID, f.sh("git rev-parse "+captured.Commit+"^{tree}"))
}

func TestARepoWithNoCommit(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	captured, _ := f.capture()
	f.deliver(captured, file("a", "2\n"))
	assert.Equal(t, "2", f.sh("git show proofloop/x:a"))
}

func TestSecretsThatAreNotCommittedNeverLeave(t *testing.T) {
	f := newFixture(t, `echo KEY= | tee .env.test .env.example`+commit+`
		echo KEY=real | tee .env .env.test staged.key; echo KEY=yours >.env.example; git add staged.key
		printf -- '-----BEGIN OPENSSH %s KEY-----\nb3Blb\n' PRIVATE >deploy
		printf 'strip("-----BEGIN %s KEY-----")' PRIVATE >parser.py`)
	captured, files := f.capture()
	assert.Equal(t, []string{".env", ".env.test", "deploy", "staged.key"}, captured.Secrets)
	assert.Len(t, files, 3)
	assert.Equal(t, "KEY=\n", files[".env.test"])
	assert.Equal(t, "KEY=yours\n", files[".env.example"])
	f.deliver(captured, file("a", "a"))
	assert.Empty(t, f.sh("git grep -l -e real -e b3Blb proofloop/x || true"))
}

func TestAttributesApplyOnlyBetweenTheCheckoutAndGit(t *testing.T) {
	f := newFixture(t, `git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr n-za-m a-z'
		git config filter.lossy.clean 'tr a-z A-Z'
		printf '*.bat text eol=crlf\n*.txt text=auto\n*.big filter=rot\n*.up filter=lossy\n' >.gitattributes
		printf 'a\r\nb\r\n' | tee a.bat b.bat; echo plain >a.big`+commit)
	captured, files := f.capture()
	assert.Equal(t, "a\r\nb\r\n", files["a.bat"])
	assert.Equal(t, "plain\n", files["a.big"])
	assert.Equal(t, f.sh("git rev-parse HEAD"), captured.Commit)

	change := tree.Files{file("a.bat", "a\r\nc\r\n"), file("a.big", "fixed\n"), file("dos.txt", "x\r\n"), file("a.up", "lower\n")}
	f.deliver(captured, change...)
	assert.Equal(t, "a\nc", f.sh("git show proofloop/x:a.bat"))
	assert.Equal(t, "svkrq", f.sh("git show proofloop/x:a.big"))
	f.sh("git checkout -q proofloop/x")
	for _, want := range change {
		got, err := os.ReadFile(filepath.Join(f.Root, want.Path))
		require.NoError(t, err)
		assert.Equal(t, string(want.Content), string(got), "a checkout must give the verified bytes")
	}
}

func TestSubmodules(t *testing.T) {
	f := newFixture(t, `git init -q "$HOME/lib"; (cd "$HOME/lib"; echo 1 >lib.c`+commit+`); git submodule -q add "$HOME/lib" vendor/lib`+commit)
	captured, files := f.capture()
	assert.Equal(t, "1\n", files["vendor/lib/lib.c"])
	assert.Equal(t, f.sh("git rev-parse HEAD^{tree}"), captured.Base.ID)

	admitted, refused := captured.Manifest.Admit(tree.Files{file("vendor/lib/lib.c", "2"), file("vendor/lib/new.c", ""), file("vendor", "")})
	assert.Empty(t, admitted)
	assert.Equal(t, "it is in a submodule", refused["vendor/lib/new.c"])

	f.sh("echo 2 >vendor/lib/lib.c")
	_, err := f.Capture(t.Context(), f.store, nil, nil)
	assert.ErrorContains(t, err, "the submodule vendor/lib has uncommitted changes")
}

func TestASparseCheckoutIsRefused(t *testing.T) {
	f := newFixture(t, "mkdir a b; touch a/x b/x"+commit+"git sparse-checkout set a")
	_, err := f.Capture(t.Context(), f.store, nil, nil)
	assert.ErrorContains(t, err, "sparse checkout")
}

func TestDeliveryRepeatsButNeverMovesABranch(t *testing.T) {
	f := newFixture(t, "touch a"+commit+`printf '#!/bin/sh\nexit 1' >.git/hooks/reference-transaction; chmod +x .git/hooks/*`)
	captured, _ := f.capture()
	f.deliver(captured, file("a", "1"))
	f.deliver(captured, file("a", "1"))
	require.Error(t, f.MakeBranch(t.Context(), "proofloop/x", captured.Commit))
	assert.Equal(t, "1", f.sh("git show proofloop/x:a"))
	require.ErrorContains(t, f.CheckBranch(t.Context(), "proofloop/x"), "already a branch proofloop/x")
	assert.NoError(t, f.CheckBranch(t.Context(), "proofloop/xy"))
}

func TestApplyMergesLaterEdits(t *testing.T) {
	f := newFixture(t, `printf 'mine\n2\n3\n4\n' >a; chmod 600 a`)
	applied, err := f.Apply(t.Context(), tree.Files{file("a", "1\n2\n3\n4\n")}, tree.Files{file("a", "1\n2\n3\nfix\n")})
	require.NoError(t, err)
	assert.Equal(t, Applied{Changed: []string{"a"}, Merged: []string{"a"}}, applied)
	assert.Equal(t, "mine\n2\n3\nfix\n-rw-------", f.sh("cat a; ls -l a | cut -c1-10"))
}

func TestApplyWritesNothingWhenSomethingIsInTheWay(t *testing.T) {
	for name, script := range map[string]string{
		"a link out of the tree": `ln -s "$HOME" d`,
		"an ignored file":        "mkdir d; echo precious >d/x",
		"a folder":               "mkdir -p d/x; touch d/x/precious",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, script)
			_, err := f.Apply(t.Context(), tree.Files{{Path: "a"}, {Path: "d/x"}}, tree.Files{file("a", "1"), file("d/x", "1")})
			require.ErrorIs(t, err, ErrConflict)
			f.sh(`test ! -e a; test ! -e "$HOME/x"`)
		})
	}
}
