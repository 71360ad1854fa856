package imports

import (
	"go/parser"
	gotoken "go/token"
	"path"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

func readGo(text string) File {
	f := File{Logic: strings.Contains(text, "\nfunc ")}
	parsed, _ := parser.ParseFile(gotoken.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution) // as far as it goes
	for _, spec := range parsed.Imports {
		if name, err := strconv.Unquote(spec.Path.Value); err == nil {
			f.Imports = append(f.Imports, Import{Path: name})
		}
	}
	for _, directive := range strings.Split(text, "\n//go:generate ")[1:] {
		for word := range strings.FieldsSeq(directive[:lineEnd(directive)]) {
			f.quote(word)
		}
	}
	return f
}

// goPackages knows the folders that hold Go.
type goPackages struct {
	byPath map[string]string // the folder of each import path
	loose  map[string]bool   // folders in no module, as in the days of GOPATH
}

func newGoPackages(t Tree) goPackages {
	modules := map[string]string{}
	for _, name := range t.Paths() {
		if path.Base(name) == "go.mod" {
			modules[path.Dir(name)] = modfile.ModulePath([]byte(t.Text(name)))
		}
	}
	g := goPackages{map[string]string{}, map[string]bool{}}
	for _, name := range t.Paths() {
		if path.Ext(name) != ".go" {
			continue
		}
		dir := path.Dir(name)
		g.loose[dir] = true
		for root := range above(name) {
			if module := modules[root]; module != "" {
				g.byPath[path.Join(module, strings.TrimPrefix(dir+"/", root+"/"))], g.loose[dir] = dir, false
				break
			}
		}
	}
	return g
}

func (g goPackages) links(name string, f File) (links []Link) {
	for _, imported := range f.Imports {
		if dir, found := g.find(path.Dir(name), imported.Path); found {
			links = append(links, Link{To: dir})
		}
	}
	return links
}

func (g goPackages) find(from, imported string) (dir string, found bool) {
	if dir, found = g.byPath[imported]; found || !g.loose[from] {
		return dir, found
	}
	if strings.HasPrefix(imported, ".") {
		dir = path.Join(from, imported)
		return dir, g.loose[dir]
	}
	// With no module, nothing says what the repo's own path is, so a folder is known by how a path ends.
	for _, dir, found = strings.Cut(imported, "/"); found && !g.loose[dir]; {
		_, dir, found = strings.Cut(dir, "/")
	}
	return dir, found
}
