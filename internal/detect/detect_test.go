package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Has(name string) bool    { _, ok := f[name]; return ok }
func (f files) Text(name string) string { return f[name] }

func TestTheSuiteIsThatOfTheNearestProject(t *testing.T) {
	tree := files{
		"go.mod": "", "c/Makefile": "test: all", "web/package.json": `{"scripts": {"test": "jest"}}`, "py/pyproject.toml": "",
		"pnp/package.json": `{"scripts": {"test": "jest"}}`, "pnp/yarn.lock": "__metadata:", "py/tests/test_a.py": "",
		"bare/package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`,
	}
	for dir, want := range map[string]string{"cmd": "go in .", "c": "make in c", "web": "npm in web", "pnp": "yarn in pnp", "bare": "go in .", "py/tests": "python3 in py"} {
		run, in := Suite(tree, dir)
		assert.Equal(t, want, strings.Fields(run)[0]+" in "+in, dir)
	}
}

func TestProjects(t *testing.T) {
	const needs = `{"devDependencies": {"jest": "29"}`
	short := strings.NewReplacer(pip, "pip ", "python3 -m venv "+venv+"; ", "", " --no-audit --no-fund", "", " --global --force", " -g")
	for name, c := range map[string]struct {
		tree         files
		dir, command string
		image        string
		fit          Fit
		setup        string
	}{
		"nothing":           {files{"Makefile": ""}, ".", "make", "", Fits, ""},
		"go":                {files{"go.mod": "module m\ngo 1.21.3\nrequire a.b/c v1.0.0"}, "cmd", "make", "golang:1.26", Fits, "go mod download"},
		"go, vendored":      {files{"go.mod": "module m\nrequire a.b/c v1.0.0", "vendor/modules.txt": ""}, ".", "make", "golang:1.26", Fits, ""},
		"go, newer":         {files{"go.mod": "module m\ngo 1.30.1"}, ".", "make", "golang:1.30", Lacks, ""},
		"go, broken":        {files{"go.mod": "require ("}, ".", "make", "golang:1.26", Fits, ""},
		"rust":              {files{"Cargo.toml": ""}, ".", "make", "rust:1", Lacks, "cargo fetch"},
		"maven":             {files{"pom.xml": "<java.version>21</java.version>"}, ".", "make", "maven:3-eclipse-temurin-21", Lacks, "mvn -B -q --fail-never dependency:go-offline; mvn -B -q --fail-never test; mvn -B -q clean"},
		"npm":               {files{"package.json": needs + "}", "package-lock.json": ""}, ".", "make", "node:24", Fits, "npm ci"},
		"npm, no lock":      {files{"package.json": needs + `, "engines": {"node": "^22.1"}}`}, ".", "make", "node:22", OtherVersion, "npm install --no-package-lock"},
		"yarn":              {files{"package.json": needs + "}", "yarn.lock": "", ".nvmrc": "v20.1.0\n"}, ".", "make", "node:20", Fits, "npm install -g yarn@1; yarn install --frozen-lockfile"},
		"a pnpm workspace":  {files{"package.json": `{"packageManager": "pnpm@9.1.0+sha1.ab"}`, "pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "a/b/package.json": "{}"}, "a/b", "make", "node:24", Fits, "npm install -g pnpm@9.1.0; pnpm install --frozen-lockfile"},
		"a hostile pin":     {files{"package.json": needs + `, "packageManager": "yarn@1;reboot"}`, "yarn.lock": ""}, ".", "make", "node:24", Fits, "npm install -g yarn@1; yarn install --frozen-lockfile"},
		"requirements":      {files{"my app/requirements.txt": "", "my app/tests/requirements.txt": ""}, "my app", "pytest", "python:3.13", Fits, "cd './my app' && cd './my app' && pip -r requirements.txt -r tests/requirements.txt; cd './my app' && pip pytest"},
		"a local folder":    {files{"requirements.txt": "a\n./lib # ours\n", "lib/setup.py": ""}, ".", "pytest", "python:3.13", Fits, "pip -r requirements.txt; pip --no-deps --editable ./lib; rm -rf ./lib/build; pip pytest"},
		"a package":         {files{"pyproject.toml": "[build-system]\nrequires = []\n[project]\nrequires-python = '>=3.12,<3.13'\n[project.optional-dependencies]\ndocs = []\ntest = ['a']"}, ".", "make", "python:3.12", OtherVersion, "pip --editable '.[test]'; pip pytest"},
		"an application":    {files{"pyproject.toml": "[project]\ndependencies = ['a>=1; $(x)']\n[dependency-groups]\ndev = ['b', {include-group = 'dev2'}]\ndev2 = ['c']"}, ".", "make", "python:3.13", Fits, "pip -- b c 'a>=1; $(x)'; pip pytest"},
		"uv":                {files{"pyproject.toml": "[project]\nrequires-python = '~=3.10.2'", "uv.lock": ""}, ".", "make", "python:3.10", OtherVersion, "pip uv; uv sync --frozen --inexact --no-python-downloads; pip pytest"},
		"the check decides": {files{"Cargo.toml": "", "package.json": needs + "}", "package-lock.json": ""}, ".", "npx jest", "node:24", Fits, "npm ci"},
		"two at once":       {files{"go.mod": "require a.b/c v1.0.0", "package.json": needs + "}", "package-lock.json": ""}, ".", "go vet && npm test", "golang:1.26", Fits, "go mod download; npm ci"},
	} {
		p := Find(c.tree, c.dir, []string{c.command})
		assert.Equal(t, c.image, p.Image, name)
		assert.Equal(t, c.fit, p.Default, name)
		assert.Equal(t, c.setup, short.Replace(strings.Join(p.Setup, "; ")), name)
	}
}

func TestADevcontainerRunsNothingOnTheHost(t *testing.T) {
	p := Find(files{".devcontainer.json": `{
		"image": "dev:1", // a comment
		"initializeCommand": "on the host", "onCreateCommand": "first",
		"postCreateCommand": {"b": ["echo", "a b"], "a": "ls ${containerWorkspaceFolder}"},
		"remoteEnv": {"PATH": "/x:${containerEnv:PATH}", "TOKEN": "${localEnv:TOKEN}"},
	}`}, "sub", nil)
	assert.Equal(t, &Container{
		File: ".devcontainer.json", Image: "dev:1", Setup: []string{"first", "ls $PWD", "echo 'a b'"}, Env: map[string]string{"PATH": "/x:$PATH"},
	}, p.Container)

	for _, text := range []string{`{"dockerComposeFile": "c.yml"}`, `{"build": {"dockerfile": "../../Dockerfile"}}`, `{`} {
		p := Find(files{".devcontainer.json": text}, ".", nil)
		assert.Nil(t, p.Container, text)
		assert.Len(t, p.Notes, 1, text)
	}
}
