package assess

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// role is what a file is to its project. Where two apply, the later holds.
type role int

const (
	product role = iota // what is ranked, and judged for debt
	tooling             // a script that helps to make the product, unless there is little else
	support             // examples, documentation, settings, migrations
	test
	fixture // this and the rest are in no figure
	generated
	vendored
)

var (
	// folders give a role at any depth.
	folders = invert(map[role]string{
		support:   "alembic .storybook storybook",
		test:      "test tests __tests__ __mocks__ e2e cypress testutil testutils",
		fixture:   "testdata test_data fixtures __fixtures__ __snapshots__",
		generated: "generated __generated__ .next .nuxt",
		vendored:  "vendor _vendor vendored third_party third-party thirdparty 3rdparty " + strings.Join(installations, " "),
	})
	// topFolders give one only at the top of a project: deeper, they are as likely a part of it.
	topFolders = invert(map[role]string{
		tooling: "script scripts tools tooling hack hacking ci build packaging setup",
		support: "doc docs example examples _examples sample samples demo demos playground playgrounds bench benches benchmark benchmarks benchmarking benchsuite",
		test:    "spec testing",
	})
	installations = []string{"node_modules", "bower_components", "site-packages", ".venv", "venv", ".tox", ".yarn", "Godeps", "Pods"}

	// names give a role by a file's own name.
	names = map[role]*regexp.Regexp{
		support: regexp.MustCompile(`^(\..*|.*\.(config|conf|stories)\.\w+|.*\.d\.[cm]?ts|.*\.pyi|(manage|runtests|noxfile|[aw]sgi)\.py|(?i:gruntfile|gulpfile)\.\w+|webpack\..*|build\.rs|gradlew|mvnw)$`),
		test: regexp.MustCompile(`^(.*_test\.\w+|test_.*\.(py|sh|c|cc|cpp|rb|js)|tests?\.(py|rs|[cm]?[jt]s)|test-.*\.[cm]?[jt]s|conftest\.py|.*[._-](test|spec|cy)\.([cm]?[jt]sx?|rb)` +
			`|.+Tests?\.(java|kt|cs|php|swift|scala)|(setupTests|(jest|vitest)[.-]setup)\.\w+)$`),
		generated: regexp.MustCompile(`^(.*([.-](min|bundle)\.js|\.pb\.\w+|_pb2(_grpc)?\.pyi?|\.(gen|generated)\.\w+)|\.pnp\..*)$`),
		vendored:  regexp.MustCompile(`^(jquery|bootstrap|modernizr)([.-](ui|slim|bundle|custom|[\d.]+))*\.js$`),
	}
)

func installed(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return slices.Contains(installations, dir) }) ||
		strings.HasPrefix(name, "vendor/")
}

// marks are what .gitattributes says of a file, which overrules any guess.
type marks struct{ vendored, generated map[string]bool }

// allows reports whether a file may be taken for what it seems.
func (m marks) allows(name string, r role) bool {
	is, said := m.vendored[name]
	if r == generated {
		is, said = m.generated[name]
	}
	return r < generated || is || !said
}

// layout gives files their roles, by where they lie.
type layout struct {
	folder string
	tops   map[string]bool // of projects
	sites  map[string]bool // of documentation, whatever they are called
	typed  map[string]bool // the files of TypeScript, less their extensions
	said   marks
}

func newLayout(paths []string, folder string, said marks) layout {
	l := layout{folder, map[string]bool{".": true, folder: true}, map[string]bool{}, map[string]bool{}, said}
	for _, name := range paths {
		if slices.Contains([]string{"go.mod", "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml", "Gemfile"}, path.Base(name)) {
			l.tops[path.Dir(name)] = true
		} else if stem(name) == "docusaurus.config" {
			l.sites[path.Dir(name)] = true
		} else if source, is := strings.CutSuffix(name, ".ts"); is {
			l.typed[source] = true
		}
	}
	return l
}

// roleOf takes no notice of the folders above the one that is assessed, so that an example can be.
func (l layout) roleOf(name string) (r role) {
	switch {
	case l.said.vendored[name]:
		return vendored
	case l.said.generated[name]:
		return generated
	}
	take := func(seems role) {
		if l.said.allows(name, seems) {
			r = max(r, seems)
		}
	}
	language := languageOf(name)
	if compiled, is := strings.CutSuffix(name, ".js"); is && l.typed[compiled] {
		take(generated)
	}
	for dir := path.Dir(name); dir != "." && dir != l.folder; dir = path.Dir(dir) {
		base := path.Base(dir)
		take(max(folders[base], folders[strings.ToLower(base)]))
		switch {
		case base == "dist" && language == "JavaScript":
			take(generated)
		case strings.HasSuffix(base, ".Tests"):
			take(test)
		case l.sites[dir], strings.HasSuffix(base, "migrations"):
			take(support)
		case !l.tops[path.Dir(dir)] && language == "Go" && slices.Contains([]string{"example", "examples", "testing"}, base):
			take(support)
		case !l.tops[path.Dir(dir)]:
		case strings.HasPrefix(base, "."):
			take(support)
		case base != "spec" || language != "Go":
			take(topFolders[strings.ToLower(base)])
		}
	}
	for seems, pattern := range names {
		if (language != "" || path.Ext(name) == "") && seems > r && pattern.MatchString(path.Base(name)) {
			take(seems)
		}
	}
	return r
}

var (
	// preamble is the comments that come before any code.
	preamble = regexp.MustCompile(`^(\s+|(//|#|--|package |<\?php|.use strict).*|(?s:/\*.*?(\*/|$)|""".*?("""|$)))*`)
	// stamp is what a generator writes there.
	stamp = regexp.MustCompile(`(?im)^\s*(//|#|/?\*+|--|""").*(@generated\b|\bgenerated\b.*\bdo not (edit|modify)|\bdo not (edit|modify)\b.*\bgenerated\b` +
		`|\b(file|code) (is|was|has been) (auto(matically)?[- ]?)?generated\b)|^(//|#|/?\*+|\s\*)\W*(?-i:Auto(matically)?[- ]?[Gg]enerated|AUTO[- ]?GENERATED|Generated (by|from))\b`)
	// banner is what a released library keeps at its top, with its version.
	banner = regexp.MustCompile(`^\s*/\*(!|\*?\s[^/]*@license)[^/]*\sv?\d+\.\d+\.\d+`)
)

// review gives a source file the role that its text shows.
func (m marks) review(f *file, text string) role {
	const longestLine = 300 // on average; nobody writes so
	head, seems := text[:min(len(text), 1500)], f.role
	switch {
	case f.language == "JavaScript" && banner.MatchString(head):
		seems = vendored
	case strings.Contains(strings.ToLower(head), "generated") && stamp.MatchString(preamble.FindString(head)),
		strings.HasPrefix(head, "/******/"), strings.HasPrefix(head, `(window["webpackJsonp`),
		len(text) > 10*longestLine && len(text) > longestLine*f.lines:
		seems = generated
	case f.language == "Go" && strings.Contains(head, "go:build ignore"):
		seems = support
	}
	if !m.allows(f.path, seems) {
		return f.role
	}
	return max(f.role, seems)
}
