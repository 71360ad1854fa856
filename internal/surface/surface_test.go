package surface

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/treetest"
)

// told is a line for each route and command, with a question mark on any that is unsure.
func told(s Surface) (lines []string) {
	for _, r := range s.Routes {
		lines = append(lines, cmp.Or(r.Method, "ANY")+" "+r.Path+map[bool]string{true: " ?"}[r.Unsure != ""])
	}
	for _, c := range s.Commands {
		if !c.Detached {
			lines = append(lines, "$ "+strings.Join(c.Words, " "))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestFrameworks(t *testing.T) {
	treetest.Each(t, func(t *testing.T, tree treetest.Tree, want []string) {
		assert.Equal(t, slices.Sorted(slices.Values(want)), told(Read(tree)))
	})
}

func TestARouteHasItsPlace(t *testing.T) {
	routes := Routes(treetest.Tree{
		"a.js": "const app = require('express')()\napp\n  .get('/a', f)\n  .get('/b', f)\napp.get(computed, f)\n",
		"b.py": "import flask\napp = flask.Flask('b')\n\n@app.get('/c')\ndef c(): pass\n",
		"c.go": "package c\nimport \"net/http\"\n//line other.go:90\nfunc init() { http.HandleFunc(\"GET /d\", nil) }\n",
	})
	var places []string
	for _, r := range routes {
		places = append(places, r.Path+" "+r.String())
	}
	assert.Equal(t, []string{"/a a.js:3", "/b a.js:4", "/c b.py:4", "/d c.go:4"}, places)
}

func TestNormal(t *testing.T) {
	for want, spellings := range map[string][]string{
		"/orders/{id}": {
			"orders/:id", "/orders/{id}/", "/orders/<id>", "/orders/<int:id>", "/orders/{id:[0-9]{3}}", "/orders/{id:[^/]+}", "/orders/[id]",
			`/orders/:id(\d+)`, "//orders/:id<int>", "/orders/{{id}}", "/orders/${id}", "/orders/$id", fromRegex(`^orders/(?P<id>[-\w]+)/?$`),
		},
		"/files/*":         {"/files/*", "/files/*path", "/files/{path...}", "/files/<path:p>", "/files/{p:path}", "/files/[...slug]", "/files/:rest*"},
		"/":                {"", "/", "/{$}"},
		"/orders:cancel":   {"/orders:cancel"},
		"/report/{n}.json": {"/report/:n.json", "/report/<n>.json"},
	} {
		for _, written := range spellings {
			assert.Equal(t, want, Normal(written), written)
		}
	}
}

func TestEntryPoints(t *testing.T) {
	main := "package main\n\nfunc main() {}\n"
	assert.Equal(t, []EntryPoint{
		{"fare", `PYTHONPATH=src python3 -c 'import sys, fare.cli as m; sys.argv[0] = "fare"; sys.exit(m.main())'`, "src/fare/cli.py"},
		{"gen", "go run -C tools ./gen", "tools/gen/main.go"},
		{"it's", `python3 'it'"'"'s.py'`, "it's.py"},
		{"pkg", "python3 -m pkg", "pkg/__main__.py"},
		{"shop", "go run .", "main.go"},
		{"todo", "node bin/cli.js", "bin/cli.js"},
	}, EntryPoints(treetest.Tree{
		"go.mod": "module example.com/shop/v2\n", "main.go": main, "tools/go.mod": "module tools\n", "tools/gen/main.go": main, "testdata/main.go": main, "removed.go": "",
		"pyproject.toml": "[project.scripts]\nfare = 'fare.cli:main'\ngone = 'gone:main'\n", "src/fare/cli.py": "if __name__ == '__main__':\n  pass\n",
		"pkg/__main__.py": "pass", "it's.py": "if __name__ == '__main__':\n  pass\n",
		"package.json": `{"name": "@me/todo", "bin": "bin/cli.js"}`, "bin/cli.js": "#!/usr/bin/env node\n",
	}))
}

func TestBuilt(t *testing.T) {
	scaffold := treetest.Tree{"README.md": "# x", "app/__init__.py": `"""Soon."""`, "test_a.py": "def test_a(): pass", "setup.py": "setup()", "go.mod": "module x", "gone.py": ""}
	assert.False(t, Read(scaffold).Built())
	for name, text := range map[string]string{"a.py": "x = 1", "A.java": "class A {}", "run": "#!/bin/sh\n"} {
		assert.True(t, Read(treetest.Tree{name: text}).Built(), name)
	}
}

// Each of these would take for ever, or overflow the stack, if it were followed to its end.
func TestHostileCodeIsBounded(t *testing.T) {
	var doubling, mounts, copies strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "function f%d(r) { f%d(r); f%d(r); r.get('/x', f0) }\n", i, i+1, i+1)
		fmt.Fprintf(&mounts, "const r%d = Router(); r%d.use('/a', r%d); r%d.use('/b', r%d)\n", i+1, i+1, i, i+1, i)
		fmt.Fprintf(&copies, "list = [...list, ...list]; text = text + text\n")
	}
	const head = "const {Router} = require('express'); const r0 = Router(); r0.get('/', () => 1); let list = [1], text = 'a'\n"
	for name, code := range map[string]string{
		"calls": doubling.String() + "f0(r0)", "mounts": mounts.String() + "r0.use(r60)",
		"loops": copies.String() + strings.Repeat("for (const a of list) ", 6) + "r0.get('/y', f)",
		"chain": "a" + strings.Repeat(".b()", 50_000), "assignments": strings.Repeat("a += ", 50_000) + "1", "brackets": strings.Repeat("f(", 50_000),
		"branches": strings.Repeat("if (a) ", 50_000) + "b", "arrows": strings.Repeat("a => ", 50_000) + "1", "bases": "class A extends A {}; A.x = A; new A().x.y()",
	} {
		assert.NotEmpty(t, Read(treetest.Tree{"a.js": head + code}).Routes, name)
	}
	assert.Equal(t, []string{"a.js"}, Read(treetest.Tree{"a.js": head + copies.String() + strings.Repeat("for (const a of list) ", 6) + "f()"}).Unread)
}

func TestAnyCodeCanBeRead(t *testing.T) {
	heads := map[string]string{
		"a.py": "from flask import *\nfrom flask import Flask\nimport click, argparse\nfrom django.urls import path, include\napp = Flask()\n",
		"a.ts": "import {Router} from 'express'\nimport yargs from 'yargs'\nconst app = Router()\n",
		"a.go": "package a\nimport (\"net/http\"; \"github.com/spf13/cobra\")\nvar app = http.NewServeMux()\nfunc f() {\n",
	}
	words := strings.Fields(`( ) ( ) [ ] { } { } , . . : ; = == += => ... * @ < > ? + "/a" f"{a}" 1 a app app. app.get( app.use( app.route( app.register( app.Handle( app.Group( ` +
		`path( include( click.command( yargs.command( cobra.Command{ def class func function for in of if else case switch match return import from export default const new lambda as type ` +
		`self this module.exports append( .append( getattr( range`)
	words = append(words, "\n", "\n", "\n  ", "`${a}`")
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 40).Draw(t, "words"), " ")
		for name, head := range heads {
			assert.Len(t, Read(treetest.Tree{name: head + code}).Files, 1)
		}
	})
}
