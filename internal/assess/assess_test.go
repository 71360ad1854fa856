package assess

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type texts map[string]string

const forbidden = "\x01"

func (t texts) Paths() []string         { return slices.Sorted(maps.Keys(t)) }
func (t texts) Text(name string) string { return t[name] }
func (t texts) Read(name string) (string, error) {
	if t[name] == forbidden {
		return "", os.ErrPermission
	}
	return t[name], nil
}

func (t texts) with(more texts) texts {
	all := maps.Clone(t)
	maps.Copy(all, more)
	return all
}

func (t texts) inventory(folder string) Inventory {
	return Inventory{folder: folder, files: readFiles(context.Background(), t, folder, marks{})}
}

func (t texts) assess() Assessment { return Of(t.inventory(".")) }

// python is a module of so many lines, its imports among them.
func python(lines int, imported ...string) string {
	var text strings.Builder
	for _, name := range imported {
		fmt.Fprintln(&text, "import", name)
	}
	return text.String() + strings.Repeat("def f(): pass\n\n", lines-len(imported))
}

func ranking(a Assessment) (modules []string) {
	for _, c := range a.Start {
		modules = append(modules, c.Module)
	}
	return modules
}

func TestRanking(t *testing.T) {
	in := texts{
		"alone.py": python(3), "busy.py": python(2), "constants.py": "A = 1", "Old.java": "class Old {}",
		"hub.py": python(90), "a.py": python(50, "hub"), "b.py": python(40, "hub"), "x.py": python(99, "y", "hub"), "y.py": python(9, "x", "hub"),
		"examples/show.py": python(9), "tests/test_a.py": python(2, "a"),
	}.inventory(".")
	in.edits = [][]string{{"busy.py", "hub.py"}, {"busy.py"}, append(make([]string, sweep), "alone.py")}
	a := Of(in)
	assert.Equal(t, []string{"busy.py", "alone.py", "a.py", "b.py", "hub.py", "x.py", "y.py", "Old.java"}, ranking(a))
	assert.Equal(t, "isolated: imports no module, and none imports it; untested; changed in 2 commits", a.Start[0].Reason)
	assert.Equal(t, "coupled: imports 0 modules, imported by 4; tested only through others; changed in 1 commit", a.Start[4].Reason)
	assert.Equal(t, Candidate{Module: "Old.java", Language: "Java", Lines: 1, Changes: new(0), Reason: "ties unknown: imports are not read in Java"}, a.Start[7])
	assert.Equal(t, &Churn{Commits: 3, Changed: 2, HotSpots: []Count{{"busy.py", 2}}}, a.Debt.Churn)
	assert.Equal(t, &Coupling{Modules: 8, Lines: 294, Imports: 6, Hubs: []Count{{"hub.py", 4}}, Cycles: [][]string{{"x.py", "y.py"}}, LinesInCycles: 108}, a.Debt.Coupling)
	assert.Equal(t, 294-50-90, a.Debt.Untested.Lines)
	assert.Equal(t, &Next{"heal", "busy.py"}, a.Next)
}

func TestFewerTiesOutrankSize(t *testing.T) {
	tree := texts{"main.py": python(90, "core", "leaf"), "core.py": python(900), "job.py": python(50, "core"), "leaf.py": python(2)}
	assert.Equal(t, []string{"leaf.py", "job.py", "core.py", "main.py"}, ranking(tree.assess()))
}

func TestWhatCountsAsTheProduct(t *testing.T) {
	large := texts{"main.py": python(5000, "tools.used"), "tools/used.py": python(9), "tools/release.py": python(9), "tiny.py": python(4), "setup.py": python(9)}
	assert.Equal(t, []string{"tools/used.py", "main.py"}, ranking(large.assess()))
	assert.Equal(t, []string{"scripts/a.py", "b.py"}, ranking(texts{"scripts/a.py": python(9), "b.py": python(2)}.assess()))
	assert.Equal(t, []string{"examples/a.py"}, ranking(texts{"examples/a.py": "A = 1"}.assess()))

	onlyTests := texts{"test_a.py": python(2)}.assess()
	assert.Equal(t, 2, onlyTests.Maturity.Level)
	assert.Nil(t, onlyTests.Next)
}

func TestALateImportTiesButMakesNoCycle(t *testing.T) {
	a := texts{"a.py": python(2, "b"), "b.py": "def f():\n  import a\n"}.assess()
	assert.Empty(t, a.Debt.Coupling.Cycles)
	assert.Equal(t, 2, a.Debt.Coupling.Imports)
}

func TestAGeneratorIsNoPartOfItsPackage(t *testing.T) {
	a := texts{"go.mod": "module m", "a/a.go": "package a", "a/gen.go": "//go:build ignore\npackage main\nimport \"m/b\"", "b/b.go": "package b\nimport \"m/a\""}.assess()
	assert.Equal(t, 1, a.Debt.Coupling.Imports)
}

func TestTests(t *testing.T) {
	const goCode = "package p\n%s\nfunc f() {}\n"
	a := texts{
		"go.mod": "module m", "a/a.go": fmt.Sprintf(goCode, `import "m/b"`), "a/a_test.go": "package p", "b/b.go": fmt.Sprintf(goCode, ""),
		"c/c.go": fmt.Sprintf(goCode, `import "m/a"`), "c/c_test.go": "\n",
		"web/site/__init__.py": python(1), "web/site/urls.py": python(2, "site.views"), "web/site/views.py": python(1), "web/site/cron.py": python(1),
		"web/tests.py": python(1, "django.test"), "cli.js": "if (a) b()", "test/cli.spec.js": "run()",
	}.assess()
	got := map[string]Tests{}
	for _, c := range a.Start {
		got[c.Module] = *c.Tests
	}
	assert.Equal(t, map[string]Tests{
		"a": Direct, "b": Indirect, "c": None, "cli.js": Direct,
		"web/site/__init__.py": Indirect, "web/site/urls.py": Indirect, "web/site/views.py": Indirect, "web/site/cron.py": None,
	}, got)
}

func TestAFolderIsJudgedWithItsTiesToTheRest(t *testing.T) {
	tree := texts{"main.py": python(2, "examples.shop.tax"), "examples/shop/tax.py": python(2), "examples/shop/cart.py": python(1), "test_all.py": python(1, "main")}
	a := Of(tree.inventory("examples/shop"))
	assert.Equal(t, Size{Files: 2, Lines: 3}, a.Size)
	assert.Equal(t, []string{"examples/shop/cart.py", "examples/shop/tax.py"}, ranking(a))
	assert.Equal(t, "tests outside the folder", a.Maturity.Rules[0].Found)
}

func TestMaturity(t *testing.T) {
	bare := texts{"a.py": python(60), "b.py": python(30), "c.py": python(10), "requirements.txt": ""}
	tested := bare.with(texts{"test_a.py": python(1, "a")})
	guarded := tested.with(texts{".gitlab-ci.yml": ""})
	modular := guarded.with(texts{"test_b.py": python(1, "b")})
	for want, tree := range map[string]texts{
		"1: there are tests (0 test files)":                     bare,
		"2: CI is set up (no file of a known CI service)":       tested,
		"2: tests reach at least 60% of lines (59%)":            guarded.with(texts{"c.py": python(11)}),
		"2: at most 25% of lines are in import cycles (40%)":    guarded.with(texts{"b.py": python(30, "c"), "c.py": python(10, "b")}),
		"3: tests reach at least 90% of lines (60%)":            guarded,
		"3: no dependency is dead (1 of 1)":                     modular.with(texts{"requirements.txt": "arrow"}),
		"3: there is no import cycle (1 cycle)":                 modular.with(texts{"c.py": python(2, "d"), "d.py": python(2, "c")}),
		"3 or more: no dependency is dead (" + noManifest + ")": modular.without("requirements.txt"),
		"4": modular,
	} {
		m := tree.assess().Maturity
		got := fmt.Sprint(m.Level, map[bool]string{true: " or more"}[m.AtLeast])
		for _, rule := range m.HeldBackBy {
			got += fmt.Sprintf(": %s (%s)", rule.Rule, rule.Found)
		}
		assert.Equal(t, want, got)
	}
	assert.Equal(t, 1, bare.with(texts{"tests/__init__.py": ""}).assess().Maturity.Level, "an empty file is no test")
}

func (t texts) without(name string) texts {
	rest := maps.Clone(t)
	delete(rest, name)
	return rest
}

func TestUnknownIsNotZero(t *testing.T) {
	in := texts{"A.java": strings.Repeat("a\n", 100), "ATest.java": "a", "stray.py": python(2), "Jenkinsfile": ""}.inventory(".")
	in.noHistory = errors.New("there is no commit")
	a := Of(in)
	assert.Equal(t, Debt{}, a.Debt)
	assert.Len(t, a.Unknown, 4)
	assert.Nil(t, a.Start[0].Changes)
	assert.Equal(t, 2, a.Maturity.Level)
	assert.True(t, a.Maturity.AtLeast)

	none := texts{"a.xyz": "a", "vendor/b.py": "b", "c.py": forbidden}.assess()
	assert.Nil(t, none.Maturity)
	assert.Equal(t, LeftOut{Vendored: 1, NotSource: 1, Unreadable: []string{"c.py"}}, none.LeftOut)
}

func TestRoles(t *testing.T) {
	const code = "x = 1\n"
	for want, tree := range map[role]texts{
		product: {
			"src/com/example/A.java": code, "shop/docs/a.py": code, "spec/spec.go": code, "latest.py": code, "Contest.java": code,
			"doc.js": "import a from 'a'\n/**\n * Generated by an editor\n */\n",
			"ids.py": "# Returns the ids that were\n# generated by the caller.\n", "gen.go": "package gen\n\nconst header = \"// Code generated. DO NOT EDIT.\"\n",
		},
		tooling: {"scripts/a.py": code},
		support: {"docs/conf.py": code, "db/knex_migrations/1.js": code, "vite.config.ts": code, "a.d.ts": code, "g.go": "//go:build ignore\n", "mvnw": "#!/bin/sh\n"},
		test:    {"Tests/a.py": code, "a.spec.tsx": code, "src/ATest.java": code, "A.Tests/B.cs": code},
		fixture: {"tests/fixtures/a.py": code},
		generated: {
			"a_pb2.py": code, "dist/a.js": code, "a.min.js": code, "long.js": strings.Repeat("a;", 9000), "b.js": "/******/ (() => {\n",
			"a.go": "// Copyright\n\n// Code generated by x. DO NOT EDIT.\npackage a\n", "m.py": "# Generated by Django 4.2\n",
		},
		vendored: {"web/node_modules/a/test/a.js": code, "third_party/a.c": code, "static/jquery-3.1.0.js": code, "lib.js": "/*! lib v1.2.3 */\n"},
	} {
		for _, f := range tree.inventory(".").files {
			assert.Equal(t, want, f.role, f.path)
		}
	}
	assert.Equal(t, generated, texts{"a.js": code, "a.ts": code}.inventory(".").files[0].role)

	said := marks{map[string]bool{"a.py": true, "vendor/b.py": false}, map[string]bool{"c.py": false}}
	files := readFiles(t.Context(), texts{"a.py": code, "c.py": "# @generated\n", "vendor/b.py": code}, ".", said)
	assert.Equal(t, []role{vendored, product, product}, []role{files[0].role, files[1].role, files[2].role})
	assert.Equal(t, 1, files[2].lines)
}

func TestLanguages(t *testing.T) {
	a := texts{"bin/run": "#!/usr/bin/env python3\n\nrun()\n", "OLD.PY": "a\rb\r", "test_a.py": "a", "a.rb": "a", "clip.ts": "G\x00", "README": "a"}.assess()
	require.Equal(t, []Language{{"Python", Size{3, 5, 1, 1}, true}, {"Ruby", Size{Files: 1, Lines: 1}, false}}, a.Languages)
}
