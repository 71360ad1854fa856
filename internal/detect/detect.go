// Package detect reads a repo's own files for what its checks need: an image, set-up commands, the
// hosts that those reach, and the test suite. An ecosystem is a file, and a line in ecosystems.
//
// It is pure, and only ever proposes: whatever a contract says stands.
package detect

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/Masterminds/semver/v3"

	"github.com/proofloop/proofloop/internal/egress"
)

// Project is what was detected.
type Project struct {
	Dir   string   // where an ecosystem's commands run, from its folder
	From  []string // the files that decided
	Image string   // the ecosystem's official one; empty: none was found
	// Default says whether proofloop's default image would do: it has the tools, and they are new enough.
	Default Fit
	Mixed   bool // it has several ecosystems, which only the default image has together
	Recipe
	Spare     bool       // the recipe only fetches what the default image has already
	Container *Container // the repo's devcontainer
	Notes     []string
}

// Fit is how well the default image suits a project.
type Fit int

// The fits, from worst to best.
const (
	Lacks Fit = iota
	OtherVersion
	Fits
)

// Recipe is a set-up.
type Recipe struct {
	Setup  []string
	Egress []egress.Host
	Env    map[string]string // for every phase
	// Mirrors are the variables by which a user points the ecosystem's tools at another registry.
	Mirrors []string
}

// ecosystem is one language's way to declare and fetch dependencies.
type ecosystem struct {
	files   []string       // any one of them makes a folder a project
	tools   *regexp.Regexp // finds its programs in a command
	egress  []egress.Host
	mirrors []string
	read    func(folder) (Project, error)
	suite   func(folder) string
}

// ecosystems are in order of precedence.
var ecosystems = []ecosystem{golang, rust, node, python, maven}

func programs(names string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s/;&|(])(` + names + `)($|[\s;&|)])`)
}

var testTarget = regexp.MustCompile(`(?m)^test *:([^=]|$)`)

// Suite finds the tests of the nearest project at or above dir.
func Suite(t Tree, dir string) (run, in string) {
	for f := range upward(t, dir) {
		for _, e := range ecosystems {
			if run := e.suite(f); run != "" {
				return run, f.dir
			}
		}
		if testTarget.MatchString(f.text("Makefile")) {
			return "make test", f.dir
		}
	}
	return "", "."
}

// Find describes the project that commands need, when they run in dir. Where a folder belongs to
// several ecosystems, those are chosen whose programs the commands name, or else the first.
func Find(t Tree, dir string, commands []string) Project {
	p, taken := Project{Default: Fits}, map[int]bool{}
	for _, command := range commands {
		for i, e := range ecosystems {
			if !taken[i] && e.tools.MatchString(command) {
				taken[i] = true
				p.add(e, nearest(t, dir, e))
			}
		}
	}
	for f := range upward(t, dir) {
		if i := slices.IndexFunc(ecosystems, func(e ecosystem) bool { return f.has(e.files...) }); i >= 0 && p.Image == "" {
			p.add(ecosystems[i], f)
		}
	}
	var err error
	if p.Container, err = findContainer(t, dir); err != nil {
		p.Notes = append(p.Notes, "the devcontainer is not used: "+err.Error())
	}
	return p
}

// nearest is the folder that has the ecosystem's files, or else the root.
func nearest(t Tree, dir string, e ecosystem) (f folder) {
	for f = range upward(t, dir) {
		if f.has(e.files...) {
			break
		}
	}
	return f
}

// add takes in an ecosystem. The first gives the official image, so a second is set up only where
// the default image would do for both.
func (p *Project) add(e ecosystem, f folder) {
	manifest := f.first(e.files...)
	found, err := e.read(f)
	if err != nil { // which may be the very thing to repair
		p.Notes = append(p.Notes, fmt.Sprintf("%s could not be read: %v", path.Join(f.dir, manifest), err))
	}
	if p.Image != "" && min(p.Default, found.Default) != Fits {
		p.Notes = append(p.Notes, fmt.Sprintf("the checks also seem to need what is in %s: name an image that has both", found.Image))
		return
	}
	if spare := found.Spare || len(found.Setup) == 0; p.Image == "" {
		p.Image, p.Default, p.Spare, p.Env = found.Image, found.Default, spare, map[string]string{}
	} else {
		p.Mixed, p.Spare = true, p.Spare && spare
	}
	for _, name := range append([]string{manifest}, found.From...) {
		if name := path.Join(f.dir, name); f.tree.Has(name) && !slices.Contains(p.From, name) {
			p.From = append(p.From, name)
		}
	}
	for _, command := range found.Setup {
		p.Setup = append(p.Setup, In(path.Join(f.dir, found.Dir), command))
	}
	maps.Copy(p.Env, found.Env)
	p.Egress, p.Mirrors = append(p.Egress, e.egress...), append(p.Mirrors, e.mirrors...)
}

// In makes a command that starts in the tree's root run in dir.
func In(dir, command string) string {
	if dir == "." {
		return command
	}
	return "cd " + shellescape.Quote("./"+dir) + " && " + command
}

// Reached gives the usual hosts and mirror variables of the programs that commands name.
func Reached(commands []string) (r Recipe) {
	for _, e := range append(slices.Clone(ecosystems), systemPackages...) {
		if slices.ContainsFunc(commands, e.tools.MatchString) {
			r.Egress, r.Mirrors = append(r.Egress, e.egress...), append(r.Mirrors, e.mirrors...)
		}
	}
	return r
}

var systemPackages = []ecosystem{
	{tools: programs("apt|apt-get"), egress: []egress.Host{"deb.debian.org", "security.debian.org", "archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com"}},
	{tools: programs("apk"), egress: []egress.Host{"dl-cdn.alpinelinux.org"}},
}

// lockFile matches the files that say what a project depends on.
var lockFile = regexp.MustCompile(`(?i)(^|/)(go\.(mod|sum|work|work\.sum)|package\.json|(package-lock|npm-shrinkwrap)\.json|pnpm-(lock|workspace)\.yaml` +
	`|[^/]*\.lock[bf]?|\.npmrc|\.yarnrc(\.yml)?|pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*(requirements|constraints)[^/]*(/[^/]*)?\.(txt|in)|pylock[^/]*\.toml` +
	`|environment\.ya?ml|Cargo\.toml|rust-toolchain(\.toml)?|pom\.xml|[^/]*\.gradle(\.kts)?|[^/]*\.lockfile|Gemfile|composer\.json|mix\.exs|[^/]*\.csproj)$`)

// IsLockFile reports whether a change to this file calls for a new set-up.
func IsLockFile(name string) bool { return lockFile.MatchString(name) }

// choose picks from versions, which are in order of preference, the first that a constraint allows.
// The default image has the version called local. A constraint that cannot be read allows all.
func choose(constraint, local string, versions ...string) (version string, fit Fit) {
	allowed, err := semver.NewConstraint(constraint)
	allows := func(version string) bool {
		return err != nil || slices.ContainsFunc([]string{"", ".99"}, func(rest string) bool { return allowed.Check(semver.MustParse(version + rest)) })
	}
	if fit = OtherVersion; allows(local) {
		fit = Fits
	}
	return versions[max(0, slices.IndexFunc(versions, allows))], fit
}
