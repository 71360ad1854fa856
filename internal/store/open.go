package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/s3blob"

	"github.com/proofloop/proofloop/internal/fault"
)

// Env names the variable that chooses a store other than the home's own.
const Env = "PROOFLOOP_STORE"

const (
	// format is that of the store's layout, and of every record and blob that has no version of its own.
	format       = 1
	formatRecord = "format.json"
	// tenants holds the stores of all tenants but the default one, and is no part of that one's.
	tenants     = "tenants/"
	openTimeout = 30 * time.Second
)

// Open opens the store in a folder, and makes the folder if need be.
func Open(dir string) (*Store, error) {
	bucket, err := fileblob.OpenBucket(dir, &fileblob.Options{
		CreateDir: true, DirFileMode: 0o700, NoTempDir: true, Metadata: fileblob.MetadataDontWrite,
	})
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	s := &Store{bucket: bucket, dir: dir, name: dir}
	return s, s.checkFormat(context.Background())
}

// OpenURL opens the store at s3://BUCKET, with gocloud's options, or at file:///FOLDER. With the name of a
// tenant's folder, it opens that tenant's part of it.
func OpenURL(ctx context.Context, address, tenant string) (*Store, error) {
	var part string
	if tenant != "" {
		part = tenants + tenant + "/"
	}
	u, err := url.Parse(address)
	switch {
	case err == nil && u.Scheme == fileblob.Scheme && u.Host == "" && u.Path != "":
		return Open(filepath.Join(u.Path, part))
	case err != nil || u.Scheme != s3blob.Scheme || u.Host == "" || u.User != nil:
		return nil, fault.BadInput("%s must be like s3://BUCKET?region=REGION or file:///FOLDER, with no password in it", Env)
	case len(u.Path) > 1:
		return nil, fault.BadInput("%s names a folder of a bucket with ?prefix=FOLDER/, not with a path", Env)
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	// Otherwise AWS's library logs each read from a server that is not AWS's, and that sends no checksum.
	u.RawQuery += "&response_checksum_validation=when_required"
	bucket, err := blob.OpenBucket(ctx, u.String())
	if err != nil {
		return nil, fault.BadInput("%s: %w", Env, err)
	}
	s := &Store{bucket: blob.PrefixedBucket(bucket, part), name: "s3://" + u.Host + "/" + u.Query().Get("prefix") + part}
	if err := s.checkFormat(ctx); err != nil {
		return nil, fmt.Errorf("open the store %s: %w", s, err)
	}
	return s, nil
}

// String says where the store is.
func (s *Store) String() string { return s.name }

// Remote reports whether each read is a request to a server.
func (s *Store) Remote() bool { return s.dir == "" }

// Check makes sure that the store answers.
func (s *Store) Check(ctx context.Context) error { return s.checkFormat(ctx) }

// checkFormat also marks a store that has no mark, which is new or of the first format.
func (s *Store) checkFormat(ctx context.Context) error {
	mark := struct {
		Version int `json:"version"`
	}{format}
	err := s.Load(ctx, formatRecord, &mark)
	if errors.Is(err, ErrNotFound) {
		return s.Save(ctx, formatRecord, mark)
	} else if err == nil && mark.Version > format {
		return fault.Permanent("the store %s was written by a later proofloop (format %d): upgrade to open it", s, mark.Version)
	}
	return err
}
