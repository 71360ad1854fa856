package tree

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// ReadFolder reads a folder that a contract names, such as an agent's files. It follows no link in
// it, and leaves out .git, caches, secrets and the absolute paths in skip.
func ReadFolder(dir string, skip []string) (files Files, secrets []string, err error) {
	all, err := readFolder(dir, func(name string) bool {
		base := path.Base(name)
		return base == ".git" || slices.Contains(Caches, base+"/") || slices.Contains(skip, dir) || slices.Contains(skip, filepath.Join(dir, name))
	})
	for _, file := range all {
		if file.IsSecret() {
			secrets = append(secrets, file.Path)
		} else if !file.Mode.IsFolder() {
			files = append(files, file)
		}
	}
	return files, secrets, err
}

// ReadWhole reads a folder as `docker cp` would: repositories, keys and empty folders too. Only what
// appears in it from looking at it is left out, so that its digest stays the same.
func ReadWhole(dir string) (Files, error) {
	return readFolder(dir, func(name string) bool {
		return path.Base(name) == ".DS_Store" || slices.Contains(Caches, path.Base(name)+"/")
	})
}

func readFolder(dir string, leaveOut func(name string) bool) (files Files, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var size int64
	var walk func(sub string) error
	walk = func(sub string) error {
		entries, err := os.ReadDir(filepath.Join(dir, sub)) // not fs.WalkDir, which takes only UTF-8 names
		if err != nil {
			return err
		}
		if len(entries) == 0 && sub != "" {
			files = append(files, File{Path: sub, Mode: Folder})
		}
		for _, entry := range entries {
			info, err := entry.Info()
			switch name := path.Join(sub, entry.Name()); {
			case err != nil, leaveOut(name):
			case entry.IsDir():
				err = walk(name)
			case len(files) >= MaxFiles || size+info.Size() > MaxFolderBytes:
				err = fmt.Errorf("it is larger than the limit of %d files and %d MiB", MaxFiles, MaxFolderBytes>>20)
			default:
				var file File
				size += info.Size()
				if file, err = ReadFile(root, name); file.Mode != Removed {
					files = append(files, file)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err = walk("")
	return files, err
}

// WriteFolder writes the files into an empty folder.
func (files Files) WriteFolder(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err = root.MkdirAll(path.Dir(file.Path), 0o755); err == nil && file.Mode == Link {
			err = root.Symlink(string(file.Content), file.Path)
		} else if err == nil && file.Mode.IsFolder() {
			err = root.MkdirAll(file.Path, 0o755)
		} else if err == nil {
			err = root.WriteFile(file.Path, file.Content, fs.FileMode(file.Mode).Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Lstat describes a path of a folder as git sees it: what lies beyond a link does not exist.
func Lstat(root *os.Root, name string) (fs.FileInfo, error) {
	if dir := path.Dir(name); dir != "." {
		if info, err := Lstat(root, dir); err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fs.ErrNotExist
		}
	}
	return os.Lstat(filepath.Join(root.Name(), name))
}

// ReadFile reads a file or a link. Anything else, or nothing, is a removal.
func ReadFile(root *os.Root, name string) (File, error) {
	file := File{Path: name}
	info, err := Lstat(root, name)
	if os.IsNotExist(err) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	switch file.Mode = ModeOf(info.Mode()); file.Mode {
	case Link:
		var target string
		target, err = root.Readlink(name)
		file.Content = []byte(target)
	case Regular, Executable:
		file.Content, err = root.ReadFile(name)
	}
	return file, err
}
