//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// watcher notes which files of a folder are opened.
type watcher struct {
	mu      sync.Mutex
	fd      int
	root    string
	since   time.Time
	files   map[string]stamp
	folders map[int32]string // by watch
	opened  map[string]bool
	blind   bool // the kernel has dropped events, or would not watch a folder
}

func (w *watcher) watch(_ context.Context, dir string) (_ bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root != "" {
		return true, nil
	}
	w.root, w.since, w.files, w.folders, w.opened = dir, time.Now(), scan(dir).files, map[int32]string{}, map[string]bool{}
	w.fd, err = syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	watched := map[string]bool{}
	for name := range w.files {
		if folder := path.Dir(name); !watched[folder] && err == nil {
			var id int
			id, err = syscall.InotifyAddWatch(w.fd, path.Join(dir, folder), syscall.IN_OPEN)
			watched[folder], w.folders[int32(id)] = true, folder
		}
	}
	w.blind = err != nil
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			w.drain()
		}
	}()
	return true, nil
}

func (w *watcher) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	var buffer [32 << 10]byte
	for {
		n, _ := syscall.Read(w.fd, buffer[:])
		if n <= 0 {
			return
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var event struct {
				Watch             int32
				Mask, Cookie, Len uint32
			}
			size, _ := binary.Decode(rest, binary.NativeEndian, &event)
			name := bytes.TrimRight(rest[size:size+int(event.Len)], "\x00")
			w.opened[path.Join(w.folders[event.Watch], string(name))] = true
			w.blind, rest = w.blind || event.Mask&syscall.IN_Q_OVERFLOW != 0, rest[size+int(event.Len):]
		}
	}
}

// uses lists the watched files that were opened, which in doubt is all, and finds their copies.
func (w *watcher) uses(ctx context.Context, _ bool) (uses []wire.Use, err error) {
	w.drain()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root == "" {
		return nil, errors.New("no folder is watched")
	}
	type likeness struct {
		name string
		size int64
	}
	alike := map[likeness][]int{}
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		if w.opened[name] || w.blind {
			key := likeness{path.Base(name), w.files[name].size}
			alike[key], uses = append(alike[key], len(uses)), append(uses, wire.Use{Path: name})
		}
	}
	err = walkSince(ctx, w.since, func(name string, info fs.FileInfo) error {
		inside, _ := filepath.Rel(w.root, name)
		if _, watched := w.files[inside]; watched || info.Size() == 0 {
			return nil
		}
		for _, i := range alike[likeness{info.Name(), info.Size()}] {
			original, _ := os.ReadFile(path.Join(w.root, uses[i].Path))
			other, _ := os.ReadFile(name)
			uses[i].Copied = uses[i].Copied || bytes.Equal(original, other)
		}
		return nil
	})
	return uses, err
}
