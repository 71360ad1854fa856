//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"syscall"
	"time"
)

// stopAll ends every task, however it has detached itself, and returns once they are gone.
func (s *supervisor) stopAll(ctx context.Context, _ bool) (bool, error) {
	return killWhile(ctx, func(int, map[int]int) bool { return true })
}

// stopCommands ends the commands that still run, and their descendants. What a command left behind when
// it ended, or has detached, is a child of PID 1 that no job waits for; and goes on.
func (s *supervisor) stopCommands(ctx context.Context, _ bool) (bool, error) {
	s.mu.Lock()
	running := map[int]bool{}
	for pid := range s.exits {
		running[pid] = true
	}
	s.mu.Unlock()
	if len(running) == 0 {
		return true, nil
	}
	return killWhile(ctx, func(pid int, parents map[int]int) bool {
		for range len(parents) {
			if running[pid] {
				return true
			}
			pid = parents[pid]
		}
		return false
	})
}

// doomed chooses processes to end. It is given the parent of each.
type doomed func(pid int, parents map[int]int) bool

func killWhile(ctx context.Context, chosen doomed) (bool, error) {
	for kill(chosen) > 0 {
		select {
		case <-ctx.Done():
			return false, errors.New("some processes would not die")
		case <-time.After(2 * time.Millisecond):
		}
	}
	return true, nil
}

// kill freezes the sandbox first, so that nothing can fork its way past the list. It spares
// the bridges, which kill(-1, SIGKILL) would not.
func kill(chosen doomed) (found int) {
	_ = syscall.Kill(-1, syscall.SIGSTOP)
	defer func() { _ = syscall.Kill(-1, syscall.SIGCONT) }()
	parents := tasks()
	for pid := range parents {
		if chosen(pid, parents) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			found++
		}
	}
	return found
}

// tasks gives the parent of each process, but for those whose parent is outside the sandbox, as only
// PID 1's and an exec's are.
func tasks() map[int]int {
	parents := processes()
	maps.DeleteFunc(parents, func(_, parent int) bool { return parent == 0 })
	return parents
}

func processes() map[int]int {
	parents := map[int]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parents[pid] = parentOf(pid)
		}
	}
	return parents
}

// parentOf is -1 where it cannot be read. A process can put a newline in its name, so the field is
// found from the end.
func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		if parent, err := strconv.Atoi(string(fields[1])); err == nil {
			return parent
		}
	}
	return -1
}
