// Package store keeps what is too big for a workflow's history, and what must outlive it.
//
// Trees, logs and prompts are stored by the digest of their content and never change. The few
// records that do change, such as a run's status, have names and are replaced whole.
package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// ErrNotFound means that the store has no such thing.
var ErrNotFound = errors.New("not in the store")

// Digest is the SHA-256 of some content, in hex.
type Digest string

// Store is safe for concurrent use, by several processes too.
type Store struct {
	bucket *blob.Bucket
	dir    string // empty: it is a bucket
	name   string
}

const blobs = "sha256/"

// Fresh is how lately a blob has been written, at most, when Put returns. So whatever prunes the store can
// spare what a run that is being submitted has found there.
const Fresh = time.Hour

// Name is the blob's among the store's items.
func (d Digest) Name() string { return blobs + string(d) }

// Put stores content.
func (s *Store) Put(ctx context.Context, content []byte) (Digest, error) {
	return s.PutFrom(ctx, bytes.NewReader(content))
}

// PutFrom stores all of content, which it reads twice.
func (s *Store) PutFrom(ctx context.Context, content io.ReadSeeker) (Digest, error) {
	hash := sha256.New()
	size, err := copyAll(hash, content)
	if err != nil {
		return "", err
	}
	digest := Digest(fmt.Sprintf("%x", hash.Sum(nil)))
	if have, err := s.bucket.Attributes(ctx, digest.Name()); err == nil && have.Size == size && time.Since(have.ModTime) < Fresh {
		return digest, nil
	}
	if err := s.write(ctx, digest.Name(), content, condition{}); err != nil {
		return "", err
	}
	return digest, nil
}

// PutJSON stores a value as JSON.
func (s *Store) PutJSON(ctx context.Context, value any) (Digest, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return s.Put(ctx, data)
}

// Reader opens what Put stored.
func (s *Store) Reader(ctx context.Context, digest Digest) (io.ReadCloser, error) {
	return s.ReadItem(ctx, digest.Name())
}

// ReadItem opens a record or a blob by its name.
func (s *Store) ReadItem(ctx context.Context, name string) (io.ReadCloser, error) {
	reader, err := s.bucket.NewReader(ctx, name, nil)
	if err != nil {
		return nil, readError(name, err)
	}
	return reader, nil
}

// Get reads what Put stored. The empty digest stands for no content.
func (s *Store) Get(ctx context.Context, digest Digest) ([]byte, error) {
	if digest == "" {
		return nil, nil
	}
	data, err := s.bucket.ReadAll(ctx, digest.Name())
	return data, readError(digest.Name(), err)
}

// GetJSON reads what PutJSON stored.
func (s *Store) GetJSON(ctx context.Context, digest Digest, value any) error {
	return s.Load(ctx, digest.Name(), value)
}

// Save replaces the record with this name. A reader sees the old one or the new, never a mix.
func (s *Store) Save(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write(ctx, name, bytes.NewReader(data), condition{})
}

// Load reads what Save wrote, or returns ErrNotFound.
func (s *Store) Load(ctx context.Context, name string, value any) error {
	data, err := s.bucket.ReadAll(ctx, name)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	return readError(name, err)
}

// LoadIfSaved is Load, but leaves value as it is where there is no such record.
func (s *Store) LoadIfSaved(ctx context.Context, name string, value any) error {
	if err := s.Load(ctx, name, value); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

func (s *Store) write(ctx context.Context, key string, content io.ReadSeeker, only condition) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	var file *os.File
	w, err := s.bucket.NewWriter(ctx, key, only.options(&file))
	if err == nil {
		if _, err = copyAll(w, content); err == nil && file != nil {
			err = file.Sync() // or a power cut could leave the new name on no content
		}
		if err == nil && only.holds != nil {
			err = only.holds()
		}
		if err != nil {
			abort() // or Close would publish the part that was written
		}
		err = cmp.Or(err, w.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s to the store: %w", key, err)
	}
	return nil
}

func copyAll(to io.Writer, from io.ReadSeeker) (int64, error) {
	if _, err := from.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	return io.Copy(to, from)
}

func readError(key string, err error) error {
	if err == nil {
		return nil
	}
	if gcerrors.Code(err) == gcerrors.NotFound {
		err = ErrNotFound
	}
	return fmt.Errorf("read %s: %w", key, err)
}
