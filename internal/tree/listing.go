package tree

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// maxTextBytes is the size above which a file is data, whatever is in it.
const maxTextBytes = 4 << 20

// Listing is a tree's paths, with the text of those that are text.
type Listing struct {
	paths []string
	texts map[string]string
}

// Listing reads the base's files that sandboxes get.
func (s *Source) Listing(ctx context.Context) (Listing, error) {
	archive, err := s.Archive(ctx)
	if err != nil {
		return Listing{}, err
	}
	defer archive.Close()
	l := Listing{s.Manifest.InSandbox(), map[string]string{}}
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return l, nil
		} else if err != nil {
			return l, err
		}
		if l.texts[header.Name] = ""; header.Size <= maxTextBytes {
			content, err := io.ReadAll(r)
			if err != nil {
				return l, err
			}
			l.texts[header.Name] = textOf(content)
		}
	}
}

func textOf(content []byte) string {
	if bytes.IndexByte(content, 0) >= 0 {
		return ""
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// With is the listing after some files are written.
func (l Listing) With(files Files) Listing {
	texts := maps.Clone(l.texts)
	for _, file := range files {
		texts[file.Path] = textOf(file.Content)
	}
	return Listing{slices.Sorted(maps.Keys(texts)), texts}
}

// Paths lists the files.
func (l Listing) Paths() []string { return l.paths }

// Has reports whether a file is listed.
func (l Listing) Has(name string) bool {
	_, ok := l.texts[name]
	return ok
}

// Text gives a file with no BOM and with LF for CRLF, or nothing if it is not text.
func (l Listing) Text(name string) string { return l.texts[name] }
