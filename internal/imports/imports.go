// Package imports finds what each file of Go, Python or JavaScript imports, and which files of the
// tree those are. It is pure, and installs and runs nothing.
//
// It reads a whole repository while a person waits, so unlike package source it builds no tree of a
// file: it only tells code from comments and strings.
package imports

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// File is what one file says of others.
type File struct {
	Language source.Language // empty: its imports are unknown
	Imports  []Import
	// Quoted are the first words of its strings, which is how settings name a module or a package.
	Quoted []string
	// Logic means that it has a function or a branch, and not only data and names.
	Logic bool

	extendsPath bool // it adds to sys.path, so it may import a module of any folder
}

// Import is one as it was written.
type Import struct {
	Path  string
	Names []string // what Python takes from Path, each of which may be a module
	// Late means that it does not run as the file loads: it is for types alone, or in a function.
	Late bool
}

// Read reads text that has no BOM, and LF for line ends. It refuses nothing.
func Read(language source.Language, text string) File {
	var f File
	switch language {
	case source.Go:
		f = readGo(text)
	case source.Python:
		f = readPython(scan(text, language))
	case source.JavaScript:
		f = readJavaScript(scan(text, language))
	default:
		return f
	}
	f.Language = language
	slices.Sort(f.Quoted)
	f.Quoted = slices.Compact(f.Quoted)
	return f
}

// quote notes a string. Like all that a File holds it is a copy, so that the text need not be kept.
func (f *File) quote(s string) {
	if word, _, _ := strings.Cut(s, " "); len(word) > 1 && len(word) < 200 {
		f.Quoted = append(f.Quoted, strings.Clone(word))
	}
}

// Tree is what a Resolver may read.
type Tree interface {
	Paths() []string
	Text(name string) string
}

// Link is an import of something in the tree.
type Link struct {
	To   string // a file, or for Go a folder
	Late bool   // as in Import, or else a string only names it
}

// Resolver follows imports as each language's tools would.
type Resolver struct {
	golang     goPackages
	python     pythonPath
	javascript nodePaths
}

// NewResolver reads the manifests of a tree. Only a package whose files are public can be imported by
// name from anywhere, so that a test's stand-in for a library is not taken for the library.
func NewResolver(t Tree, public func(name string) bool) *Resolver {
	files := map[string]bool{}
	for _, name := range t.Paths() {
		files[name] = true
	}
	return &Resolver{newGoPackages(t), newPythonPath(t.Paths(), files, public), newNodePaths(t, files, public)}
}

// Links gives what a file imports from the tree.
func (r *Resolver) Links(name string, f File) []Link {
	switch f.Language {
	case source.Go:
		return r.golang.links(name, f)
	case source.Python:
		return r.python.links(name, f)
	case source.JavaScript:
		return r.javascript.links(name, f)
	default:
		return nil
	}
}

// above yields the folders that hold a path, nearest first.
func above(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); yield(dir) && dir != "."; {
			dir = path.Dir(dir)
		}
	}
}
