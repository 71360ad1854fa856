//go:build linux

package main

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// writeFiles removes files.Paths and then unpacks the request's tar archive. Whatever is in the
// way is replaced, and no link is followed.
func writeFiles(x exchange, files wire.Files, a account, keep map[string]bool) error {
	a, err := a.or(files.Owner)
	if err != nil {
		return err
	}
	_, missing := os.Stat(files.Dir)
	if err := os.MkdirAll(files.Dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(files.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := writer{root: root, owner: a, takeOver: files.Owner == "", keep: keep, dirs: map[string]bool{".": true}, now: time.Now().Add(-files.Age)}
	if err := w.own(".", missing != nil); err != nil {
		return err
	}
	for _, name := range files.Paths {
		if err := w.remove(name); err != nil {
			return err
		}
	}
	archive := tar.NewReader(x.body)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.write(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

type writer struct {
	root     *os.Root
	owner    account
	takeOver bool            // folders that exist are given to the owner too
	keep     map[string]bool // folders that were there while empty, as set-up may make one for a check
	dirs     map[string]bool // known to be real folders
	now      time.Time
}

// remove also removes the folders that this leaves empty, as git does.
func (w writer) remove(name string) error {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if !w.isDir(dir) {
			return nil
		}
	}
	if err := w.root.RemoveAll(name); err != nil && !errors.Is(err, syscall.EBUSY) { // a volume can only be emptied
		return err
	}
	for dir := path.Dir(name); dir != "." && !w.keep[dir] && w.root.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

func (w writer) isDir(name string) bool {
	info, err := w.root.Lstat(name)
	return err == nil && info.IsDir()
}

func (w writer) makeDir(dir string) error {
	if w.dirs[dir] {
		return nil
	}
	if err := w.makeDir(path.Dir(dir)); err != nil {
		return err
	}
	isNew := !w.isDir(dir)
	if isNew {
		if err := errors.Join(w.root.RemoveAll(dir), w.root.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	w.dirs[dir] = true
	return w.own(dir, isNew)
}

func (w writer) own(dir string, isNew bool) error {
	if !isNew && !w.takeOver {
		return nil
	}
	return w.root.Lchown(dir, w.owner.uid, w.owner.gid)
}

func (w writer) write(header *tar.Header, content io.Reader) error {
	name, modified := header.Name, w.now
	if header.Typeflag == tar.TypeDir {
		return cmp.Or(w.makeDir(name), w.root.Chmod(name, header.FileInfo().Mode().Perm()))
	}
	if err := w.makeDir(path.Dir(name)); err != nil {
		return err
	}
	if old, err := w.root.Lstat(name); err == nil {
		// Python's cache knows a file by its size and the second it was written.
		if old.ModTime().Unix() == modified.Unix() {
			modified = modified.Truncate(time.Second).Add(time.Second)
		}
		if err := w.root.RemoveAll(name); err != nil {
			return err
		}
	}
	if header.Typeflag == tar.TypeSymlink {
		return errors.Join(w.root.Symlink(header.Linkname, name), w.root.Lchown(name, w.owner.uid, w.owner.gid))
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, header.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chown(w.owner.uid, w.owner.gid), file.Close(), w.root.Chtimes(name, modified, modified))
}

// readFiles answers with a tar archive of those of files.Paths that are files or links.
func readFiles(x exchange, files wire.Files) error {
	archive := tar.NewWriter(x)
	root, err := os.OpenRoot(files.Dir)
	if err != nil {
		return archive.Close() // a folder that is gone holds no files
	}
	defer root.Close()
	for _, name := range files.Paths {
		if readPath(root, name, files.Whole, archive) != nil {
			panic(http.ErrAbortHandler) // the status has been sent: only a broken stream says so
		}
	}
	return archive.Close()
}

func readPath(root *os.Root, name string, whole bool, archive *tar.Writer) error {
	if !whole {
		return readFile(root, name, archive)
	}
	switch info, err := root.Lstat(name); {
	case err != nil, info.Mode()&fs.ModeType&^(fs.ModeDir|fs.ModeSymlink) != 0: // gone, or such as a socket
		return nil
	case !info.IsDir():
		return readFile(root, name, archive)
	}
	err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755, Format: tar.FormatGNU})
	entries, _ := os.ReadDir(path.Join(root.Name(), name))
	for _, entry := range entries {
		if err == nil {
			err = readPath(root, path.Join(name, entry.Name()), whole, archive)
		}
	}
	return err
}

func readFile(root *os.Root, name string, archive *tar.Writer) error {
	header := &tar.Header{Name: name, Format: tar.FormatGNU}
	if target, err := root.Readlink(name); err == nil {
		header.Typeflag, header.Linkname = tar.TypeSymlink, target
		return archive.WriteHeader(header)
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	header.Mode, header.Size = int64(info.Mode().Perm()), info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, header.Size)
	return err
}
