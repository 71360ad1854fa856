package imports

import (
	"path"
	"regexp"
	"strings"
)

func readJavaScript(ts tokens) (f File) {
	forTypes := false // the latest import or export is
	for i, t := range ts {
		before, called := ts.at(i-1), ts.at(i-1).is("(")
		switch {
		case t.is("import", "export"):
			forTypes = ts.at(i+1).is("type") && !ts.at(i+2).is("from", ",")
		case t.is("function", "if", "for", "while", "switch", "return"), t.is("=>") && !forTypes:
			f.Logic = true
		case !t.quoted || t.text == "":
		case before.is("from", "import"):
			f.Imports = append(f.Imports, Import{Path: strings.Clone(t.text), Late: forTypes})
		case called && ts.at(i-2).is("import", "require") && ts.at(i+1).is(")", ","):
			late := ts[i-2].is("import") || ts[i-2].indented || ts.at(i-3).is("=>")
			f.Imports = append(f.Imports, Import{Path: strings.Clone(t.text), Late: late})
		default:
			f.quote(t.text)
		}
	}
	return f
}

var scriptBlock = regexp.MustCompile(`(?s)\A---\n(.*?)\n---|<script\b[^>]*>(.*?)</script>`)

// Scripts gives the JavaScript of a component of Vue, Svelte or Astro.
func Scripts(component string) string {
	var scripts strings.Builder
	for _, block := range scriptBlock.FindAllStringSubmatch(component, -1) {
		scripts.WriteString(block[1] + block[2] + "\n")
	}
	return scripts.String()
}

// Package gives the package of npm that an import names: lodash for lodash/fp.
func Package(imported string) string {
	name, rest, _ := strings.Cut(imported, "/")
	if strings.HasPrefix(name, "@") {
		inScope, _, _ := strings.Cut(rest, "/")
		return name + "/" + inScope
	}
	return name
}

func (n nodePaths) links(name string, f File) (links []Link) {
	for _, imported := range f.Imports {
		if to := n.find(name, imported.Path); to != "" {
			links = append(links, Link{to, imported.Late})
		}
	}
	for _, quoted := range f.Quoted { // a worker, a mock, a loader
		if strings.HasPrefix(quoted, "./") || strings.HasPrefix(quoted, "../") {
			if to := n.file(path.Join(path.Dir(name), quoted)); to != "" {
				links = append(links, Link{to, true})
			}
		}
	}
	return links
}

func (n nodePaths) find(from, imported string) string {
	imported, _, _ = strings.Cut(imported, "?") // a bundler's option
	if first, _, _ := strings.Cut(imported, "/"); first == "." || first == ".." {
		return n.fileOrFolder(path.Join(path.Dir(from), imported))
	}
	for dir := range above(from) {
		if to := n.through(n.aliases[dir], imported); to != "" {
			return to
		}
	}
	return n.through(n.packages[Package(imported)], imported)
}

// through follows the first alias that leads to a file.
func (n nodePaths) through(aliases []alias, imported string) string {
	for _, a := range aliases {
		if target, matches := a.apply(imported); matches {
			if to := n.fileOrFolder(target); to != "" {
				return to
			}
		}
	}
	return ""
}

func (n nodePaths) fileOrFolder(name string) string {
	for _, candidate := range append(append([]string{name}, n.mains[name]...), path.Join(name, "index")) {
		if found := n.file(candidate); found != "" {
			return found
		}
	}
	return ""
}

var extensions = []string{"", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue"}

// file adds the extension that an import may leave out. TypeScript also writes a.js for a.ts.
func (n nodePaths) file(name string) string {
	stems := []string{name}
	if ext := path.Ext(name); ext == ".js" || ext == ".jsx" || ext == ".mjs" || ext == ".cjs" {
		stems = append(stems, strings.TrimSuffix(name, ext))
	}
	for _, stem := range stems {
		for _, ext := range extensions {
			if n.files[stem+ext] {
				return stem + ext
			}
		}
	}
	return ""
}
