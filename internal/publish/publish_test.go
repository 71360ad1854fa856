package publish

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/forgetest"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

type world struct {
	*testing.T
	hub  *forgetest.GitHub
	root string
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, root: t.TempDir()}
	w.hub = forgetest.Start(w.root)
	t.Cleanup(w.hub.Close)
	w.sh("git init -q -b main . && git commit -q --allow-empty -m base && git clone -q --bare . acme/fares.git && git remote add origin " + w.hub.URL + "/acme/fares.git")
	w.hub.Edit(func(s *forgetest.State) { // so that what is looked for is on a later page
		for range 3 {
			s.Pulls = append(s.Pulls, forgetest.Pull{Head: "other", Base: "main"})
			s.Comments = append(s.Comments, forgetest.Comment{Thread: "commits/" + w.sh("git rev-parse HEAD")})
		}
	})
	return w
}

func (w *world) sh(script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = w.root, append(cmd.Environ(), "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost")
	out, err := cmd.CombinedOutput()
	require.NoError(w, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// publish has a new store each time, as if it had been killed before it could record anything.
func (w *world) publish(id, topic string, outcome run.Outcome) (*Record, error) {
	checkout, err := repo.Open(w.Context(), w.root)
	require.NoError(w, err)
	client, err := forge.New(w.hub.URL, func(string) string { return forgetest.Token }, func(string) {})
	require.NoError(w, err)
	kept, err := store.Open(filepath.Join(w.TempDir(), "store"))
	require.NoError(w, err)
	p := Publisher{
		Terms:      Terms{Delivery: contract.Delivery{Push: true, PullRequest: true, Comment: true}, Base: "main", Topic: topic},
		Run:        &run.Status{Submission: run.Submission{ID: id}, Ending: run.End(outcome, "")},
		BaseCommit: w.sh("git rev-parse HEAD"), Remote: checkout.Remote(client.Login()), Forge: client.Repo(forgetest.Repo), Store: kept,
	}
	p.Commit = func(ctx context.Context) (string, error) {
		return checkout.CommitChange(ctx, p.BaseCommit, tree.Files{{Path: "fix", Mode: tree.Regular, Content: []byte(id)}}, "Fix", time.Unix(1, 0))
	}
	if err := p.Publish(w.Context()); err != nil {
		return nil, err
	}
	return Load(w.Context(), kept, id)
}

func (w *world) made() (pulls []forgetest.Pull, comments int) {
	w.hub.Edit(func(s *forgetest.State) { pulls, comments = s.Pulls[3:], len(s.Comments)-3 })
	return pulls, comments
}

func TestEachThingIsMadeOnceWhicheverAnswerIsLost(t *testing.T) {
	w := newWorld(t)
	comments := "POST /commits/" + w.sh("git rev-parse HEAD") + "/comments"
	for n, id := range []string{"first", "second"} {
		request := []string{"POST /pulls", "PATCH /pulls/4"}[n]
		w.hub.Fail(request, "500", "lost")
		w.hub.Fail(comments, "500", "lost")
		for range 4 {
			_, err := w.publish(id, "topic", run.Verified)
			require.Error(t, err)
		}
		done, err := w.publish(id, "topic", run.Verified)
		require.NoError(t, err)
		pulls, comments := w.made()
		require.Len(t, pulls, 1)
		assert.Equal(t, n+1, comments)
		assert.Contains(t, pulls[0].Body, "Run `"+id+"`")
		assert.Equal(t, done.Commit.V+" refs/heads/proofloop/first", w.sh("git -C acme/fares.git show-ref | grep proofloop"))
	}
}

func TestAPullRequestIsReusedOnlyAsItWasLeft(t *testing.T) {
	w := newWorld(t)
	branchOf := func(id, topic string, outcome run.Outcome) string {
		done, err := w.publish(id, topic, outcome)
		require.NoError(t, err)
		return strings.TrimPrefix(done.Branch.V, "proofloop/")
	}
	assert.Equal(t, "a", branchOf("a", "one", run.NeedsReview))
	assert.Equal(t, "a", branchOf("b", "one", run.Verified), "a draft will do")
	assert.Equal(t, "c", branchOf("c", "two", run.Verified), "another topic")
	assert.Equal(t, "d", branchOf("d", "two", run.NeedsReview), "a doubt goes into no pull request that is ready")
	assert.Equal(t, "c", branchOf("e", "two", run.Verified))

	theirs := w.sh("cd acme/fares.git && c=$(git commit-tree -p proofloop/a -m more proofloop/a^{tree}) && git branch -f proofloop/a $c && echo $c")
	assert.Equal(t, "f", branchOf("f", "one", run.Verified), "somebody has added to it")
	assert.Equal(t, theirs, w.sh("git -C acme/fares.git rev-parse proofloop/a"))
	w.hub.Edit(func(s *forgetest.State) { s.Pulls[len(s.Pulls)-1].Closed = true })
	assert.Equal(t, "f", branchOf("f", "one", run.Verified))
	pulls, _ := w.made()
	assert.Len(t, pulls, 4, "one that was closed is not opened again by its own run")
	_, err := w.publish("a", "three", run.Verified)
	require.ErrorContains(t, err, "at another commit")
}

func TestAReuseThatWasCutShortIsStillOurs(t *testing.T) {
	w := newWorld(t)
	w.hub.Fail("PATCH /pulls/4", "502")
	for _, id := range []string{"a", "b", "c"} {
		_, err := w.publish(id, "topic", run.Verified)
		require.Equal(t, id == "b", err != nil, err)
	}
	pulls, _ := w.made()
	require.Len(t, pulls, 1)
	assert.Contains(t, pulls[0].Body, "Run `c`")

	// But not a commit of ours on top of one that somebody has amended.
	theirs := w.sh("cd acme/fares.git && c=$(git commit-tree -p main -m amended proofloop/a^{tree}) && " +
		"c=$(GIT_COMMITTER_EMAIL=proofloop@localhost git commit-tree -p $c -m more $c^{tree}) && git branch -f proofloop/a $c && echo $c")
	_, err := w.publish("d", "topic", run.Verified)
	require.NoError(t, err)
	assert.Equal(t, theirs, w.sh("git -C acme/fares.git rev-parse proofloop/a"))
}

func TestARunWithNoFixOnlyComments(t *testing.T) {
	w := newWorld(t)
	for _, outcome := range []run.Outcome{run.Blocked, run.Failed, run.Cancelled} {
		_, err := w.publish(string(outcome), "topic", outcome)
		require.NoError(t, err)
	}
	pulls, comments := w.made()
	assert.Empty(t, pulls)
	assert.Equal(t, 1, comments)
	assert.Equal(t, "* main", w.sh("git -C acme/fares.git branch"))
}

func TestHiddenChecksAreNotPublished(t *testing.T) {
	s := &run.Status{Ending: run.End(run.Blocked, run.LadderExhausted), Attempts: []run.Attempt{{
		Step: run.Step{N: 1}, Work: run.Work{Tree: run.Known("tree"), Change: "change"}, Result: run.NotAccepted,
		Gates: []evidence.Record{{Name: "hidden", Applied: true, Result: evidence.Fail, Findings: []evidence.Finding{{ID: "hidden-1", Weight: evidence.Blocking, Message: "secret failed", Path: "secret.py"}}}},
	}}, Base: &run.Baseline{}}
	assert.Contains(t, summary(s), "hidden-1")
	assert.NotContains(t, summary(s), "secret")
	assert.Equal(t, "secret failed", s.Attempts[0].Gates[0].Findings[0].Message)
}
