package store

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// Item is a record or a blob.
type Item struct {
	Name    string
	Size    int64
	Written time.Time
}

// Digest is that of a blob. A record has none.
func (i Item) Digest() Digest {
	if digest, isBlob := strings.CutPrefix(i.Name, blobs); isBlob {
		return Digest(digest)
	}
	return ""
}

// Items lists all that the store has. It goes folder by folder, so that the other tenants' are not even listed.
func (s *Store) Items(ctx context.Context) (items []Item, err error) {
	var folders []string
	err = s.list(ctx, blob.ListOptions{Delimiter: "/"}, func(o *blob.ListObject) {
		switch {
		case o.Key == formatRecord, o.Key == tenants:
		case o.IsDir:
			folders = append(folders, strings.TrimSuffix(o.Key, "/"))
		default:
			items = append(items, Item{o.Key, o.Size, o.ModTime})
		}
	})
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		records, err := s.Records(ctx, folder)
		if err != nil {
			return nil, err
		}
		items = append(items, records...)
	}
	return items, nil
}

// Records lists those under dir.
func (s *Store) Records(ctx context.Context, dir string) (items []Item, err error) {
	err = s.list(ctx, blob.ListOptions{Prefix: dir + "/"}, func(o *blob.ListObject) { items = append(items, Item{o.Key, o.Size, o.ModTime}) })
	return items, err
}

// Folders lists the folders of records directly under dir.
func (s *Store) Folders(ctx context.Context, dir string) (names []string, err error) {
	err = s.list(ctx, blob.ListOptions{Prefix: dir + "/", Delimiter: "/"}, func(o *blob.ListObject) {
		if o.IsDir {
			names = append(names, path.Base(o.Key))
		}
	})
	return names, err
}

func (s *Store) list(ctx context.Context, options blob.ListOptions, visit func(*blob.ListObject)) error {
	size := 100_000 // a folder is walked again for each page
	if s.Remote() {
		size = 1000
	}
	for token := blob.FirstPageToken; len(token) > 0; {
		page, next, err := s.bucket.ListPage(ctx, token, size, &options)
		if err != nil {
			return fmt.Errorf("list the store: %w", err)
		}
		for _, object := range page {
			visit(object)
		}
		token = next
	}
	return nil
}

// Written says when a record was last written.
func (s *Store) Written(ctx context.Context, name string) (time.Time, error) {
	found, err := s.bucket.Attributes(ctx, name)
	if err != nil {
		return time.Time{}, readError(name, err)
	}
	return found.ModTime, nil
}

// Remove removes an item, unless it has been written again since it was listed.
func (s *Store) Remove(ctx context.Context, item Item) error {
	now, err := s.bucket.Attributes(ctx, item.Name)
	if err == nil && now.ModTime.Sub(item.Written) < time.Second { // a bucket tells the two times with different precision
		err = s.bucket.Delete(ctx, item.Name)
	}
	if err != nil && gcerrors.Code(err) != gcerrors.NotFound {
		return fmt.Errorf("remove %s from the store: %w", item.Name, err)
	}
	return nil
}
