package pin

import (
	"regexp"
	"slices"
)

type kind int

const (
	runner kind = iota
	linter
	launcher
)

// tool is a program that checks run, with the places that tell it what to do.
type tool struct {
	name     string
	kind     kind
	command  *regexp.Regexp
	files    *regexp.Regexp
	sections []string       // of manifests, as patterns for declared.Document.Select
	packages *regexp.Regexp // those that make it up
}

const goTestLibraries = `github\.com/(stretchr/testify|google/go-cmp|onsi/|matryer/is|frankban/quicktest|go-quicktest|smartystreets/|alecthomas/assert)|gotest\.tools|gopkg\.in/check`

func newTool(name string, k kind, command, files, packages string, sections ...string) tool {
	return tool{
		name: name, kind: k, sections: sections,
		command:  regexp.MustCompile(`(?m)(^|[\s/;&|("'@` + "`" + `])(` + command + `)($|[\s;&|)"'])`),
		files:    regexp.MustCompile(`(^|/)(` + files + `)$`),
		packages: regexp.MustCompile(`^(` + packages + `)$`),
	}
}

var tools = []tool{
	newTool("pytest", runner, `py\.?test|tox|nox`, `\.?pytest\.(ini|toml)|\.coveragerc`, `pytest|pluggy|iniconfig`,
		"tool > pytest", "tool:pytest", "pytest", "tool > coverage", "coverage:*", "project > entry-points > pytest11", "tool > poetry > plugins > pytest11"),
	newTool("doctest", runner, `doctest|--doctest-(modules|glob\S*)`, ``, ``),
	newTool("unittest", runner, `unittest|nose2?|manage\.py test`, `unittest\.cfg`, `unittest2?`),
	newTool("go test", runner, `(go|\$\(GO\)) (-C \S+ )?test|gotestsum|ginkgo`, `go\.work`, ``),
	newTool("node --test", runner, `(node|tsx) [^;&|\n]*--test`, `node\.config\.json`, `node|assert|tsx`),
	newTool("jest", runner, `jest(\.js)?|react-scripts test`, `jest\.config\.[\w.]+|babel\.config\.\w+|\.babelrc[\w.]*|\.swcrc`,
		`jest|jest-(cli|circus|jasmine2|runner|runtime|config|environment-\w+|matcher-utils|snapshot)|@jest/[\w-]+|expect|(babel|ts)-jest|node`, "jest", "babel"),
	newTool("vitest", runner, `vitest(\.mjs)?`, `vite(st)?\.(config|workspace|projects)\.[\w.]+`, `vitest|@vitest/[\w-]+|chai|node`),
	newTool("mocha", runner, `_?mocha|ava|tape?|uvu|jasmine|c8|nyc`, `\.(mocha|tap|c8|nyc)rc[\w.]*|ava\.config\.\w+`, `mocha|chai|ava|tape?|uvu|jasmine|should|node`,
		"mocha", "ava", "tap", "c8", "nyc"),
	newTool("cargo test", runner, `cargo (\+\S+ )?(test|t|nextest)`, `\.config/nextest\.toml`, ``,
		"test", "lib > *test", "lib > harness", "package > autotests", "profile > test", "profile > dev > overflow-checks", "profile > dev > debug-assertions"),
	newTool("maven", runner, `mvnw?|gradlew?`, `mvnw|gradlew|\.mvn/.*|junit-platform\.properties`, ``),

	newTool("ruff", linter, `ruff`, `\.?ruff\.toml`, `ruff`, "tool > ruff"),
	newTool("mypy", linter, `mypy`, `\.?mypy\.ini`, `mypy`, "tool > mypy", "mypy*"),
	newTool("pyright", linter, `(based)?pyright`, `pyrightconfig\.json`, `pyright`, "tool > *pyright"),
	newTool("flake8", linter, `flake8|pyflakes|pycodestyle`, `\.flake8`, `flake8|pyflakes|pycodestyle`, "flake8", "pycodestyle", "tool > flake8"),
	newTool("pylint", linter, `pylint`, `\.?pylintrc(\.toml)?`, `pylint`, "tool > pylint", "pylint*"),
	newTool("black", linter, `black|isort`, `\.isort\.cfg`, `black|isort`, "tool > black", "tool > isort", "isort"),
	newTool("go vet", linter, `(go|\$\(GO\)) vet|gofmt|gofumpt|golangci-lint|staticcheck|revive`, `\.golangci\.\w+|staticcheck\.conf|revive\.toml|go\.work`, ``),
	newTool("eslint", linter, `eslint|biome|oxlint|standard|xo`, `eslint\.config\.\w+|\.eslint(rc[\w.]*|ignore)|biome\.jsonc?|\.oxlintrc\.json`, `eslint|xo|standard`,
		"eslintConfig", "eslintIgnore", "xo", "standard"),
	newTool("prettier", linter, `prettier`, `\.prettier(rc[\w.]*|ignore)|prettier\.config\.\w+`, `prettier`, "prettier"),
	newTool("tsc", linter, `tsc|tsd`, `[tj]sconfig[\w.-]*\.json`, `typescript`),
	newTool("clippy", linter, `cargo (\+\S+ )?(clippy|fmt)|rustfmt`, `\.?(clippy|rustfmt)\.toml`, ``, "lints", "workspace > lints"),
	newTool("shellcheck", linter, `shellcheck`, `\.?shellcheckrc`, ``),

	newTool("make", launcher, `g?make|\$\(MAKE\)`, ``, ``),
	newTool("npm", launcher, `npm|npx|yarn|pnpm|bun|npm-run-all|run-[sp]|node --run`, `\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml`, `npm|yarn|pnpm|node`, "config"),
	newTool("cargo", launcher, `cargo`, `\.cargo/config(\.toml)?|rust-toolchain(\.toml)?`, ``),
	newTool("tox", launcher, `tox|nox`, `tox\.(ini|toml)|noxfile\.py`, `tox|nox`, "tool > tox", "tox:tox", "testenv*"),
	newTool("just", launcher, `just|task|pre-commit`, `\.?[Jj]ustfile|Taskfile\.ya?ml|\.pre-commit-config\.yaml`, ``),
	newTool("hatch", launcher, `hatch|pdm|poe`, `hatch\.toml`, ``, "tool > hatch > envs", "tool > pdm > scripts", "tool > poe"),
}

// reached are the tools that apply in this tree.
func (p Pins) reached() []tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool) bool { return !p.reaches(t.name) })
}

func (p Pins) configures(name string) bool {
	return slices.ContainsFunc(tools, func(t tool) bool { return p.reaches(t.name) && t.files.MatchString(name) })
}
