package tree

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"
)

// Mode is a git file mode.
type Mode uint32

// The modes that git knows, and one for a file that is not there.
const (
	Removed    Mode = 0
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Link       Mode = 0o120000
	Submodule  Mode = 0o160000
)

// Folders are in no git tree, only in Files that stand for a folder as it is on disk.
const (
	Folder     Mode = 0o040755
	OpenFolder Mode = 0o040777 // any user may write in it
)

// IsFolder reports whether m is Folder or OpenFolder.
func (m Mode) IsFolder() bool { return m == Folder || m == OpenFolder }

// Role says what a sandbox may do with an entry.
type Role byte

const (
	// Editable is an ordinary file.
	Editable Role = 'e'
	// Withheld is part of the tree but never enters a sandbox: the contract, or a hidden check.
	Withheld Role = 'w'
	// Carried is a file of a submodule. It enters sandboxes, but only its commit is in the tree.
	Carried Role = 'c'
)

// Entry describes one path of a tree.
type Entry struct {
	Mode Mode
	ID   string // of the git object
	Role Role
}

// InSandbox reports whether the entry is a file that sandboxes get.
func (e Entry) InSandbox() bool {
	return e.Mode != Removed && e.Role != Withheld && e.Mode != Submodule
}

// Manifest lists a tree, by path.
type Manifest map[string]Entry

// InSandbox lists, in order, the files that sandboxes get.
func (m Manifest) InSandbox() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m)), func(name string) bool { return !m[name].InSandbox() })
}

// Holds reports whether writing or removing file would change nothing.
func (m Manifest) Holds(file File) bool {
	entry := m[file.Path]
	return entry.Mode == file.Mode && (file.Mode == Removed || entry.ID == file.ID())
}

// With returns the manifest after a change.
func (m Manifest) With(change Files) Manifest {
	after := maps.Clone(m)
	for _, file := range change {
		if file.Mode == Removed {
			delete(after, file.Path)
		} else {
			after[file.Path] = Entry{file.Mode, file.ID(), Editable}
		}
	}
	for _, file := range change {
		if entry, ok := after[file.Path]; ok && after.reservedAbove(file.Path).Mode == Submodule {
			entry.Role = Carried
			after[file.Path] = entry
		}
	}
	return after
}

// ID is the id that git gives this tree.
func (m Manifest) ID() string {
	var paths []string
	for path, entry := range m {
		if entry.Role != Carried {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths) // whole paths sort as git sorts a folder: as if its name ended in a slash
	return hex.EncodeToString(m.folderID("", paths))
}

func (m Manifest) folderID(prefix string, paths []string) []byte {
	var body []byte
	for len(paths) > 0 {
		name, _, isFolder := strings.Cut(paths[0][len(prefix):], "/")
		if !isFolder {
			id, _ := hex.DecodeString(m[paths[0]].ID)
			body = fmt.Appendf(body, "%o %s\x00%s", m[paths[0]].Mode, name, id)
			paths = paths[1:]
			continue
		}
		folder, n := prefix+name+"/", 1
		for n < len(paths) && strings.HasPrefix(paths[n], folder) {
			n++
		}
		body = fmt.Appendf(body, "40000 %s\x00%s", name, m.folderID(folder, paths[:n]))
		paths = paths[n:]
	}
	sum := objectHash("tree", int64(len(body)))
	sum.Write(body)
	return sum.Sum(nil)
}

// BlobID is the id that git gives this content.
func BlobID(content []byte) string {
	sum := objectHash("blob", int64(len(content)))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

func objectHash(kind string, size int64) hash.Hash {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// encode writes records as `git ls-tree -z` does. JSON would not keep a name that is not UTF-8.
func (m Manifest) encode() []byte {
	var data []byte
	for _, path := range slices.Sorted(maps.Keys(m)) {
		data = fmt.Appendf(data, "%o %c %s\t%s\x00", m[path].Mode, m[path].Role, m[path].ID, path)
	}
	return data
}

func decodeManifest(data []byte) (Manifest, error) {
	m := Manifest{}
	for record := range strings.SplitSeq(string(data), "\x00") {
		if head, path, ok := strings.Cut(record, "\t"); ok {
			var entry Entry
			if _, err := fmt.Sscanf(head, "%o %c %s", &entry.Mode, &entry.Role, &entry.ID); err != nil {
				return nil, err
			}
			m[path] = entry
		}
	}
	return m, nil
}
