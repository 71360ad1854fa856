package assess

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/proofloop/proofloop/internal/declared"
	"github.com/proofloop/proofloop/internal/source"
)

// manifest is what a file says that its project needs in order to run. What it needs for development is
// mostly programs, which nothing imports.
type manifest struct {
	language source.Language
	needs    []string
	settings string // the rest of the file that may put one to use
}

var requirementsFile = regexp.MustCompile(`(^|/)requirements([/_.-](base|common|main|prod|production))?\.(txt|in)$`)

var manifestReaders = map[string]func(name, text string) (manifest, error){
	"go.mod": readGoMod, "package.json": readPackageJSON,
	"pyproject.toml": readPythonTables, "Pipfile": readPythonTables, "setup.cfg": readSetupCfg, "setup.py": readSetupPy,
}

func isManifest(name string) bool {
	return manifestReaders[path.Base(name)] != nil || strings.Contains(name, "requirements") && requirementsFile.MatchString(name)
}

func readManifest(f *file) (manifest, error) {
	if read := manifestReaders[path.Base(f.path)]; read != nil {
		return read(f.path, f.text)
	}
	if strings.Contains(f.text, "# via") { // compiled from another, with all that its packages need
		return manifest{language: source.Python}, nil
	}
	return manifest{language: source.Python, needs: requirements(strings.Split(f.text, "\n"))}, nil
}

func readGoMod(name, text string) (manifest, error) {
	m := manifest{language: source.Go}
	parsed, err := modfile.Parse(name, []byte(text), nil)
	if err != nil {
		return m, err
	}
	for _, required := range parsed.Require {
		if !required.Indirect {
			m.needs = append(m.needs, required.Mod.Path)
		}
	}
	for _, tool := range parsed.Tool {
		m.settings += tool.Path + "\n"
	}
	return m, nil
}

var describesPackage = regexp.MustCompile(`(?i)dependencies|^(name|description|keywords|overrides|resolutions|pnpm|repository|homepage|bugs)$`)

func readPackageJSON(name, text string) (manifest, error) {
	document, err := declared.Parse(name, []byte(text))
	needs, _ := document["dependencies"].(map[string]any)
	maps.DeleteFunc(document, func(key string, _ any) bool { return describesPackage.MatchString(key) })
	return manifest{source.JavaScript, slices.Sorted(maps.Keys(needs)), fmt.Sprint(document)}, err
}

func readPythonTables(name, text string) (manifest, error) {
	document, err := declared.Parse(name, []byte(text))
	var entries []string
	for _, at := range []string{"project > dependencies", "tool > poetry > dependencies", "packages"} {
		list, _ := document.Select(at)[at].([]any)
		for _, entry := range list {
			entries = append(entries, fmt.Sprint(entry))
		}
		table, _ := document.Select(at)[at].(map[string]any)
		entries = append(entries, slices.Sorted(maps.Keys(table))...)
	}
	tools, _ := document["tool"].(map[string]any)
	return manifest{source.Python, requirements(entries), fmt.Sprint(slices.Sorted(maps.Keys(tools)), document.Select("project > *scripts"), document["scripts"])}, err
}

var installRequires = regexp.MustCompile(`(?m)^install[_-]requires *[=:](.*\n?(?:[ \t].*\n?|\n)*)`)

func readSetupCfg(_, text string) (manifest, error) {
	m := manifest{language: source.Python}
	if list := installRequires.FindStringSubmatch(text); list != nil && !strings.Contains(list[1], "file:") {
		m.needs = requirements(strings.Split(list[1], "\n"))
	}
	return m, nil
}

func readSetupPy(name, text string) (manifest, error) {
	var entries []string
	for item := range source.All(source.Read(name, []byte(text)).Items) {
		if len(item.Nodes) != 3 || !strings.EqualFold(item.Nodes[0].Text, "install_requires") || !item.Nodes[2].Is("[", "(") {
			continue
		}
		for _, element := range item.Nodes[2].Items {
			if element.Nodes[0].Kind == source.String {
				entries = append(entries, element.Nodes[0].Text)
			}
		}
	}
	return manifest{language: source.Python, needs: requirements(entries)}, nil
}

// requirement is a name, then its extras, versions, markers or place. An option, a path or a URL is not one.
var requirement = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@#\\])`)

func requirements(entries []string) (names []string) {
	for _, entry := range entries {
		if m := requirement.FindStringSubmatch(entry); m != nil && m[1] != "python" && !strings.HasSuffix(m[1], ".whl") && !strings.HasSuffix(m[1], ".gz") {
			names = append(names, m[1])
		}
	}
	return names
}

func isLock(name string) bool {
	return slices.Contains([]string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"}, path.Base(name))
}

// peersIn gives the packages that, by a lock file of npm, pnpm or Yarn, others expect their user to install.
func peersIn(lock string) (peers []string) {
	outer := -1 // the indent of the list that is open
	for line := range strings.Lines(lock) {
		entry := strings.TrimLeft(line, " \t")
		key, _, _ := strings.Cut(entry, ":")
		key = strings.Trim(key, `"'`)
		switch indent := len(line) - len(entry); {
		case outer >= 0 && indent > outer:
			peers = append(peers, key)
		case strings.HasPrefix(key, "peerDependencies"):
			outer = indent
		default:
			outer = -1
		}
	}
	return peers
}

var settingsTypes = strings.Fields(`.yml .yaml .toml .ini .cfg .conf .json .jsonc .mk .sh .bash .service .dockerfile .css .scss .sass .less .html .ejs .pug .mdx .ipynb`)

// isSettings reports whether a file is of a kind that may run or load a package without an import.
func isSettings(name string) bool {
	base := strings.ToLower(path.Base(name))
	if isManifest(name) || strings.Contains(base, "lock") || base == ".pre-commit-config.yaml" || strings.HasPrefix(base, "dependabot") || strings.Contains(base, "renovate") {
		return false // these list packages, whether or not they are used
	}
	return slices.Contains(settingsTypes, path.Ext(base)) || strings.HasPrefix(base, "dockerfile") || strings.HasPrefix(base, ".") && strings.HasSuffix(base, "rc") ||
		base == "makefile" || base == "procfile" || base == "justfile"
}
