package tree

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/store"
)

// ErrTooLarge means that files passed the limit that applies to them.
var ErrTooLarge = errors.New("too large")

// File is a file, a link (whose content is its target), a submodule (its commit) or a removal.
type File struct {
	Path    string
	Mode    Mode
	Content []byte
}

// Same reports whether two files have the same mode and content.
func (f File) Same(other File) bool {
	return f.Mode == other.Mode && bytes.Equal(f.Content, other.Content)
}

// ID is the id that git gives the file.
func (f File) ID() string {
	if f.Mode == Submodule {
		return string(f.Content)
	}
	return BlobID(f.Content)
}

// Files is a set of files that is small enough to hold in memory, such as a change.
type Files []File

// Sorted returns the files in the order of their paths.
func (files Files) Sorted() Files {
	return slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Paths lists the files' paths.
func (files Files) Paths() []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// With returns files with others added, each in the place of any that has its path.
func (files Files) With(others Files) Files {
	replaced := map[string]bool{}
	for _, file := range others {
		replaced[file.Path] = true
	}
	return append(files.Only(func(name string) bool { return !replaced[name] }), others...).Sorted()
}

// Only returns the files whose paths are wanted.
func (files Files) Only(wanted func(path string) bool) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !wanted(f.Path) })
}

// Under returns the files as they would be if moved into dir.
func (files Files) Under(dir string) Files {
	moved := slices.Clone(files)
	for i := range moved {
		moved[i].Path = path.Join(dir, moved[i].Path)
	}
	return moved
}

// Find returns the file with this path, or a removal.
func (files Files) Find(name string) File {
	if i := slices.IndexFunc(files, func(f File) bool { return f.Path == name }); i >= 0 {
		return files[i]
	}
	return File{Path: name}
}

// Hold reports whether a text is in any of the files.
func (files Files) Hold(text string) bool {
	return slices.ContainsFunc(files, func(f File) bool { return bytes.Contains(f.Content, []byte(text)) })
}

// Split separates the removals from what is written.
func (files Files) Split() (removed, written Files) {
	for _, file := range files {
		if file.Mode == Removed {
			removed = append(removed, file)
		} else {
			written = append(written, file)
		}
	}
	return removed, written
}

// Archive is the files as tar. A removal is a character device, as in an overlay file system,
// and a submodule is a pipe.
func (files Files) Archive() ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, file := range files {
		if err := writeEntry(w, file.Path, file.Mode, int64(len(file.Content)), bytes.NewReader(file.Content)); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

func writeEntry(w *tar.Writer, path string, mode Mode, size int64, content io.Reader) error {
	header := &tar.Header{Name: path, Format: tar.FormatGNU} // the format whose names are any bytes
	switch mode {
	case Removed:
		header.Typeflag = tar.TypeChar
	case Folder, OpenFolder:
		header.Typeflag, header.Mode = tar.TypeDir, int64(mode&0o777)
	case Link, Submodule:
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
		if mode == Submodule {
			header.Typeflag = tar.TypeFifo
		}
	default:
		header.Typeflag, header.Mode, header.Size = tar.TypeReg, int64(mode&0o777), size
	}
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyN(w, content, header.Size)
	return err
}

// ReadArchive reads the wanted files of a tar archive, up to limit bytes in all.
func ReadArchive(archive io.Reader, limit int64, wanted func(path string) bool) (Files, error) {
	var files Files
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if !wanted(header.Name) {
			continue
		}
		if limit -= header.Size; limit < 0 {
			return nil, ErrTooLarge
		}
		file := File{Path: header.Name}
		switch header.Typeflag {
		case tar.TypeSymlink:
			file.Mode, file.Content = Link, []byte(header.Linkname)
		case tar.TypeDir:
			file.Mode = Folder
		case tar.TypeFifo:
			file.Mode, file.Content = Submodule, []byte(header.Linkname)
		case tar.TypeReg:
			file.Mode = ModeOf(header.FileInfo().Mode())
			if file.Content, err = io.ReadAll(r); err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
}

// ModeOf is what git keeps of a mode. What git cannot hold, such as a folder, is Removed.
func ModeOf(mode fs.FileMode) Mode {
	switch {
	case mode.Type() == fs.ModeSymlink:
		return Link
	case !mode.IsRegular():
		return Removed
	case mode&0o100 != 0:
		return Executable
	default:
		return Regular
	}
}

// Save puts the files in the store.
func (files Files) Save(ctx context.Context, s *store.Store) (store.Digest, error) {
	archive, err := files.Archive()
	if err != nil {
		return "", err
	}
	return s.Put(ctx, archive)
}

// Load reads what Files.Save stored.
func Load(ctx context.Context, s *store.Store, digest store.Digest) (Files, error) {
	archive, err := s.Get(ctx, digest)
	if err != nil {
		return nil, err
	}
	return ReadArchive(bytes.NewReader(archive), MaxBytes, func(string) bool { return true })
}
