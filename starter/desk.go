package starter

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// desk tells whoever follows a run that it waits for them, and at a terminal takes their reply.
type desk struct {
	*app
	typing bool // the command has the run, and does not only watch it

	asked   int // the last request that it has told of
	unsent  string
	paused  bool
	looked  bool
	reading chan string // nil unless a line is being read
}

func (d *desk) update(ctx context.Context, v view) {
	paused := v.State == run.Paused && v.Pause != nil
	if paused && !d.paused && (d.looked || !d.typing) { // one that has the run has just told it to go on
		d.tell(fmt.Sprintf("paused by %s: %s", text.Line(v.Pause.By, 100), resumeOrCancel(v.ID)))
	}
	d.paused, d.looked = paused, true

	open := v.OpenRequest()
	select {
	case line, ok := <-d.reading:
		if d.reading, d.typing = nil, ok; ok && open != nil && open.N == d.asked {
			d.send(ctx, v, *open, line)
		}
	default:
	}
	if open == nil || v.State != run.Waiting {
		return
	}
	if open.Unsent != "" && open.Unsent != d.unsent {
		d.unsent = open.Unsent
		d.tell("warning: " + open.Unsent)
	}
	if open.N != d.asked {
		d.asked = open.N
		d.tell(fmt.Sprintf("waiting until %s: reply with %s", open.Deadline.Local().Format("Mon 15:04"), notify.HowToReply(v.ID, *open)))
		if d.stderr.terminal {
			fmt.Fprint(d.stderr, "\a")
		}
		d.invite(*open)
	}
}

// invite reads a line, unless this process is in the background, where that would stop it.
func (d *desk) invite(open run.Request) {
	group, err := unix.IoctlGetInt(int(d.stdin.Fd()), unix.TIOCGPGRP)
	if !d.typing || !d.attended() || err != nil || group != syscall.Getpgrp() {
		return
	}
	if d.reading == nil { // before the invitation, since it drops what has been typed so far
		d.reading = readLine(d.stdin)
	}
	if open.Topic == run.Question {
		d.tell("or type the answer here, and press Enter:")
	} else {
		d.tell("or type yes or no here, and press Enter:")
	}
}

// readLine reads what is typed from now on. What was typed before it was asked for is no reply.
func readLine(terminal *os.File) chan string {
	for waiting := []unix.PollFd{{Fd: int32(terminal.Fd()), Events: unix.POLLIN}}; ; {
		if n, _ := unix.Poll(waiting, 0); n != 1 {
			break
		} else if n, _ := terminal.Read(make([]byte, 4096)); n == 0 {
			break
		}
	}
	signal.Ignore(syscall.SIGTTIN) // put in the background, the command gives up reading rather than be stopped
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := bufio.NewReader(terminal).ReadString('\n'); err == nil {
			typed <- strings.TrimSpace(line)
		}
	}()
	return typed
}

func (d *desk) send(ctx context.Context, v view, open run.Request, line string) {
	reply := run.Reply{Request: open.N, Decision: run.Answer, Text: line, Signature: run.Signature{By: d.person(ctx, "")}}
	if open.Topic != run.Question {
		reply.Text, reply.Decision = "", map[string]run.Decision{"y": run.Approve, "yes": run.Approve, "n": run.Deny, "no": run.Deny}[strings.ToLower(line)]
	}
	if open.Fits(reply) != nil {
		d.invite(open)
	} else if _, err := d.client.Reply(ctx, v.ID, reply); err != nil {
		d.tell(err.Error())
		d.invite(open)
	}
}
