package imports

import (
	"path"
	"slices"
	"strings"
)

func readPython(ts tokens) (f File) {
	late := false // the block that is open at the margin does not run on import
	for i, t := range ts {
		if t.first && !t.indented && t.is("def", "async", "class", "if", "else", "try", "with", "for") {
			condition := ts.at(i + 1).text
			late = t.is("def", "async", "class") || strings.HasSuffix(condition, "TYPE_CHECKING") || condition == "__name__"
		}
		begins := t.first || ts.at(i-1).is(";", ":")
		switch {
		case t.quoted:
			f.quote(t.text)
		case t.is("sys.path.append", "sys.path.insert"):
			f.extendsPath = true
		case t.is("def", "if", "for", "while"):
			f.Logic = true
		case begins && t.is("import"):
			for _, name := range importedNames(ts[i+1:]) {
				f.Imports = append(f.Imports, Import{Path: name, Late: late && t.indented})
			}
		case begins && t.is("from") && ts.at(i+2).is("import"):
			f.Imports = append(f.Imports, Import{strings.Clone(ts[i+1].text), importedNames(ts[i+3:]), late && t.indented})
		}
	}
	return f
}

// importedNames reads "a, b as c" or "(a, b)".
func importedNames(ts tokens) (names []string) {
	bracketed := ts.at(0).is("(")
	for i, t := range ts {
		if t.is(")", ";", "import") || t.first && !bracketed {
			break
		}
		if !t.quoted && !t.is("(") && (i == 0 || ts[i-1].is("(", ",")) {
			names = append(names, strings.Clone(t.text))
		}
	}
	return names
}

// pythonPath stands in for sys.path, which is only known at run time.
type pythonPath struct {
	files map[string]bool
	roots map[string][]string // by the name of a top-level package, the folders that hold one
	loose map[string][]string // likewise for a module that is in no package
}

func newPythonPath(paths []string, files map[string]bool, public func(string) bool) pythonPath {
	p := pythonPath{files, map[string][]string{}, map[string][]string{}}
	for _, name := range paths {
		if dir := path.Dir(name); path.Base(name) == "__init__.py" && public(name) && !p.inPackage(dir) {
			p.roots[path.Base(dir)] = append(p.roots[path.Base(dir)], path.Dir(dir))
		} else if module, is := strings.CutSuffix(path.Base(name), ".py"); is && !p.isPackage(dir) && public(name) {
			p.loose[module] = append(p.loose[module], dir)
		}
	}
	return p
}

func (p pythonPath) isPackage(dir string) bool { return dir != "." && p.files[dir+"/__init__.py"] }

func (p pythonPath) inPackage(name string) bool {
	return slices.ContainsFunc(slices.Collect(above(name)), p.isPackage)
}

func (p pythonPath) links(name string, f File) (links []Link) {
	var near []string
	for dir := range above(name) {
		if !p.isPackage(dir) {
			near = append(near, dir, path.Join(dir, "src"), path.Join(dir, "lib"))
		}
	}
	if f.extendsPath {
		for _, imported := range f.Imports {
			near = append(near, p.loose[imported.Path]...)
		}
	}
	if links = p.imported(name, f, near); len(links) == 0 {
		// Python 2 looks beside a module of a package, and so does Python 3 if it is run as a script.
		links = p.imported(name, f, []string{path.Dir(name)})
	}
	for _, quoted := range f.Quoted {
		// "shop.views.Cart" and "shop.cli:main" name a module, but "shop.json" does not.
		dotted, _, _ := strings.Cut(quoted, ":")
		for _, module := range []string{dotted, strings.TrimSuffix(dotted, path.Ext(dotted))} {
			if strings.Index(module, ".") <= 0 || strings.Contains(module, "/") {
				break
			}
			if to := p.absolute(module, near); to != "" {
				links = append(links, Link{to, true})
				break
			}
		}
	}
	return links
}

func (p pythonPath) imported(name string, f File, near []string) (links []Link) {
	for _, imported := range f.Imports {
		module := strings.TrimLeft(imported.Path, ".")
		find := func(dotted string) string { return p.absolute(dotted, near) }
		if dots := len(imported.Path) - len(module); dots > 0 {
			find = func(dotted string) string { return p.under(path.Join(name, strings.Repeat("../", dots)), dotted) }
		}
		whole := len(imported.Names) == 0
		for _, member := range imported.Names {
			if to := find(module + "." + member); to != "" {
				links = append(links, Link{to, imported.Late})
			} else {
				whole = true
			}
		}
		if to := find(module); whole && to != "" {
			links = append(links, Link{to, imported.Late})
		}
	}
	return links
}

func (p pythonPath) absolute(dotted string, near []string) string {
	top, _, _ := strings.Cut(dotted, ".")
	if _, standard := slices.BinarySearch(standardLibrary, top); standard {
		return ""
	}
	for _, root := range slices.Concat(near, p.roots[top]) {
		if found := p.under(root, dotted); found != "" {
			return found
		}
	}
	return ""
}

func (p pythonPath) under(root, dotted string) string {
	stem := path.Join(root, strings.ReplaceAll(dotted, ".", "/"))
	for _, name := range []string{path.Join(stem, "__init__.py"), stem + ".py"} {
		if p.files[name] {
			return name
		}
	}
	return ""
}

// standardLibrary has, in order, those of its modules that a project is apt to name a file of its own after.
var standardLibrary = strings.Fields(`abc argparse array ast asyncio base64 calendar cmd code codecs collections concurrent
	configparser contextlib copy csv dataclasses datetime decimal email enum functools glob gzip hashlib html http importlib inspect
	io itertools json locale logging math mimetypes multiprocessing numbers operator os pathlib pickle platform pprint queue random
	re secrets select shutil signal socket sqlite3 ssl stat string struct subprocess sys tempfile threading time token tokenize
	traceback types typing unittest urllib uuid warnings xml zipfile`)
