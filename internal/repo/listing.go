package repo

import (
	"bufio"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/git"
)

// Listing is some files of a working tree, to be looked at where they lie.
type Listing struct {
	root  string
	paths []string // sorted
}

// Only gives a listing of these paths.
func (r *Repo) Only(paths []string) Listing {
	return Listing{r.Root, slices.Sorted(slices.Values(paths))}
}

// List gives a listing of the files that git does not ignore.
func (r *Repo) List(ctx context.Context) (Listing, error) {
	survey := &survey{submodules: map[string]string{}}
	err := survey.add(ctx, r, "")
	paths := make([]string, len(survey.files))
	for i, file := range survey.files {
		paths[i] = file.path
	}
	return r.Only(paths), err
}

// Tracks reports whether the index has a file.
func (r *Repo) Tracks(ctx context.Context, name string) bool {
	listed, _ := git.At(r.Root).Line(ctx, nil, "ls-files", "--", ":(literal)"+name)
	return listed != ""
}

// Paths lists the files.
func (l Listing) Paths() []string { return l.paths }

// Has reports whether a file is listed.
func (l Listing) Has(name string) bool {
	_, found := slices.BinarySearch(l.paths, name)
	return found
}

// Text is Read, with nothing for a file that cannot be read.
func (l Listing) Text(name string) string {
	text, _ := l.Read(name)
	return text
}

// Read gives the start of a file, with no BOM and with LF for CRLF. It follows no link out of the tree.
func (l Listing) Read(name string) (string, error) {
	const most = 4 << 20
	if !l.Has(name) {
		return "", os.ErrNotExist
	}
	file, err := os.OpenInRoot(l.root, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(bufio.NewReaderSize(file, 32<<10), unicode.BOMOverride(transform.Nop)), most))
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
