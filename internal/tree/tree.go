// Package tree is how source trees travel: byte for byte, as archives in the store, named by
// their git tree id.
//
// A tree holds the bytes of a working tree. No .gitattributes rule is applied to them here, so
// what a check reads in a sandbox is what it would read on the user's disk.
package tree

import (
	"context"
	"fmt"
	"io"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/store"
)

// The largest tree, change to a tree, and folder named by a contract, that a run takes.
const (
	MaxFiles        = 100_000
	MaxBytes        = 1 << 30
	MaxChangedFiles = 5_000
	MaxChangedBytes = 64 << 20
	MaxFolderBytes  = 512 << 20
)

// Base is the tree that a run starts from.
type Base struct {
	ID       string       `json:"id"`
	Manifest store.Digest `json:"manifest"`
	Archive  store.Digest `json:"archive"` // every file that a sandbox may see
	Ignore   store.Digest `json:"ignore"`  // Files: the ignore rules in force
}

// Candidate is a base with a change. The base itself is the Candidate with no Change.
type Candidate struct {
	ID     string       `json:"id"`
	Change store.Digest `json:"change,omitempty"` // Files
}

// Unchanged is the base as a candidate.
func (b Base) Unchanged() Candidate { return Candidate{ID: b.ID} }

// Source reads a base from the store.
type Source struct {
	Base     Base
	Manifest Manifest
	store    *store.Store
}

// Open loads a base's manifest.
func Open(ctx context.Context, s *store.Store, base Base) (*Source, error) {
	data, err := s.Get(ctx, base.Manifest)
	if err != nil {
		return nil, err
	}
	manifest, err := decodeManifest(data)
	if err != nil {
		return nil, fmt.Errorf("read the manifest of tree %s: %w", base.ID, err)
	}
	return &Source{base, manifest, s}, nil
}

// Files returns the base's version of each path. One that it lacks comes back as a removal.
func (s *Source) Files(ctx context.Context, paths []string) (Files, error) {
	wanted := map[string]bool{}
	var files Files
	for _, path := range paths {
		if s.Manifest[path].InSandbox() {
			wanted[path] = true
		} else {
			files = append(files, File{Path: path})
		}
	}
	if len(wanted) > 0 {
		archive, err := s.store.Reader(ctx, s.Base.Archive)
		if err != nil {
			return nil, err
		}
		defer archive.Close()
		found, err := ReadArchive(archive, MaxBytes, func(path string) bool { return wanted[path] })
		if err != nil {
			return nil, fmt.Errorf("read tree %s: %w", s.Base.ID, err)
		}
		files = append(files, found...)
	}
	return files.Sorted(), nil
}

// Save stores a change to the base and names the tree that results. What would leave the base as
// it is is dropped, so one tree has one change.
func (s *Source) Save(ctx context.Context, change Files) (Candidate, error) {
	var effective Files
	for _, file := range change.Sorted() {
		if !s.Manifest.Holds(file) {
			effective = append(effective, file)
		}
	}
	if len(effective) == 0 {
		return s.Base.Unchanged(), nil
	}
	digest, err := effective.Save(ctx, s.store)
	return Candidate{ID: s.Manifest.With(effective).ID(), Change: digest}, err
}

// Change loads a candidate's change, and makes sure that it gives the tree that it is named for.
func (s *Source) Change(ctx context.Context, c Candidate) (Files, error) {
	change, err := Load(ctx, s.store, c.Change)
	if err != nil {
		return nil, err
	}
	if id := s.Manifest.With(change).ID(); id != c.ID {
		return nil, fault.Permanent("the store is damaged: it has tree %s under the name %s", id, c.ID)
	}
	return change, nil
}

// Archive opens the tar archive of the whole base.
func (s *Source) Archive(ctx context.Context) (io.ReadCloser, error) {
	return s.store.Reader(ctx, s.Base.Archive)
}
