package assess

import (
	"context"
	"path"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/proofloop/proofloop/internal/imports"
	"github.com/proofloop/proofloop/internal/repo"
)

// recent is how many commits churn is counted over, so that a long history takes no longer.
const recent = 1000

// Inventory is all that an assessment goes by.
type Inventory struct {
	root, folder string
	files        []*file // in order of path
	edits        [][]string
	noHistory    error // why there are no edits
}

// file is one that git does not ignore.
type file struct {
	path       string
	language   string // empty: it is no source
	role       role
	lines      int
	code       imports.File
	links      []imports.Link
	text       string // kept only of a manifest, or of what may name a dependency
	unreadable bool
}

// tree is where files are read from.
type tree interface {
	imports.Tree
	Read(name string) (string, error)
}

// Read takes the inventory of a working tree as it stands, for an assessment of one of its folders.
// It writes nothing.
func Read(ctx context.Context, r *repo.Repo, folder string) (Inventory, error) {
	in := Inventory{root: r.Root, folder: folder}
	listing, err := r.Own(ctx)
	if err != nil {
		return in, err
	}
	var said marks
	if said.vendored, err = r.Marked(ctx, listing.Paths(), "linguist-vendored"); err != nil {
		return in, err
	}
	if said.generated, err = r.Marked(ctx, listing.Paths(), "linguist-generated"); err != nil {
		return in, err
	}
	in.files = readFiles(ctx, listing, folder, said)
	in.edits, in.noHistory = r.Edits(ctx, recent)
	return in, ctx.Err()
}

func readFiles(ctx context.Context, t tree, folder string, said marks) []*file {
	layout := newLayout(t.Paths(), folder, said)
	resolver := imports.NewResolver(t, func(name string) bool { return layout.roleOf(name) <= support })
	files := make([]*file, len(t.Paths()))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range t.Paths() {
		f := &file{path: name, language: languageOf(name), role: layout.roleOf(name)}
		if files[i] = f; ctx.Err() != nil || !f.matters() {
			continue
		}
		readers.Go(func() error {
			text, err := t.Read(name)
			f.unreadable = err != nil
			f.take(text, said)
			f.links = resolver.Links(name, f.code)
			return nil
		})
	}
	_ = readers.Wait() // none fails
	return files
}

// matters reports whether a file is worth reading. A copy of a library is, for what it imports, unless
// a package manager put it there.
func (f *file) matters() bool {
	if f.role == fixture || f.role == vendored && installed(f.path) {
		return false
	}
	return f.language != "" || path.Ext(f.path) == "" || isManifest(f.path) || isLock(f.path) || isSettings(f.path)
}

func (f *file) take(text string, said marks) {
	if strings.Contains(text[:min(len(text), 512)], "\x00") { // such as a video named .ts
		f.language = ""
		return
	}
	text = strings.ReplaceAll(text, "\r", "\n")
	if f.language == "" {
		f.language = interpreterOf(text)
	}
	const mostSettings = 256 << 10 // any more is data
	if isManifest(f.path) || isLock(f.path) || isSettings(f.path) && (len(text) < mostSettings || path.Ext(f.path) == ".ipynb") {
		f.text = text
	}
	if f.language == "" {
		return
	}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			f.lines++
		}
	}
	f.role = said.review(f, text)
	if isComponent(f.language) {
		text = imports.Scripts(text)
	}
	f.code = imports.Read(syntaxes[f.language], text)
}

// covers reports whether a path is in the folder that is assessed.
func (in Inventory) covers(name string) bool { return within(name, in.folder) }

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }
