package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// Fence orders the writers of a record, as words are ordered. One that was frozen or cut off, and has been
// replaced, has a lower fence than its successor.
type Fence []int

// ErrFenced means that a record has had a later writer.
var ErrFenced = errors.New("a later worker has taken over")

// Advance is Save for a JSON object, unless the record was written under a later fence. The check and the
// write are one step, so it holds however long a writer stalls.
func (s *Store) Advance(ctx context.Context, name string, fence Fence, object any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	head, _ := json.Marshal(fence)
	data = slices.Concat([]byte(`{"fence":`), head, []byte(","), data[1:]) // first, so that a check need not read the rest
	if s.Remote() {
		return s.advanceInBucket(ctx, name, fence, data)
	}
	lock := flock.New(filepath.Dir(filepath.Join(s.dir, name)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return s.write(ctx, name, bytes.NewReader(data), condition{holds: func() error {
		if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
			return err
		}
		_, err := s.admit(ctx, name, fence)
		return err
	}})
}

// advanceInBucket replaces only the very object whose fence it has read.
func (s *Store) advanceInBucket(ctx context.Context, name string, fence Fence, data []byte) error {
	const tries = 5
	for try := 1; ; try++ {
		etag, err := s.admit(ctx, name, fence)
		if err != nil {
			return fmt.Errorf("write %s to the store: %w", name, err)
		}
		err = s.write(ctx, name, bytes.NewReader(data), condition{absent: etag == nil, etag: etag})
		if gcerrors.Code(err) != gcerrors.FailedPrecondition || try == tries {
			return err
		}
	}
}

// admit refuses a writer that comes too late. In a bucket, it gives the ETag of the record, if there is one.
func (s *Store) admit(ctx context.Context, name string, fence Fence) (etag *string, err error) {
	const longestFence = 128
	r, err := s.bucket.NewRangeReader(ctx, name, 0, longestFence, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	head, err := io.ReadAll(r)
	var last Fence
	for _, n := range gjson.GetBytes(head, "fence").Array() {
		last = append(last, int(n.Int()))
	}
	if slices.Compare(fence, last) < 0 {
		return nil, ErrFenced
	}
	var object s3.GetObjectOutput
	r.As(&object)
	return object.ETag, err
}

// condition is what must be true of a key for a write to be published. The zero value is nothing.
type condition struct {
	absent bool
	etag   *string
	holds  func() error // asked last of all
}

// options also hands over a folder's temporary file, for it to be synced.
func (c condition) options(file **os.File) *blob.WriterOptions {
	return &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: c.absent, BeforeWrite: func(as func(any) bool) error {
		var upload *transfermanager.UploadObjectInput
		if !as(file) && as(&upload) {
			upload.IfMatch = c.etag
		}
		return nil
	}}
}
