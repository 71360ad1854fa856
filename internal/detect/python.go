package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pelletier/go-toml/v2"

	"github.com/proofloop/proofloop/internal/egress"
)

const (
	// localPython is the default image's.
	localPython = "3.11"
	// venv is outside the tree, where no tool that walks the tree meets it, and any user can make it.
	venv = "/var/tmp/venv"
	pip  = "pip install --quiet --disable-pip-version-check "
	// requirementFiles are those of a project and of its tests.
	requirementFiles = "{requirements.txt,requirements[-_.]{dev,test,tests}.txt,{dev,test,tests}[-_]requirements.txt," +
		"requirements/{base,dev,test,tests}.txt,{test,tests}/requirements.txt}"
)

var python = ecosystem{
	files:   []string{"pyproject.toml", "setup.py", "requirements.txt", "requirements-dev.txt", "requirements/base.txt", "Pipfile"},
	tools:   programs(`python[\d.]*|pytest|pip3?|pipenv|uv|poetry|tox`),
	egress:  []egress.Host{"pypi.org", "files.pythonhosted.org"},
	mirrors: []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "UV_INDEX_URL"},
	suite: func(f folder) string {
		if (f.dir == "." || f.has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")) && len(f.matching("**/{test_*,*_test}.py")) > 0 {
			return "python3 -m pytest -q --continue-on-collection-errors"
		}
		return ""
	},
	read: readPython,
}

type pyproject struct {
	BuildSystem map[string]any `toml:"build-system"`
	Project     struct {
		Python       string `toml:"requires-python"`
		Dependencies []string
		Dynamic      []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct{ Poetry map[string]any }
}

var (
	minorVersion = regexp.MustCompile(`^3\.\d+`)
	// testExtras are the usual names for what a project's tests need. The first that it has is taken.
	testExtras    = []string{"test", "tests", "testing", "dev"}
	patchLevel    = regexp.MustCompile(`~=\s*(\d+\.\d+\.\d+)`)
	localFolder   = regexp.MustCompile(`(?m)^\s*(?:file:)?(\.[\w./-]*|[\w-]+/[\w./-]*)(?:\[.*\])?\s*(?:#.*)?$`)
	setupRequires = regexp.MustCompile(`(install|tests|extras)_require`)
)

func readPython(f folder) (Project, error) {
	var project pyproject
	err := toml.Unmarshal([]byte(f.text("pyproject.toml")), &project)
	version, fit := choose(asSemver(project.Project.Python), localPython, "3.13", "3.12", "3.11", "3.14", "3.10", "3.9")
	if pinned := minorVersion.FindString(f.text(".python-version")); pinned != "" {
		if version = pinned; pinned != localPython {
			fit = OtherVersion
		}
	}
	files, install := installPython(f, project)
	p := Project{Image: "python:" + version, Default: fit, From: files}
	p.Env = map[string]string{"VIRTUAL_ENV": venv, "PATH": venv + "/bin:$PATH"}
	if f.has("uv.lock") {
		p.Env["UV_PROJECT_ENVIRONMENT"], p.Env["UV_NO_SYNC"] = venv, "1"
	}
	p.Setup = slices.Concat([]string{"python3 -m venv " + venv}, install, []string{pip + "pytest"})
	p.Spare = len(install) == 0
	return p, err
}

// asSemver puts Python's operators in semver's terms.
func asSemver(constraint string) string {
	return strings.NewReplacer("~=", "^", "==", "=").Replace(patchLevel.ReplaceAllString(constraint, "~$1"))
}

// installPython gives the commands that fetch what the project declares, and the files that they read.
func installPython(f folder, project pyproject) (files, commands []string) {
	switch {
	case f.has("uv.lock"):
		return []string{"uv.lock"}, []string{pip + "uv", "uv sync --frozen --inexact --no-python-downloads" + flagged(" --extra ", firstOf(project.Project.Extras)...) +
			flagged(" --group ", firstOf(project.Groups)...)}
	case f.has("poetry.lock"), project.Tool.Poetry["dependencies"] != nil:
		// In an environment of its own, since it would downgrade what it runs on.
		return []string{"poetry.lock"}, []string{
			"python3 -m venv " + venv + "-poetry", venv + "-poetry/bin/" + pip + "poetry", venv + "-poetry/bin/poetry install --no-interaction",
			"ln -s " + venv + "-poetry/bin/poetry " + venv + "/bin",
		}
	case f.has("Pipfile"):
		return []string{"Pipfile.lock"}, []string{pip + "pipenv", "pipenv install --dev"}
	}

	files = f.matching(requirementFiles)
	var wanted []string
	for _, group := range firstOf(project.Groups) {
		wanted = groupMembers(project.Groups, group, 0)
	}
	extras := firstOf(project.Project.Extras)
	needsAny := len(files)+len(wanted)+len(extras)+len(project.Project.Dependencies) > 0 ||
		slices.Contains(project.Project.Dynamic, "dependencies") || setupRequires.MatchString(f.text("setup.py")+f.text("setup.cfg"))
	if len(files) > 0 {
		commands = append(commands, strings.TrimSpace(pip)+flagged(" -r ", files...))
	}
	// pip would install a copy of a folder of the tree, in which checks would see no change.
	for _, file := range files {
		for _, m := range localFolder.FindAllStringSubmatch(f.text(file), -1) {
			if f.has(path.Join(m[1], "pyproject.toml"), path.Join(m[1], "setup.py")) {
				commands = append(commands, pip+"--no-deps --editable "+shellescape.Quote(m[1]))
				if leftover := path.Join(m[1], "build"); len(f.matching(leftover+"/**")) == 0 {
					commands = append(commands, "rm -rf "+shellescape.Quote("./"+leftover))
				}
			}
		}
	}
	switch packaged := project.BuildSystem != nil || f.has("setup.py"); {
	case packaged && (needsAny || len(f.matching("src/**/*.py")) > 0):
		// Editable, so that checks import the tree under test and not a copy of the base.
		if f.has("setup.py") && len(extras) == 0 {
			extras = []string{"test", "tests", "testing"} // pip passes over those that it lacks
		}
		commands = append(commands, pip+"--editable "+shellescape.Quote(strings.TrimSuffix(".["+strings.Join(extras, ",")+"]", "[]")))
	case !packaged:
		wanted = append(wanted, project.Project.Dependencies...)
		for _, extra := range extras {
			wanted = append(wanted, project.Project.Extras[extra]...)
		}
	}
	if len(wanted) > 0 {
		commands = append(commands, pip+"--"+flagged(" ", wanted...))
	}
	return files, commands
}

// firstOf gives the first of testExtras that is a key, if any is.
func firstOf[V any](named map[string]V) []string {
	for _, name := range testExtras {
		if _, ok := named[name]; ok {
			return []string{name}
		}
	}
	return nil
}

func groupMembers(groups map[string][]any, name string, depth int) (members []string) {
	for _, item := range groups[name] {
		switch item := item.(type) {
		case string:
			members = append(members, item)
		case map[string]any:
			if included, _ := item["include-group"].(string); depth < 3 {
				members = append(members, groupMembers(groups, included, depth+1)...)
			}
		}
	}
	return members
}

func flagged(flag string, values ...string) (words string) {
	for _, value := range values {
		words += flag + shellescape.Quote(value)
	}
	return words
}
