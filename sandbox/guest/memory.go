//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	oomKillLine = regexp.MustCompile(`(?m)^oom_kill (\d+)$`)
	anonLine    = regexp.MustCompile(`(?m)^AnonPages: +(\d+) kB$`)
	residentSet = regexp.MustCompile(`^\d+ (\d+)`)

	ownKills atomic.Int64
)

// oomKills counts the processes that have been killed here for memory: by cgroup v2 or v1, or by
// watchMemory.
func oomKills() int64 {
	return ownKills.Load() + numberIn("/sys/fs/cgroup/memory.events", oomKillLine) + numberIn("/sys/fs/cgroup/memory/memory.oom_control", oomKillLine)
}

// watchMemory kills the largest task when all together pass the limit. To the host's kernel a gVisor
// sandbox is one process, so a greedy check would otherwise look like a fault of the engine.
func watchMemory(limit int64) {
	for range time.Tick(25 * time.Millisecond) {
		if numberIn("/proc/meminfo", anonLine)<<10 <= limit {
			continue
		}
		var largest int
		var most int64
		for pid := range tasks() {
			if pages := numberIn(fmt.Sprintf("/proc/%d/statm", pid), residentSet); pages > most {
				largest, most = pid, pages
			}
		}
		if largest > 0 {
			ownKills.Add(1)
			_ = syscall.Kill(largest, syscall.SIGKILL)
			time.Sleep(200 * time.Millisecond) // for its memory to come back
		}
	}
}

func numberIn(file string, pattern *regexp.Regexp) (n int64) {
	data, _ := os.ReadFile(file)
	if m := pattern.FindSubmatch(data); m != nil {
		n, _ = strconv.ParseInt(string(m[1]), 10, 64)
	}
	return n
}
