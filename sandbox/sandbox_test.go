package sandbox_test

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/sandbox"
)

func sh(t *testing.T, box sandbox.Sandbox, script string) (string, int) {
	exit, err := box.Run(t.Context(), sandbox.Command{Script: script})
	require.NoError(t, err)
	return strings.TrimSpace(string(exit.Output)), exit.Code
}

func (e engine) TestCommands(t *testing.T) {
	box := e.start(t, sandbox.Spec{User: "1234", Memory: 128 << 20})
	for name, c := range map[string]struct {
		command sandbox.Command
		want    sandbox.Exit
	}{
		"an exit code is data": {
			sandbox.Command{Script: `echo "$1 $V $(id -u) $PWD"; cat >/dev/stderr; exit 3`, Args: []string{"$(x)"}, Env: []string{"V=v"}, Dir: "/tmp", Stdin: []byte("\xff")},
			sandbox.Exit{Code: 3, Output: []byte("$(x) v 1234 /tmp\n\xff")},
		},
		"long output keeps its ends": {
			sandbox.Command{Script: "printf ab; head -c 9999996 /dev/zero; printf yz", Keep: 4},
			sandbox.Exit{Output: []byte("ab\n[... 9999996 bytes omitted ...]\nyz"), Omitted: 9999996},
		},
		"a timeout":                       {sandbox.Command{Script: "sleep 600", Timeout: time.Millisecond}, sandbox.Exit{Code: 137, TimedOut: true}},
		"memory is told from a plain end": {sandbox.Command{Script: "exec tail /dev/zero"}, sandbox.Exit{Code: 137, OutOfMemory: true}},
		"what it leaves running":          {sandbox.Command{Script: "sleep 600 &"}, sandbox.Exit{}},
	} {
		got, err := box.Run(t.Context(), c.command)
		require.NoError(t, err, name)
		got.Duration = 0
		assert.Equal(t, c.want, got, name)
	}
}

func (e engine) TestACommandOutlivesItsCallerAndIsJoinedByID(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	command := sandbox.Command{ID: "agent", Script: "echo started; echo >>/starts; until [ -e /go ]; do sleep 0.05; done; wc -l </starts"}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = box.Run(ctx, command) }()
	require.Eventually(t, func() bool {
		output, _ := box.Peek(t.Context(), "agent")
		return string(output) == "started\n"
	}, time.Minute, 20*time.Millisecond)
	cancel()
	rest, err := box.Tail(t.Context(), "agent", len("start"))
	require.NoError(t, err)
	assert.Equal(t, "ed\n", string(rest))

	again, err := e.Attach(t.Context(), box.ID())
	require.NoError(t, err)
	sh(t, again, "touch /go")
	exit, err := again.Run(t.Context(), command)
	require.NoError(t, err)
	assert.Equal(t, "started\n1\n", string(exit.Output))
}

func (e engine) TestATaskIsConfined(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	interfaces, _ := sh(t, box, "tail -n +3 /proc/net/route | wc -l; grep -c eth /proc/net/dev")
	assert.Equal(t, "0\n0", interfaces)
	for _, script := range []string{
		"rm /proofloop/bin/proofloop-guest",
		"exec 3</proc/1/mem",
		"mknod /tmp/disk b 8 0 && head -c 1 /tmp/disk",
	} {
		_, code := sh(t, box, script)
		assert.NotZero(t, code, script)
	}

	overheard, _ := sh(t, box, "exec 2>/dev/null; echo noise >/proc/1/fd/1; timeout 5 cat /proc/1/fd/0 >/overheard & sleep 0.2")
	more, _ := sh(t, box, "cat /overheard")
	assert.Empty(t, overheard+more)

	answer, _ := sh(t, box, `node -e '
		const lock = require("fs").readFileSync("/proc/1/cmdline", "utf8").match(/[0-9a-f]{64}/)[0]
		const bridge = require("child_process").spawn("/proofloop/bin/proofloop-guest", ["bridge", lock])
		require("http2").connect("http://guest", {createConnection: () => require("stream").Duplex.from({readable: bridge.stdout, writable: bridge.stdin})})
			.request({":method": "POST", ":path": "/ports", key: lock}).on("response", h => { console.log(h[":status"]); process.exit() }).end()'`)
	assert.Equal(t, "403", answer, "a task cannot drive the guest")

	// Neither the guest nor the tunnel is lost to a task's signals.
	again, err := e.Attach(t.Context(), box.ID())
	require.NoError(t, err)
	for _, tunnel := range []sandbox.Sandbox{box, again} { // in this order, since the second cuts off the first
		sh(t, tunnel, "kill -TERM 1; kill -QUIT 1; kill -9 -1; true")
		output, _ := sh(t, tunnel, "echo alive")
		assert.Equal(t, "alive", output)
	}
}

func (e engine) TestAnOrdinarySandboxHasLoopbackAndNoOtherNetwork(t *testing.T) {
	box := e.start(t, sandbox.Spec{Ordinary: true})
	output, _ := sh(t, box, `tail -n +3 /proc/net/route | wc -l; grep -c eth /proc/net/dev; python3 -c '
import socket
server = socket.create_server(("127.0.0.1", 80))
for name in "localhost", socket.gethostname():
    print(socket.create_connection((name, 80)).getpeername()[0])'`)
	assert.Equal(t, "0\n0\n127.0.0.1\n127.0.0.1", output)
}

func (e engine) TestACommandThatCannotStartLeavesTheGuestAlive(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	for range 100 {
		exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"/absent"}})
		require.NoError(t, err)
		require.Equal(t, 126, exit.Code)
	}
}

func (e engine) TestStopAllEndsWhatDetachedItself(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	sh(t, box, `setsid sleep 601 & setpriv --reuid 77 sleep 602 & hop() { (hop &); }; hop & sleep 0.2`)
	require.NoError(t, box.StopAll(t.Context()))
	left, _ := sh(t, box, "ps -e -o args= | grep -vE 'proofloop-guest|ps -e|grep -v'")
	assert.Empty(t, left)
}

func (e engine) TestStopCommandsSparesWhatACommandLeftBehind(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	sh(t, box, "sleep 600 & echo $! >/left")
	go func() { _, _ = box.Run(t.Context(), sandbox.Command{Script: "sleep 600 & echo $! >/child; wait"}) }()
	sh(t, box, "until [ -s /child ]; do sleep 0.05; done")
	require.NoError(t, box.StopCommands(t.Context()))
	alive, _ := sh(t, box, "for name in left child; do kill -0 $(cat /$name) 2>/dev/null && echo $name; done")
	assert.Equal(t, "left", alive)
}

func (e engine) TestChangesSeeThroughAForgedTime(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	sh(t, box, "mkdir -p /w/.git && cd /w && echo 1 | tee same edited removed && touch -d 2020-01-01 edited")
	require.NoError(t, box.Mark(t.Context(), "/w"))
	sh(t, box, "cd /w && echo 2 >edited && touch -d 2020-01-01 edited && rm removed && ln -s /etc link && touch .git/x && mkfifo fifo")

	changes, err := box.Changes(t.Context(), "/w")
	require.NoError(t, err)
	removed := map[string]bool{}
	for _, c := range changes {
		removed[c.Path] = c.Removed
	}
	assert.Equal(t, map[string]bool{"edited": false, "link": false, "removed": true}, removed)
}

func (e engine) TestWriteFollowsNoLinkAndDefeatsPythonsCache(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	write := func(name, content string) {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		require.NoError(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, _ = io.WriteString(w, content)
		require.NoError(t, w.Close())
		require.NoError(t, box.Write(t.Context(), sandbox.Files{Dir: "/w"}, &archive))
	}
	sh(t, box, "mkdir /w /elsewhere && ln -s /elsewhere /w/tests")
	write("tests/a", "a")
	found, _ := sh(t, box, "find /w /elsewhere -type f")
	assert.Equal(t, "/w/tests/a", found)

	for n := range 5 {
		write("m.py", fmt.Sprint("n = ", n))
		got, _ := sh(t, box, "cd /w && python3 -c 'import m; print(m.n)'")
		assert.Equal(t, fmt.Sprint(n), got)
	}
}

func (e engine) TestRemovalPrunesOnlyTheFoldersThatCameWithTheFiles(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	sh(t, box, "mkdir -p /w/mine")
	require.NoError(t, box.Mark(t.Context(), "/w"))
	sh(t, box, "mkdir -p /w/new/deep && touch /w/new/deep/a /w/mine/a")
	require.NoError(t, box.Write(t.Context(), sandbox.Files{Dir: "/w", Paths: []string{"new/deep/a", "mine/a"}}, http.NoBody))
	left, _ := sh(t, box, "find /w -mindepth 1")
	assert.Equal(t, "/w/mine", left)
}

func (e engine) TestListenRelaysLoopback(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	listener, err := box.Listen(t.Context(), 8123)
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	output, _ := sh(t, box, `for i in 1 2 3; do
		python3 -c 'import urllib.request as u; print(u.urlopen("http://127.0.0.1:8123", b"x" * 3000000).read().decode())' >/tmp/$i &
	done; wait; cat /tmp/[123]`)
	assert.Equal(t, "3000000\n3000000\n3000000", output)
}

func (e engine) TestACallThatWasNotAnsweredGoesToTheNextListener(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	// It makes two calls on one connection, and never retries. Then it makes one that is refused.
	ask := sandbox.Command{ID: "ask", Script: `python3 - <<'END'
import http.client
first, other = http.client.HTTPConnection("127.0.0.1", 8123), http.client.HTTPConnection("127.0.0.1", 8123)
for body in b"quick", b"x" * 3000000:
    first.request("POST", "/", body)
    print(first.getresponse().read().decode())
other.request("POST", "/", b"dropped")
try:
    other.getresponse()
except ConnectionError:
    print("closed")
END`}
	heard := make(chan int, 10)
	serve := func(holds bool) *http.Server {
		listener, err := box.TakeCalls(t.Context(), 8123)
		require.NoError(t, err)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			switch heard <- len(body); {
			case string(body) == "dropped":
				panic(http.ErrAbortHandler)
			case holds && string(body) != "quick":
				<-r.Context().Done()
			default:
				fmt.Fprint(w, len(body))
			}
		})}
		go func() { _ = server.Serve(listener) }()
		return server
	}

	first := serve(true)
	go func() { _, _ = box.Run(t.Context(), ask) }()
	require.Equal(t, []int{5, 3000000}, []int{<-heard, <-heard})
	first.Close()
	defer serve(false).Close()

	exit, err := box.Run(t.Context(), ask)
	require.NoError(t, err)
	assert.Equal(t, "5\n3000000\nclosed\n", string(exit.Output))
	assert.Len(t, heard, 2, "a call that its listener refused is not made again")
}

func (e engine) TestACallThatWasGivenUpGoesToNoOtherListener(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	// The call that was given up may still be offered, with nothing in it.
	next := func(listener net.Listener) (said string) {
		defer listener.Close()
		for said == "" {
			conn, err := listener.Accept()
			require.NoError(t, err)
			t.Cleanup(func() { conn.Close() })
			said, _ = bufio.NewReader(conn).ReadString('\n')
		}
		return said
	}
	first, err := box.TakeCalls(t.Context(), 8123)
	require.NoError(t, err)
	ask := sandbox.Command{ID: "ask", Script: "exec 3<>/dev/tcp/127.0.0.1/8123; echo call >&3; sleep 600"}
	go func() { _, _ = box.Run(t.Context(), ask) }()
	require.Equal(t, "call\n", next(first))
	require.NoError(t, box.StopAll(t.Context()))

	second, err := box.TakeCalls(t.Context(), 8123)
	require.NoError(t, err)
	again := sandbox.Command{ID: "again", Script: "sleep 0.5; exec 3<>/dev/tcp/127.0.0.1/8123; echo another >&3; sleep 600"}
	go func() { _, _ = box.Run(t.Context(), again) }()
	assert.Equal(t, "another\n", next(second))
}

func (e engine) TestASandboxGoesByLabelOrByItself(t *testing.T) {
	labels := map[string]string{"proofloop.run": rand.Text()}
	labelled, short := e.start(t, sandbox.Spec{Labels: labels}), e.start(t, sandbox.Spec{Lifetime: time.Second})

	require.NoError(t, e.RemoveAll(t.Context(), labels))
	require.NoError(t, e.RemoveAll(t.Context(), labels))
	_, err := labelled.Run(t.Context(), sandbox.Command{Script: "true"})
	require.ErrorIs(t, err, sandbox.ErrNotFound)
	require.Eventually(t, func() bool {
		_, err := e.Attach(t.Context(), short.ID())
		return err != nil
	}, time.Minute, 100*time.Millisecond)
}

func (e engine) TestASnapshotKeepsFilesAndSearchFindsOnlyNewOnes(t *testing.T) {
	box, name := e.start(t, sandbox.Spec{}), "proofloop-test:"+strings.ToLower(rand.Text())
	sh(t, box, "mkdir /w && { head -c 1048570 /dev/zero; echo Debian GNU/Linux; } >/w/copy && echo other >/w/other")
	found, err := box.Search(t.Context(), []string{"absent text", "Debian GNU/Linux"})
	require.NoError(t, err)
	assert.Equal(t, []string{"/w/copy"}, found)

	require.NoError(t, box.Snapshot(t.Context(), name))
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", "--force", name).Run() })
	labels := map[string]string{"proofloop.run": name}
	defer func() { assert.NoError(t, e.RemoveAll(t.Context(), labels)) }() // or the image could not go
	frozen := e.start(t, sandbox.Spec{Image: name, Labels: labels, Scratch: []string{"/tmp"}})
	output, _ := sh(t, frozen, "cat /w/other; rm /w/other 2>/dev/null || touch /w/new 2>/dev/null || echo read-only >/tmp/a; cat /tmp/a")
	assert.Equal(t, "other\nread-only", output)
}

func (e engine) TestABundleIsWholeOrAbsent(t *testing.T) {
	name, writes := "test-"+rand.Text(), 0
	t.Cleanup(func() { _ = exec.Command("docker", "volume", "rm", "--force", "proofloop-bundle-"+name).Run() })
	install := func(failure error) error {
		return e.Install(t.Context(), name, contract.DefaultImage, func(w *tar.Writer) error {
			writes++
			require.NoError(t, w.WriteHeader(&tar.Header{Name: "bin/tool", Mode: 0o755, Size: 6}))
			_, _ = fmt.Fprint(w, "echo ", writes)
			return failure
		})
	}
	require.ErrorIs(t, install(assert.AnError), assert.AnError)
	require.NoError(t, install(nil))
	require.NoError(t, install(nil))

	labels := map[string]string{"proofloop.run": name}
	output, _ := sh(t, e.start(t, sandbox.Spec{Bundle: name, User: "77", Labels: labels}), "cd "+sandbox.BundleDir+" && ! touch x 2>/dev/null && bin/tool")
	assert.Equal(t, "2", output)
	require.NoError(t, e.RemoveAll(t.Context(), labels))
}

func (e engine) TestEachSandboxHasItsOwnServices(t *testing.T) {
	const fetch = `python3 -c 'import urllib.request as u; print(u.urlopen("http://localhost:5432/name").read().decode())' 2>&1 | tail -n 2`
	service := func(script, ready string) []sandbox.Service {
		return []sandbox.Service{{Name: "db", Image: contract.DefaultImage, Env: []string{"N=one"}, Command: []string{"sh", "-c", script}, Ready: ready}}
	}
	db := service(`cd /tmp; (sleep 2; echo $N >name) & exec python3 -m http.server 5432`, "test -e /tmp/name")
	box, other := e.start(t, sandbox.Spec{}), e.start(t, sandbox.Spec{})
	require.NoError(t, box.Serve(t.Context(), db))
	require.NoError(t, box.StopAll(t.Context()))
	again, err := e.Attach(t.Context(), box.ID())
	require.NoError(t, err)
	require.NoError(t, again.Serve(t.Context(), db))
	output, _ := sh(t, again, fetch)
	assert.Equal(t, "one", output)
	output, _ = sh(t, other, fetch)
	assert.Regexp(t, "refused|Cannot assign|unreachable", output)

	require.NoError(t, again.StopServices(t.Context()))
	require.NoError(t, again.StopServices(t.Context()))
	require.NoError(t, again.Serve(t.Context(), service(`cd /tmp; cat name >was 2>&1; mv was name; exec python3 -m http.server 5432`, "")))
	output, _ = sh(t, again, fetch)
	assert.Contains(t, output, "No such file")

	err = other.Serve(t.Context(), service("echo no password was given; exit 7", ""))
	require.ErrorIs(t, err, sandbox.ErrInvalid)
	assert.ErrorContains(t, err, "the service db: the sandbox cannot start: it exited 7:\nno password was given")
}

func (e engine) TestUsesTellWhatWasReadAndCopied(t *testing.T) {
	box := e.start(t, sandbox.Spec{})
	sh(t, box, "mkdir -p /w/lib && cd /w && echo 1 | tee read lib/copied listed")
	require.NoError(t, box.Watch(t.Context(), "/w"))
	sh(t, box, "cd /w && echo * && cat read >new && cat new && cp -r lib /opt")
	uses, err := box.Uses(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []sandbox.Use{{Path: "lib/copied", Copied: true}, {Path: "read"}}, uses)
}
