//go:build linux

package main

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const maxFound = 20

// searchSince lists the files that were written after since, and hold any of the given texts.
func searchSince(since time.Time) func(context.Context, []string) ([]string, error) {
	return func(ctx context.Context, texts []string) (found []string, err error) {
		err = walkSince(ctx, since, func(name string, info fs.FileInfo) error {
			if holds(name, info.Size(), texts) {
				found = append(found, name)
			}
			if len(found) == maxFound {
				return fs.SkipAll
			}
			return nil
		})
		return found, err
	}
}

// walkSince visits the files, anywhere, that were written after since.
func walkSince(ctx context.Context, since time.Time, visit func(name string, info fs.FileInfo) error) error {
	since = since.Add(-time.Second) // a file system's clock may lag
	return filepath.WalkDir("/", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "/proc", name == "/sys", name == "/dev":
			return fs.SkipDir
		case err != nil, !entry.Type().IsRegular():
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil && info.Sys().(*syscall.Stat_t).Ctim.Nano() >= since.UnixNano() {
			return visit(name, info)
		}
		return nil
	})
}

// holds reads a file in pieces that overlap by the longest text.
func holds(name string, size int64, texts []string) bool {
	const step = 1 << 20
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var overlap int64
	for _, text := range texts {
		overlap = max(overlap, int64(len(text)))
	}
	for at := int64(0); at < size; at += step {
		piece, _ := io.ReadAll(io.NewSectionReader(file, at, step+overlap))
		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(piece, []byte(text)) }) {
			return true
		}
	}
	return false
}
