package forge

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forgetest"
	"github.com/proofloop/proofloop/internal/trigger"
)

const (
	secret = "shared-secret"
	commit = "0123456789012345678901234567890123456789"
	inRepo = `{"repository": {"full_name": "acme/fares"}, `
)

func deliver(kind, body string) (Notice, error) {
	return ReadWebhook(http.Header{"X-Github-Event": {kind}, "X-Hub-Signature-256": {forgetest.Sign([]byte(body), secret)}}, []byte(body), secret)
}

func TestOnlyAFailureOnTheReposOwnBranchStartsARepair(t *testing.T) {
	failure := inRepo + `"action": "completed", "workflow_run": {"conclusion": "failure", "head_branch": "main", "head_sha": "` + commit + `", "head_repository": {"full_name": "ACME/fares"}}}`
	n, err := deliver("workflow_run", failure)
	require.NoError(t, err)
	assert.Equal(t, trigger.Event{Kind: trigger.Failure, Repo: "acme/fares", Branch: "main", Commit: commit, Text: `The workflow "" failed.`}, n.Event)
	asForm, err := deliver("workflow_run", "payload="+url.QueryEscape(failure))
	require.NoError(t, err)
	assert.Equal(t, n, asForm)

	for old, others := range map[string][]string{
		`"failure"`: {`"success"`, `"cancelled"`, "null"}, "completed": {"requested"}, "ACME/": {"stranger/"},
		`"main"`: {"null", `"proofloop/x"`, `"gh-readonly-queue/main/pr-1"`},
	} {
		for _, other := range others {
			n, err := deliver("workflow_run", strings.Replace(failure, old, other, 1))
			require.NoError(t, err)
			assert.Empty(t, n.Workflow, other)
			assert.NotEmpty(t, n.Ignored, other)
		}
	}
	for _, body := range []string{"", "[]", "{}", strings.Replace(failure, commit, "HEAD", 1), strings.Replace(failure, commit, "", 1)} {
		_, err := deliver("workflow_run", body)
		assert.Error(t, err, body)
	}
}

func TestNoPayloadOfAnyShapePanics(t *testing.T) {
	for _, kind := range heeded {
		for _, action := range []string{"completed", "created", "submitted"} {
			n, err := deliver(kind, inRepo+`"action": "`+action+`"}`)
			require.NoError(t, err, kind)
			assert.NotEmpty(t, n.Ignored, kind)
		}
	}
}

func TestAnEmptySecretSignsNothing(t *testing.T) {
	_, err := ReadWebhook(http.Header{"X-Github-Event": {"ping"}, "X-Hub-Signature-256": {forgetest.Sign(nil, "")}}, nil, "")
	assert.ErrorIs(t, err, ErrForged)
}

func TestACommentMustBeAddressedToProofloop(t *testing.T) {
	for body, starts := range map[string]bool{
		"@proofloop rename this": true, "Please, @Proofloop, rename it": true, "Hm.\r\n/proofloop rename": true, "<img src=\"a.png\">\n@proofloop fix": true,
		"> said " + MarkPrefix + "run=x -->\n\n@proofloop again": true,
		"proofloop made this": false, "`@proofloop rename`": false, "> @proofloop rename\n\nNo.": false, "```\n@proofloop\n```": false,
		"~~~\n@proofloop\n~~~": false, "    @proofloop": false, "``@proofloop``": false, "```\n@proofloop": false, "<!-- @proofloop -->": false,
		"**@proofloop** add": true, "Thanks,@proofloop add": true, "- @proofloop add": true,
		"use <code>@proofloop x</code>": false, "<blockquote>\n\n@proofloop\n\n</blockquote>": false, "`go run` proofloop, then": false, "- /proofloop is the folder": false,
		"@proofloop-fan look": false, "@proofloop/team look": false, "me@proofloop.example": false, "see bin/proofloop": false,
		"@proofloop\n" + MarkPrefix + "run=x -->": false,
	} {
		quoted, _ := json.Marshal(body)
		for kind, rest := range map[string]string{
			"issue_comment":               `"action": "created", "issue": {"number": 4, "pull_request": {}}, "comment": `,
			"pull_request_review_comment": `"action": "created", "pull_request": {"number": 4}, "comment": `,
			"pull_request_review":         `"action": "submitted", "pull_request": {"number": 4}, "review": `,
		} {
			n, err := deliver(kind, inRepo+rest+`{"id": 1, "user": {"login": "maintainer"}, "body": `+string(quoted)+`}}`)
			require.NoError(t, err)
			if assert.Equal(t, starts, n.Workflow != "", body); starts {
				assert.Equal(t, []any{4, "maintainer"}, []any{n.Event.Pull, n.Event.Author})
			}
		}
	}
}

func TestARemoteIsLocated(t *testing.T) {
	for _, remote := range []string{
		"https://github.com/acme/fares", "https://token@GitHub.com/acme/fares.git/", "git@github.com:acme/fares.git", "ssh://git@ssh.github.com:443/acme/fares.git",
	} {
		api, name, err := Locate(remote, func(name string) string { return map[string]string{"GITHUB_REPOSITORY": "a/b"}[name] })
		require.NoError(t, err, remote)
		assert.Equal(t, "https://api.github.com acme/fares", api+" "+name, remote)
	}
	for remote, want := range map[string]string{"https://git.example:8443/acme/fares.js.git": "acme/fares.js", "/srv/git/x.git": "a/b", "../x.git": "a/b", "file:///srv/x/y.git": "a/b", "remotes/x/y.git": "a/b"} {
		_, _, err := Locate(remote, func(string) string { return "" })
		assert.True(t, fault.IsBadInput(err), remote)
		_, name, err := Locate(remote, func(name string) string {
			return map[string]string{"GITHUB_API_URL": "https://git.example/api/v3", "GITHUB_REPOSITORY": "a/b"}[name]
		})
		require.NoError(t, err, remote)
		assert.Equal(t, want, name, remote)
	}
}

func TestRateLimitsAreWaitedOutAndRefusalsToldApart(t *testing.T) {
	g := forgetest.Start(t.TempDir())
	defer g.Close()
	var waits []string
	c, err := New(g.URL, func(name string) string { return map[string]string{"GH_TOKEN": forgetest.Token + "\n"}[name] }, func(news string) { waits = append(waits, news) })
	require.NoError(t, err)
	r, request := c.Repo(forgetest.Repo), "GET /collaborators/"+forgetest.Writer+"/permission"

	said, err := r.WithNotes(t.Context(), "See my notes.", 1, 2)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^See my notes.\n\nfirst.*third\n\nThat is on "fare.py", at line 3`, said)
	assert.NotContains(t, said, "second")

	g.Fail(request, "limit", "haste", "", "404", "401", "502")
	allowed, err := r.MayWrite(t.Context(), forgetest.Writer)
	require.NoError(t, err)
	assert.True(t, allowed)
	assert.Len(t, waits, 2)
	for _, want := range [][2]bool{{false, false}, {true, true}, {true, false}} {
		allowed, err = r.MayWrite(t.Context(), forgetest.Writer)
		assert.False(t, allowed)
		assert.Equal(t, want, [2]bool{err != nil, fault.IsPermanent(err)})
	}
}
