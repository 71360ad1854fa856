package assess

import (
	"errors"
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
	language source.Language // empty: the file does not say what is needed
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
	if strings.Contains(f.text, "# via") || len(secondHand.FindAllString(f.text, 2)) == 2 {
		return manifest{}, errFrozen
	}
	return manifest{language: source.Python, needs: requirements(strings.Split(f.text, "\n"))}, nil
}

// secondHand matches the pin of a package that hardly anybody asks for. Two are the sign of `pip freeze`.
var secondHand = regexp.MustCompile(`(?im)^(asgiref|certifi|charset.normalizer|idna|itsdangerous|markupsafe|pycparser|pydantic.core|sniffio|soupsieve|sqlparse|urllib3|zipp)==`)

var errFrozen = errors.New("it also pins what its packages need")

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
	m := manifest{needs: requirements(entries), settings: fmt.Sprint(slices.Sorted(maps.Keys(tools)), document.Select("project > *scripts"), document["scripts"])}
	if len(entries) > 0 || document["project"] != nil && !strings.Contains(fmt.Sprint(document.Select("project > dynamic")), "dependencies") {
		m.language = source.Python
	}
	return m, err
}

var installRequires = regexp.MustCompile(`(?m)^install[_-]requires *[=:](.*\n?(?:[ \t].*\n?|\n)*)`)

func readSetupCfg(_, text string) (m manifest, _ error) {
	if list := installRequires.FindStringSubmatch(text); list != nil && !strings.Contains(list[1], "file:") {
		m.language, m.needs = source.Python, requirements(strings.Split(list[1], "\n"))
	}
	return m, nil
}

func readSetupPy(name, text string) (m manifest, _ error) {
	for item := range source.All(source.Read(name, []byte(text)).Items) {
		if len(item.Nodes) != 3 || !strings.EqualFold(item.Nodes[0].Text, "install_requires") || !item.Nodes[2].Is("[", "(") {
			continue
		}
		for _, element := range item.Nodes[2].Items {
			if element.Nodes[0].Kind == source.String {
				m.language, m.needs = source.Python, append(m.needs, requirements([]string{element.Nodes[0].Text})...)
			}
		}
	}
	return m, nil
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
