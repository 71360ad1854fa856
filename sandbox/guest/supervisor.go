//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

const (
	defaultKeep = 64 << 10
	// rememberedJobs is how many finished commands can still be joined by their ID.
	rememberedJobs = 64
	// drainTime is how long to wait for output after a command has ended, when something that it
	// left in the background holds the pipe open.
	drainTime = 250 * time.Millisecond
)

// supervisor starts every task and, being PID 1, reaps every process.
type supervisor struct {
	owner account
	life  *life

	mu       sync.Mutex
	jobs     map[string]*job
	finished []string
	exits    map[int]chan syscall.WaitStatus // by pid
}

type job struct {
	output output
	done   chan struct{}
	exit   wire.Exit // set before done closes
}

func newSupervisor(owner account, life *life) *supervisor {
	s := &supervisor{owner: owner, life: life, jobs: map[string]*job{}, exits: map[int]chan syscall.WaitStatus{}}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			s.reap()
		}
	}()
	return s
}

func (s *supervisor) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if exit, ok := s.exits[pid]; ok {
			exit <- status
			delete(s.exits, pid)
		}
	}
}

// run starts or joins a command and waits for it. The command goes on if the caller leaves.
func (s *supervisor) run(ctx context.Context, c wire.Command) (wire.Exit, error) {
	j := s.startOrJoin(c)
	select {
	case <-j.done:
		return j.exit, nil
	case <-ctx.Done():
		return wire.Exit{}, ctx.Err()
	}
}

// peek returns what a command has printed so far.
func (s *supervisor) peek(_ context.Context, id string) (exit wire.Exit, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j, ok := s.jobs[id]; ok {
		exit.Output, exit.Omitted = j.output.kept()
	}
	return exit, nil
}

// tail is peek for one who has read the start already. It ends where the output's kept start does.
func (s *supervisor) tail(_ context.Context, t wire.Tail) (exit wire.Exit, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j, ok := s.jobs[t.ID]; ok {
		exit.Output = j.output.from(t.From)
	}
	return exit, nil
}

func (s *supervisor) startOrJoin(c wire.Command) *job {
	s.mu.Lock() // held until the pid is in s.exits, or the reaper could miss it
	defer s.mu.Unlock()
	if j, ok := s.jobs[c.ID]; ok {
		return j
	}
	j := &job{output: output{half: cmp.Or(c.Keep, defaultKeep) / 2}, done: make(chan struct{})}
	s.jobs[c.ID] = j

	started, oomKillsBefore := time.Now(), oomKills()
	pid, drained, err := s.spawn(c, &j.output)
	if err != nil {
		// What a task did to its sandbox, such as removing its folder, is not the guest's fault.
		j.exit = wire.Exit{Code: 126, Output: fmt.Appendf(nil, "cannot start a shell in %s: %v\n", c.Dir, err)}
		close(j.done)
		return j
	}
	exit := make(chan syscall.WaitStatus, 1)
	s.exits[pid] = exit
	go func() {
		j.exit = s.await(pid, exit, c.Timeout)
		j.exit.Duration = time.Since(started)
		j.exit.OutOfMemory = j.exit.Code != 0 && oomKills() > oomKillsBefore
		select {
		case <-drained:
		case <-time.After(drainTime):
		}
		j.exit.Output, j.exit.Omitted = j.output.kept()
		close(j.done)
		s.retire(c.ID)
	}()
	return j
}

func (s *supervisor) spawn(c wire.Command, out io.Writer) (pid int, _ <-chan struct{}, err error) {
	cmd := exec.Command(shell(), append([]string{"-c", c.Script, "sh"}, c.Args...)...)
	if c.Script == "" && len(c.Args) > 0 {
		cmd = exec.Command(c.Args[0], c.Args[1:]...)
	}
	user, err := s.owner.or(c.User)
	if err != nil {
		return 0, nil, err
	}
	cmd.Dir = c.Dir
	cmd.Env = cmd.Environ()
	if user.home != "" {
		cmd.Env = append(cmd.Env, "HOME="+user.home)
	}
	cmd.Env = append(cmd.Env, c.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: user.credential()}

	inR, inW, err := user.pipe()
	if err != nil {
		return 0, nil, err
	}
	defer inR.Close()
	go func() {
		defer inW.Close()
		_, _ = inW.Write(c.Stdin) // a command need not read its input
	}()
	outR, outW, err := user.pipe()
	if err != nil {
		return 0, nil, err
	}
	defer outW.Close()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer outR.Close()
		_, _ = io.Copy(out, outR)
	}()

	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, outW
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	pid = cmd.Process.Pid
	return pid, drained, cmd.Process.Release()
}

// pipe makes a pipe that the task owns, or it could not open /dev/stdout.
func (a account) pipe() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err != nil || a.uid == 0 || r.Chown(a.uid, a.gid) == nil {
		return r, w, err
	}
	// gVisor gives away only a pipe that has a name.
	name := "/dev/shm/" + rand.Text()
	defer os.Remove(name)
	if err := errors.Join(r.Close(), w.Close(), syscall.Mkfifo(name, 0o600), os.Lchown(name, a.uid, a.gid)); err != nil {
		return nil, nil, err
	}
	both, err := os.OpenFile(name, os.O_RDWR, 0) // so that neither end waits for the other
	if err != nil {
		return nil, nil, err
	}
	defer both.Close()
	r, readErr := os.Open(name)
	w, err = os.OpenFile(name, os.O_WRONLY, 0)
	return r, w, errors.Join(readErr, err)
}

func shell() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

func (s *supervisor) await(pid int, exit <-chan syscall.WaitStatus, timeout time.Duration) (result wire.Exit) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var deadline <-chan struct{}
	if timeout > 0 {
		deadline = s.life.after(ctx, timeout)
	}
	var status syscall.WaitStatus
	select {
	case status = <-exit:
	case <-deadline:
		result.TimedOut = true
		_ = syscall.Kill(-pid, syscall.SIGKILL) // a session's leader cannot leave its group
		status = <-exit
	}
	if result.Code = status.ExitStatus(); status.Signaled() {
		result.Code = 128 + int(status.Signal())
	}
	return result
}

func (s *supervisor) retire(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished = append(s.finished, id); len(s.finished) > rememberedJobs {
		delete(s.jobs, s.finished[0])
		s.finished = s.finished[1:]
	}
}
