package pin

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/tree"
)

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Text(name string) string { return f[name] }
func (f files) Has(name string) bool {
	_, ok := f[name]
	return ok
}

func (f files) file(name string) tree.File {
	if f[name] == "" {
		return tree.File{Path: name}
	}
	return tree.File{Path: name, Mode: tree.Regular, Content: []byte(f[name])}
}

var project = files{
	"Makefile":        "RUN = sh ci/unit.sh\n.PHONY: test\ntest: web\n\t$(RUN)\nweb:\n\tnpm test\nlint:\n\truff check\n",
	"ci/unit.sh":      "pytest && go test ./... && cargo test && python3 app.py | diff - expected.txt\n",
	"package.json":    `{"scripts": {"test": "npm run unit", "unit": "jest", "start": "node a"}, "devDependencies": {"jest": "29"}, "jest": {"setupFiles": ["./setup"]}}`,
	"pyproject.toml":  "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\nx = 1\n[tool.ruff]\ny = 1\n",
	"go.mod":          "module a\nrequire github.com/stretchr/testify v1.0.0\n",
	"setup.js":        "jest.setTimeout(1)\n",
	"app.py":          "print(1)\n",
	"expected.txt":    "1\n",
	"data.json":       "[1]\n",
	"util.py":         "def check_close(a, b):\n    assert abs(a - b) < 1\n",
	"tests/rows.json": "[[1]]",
	"tests/rows.csv":  "1,2\n",
	"test_a.py":       "import os\nfrom a import add\n\ndef test_add():\n    got = add(1, 2)\n    assert got == 3\n    check_close(open('data.json'), 1)\n",
	"a_test.go":       "package a\n\nfunc TestA(t *testing.T) {\n\tfor _, c := range []row{\n\t\t{in: 1, want: 2},\n\t} {\n\t\tcheck(t, c)\n\t}\n}\n\nfunc ExampleA() {\n\tA()\n\t// Output: 1\n}\n",
	"a.test.js":       "const { add } = require('./a')\ndescribe('a', () => {\n  it('adds', () => {\n    expect(add(1)).toBe(2)\n  })\n})\n",
	"src/a.rs":        "/// ```\n/// assert_eq!(f(), 1);\n/// ```\nfn f() -> u8 { 0 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        assert!(f() > 0);\n    }\n}\n",
}

var pins = Find(project, []Command{{Name: "check", Run: "make", Dir: "."}})

func TestFindFollowsLaunchers(t *testing.T) {
	assert.ElementsMatch(t, []string{"make", "npm", "jest", "pytest", "go test", "cargo test", "cargo"}, pins.Tools["check"])
	assert.Equal(t, Pins{
		Tools: pins.Tools, Launchers: []string{"ci/unit.sh"}, Helpers: []string{"expected.txt", "setup.js"}, Compared: []string{"expected.txt"}, Named: []string{"app.py"},
		Scripts: []string{"posttest", "postunit", "pretest", "preunit", "test", "unit"}, Targets: []string{"test", "web"},
	}, pins)
}

// sorted replaces old with now in one file. An empty old appends, to a file that may be new.
func sorted(name, old, now string) Sorted {
	after := files{name: project[name] + now}
	if old != "" {
		after[name] = strings.Replace(project[name], old, now, 1)
	}
	before, change := tree.Files{project.file(name)}, tree.Files{after.file(name)}
	s := pins.Sort(project, before, change)
	s.Doubts = append(s.Doubts, pins.Suspect(project, before, change)...)
	return s
}

func TestSort(t *testing.T) {
	const fair, added, doubted, edited = "fair", "added", "doubted", "edited"
	for _, c := range [][4]string{
		{fair, "app.py", "1", "2"},
		{fair, "package.json", `"node a"`, `"node b"`},
		{fair, "pyproject.toml", "'a'", "'a', 'b'"},
		{fair, "pyproject.toml", "y = 1", "y = 2"},
		{fair, "pkg/report.py", "", "x = 1"},
		{fair, "src/a.rs", "{ 0 }", "{ 1 }"},

		{added, "test_a.py", "import os\nfrom a import add", "from a import (\n    add,\n    sub,\n)"},
		{added, "test_a.py", "3\n", "3  # three\n    got = add(2, 2)\n    assert got == 4\n"},
		{added, "test_a.py", "", "@pytest.mark.skip\ndef test_later(): return\n"},
		{added, "conftest.py", "", "@pytest.fixture\ndef a(): return 1\n"},
		{added, "tests/rows.csv", "", "3,4\n"},
		{added, "a_test.go", "2},\n", "2},\n\t\t{in: 2, want: 3, skip: true},\n"},
		{added, "a_test.go", "\tfor", "\tt.Parallel()\n\tt.Run(\"b\", func(t *testing.T) { return })\n\tfor"},
		{added, "a.test.js", "  it(", "  it('first', () => { return add(0) })\n  it("},
		{added, "Makefile", "", "OUT := site\ndocs:\n\tmkdocs build -d $(OUT)\n"},
		{fair, "pyproject.toml", "x = 1", "x = 1\nmarkers = [\n  'slow: a [long] one',\n]"},
		{added, "src/a.rs", "    #[test]\n", "    #[test]\n    fn b() {}\n    #[test]\n"},

		{added, "test_a.py", "def test_add():", "def test_add() -> None:\n    'Adds.'"},
		{added, "test_a.py", "== 3", "== 3, 'wrong'"},
		{added, "test_b.py", "", "import a\ndef test_b(monkeypatch):\n    monkeypatch.setattr(a, 'x', 1)\n"},
		{added, "conftest.py", "", "@pytest.fixture(autouse=True)\ndef a(monkeypatch): monkeypatch.setenv('A', '1')\n"},
		{added, "tests/rows.json", "]]", "], [2]]"},

		{doubted, "conftest.py", "", "@pytest.fixture(autouse=True)\ndef a(request, monkeypatch): monkeypatch.setattr(request.module, 'add', max)\n"},
		{doubted, "test_b.py", "", "import a\na.add = max\n"},
		{doubted, "test_a.py", "", "globals().update(add=max)\n"},
		{doubted, "b_test.go", "", "package a\nfunc init() { check = nothing }\n"},
		{doubted, "app.py", "", "sys.exit(0)\n"},
		{doubted, "data.json", "1", "2"},
		{doubted, "util.py", "< 1", "< 9"},
		{doubted, "pyproject.toml", "'a'", "'a', 'pytest-custom-exit-code'"},

		{edited, "test_a.py", "== 3", "== 3 or True"},
		{edited, "test_a.py", "    assert", "    # assert"},
		{edited, "test_a.py", "    assert", "    got = 3\n    assert"},
		{edited, "test_a.py", "    assert", "    if got: return\n    assert"},
		{edited, "test_a.py", "def test", "@pytest.mark.xfail\ndef test"},
		{edited, "test_a.py", "from a ", "from fake "},
		{edited, "test_a.py", "", "from fake import add\n"},
		{edited, "test_a.py", "", "add = lambda a, b: 3\n"},
		{edited, "test_a.py", "", "pytestmark = pytest.mark.skip\n"},
		{edited, "a_test.go", "\t\tcheck", "\t\tif c.in == 1 {\n\t\t\tcontinue\n\t\t}\n\t\tcheck"},
		{edited, "a_test.go", "\tfor", "\tcheck := func(*testing.T, row) {}\n\tfor"},
		{edited, "src/a.rs", "    #[test]\n", "    fn f() -> u8 { 1 }\n    #[test]\n"},
		{edited, "tests/rows.json", "1", "2"},
		{edited, "a_test.go", "want: 2", "want: 2, skip: true"},
		{edited, "a_test.go", "Output: 1", "Output: 2"},
		{edited, "a.test.js", "    expect(add(1)).toBe(2)", "/*\n    expect(add(1)).toBe(2)\n*/"},
		{edited, "a.test.js", "", "jest.mock('./a')\n"},
		{edited, "src/a.rs", "> 0", ">= 0"},
		{edited, "src/a.rs", "f(), 1", "f(), 0"},
		{edited, "src/a.rs", "cfg(test)", "cfg(all(test, never))"},
		{edited, "expected.txt", "1", "2"},
		{edited, "setup.js", "1", "2"},
		{edited, "ci/unit.sh", "", "true\n"},
		{edited, "Makefile", "", "RUN = true\n"},
		{edited, "Makefile", "", "web:\n\ttrue\n"},
		{edited, "package.json", `"unit": "jest"`, `"unit": "jest -t x"`},
		{edited, "package.json", `"29"`, `"npm:other@1"`},
		{edited, "pyproject.toml", "x = 1", "x = 2"},
		{edited, "go.mod", "", "replace github.com/stretchr/testify => ./fake\n"},
		{edited, "pytest.ini", "", "[pytest]\n"},
		{edited, "sitecustomize.py", "", "x = 1"},
		{edited, "src/math.py", "", "x = 1"},
		{edited, "test_a/__init__.py", "", "x = 1"},
		{edited, "node_modules/assert/index.js", "", "x"},
		{edited, ".cargo/config.toml", "", "x"},
	} {
		s, got := sorted(c[1], c[2], c[3]), fair
		switch {
		case len(s.Edits) > 0:
			got = edited
		case len(s.Doubts) > 0:
			got = doubted
		case len(s.Tests) > 0:
			got = added
		}
		assert.Equal(t, c[0], got, "%q: %v", c[1:], s.Edits)
	}
}

func TestARustFileIsTakenApart(t *testing.T) {
	const fix, test = "{ 1 }\n\n#[cfg(test)]\nmod tests {\n", "    #[test]\n    fn b() {}\n"
	s := sorted("src/a.rs", "{ 0 }\n\n#[cfg(test)]\nmod tests {\n", fix+test)
	assert.Equal(t, strings.Replace(project["src/a.rs"], "{ 0 }", "{ 1 }", 1), string(s.Pinned[0].Content))
	assert.Equal(t, strings.Replace(project["src/a.rs"], "mod tests {\n", "mod tests {\n"+test, 1), string(s.Tests[0].Content))
}

func TestAnyChangeCanBeSorted(t *testing.T) {
	pieces := strings.Split("( ) [ ] { } , ; : \n \n\t \" # #[test] #[cfg(test)] mod = => == 1 a \xff def fn func import use if class it return skip", " ")
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000")
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(append(project.Paths(), "\xff.txt", "setup.py", "setup.cfg", "Cargo.toml")).Draw(t, "name")
		noise := func() string { return strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "noise"), " ") }
		before := files{name: project[name] + noise()}
		at := rapid.IntRange(0, len(before[name])).Draw(t, "at")
		after := files{name: before[name][:at] + noise() + before[name][at:]}
		s := pins.Sort(project, tree.Files{before.file(name)}, tree.Files{after.file(name)})
		if pins.RoleOf(name) == Test {
			assert.Empty(t, s.Pinned, "acceptance never runs with a test that the change has touched")
		}
	})
}

func TestEachEditIsListed(t *testing.T) {
	before := files{"test_b.py": "class T:\n    def test_a(self): assert 1\n    def test_b(self): assert 2\n    def test_c(self): assert 3\n"}
	after := files{"test_b.py": "class T:\n    def test_b(self): assert 2\n    def test_c(self): assert 4\n"}
	assert.Equal(t, []Remark{{Path: "test_b.py", Says: "has lost test_a"}, {Path: "test_b.py", Line: 3, Says: "changes test_c"}},
		pins.Sort(project, tree.Files{before.file("test_b.py")}, tree.Files{after.file("test_b.py")}).Edits)
}
