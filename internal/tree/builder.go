package tree

import (
	"archive/tar"
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"github.com/proofloop/proofloop/internal/store"
)

// Builder makes a Base from files that it never holds in memory.
type Builder struct {
	Manifest Manifest
	file     *os.File
	buffer   *bufio.Writer
	archive  *tar.Writer
}

// NewBuilder starts an empty tree. The caller closes it.
func NewBuilder() (*Builder, error) {
	file, err := os.CreateTemp("", "proofloop-tree-")
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(file, 1<<20)
	return &Builder{Manifest{}, file, buffer, tar.NewWriter(buffer)}, os.Remove(file.Name())
}

// Add reads size bytes of content into the tree.
func (b *Builder) Add(path string, mode Mode, role Role, size int64, content io.Reader) (err error) {
	sum := objectHash("blob", size)
	if role == Withheld {
		_, err = io.CopyN(sum, content, size)
	} else {
		err = writeEntry(b.archive, path, mode, size, io.TeeReader(content, sum))
	}
	b.Manifest[path] = Entry{mode, hex.EncodeToString(sum.Sum(nil)), role}
	return err
}

// Save stores the tree, with the ignore rules that apply to what is added to it later.
func (b *Builder) Save(ctx context.Context, s *store.Store, ignore Files) (Base, error) {
	if err := errors.Join(b.archive.Close(), b.buffer.Flush()); err != nil {
		return Base{}, err
	}
	archive, archiveErr := s.PutFrom(ctx, b.file)
	manifest, manifestErr := s.Put(ctx, b.Manifest.encode())
	rules, rulesErr := ignore.Save(ctx, s)
	return Base{b.Manifest.ID(), manifest, archive, rules}, errors.Join(archiveErr, manifestErr, rulesErr)
}

// Close frees the builder's temporary file.
func (b *Builder) Close() error { return b.file.Close() }
