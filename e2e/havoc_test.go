package e2e

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
)

// havoc SEED proofloop ARGS... kills a command, and now and then its server, at random times, and runs it
// again until it has done its work.
func havoc(ts *testscript.TestScript, _ bool, args []string) {
	const mostKills, longest = 20, 1500 * time.Millisecond
	seed, err := strconv.ParseUint(args[0], 10, 64)
	ts.Check(err)
	random := rand.New(rand.NewPCG(seed, 1))
	env := append([]string{}, kept...)
	for _, name := range []string{home.Env, "HOME", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	for kills := 0; ; kills++ {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command(binary, args[2:]...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), env, &stdout, &stderr
		ts.Check(cmd.Start())
		after, serverToo := time.Duration(random.Int64N(int64(longest))), random.IntN(4) == 0
		timer := time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
		if kills == mostKills {
			timer.Stop()
		}
		err := cmd.Wait()
		timer.Stop()
		ts.Logf("%s(%v, of %v)", &stderr, err, after)
		if cmd.ProcessState.Exited() || stdout.Len() > 0 {
			if _, _ = stdout.WriteTo(ts.Stdout()); kills == 0 {
				ts.Fatalf("it ended before it was ever killed")
			}
			return
		}
		if info, running := (localserver.Server{Home: home.Home(ts.Getenv(home.Env))}).Find(); running && serverToo {
			ts.Check(syscall.Kill(info.PID, syscall.SIGKILL))
		}
	}
}
