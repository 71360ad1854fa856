package page

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/logbook"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

// saying is a page on which everything that a repo, an agent or a person can word is s.
func saying(s string) Page {
	record := evidence.Record{Name: s, Tree: "t", Applied: true, Criterion: s, Result: evidence.Fail, Findings: []evidence.Finding{
		{ID: s, Weight: evidence.Blocking, Message: s, Path: s},
	}}
	return Page{
		Receipt: &receipt.Receipt{
			RunID: s, Objective: s, Ending: run.End(run.Failed, s), Attempt: 1, NotShown: []string{s},
			Image: receipt.Image{Name: s}, Checks: []receipt.Check{{Name: s, Run: s}}, Expected: []receipt.Expectation{{Subject: s, Source: s}},
			Waivers:   []receipt.Waiver{{Finding: s, Tree: "t", Name: s, Reason: s}},
			Requests:  []run.Request{{Message: s, Lapsed: s}, {Reply: &run.Reply{Text: s, Signature: run.Signature{By: s}}}},
			Revisions: []run.Revision{{Signature: run.Signature{By: s}, Reopens: new(run.End(run.Failed, s))}},
			Attempts: []receipt.Attempt{{
				Attempt: run.Attempt{Step: run.Step{N: 1, Agent: s, Model: s}, Gates: []evidence.Record{record}},
				Calls:   run.Calls{Count: 1, Served: []string{s}},
			}},
		},
		Unsigned: s,
		Patch:    []byte("diff --git a/" + s + " b/" + s + "\n@@ -0,0 +1 @@\n+" + s + "\n"),
		Log:      []logbook.Entry{{Attempt: 1, Kind: "say", Title: s, Text: s}},
	}
}

func render(t *testing.T, p Page) string {
	page, err := p.Render()
	require.NoError(t, err)
	return string(page)
}

// skeleton is every element of a page with its attributes.
func skeleton(t *testing.T, page string) (parts []string) {
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	for n := range root.Descendants() {
		if n.Type != html.TextNode {
			parts = append(parts, n.Data)
		}
		for _, a := range n.Attr {
			parts = append(parts, a.Key+"="+a.Val)
		}
	}
	return parts
}

func TestHostileTextStaysText(t *testing.T) {
	page := render(t, saying(`</title></pre></td>"'><script>alert(1)</script><img src=x onerror=y><!--{{.}}`+"\x1b[2J\u202e\u009b\x00\xff"))
	assert.Equal(t, skeleton(t, render(t, saying("harmless"))), skeleton(t, page))
	assert.NotRegexp(t, "[\x00\x1b\u202e\u009b]", page)
	assert.Contains(t, page, "&lt;script&gt;alert(1)")
}

func TestThePageAllowsOnlyItsOwnStyle(t *testing.T) {
	page := render(t, saying("harmless"))
	_, sheet, _ := strings.Cut(page, "<style>")
	sheet, _, _ = strings.Cut(sheet, "</style>")
	sum := sha256.Sum256([]byte(sheet))
	policy := "content=default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'"
	assert.Contains(t, skeleton(t, page), policy)
	assert.NotRegexp(t, `<script|<link|src=|href=|style=|url\(|@import`, page)
}

func TestAScreenshotIsTheOnlyPicture(t *testing.T) {
	booted := func(s string) Page {
		p := saying("harmless")
		p.Attempts[0].Gates[0].App, p.Screenshot = &evidence.App{Start: s, Health: s, Page: s, Status: 200}, []byte(s)
		return p
	}
	hostile := `"><img src=x onerror=y>`
	parts := skeleton(t, render(t, booted(hostile)))
	assert.Len(t, parts, len(skeleton(t, render(t, booted("harmless")))))
	assert.Contains(t, parts, "src=data:image/png;base64,"+base64.StdEncoding.EncodeToString([]byte(hostile)))
	assert.Contains(t, strings.Join(parts, "\n"), "content=default-src 'none'; img-src data:; style-src")
}

func TestAWaivedFindingStillFails(t *testing.T) {
	page := render(t, saying("harmless"))
	assert.Subset(t, skeleton(t, page), []string{"class=badge blocking", "class=badge waived", "class=badge fail", "class=notice"})
	assert.NotContains(t, skeleton(t, page), "class=badge pass")
}

func TestVoidEvidenceShowsNoPass(t *testing.T) {
	p := saying("harmless")
	p.Attempt, p.Attempts[0].Void, p.Attempts[0].Result, p.Attempts[0].Gates[0].Result = 0, true, run.Accepted, evidence.Pass
	page := render(t, p)
	assert.Contains(t, page, "It was accepted under checks that have since been revised")
	assert.NotRegexp(t, "badge (pass|accepted)", page)
}

func TestAPageIsBoundedAndSaysWhatItLeftOut(t *testing.T) {
	p, long := saying("harmless"), strings.Repeat("x", 100_000)
	p.Log = append(slices.Repeat([]logbook.Entry{{Attempt: 1, Text: long}}, 10_000), logbook.Entry{Attempt: 1, Title: "the last gate"})
	p.Patch = []byte(strings.Repeat("diff --git a/f b/f\n@@ -0,0 +1 @@\n"+strings.Repeat("+a line\n", 5_000), 50) + "diff --git a/last b/last\n")
	page := render(t, p)
	assert.Less(t, len(page), 10<<20)
	for _, want := range []string{"the last gate", "<code>last</code>", "entries did not fit", "more lines of this file", "bytes omitted"} {
		assert.Contains(t, page, want)
	}
}

func TestParseDiff(t *testing.T) {
	files := parseDiff([]byte("diff --git a/a b b/a b\nindex 1..2\n--- a/a b\n+++ b/a b\n@@ -4,2 +5,2 @@\n same\n--- old\n+++ new\n" +
		"diff --git a/x b/y\nrename from x\n"))
	assert.Equal(t, []*diffFile{
		{Name: "a b", Added: 1, Removed: 1, Lines: []diffLine{
			{"meta", 0, 0, "@@ -4,2 +5,2 @@"}, {"same", 4, 5, " same"}, {"del", 5, 0, "--- old"}, {"add", 0, 6, "+++ new"},
		}},
		{Name: "a/x b/y", Lines: []diffLine{{"meta", 0, 0, "rename from x"}}},
	}, files)
}
