package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/treetest"
)

func TestTheSpecGate(t *testing.T) {
	const (
		both, one = "- GET /health\n- GET /orders\n", "- GET /health\n"
		health    = "const app = require('express')()\napp.get('/health', f)\n"
		orders    = health + "app.get('/orders', f)\n"
		plain     = "app.post('/users', (req) => db.users.insert({password: req.body.password}))\n"
	)
	type files = treetest.Tree
	for name, c := range map[string]struct {
		spec           string
		base, change   files
		reviewing      bool
		want           string
		advances, moot bool
	}{
		"all is there":            {spec: both, base: files{"a.js": orders}, change: files{"b.js": "f()"}},
		"it is added":             {spec: both, base: files{"a.js": health}, change: files{"a.js": orders}, advances: true},
		"it is built from none":   {spec: both, change: files{"a.js": orders}, advances: true},
		"nothing is built":        {spec: both, change: files{"notes.md": "soon"}, moot: true},
		"it was missing before":   {spec: both, base: files{"a.js": health}, change: files{"b.js": "f()"}, want: "blocking SPEC.md:2 the endpoint GET /orders, which SPEC.md names on line 2, is not in the source"},
		"all code is removed":     {spec: one, base: files{"a.js": health}, change: files{"a.js": ""}, want: "blocking SPEC.md:1 .* the base had it in a.js:2"},
		"an agent edits the spec": {spec: both, base: files{"a.js": health}, change: files{"SPEC.md": one}, want: "blocking SPEC.md:2 the endpoint GET /orders.*"},
		"an agent moves its base": {spec: both, base: files{"a.js": health}, change: files{"SPEC.md": both + "\nBase URL: /x\n", "a.js": health + "app.get('/x/orders', f)"}, want: "blocking .*"},
		"a person retires one":    {spec: both, base: files{"a.js": orders}, change: files{"SPEC.md": one, "a.js": health}, reviewing: true, want: "doubt SPEC.md:0 the change takes the endpoint GET /orders out of SPEC.md"},
		"a person promises one":   {spec: one, base: files{"a.js": health}, change: files{"SPEC.md": both}, reviewing: true, want: "blocking SPEC.md:2 the endpoint GET /orders.*"},
		"an agent sets its goal":  {spec: one, base: files{"a.js": health}, change: files{"SPEC.md": both, "a.js": orders}},
		"the spec is deleted":     {spec: one, base: files{"a.js": health}, change: files{"SPEC.md": ""}, want: "doubt SPEC.md:0 the change leaves the spec SPEC.md unusable: it is empty"},
		"a route is computed":     {spec: both, base: files{"a.js": health}, change: files{"a.js": health + "app.get(path, f)"}, want: "doubt a.js:3 cannot tell whether the endpoint GET /orders exists.*"},
		"a section is skipped":    {spec: one + "\n\n# Roadmap\n\nGET /orders", base: files{"a.js": health}, change: files{"b.js": "f()"}, want: "note :0 endpoints were not looked for under these headings: Roadmap"},
		"nothing is named":        {spec: "Be good.", base: files{"a.js": health}, change: files{"b.js": "f()"}, want: "note :0 SPEC.md names no endpoint.*"},
		"a breach is new":         {spec: one, base: files{"a.js": health}, change: files{"a.js": health + plain}, want: "blocking a.js:3 a.js:3: a password is stored in plain text; .*"},
		"a breach has moved":      {spec: one, base: files{"a.js": health + plain}, change: files{"a.js": orders + plain}, want: "doubt a.js:4 .* as on the base"},
		"a file is too large":     {spec: one, base: files{"a.js": health}, change: files{"b.js": plain + strings.Repeat(" ", 1<<20)}, want: "doubt b.js:0 b.js is beyond the limits.*"},
	} {
		t.Run(name, func(t *testing.T) {
			var v verdict
			require.NoError(t, specCase{plan.Spec{Name: "SPEC.md", Path: "SPEC.md", Text: c.spec}, c.reviewing, c.base.Listing(t), c.change.Files()}.judge(&v))
			var found []string
			for _, f := range v.findings {
				found = append(found, fmt.Sprintf("%s %s:%d %s", f.Weight, f.Path, f.Line, f.Message))
				assert.Equal(t, f.Weight == evidence.Blocking, strings.Contains(v.feedback.String(), f.Message), "an agent is told what blocks")
			}
			assert.Regexp(t, "^"+c.want+"$", strings.Join(found, "\n"))
			assert.Equal(t, c.advances, v.advances)
			assert.Equal(t, c.moot, v.moot)
			assert.NotEmpty(t, v.notShown)
		})
	}
}

func TestALinksTargetIsNoCode(t *testing.T) {
	var v verdict
	link := tree.Files{{Path: "b.js", Mode: tree.Link, Content: []byte("require('express')().get('/orders', f)")}}
	require.NoError(t, specCase{Spec: plan.Spec{Name: "a.md", Text: "GET /orders"}, base: treetest.Tree{"a.js": "f()"}.Listing(t), change: link}.judge(&v))
	assert.True(t, v.blocks())
}
