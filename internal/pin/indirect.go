package pin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

var (
	// pythonModules are those that a runner imports, or that a test trusts to compare with.
	pythonModules = strings.Fields(`pytest _pytest py pluggy iniconfig packaging pygments unittest doctest hypothesis coverage mock nose numpy
		mypy ruff flake8 pylint pyflakes black tox argparse ast asyncio base64 bisect calendar cmath collections configparser contextlib copy csv
		dataclasses datetime decimal difflib enum fnmatch fractions functools glob hashlib heapq importlib inspect io itertools json linecache logging
		math numbers operator os pathlib pdb pickle platform pprint random re runpy shlex shutil signal statistics string struct subprocess
		tempfile textwrap threading time tokenize tomllib traceback types typing uuid warnings weakref xml`)
	pythonModule = regexp.MustCompile(`^(?:(.*)/)??(\w+)(?:\.py|/__init__\.py|/__main__\.py|(?:\.[\w-]+)?\.so)$`)
	programNames = strings.Fields(`go node npm npx python python3 pytest jest vitest mocha cargo make sh bash`)
	moduleSuffix = regexp.MustCompile(`(/__init__\.py|/index\.[cm]?[jt]s|/mod\.rs|\.(py|[cm]?[jt]s|rs))$`)
)

// shadowed says what a new file would be found in place of, if anything.
func (s *sorter) shadowed(name string) string {
	if m := pythonModule.FindStringSubmatch(name); m != nil && slices.Contains(pythonModules, m[2]) && s.onPythonPath(path.Clean(m[1])) &&
		!s.base.Has(path.Join(m[1], m[2], "__init__.py")) && !s.base.Has(path.Join(m[1], m[2]+".py")) {
		return "the module " + m[2]
	}
	if dir := path.Base(path.Dir(name)); slices.Contains(programNames, path.Base(name)) && slices.Contains([]string{".", "bin", ".bin"}, dir) {
		return "the program " + path.Base(name)
	}
	if slices.Contains(s.Targets, name) && checkName.MatchString(path.Base(name)) {
		return "a target of make"
	}
	if stem := moduleSuffix.ReplaceAllString(name, ""); stem != name {
		for _, suffix := range []string{".py", ".js", ".ts", ".cjs", ".mjs", ".json", "/__init__.py", "/index.js", "/index.ts"} {
			other := stem + suffix
			if s.base.Has(other) && s.RoleOf(other) == Test && (path.Ext(other) == ".py") == (path.Ext(name) == ".py") && !strings.Contains(path.Base(stem), ".") {
				return other
			}
		}
	}
	return ""
}

// onPythonPath reports whether imports are likely to be looked for in a folder.
func (s *sorter) onPythonPath(dir string) bool {
	if s.base.Has(path.Join(dir, "__init__.py")) {
		return false
	}
	return slices.Contains([]string{".", "src", "lib", "test", "tests"}, path.Base(dir)) ||
		slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "pytest.ini", "conftest.py"}, func(marker string) bool { return s.base.Has(path.Join(dir, marker)) })
}

// Suspect finds the changes to files that are taken to be checked, but may be doing the checking. It can
// read the whole base, so it is apart from Sort.
func (p Pins) Suspect(base Tree, before, change tree.Files) []Remark {
	s := &sorter{Pins: p, base: base}
	for i, after := range change {
		switch name := after.Path; {
		case before[i].Mode == tree.Removed, p.RoleOf(name) != Subject:
		case slices.Contains(p.Compared, name):
			s.doubt(name, 0, "was changed, and a check compares with it")
		case slices.Contains(p.Named, name):
			s.script(before[i], after)
		case source.LanguageOf(name) != "":
			s.helper(before[i], after)
		case !fixtureName.MatchString(name) && s.onlyTestsRead(name): // it is theirs, or the very thing that they check
			s.doubt(name, 0, "was changed, and only tests read it")
		}
	}
	return s.Doubts
}

// mentions reports whether tests name a thing, and whether other code does.
func (s *sorter) mentions(thing *regexp.Regexp, except string) (inTests, inCode bool) {
	for _, name := range s.base.Paths() {
		if source.LanguageOf(name) == "" || name == except {
			continue
		}
		code := s.base.Text(name)
		if at := thing.FindStringIndex(code); at != nil {
			test := s.RoleOf(name) == Test || strings.Contains(code[:at[0]], "#[cfg(test)]")
			inTests, inCode = inTests || test, inCode || !test
		}
	}
	return inTests, inCode
}

var dataFile = regexp.MustCompile(`\.(jsonl?|ya?ml|toml|[ct]sv|txt|xml|out|dat|bin|html|sql|pkl)$`)

func (s *sorter) onlyTestsRead(name string) bool {
	if !dataFile.MatchString(name) || prose.MatchString(name) {
		return false
	}
	inTests, inCode := s.mentions(regexp.MustCompile(`["'/`+"`]"+text.Pattern(path.Base(name))), "")
	return inTests && !inCode
}

var (
	judgeName = regexp.MustCompile(`(?i)^_?(assert|check|expect|verify|require|ensure|must|should)`)
	judgement = regexp.MustCompile(`^(assert\b|raise AssertionError|(assert|require)\.\w+\(|(self|t|tb)\.(assert|fail|Error|Fatal|Fail)\w*\(|expect\()`)
)

// helper looks for assertions that tests leave to a function in a file with no test's name.
func (s *sorter) helper(before, after tree.File) {
	now := map[string]source.Function{}
	for f := range source.Functions(source.Read(after.Path, after.Content).Items) {
		now[f.Name] = f
	}
	for f := range source.Functions(source.Read(before.Path, before.Content).Items) {
		judges := slices.ContainsFunc(slices.Collect(source.Statements(f.Body)), func(i source.Item) bool { return judgement.MatchString(i.Code()) })
		if !judges || now[f.Name].Name != "" && now[f.Name].String() == f.String() || !judgeName.MatchString(f.Name) && !f.Has("testing") {
			continue
		}
		if inTests, inCode := s.mentions(regexp.MustCompile(`\b`+text.Pattern(f.Name)+`\(`), after.Path); inTests && !inCode {
			s.doubt(after.Path, now[f.Name].Line, "changed %s, which asserts on behalf of tests", f.Name)
			return
		}
	}
}
