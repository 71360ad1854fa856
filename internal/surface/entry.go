package surface

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/mod/modfile"

	"github.com/proofloop/proofloop/internal/declared"
)

// EntryPoint is a program that the tree has.
type EntryPoint struct {
	Name string
	Run  string // a shell command that starts it from the tree's root, to which arguments can be added
	File string
}

var (
	goMain     = regexp.MustCompile(`(?ms)^package main\b.*^func main\(\)`)
	pythonMain = regexp.MustCompile(`(?m)^if +__name__ *== *["']__main__["'] *:`)
	entryCall  = regexp.MustCompile(`^([\w.]+) *: *([\w.]+)`)
	// consoleScript is one in setup.py or setup.cfg.
	consoleScript = regexp.MustCompile(`(?m)(?:^\s+|["'])([\w.-]+) *= *([\w.]+:[\w.]+)`)
)

// EntryPoints lists a tree's programs: Go's main packages, Python's scripts and console scripts, and the bins of package.json.
func EntryPoints(t Tree) (found []EntryPoint) {
	for _, name := range t.Paths() {
		text, dir := t.Text(name), path.Dir(name)
		switch base := path.Base(name); {
		case text == "" || !IsProduct(name):
		case path.Ext(name) == ".go" && strings.Contains(text, "func main()") && goMain.MatchString(text) && !strings.Contains(text, "//go:build ignore"):
			found = append(found, goProgram(t, name))
		case base == "package.json":
			found = append(found, bins(t, name)...)
		case base == "pyproject.toml", base == "setup.py", base == "setup.cfg":
			found = append(found, consoleScripts(t, name)...)
		case base == "__main__.py" && dir != ".":
			root, module := importPath(t, dir)
			found = append(found, EntryPoint{path.Base(dir), python(root, "-m", module), name})
		case path.Ext(name) == ".py" && strings.Contains(text, "__main__") && pythonMain.MatchString(text):
			run := python(".", name)
			if root, module := importPath(t, stem(name)); strings.Contains(module, ".") {
				run = python(root, "-m", module)
			}
			found = append(found, EntryPoint{path.Base(stem(name)), run, name})
		case strings.HasPrefix(text, "#!") && slices.Contains([]string{"", ".js", ".mjs", ".cjs", ".py"}, path.Ext(name)):
			if program := interpreterOf(text); program != "" {
				run := shellescape.QuoteCommand([]string{strings.Replace(program, "python", "python3", 1), asArgument(name)})
				found = append(found, EntryPoint{strings.TrimSuffix(base, path.Ext(base)), run, name})
			}
		}
	}
	// A file that a manifest gives a name is listed by that name alone.
	named := map[string]bool{}
	for _, e := range found {
		named[e.File] = named[e.File] || e.Name != strings.TrimSuffix(path.Base(e.File), path.Ext(e.File))
	}
	found = slices.DeleteFunc(found, func(e EntryPoint) bool {
		return named[e.File] && e.Name == strings.TrimSuffix(path.Base(e.File), path.Ext(e.File))
	})
	slices.SortStableFunc(found, func(a, b EntryPoint) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File)) })
	return slices.CompactFunc(found, func(a, b EntryPoint) bool { return a.Name == b.Name && a.File == b.File })
}

// asArgument keeps a path from being taken for a flag.
func asArgument(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

func goProgram(t Tree, file string) EntryPoint {
	dir, root := path.Dir(file), path.Dir(file)
	for root != "." && t.Text(path.Join(root, "go.mod")) == "" {
		root = path.Dir(root)
	}
	e, command := EntryPoint{Name: path.Base(dir), File: file}, []string{"go", "run"}
	if root != "." {
		command = append(command, "-C", asArgument(root))
	}
	target := "./" + strings.TrimPrefix(dir, root+"/")
	if module := modfile.ModulePath([]byte(t.Text(path.Join(root, "go.mod")))); module == "" {
		e.Name, target = strings.TrimSuffix(path.Base(file), ".go"), "./"+file
	} else if dir == root {
		e.Name, target = path.Base(majorVersion.ReplaceAllString(module, "")), "."
	}
	e.Run = shellescape.QuoteCommand(append(command, target))
	return e
}

// importPath gives the folder that must be on Python's path for a module to be imported, and the module's name.
func importPath(t Tree, module string) (root, name string) {
	root = path.Dir(module)
	for root != "." && slices.Contains(t.Paths(), root+"/__init__.py") {
		root = path.Dir(root)
	}
	return root, strings.ReplaceAll(strings.TrimPrefix(module, root+"/"), "/", ".")
}

func python(root string, args ...string) string {
	if len(args) == 1 {
		args = []string{asArgument(args[0])}
	}
	command := "python3 " + shellescape.QuoteCommand(args)
	if root != "." {
		return "PYTHONPATH=" + shellescape.Quote(root) + " " + command
	}
	return command
}

func consoleScripts(t Tree, manifest string) (found []EntryPoint) {
	targets := map[string]any{}
	if path.Ext(manifest) == ".toml" {
		document, _ := declared.Parse(manifest, []byte(t.Text(manifest)))
		targets = document.Select("project > scripts > *")
		maps.Copy(targets, document.Select("tool > poetry > scripts > *"))
	} else if _, scripts, has := strings.Cut(t.Text(manifest), "console_scripts"); has {
		for _, m := range consoleScript.FindAllStringSubmatch(scripts, -1) {
			targets[m[1]] = m[2]
		}
	}
	for key, target := range targets {
		name, call := key[strings.LastIndexByte(key, ' ')+1:], entryCall.FindStringSubmatch(fmt.Sprint(target))
		if call == nil {
			continue
		}
		for _, root := range []string{path.Dir(manifest), path.Join(path.Dir(manifest), "src")} {
			module := path.Join(root, strings.ReplaceAll(call[1], ".", "/"))
			for _, file := range []string{module + ".py", module + "/__init__.py"} {
				if t.Text(file) != "" {
					code := fmt.Sprintf("import sys, %s as m; sys.argv[0] = %q; sys.exit(m.%s())", call[1], name, call[2])
					found = append(found, EntryPoint{name, python(root, "-c", code), file})
				}
			}
		}
	}
	return found
}

// Package is what is read of a package.json.
type Package struct {
	Name                          string
	Bin                           any // a file, or files by name
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
}

// ReadPackage gives nothing for a file that is not JSON.
func ReadPackage(t Tree, manifest string) (p Package) {
	_ = json.Unmarshal([]byte(t.Text(manifest)), &p)
	return p
}

func bins(t Tree, manifest string) (found []EntryPoint) {
	p := ReadPackage(t, manifest)
	files, several := p.Bin.(map[string]any)
	if !several {
		files = map[string]any{path.Base(p.Name): p.Bin}
	}
	for name, file := range files {
		written, _ := file.(string)
		target := path.Join(path.Dir(manifest), written)
		if written != "" && (t.Text(target) != "" || builtFolder.MatchString(target)) {
			found = append(found, EntryPoint{name, "node " + shellescape.Quote(asArgument(target)), target})
		}
	}
	return found
}

// builtFolder holds what a compiler will write, and the tree has not.
var builtFolder = regexp.MustCompile(`(^|/)(dist|build|out|lib)/`)
