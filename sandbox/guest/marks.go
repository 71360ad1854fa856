//go:build linux

package main

import (
	"context"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// clockTick is more than the grain of file times on any kernel.
const clockTick = 11 * time.Millisecond

// stamp tells whether a file has been touched without reading it. A task can set a file's
// modification time, but not its change time.
type stamp struct {
	changed syscall.Timespec
	inode   uint64
	size    int64
	mode    fs.FileMode
}

// listing is a folder as it was.
type listing struct {
	files map[string]stamp
	empty map[string]bool // folders
}

// marks remembers folders as they were, in memory, where no task can edit the record.
type marks struct {
	mu   sync.Mutex
	dirs map[string]listing
}

func (m *marks) mark(_ context.Context, dir string) (bool, error) {
	now := scan(dir)
	var newest int64
	for _, s := range now.files {
		newest = max(newest, s.changed.Nano())
	}
	// A write in the same tick as the last one would leave the same stamp.
	time.Sleep(min(clockTick, time.Until(time.Unix(0, newest).Add(clockTick))))

	m.mu.Lock()
	defer m.mu.Unlock()
	m.dirs[dir] = now
	return true, nil
}

func (m *marks) of(dir string) listing {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dirs[dir]
}

// changes compares dir with its mark. With no mark, every file is a change.
func (m *marks) changes(_ context.Context, dir string) (wire.Changes, error) {
	var list []wire.Change
	before, now := m.of(dir).files, scan(dir).files
	for name, s := range now {
		if old, existed := before[name]; old != s {
			list = append(list, wire.Change{Path: name, Added: !existed})
		}
	}
	for name := range before {
		if _, ok := now[name]; !ok {
			list = append(list, wire.Change{Path: name, Removed: true})
		}
	}
	if len(list) > wire.MaxChanges {
		return wire.Changes{TooMany: true}, nil
	}
	return wire.Changes{List: list}, nil
}

// scan stamps the files and links under dir. It follows no link and enters no .git.
func scan(dir string) listing {
	found := listing{map[string]stamp{}, map[string]bool{}}
	var walk func(sub string)
	walk = func(sub string) {
		entries, _ := os.ReadDir(path.Join(dir, sub)) // what cannot be listed counts as removed
		if len(entries) == 0 {
			found.empty[sub] = true
		}
		for _, entry := range entries {
			name := path.Join(sub, entry.Name())
			switch kind := entry.Type(); {
			case entry.Name() == ".git":
			case kind.IsDir():
				walk(name)
			case kind.IsRegular() || kind == fs.ModeSymlink:
				if info, err := entry.Info(); err == nil {
					stat := info.Sys().(*syscall.Stat_t)
					found.files[name] = stamp{stat.Ctim, stat.Ino, info.Size(), info.Mode()}
				}
			}
		}
	}
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		walk("")
	}
	return found
}
