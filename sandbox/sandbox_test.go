package sandbox_test

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/sandbox"
)

func engine(t *testing.T) sandbox.Backend {
	backend, err := sandbox.NewDocker()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	return backend
}

func start(t *testing.T, spec sandbox.Spec) sandbox.Sandbox {
	t.Parallel()
	spec.Image = contract.DefaultImage
	if spec.Lifetime == 0 {
		spec.Lifetime = 10 * time.Minute
	}
	box, err := engine(t).Start(t.Context(), spec)
	require.NoError(t, err, "`make test` provides the engine and the image")
	t.Cleanup(box.Discard)
	return box
}

func sh(t *testing.T, box sandbox.Sandbox, script string) (string, int) {
	exit, err := box.Run(t.Context(), sandbox.Command{Script: script})
	require.NoError(t, err)
	return strings.TrimSpace(string(exit.Output)), exit.Code
}

func TestCommands(t *testing.T) {
	box := start(t, sandbox.Spec{User: "1234", Memory: 128 << 20})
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

func TestACommandOutlivesItsCallerAndIsJoinedByID(t *testing.T) {
	box := start(t, sandbox.Spec{})
	command := sandbox.Command{ID: "agent", Script: "echo started; echo >>/starts; until [ -e /go ]; do sleep 0.05; done; wc -l </starts"}
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = box.Run(ctx, command) }()
	require.Eventually(t, func() bool {
		output, _ := box.Peek(t.Context(), "agent")
		return string(output) == "started\n"
	}, time.Minute, 20*time.Millisecond)
	cancel()

	again, err := engine(t).Attach(t.Context(), box.ID())
	require.NoError(t, err)
	sh(t, again, "touch /go")
	exit, err := again.Run(t.Context(), command)
	require.NoError(t, err)
	assert.Equal(t, "started\n1\n", string(exit.Output))
}

func TestATaskIsConfined(t *testing.T) {
	box := start(t, sandbox.Spec{})
	interfaces, _ := sh(t, box, "tail -n +3 /proc/net/route | wc -l; grep -c eth /proc/net/dev")
	assert.Equal(t, "0\n0", interfaces)
	for _, script := range []string{
		"rm /proofloop/bin/proofloop-guest",
		"cat /proc/1/environ",
		"mknod /tmp/disk b 8 0",
		`printf 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n' | cat - <(sleep 1) | /proofloop/bin/proofloop-guest bridge | grep -qa .`,
	} {
		_, code := sh(t, box, script)
		assert.NotZero(t, code, script)
	}

	// Neither the guest nor the tunnel is lost to a task's signals.
	sh(t, box, "kill -TERM 1; kill -QUIT 1; kill -9 -1; true")
	output, _ := sh(t, box, "echo alive")
	assert.Equal(t, "alive", output)
}

func TestStopAllEndsWhatDetachedItself(t *testing.T) {
	box := start(t, sandbox.Spec{})
	sh(t, box, `setsid sleep 601 & setpriv --reuid 77 sleep 602 & hop() { (hop &); }; hop & sleep 0.2`)
	require.NoError(t, box.StopAll(t.Context()))
	left, _ := sh(t, box, "ps -e -o args= | grep -vE 'proofloop-guest|ps -e|grep -v'")
	assert.Empty(t, left)
}

func TestChangesSeeThroughAForgedTime(t *testing.T) {
	box := start(t, sandbox.Spec{})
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

func TestWriteFollowsNoLinkAndDefeatsPythonsCache(t *testing.T) {
	box := start(t, sandbox.Spec{})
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

func TestRemovalPrunesOnlyTheFoldersThatCameWithTheFiles(t *testing.T) {
	box := start(t, sandbox.Spec{})
	sh(t, box, "mkdir -p /w/mine")
	require.NoError(t, box.Mark(t.Context(), "/w"))
	sh(t, box, "mkdir -p /w/new/deep && touch /w/new/deep/a /w/mine/a")
	require.NoError(t, box.Write(t.Context(), sandbox.Files{Dir: "/w", Paths: []string{"new/deep/a", "mine/a"}}, http.NoBody))
	left, _ := sh(t, box, "find /w -mindepth 1")
	assert.Equal(t, "/w/mine", left)
}

func TestListenRelaysLoopback(t *testing.T) {
	box := start(t, sandbox.Spec{})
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

func TestASandboxGoesByLabelOrByItself(t *testing.T) {
	labels := map[string]string{"proofloop.run": rand.Text()}
	labelled, backend := start(t, sandbox.Spec{Labels: labels}), engine(t)
	short, err := backend.Start(t.Context(), sandbox.Spec{Image: contract.DefaultImage, Lifetime: time.Second})
	require.NoError(t, err)

	require.NoError(t, backend.RemoveAll(t.Context(), labels))
	require.NoError(t, backend.RemoveAll(t.Context(), labels))
	_, err = labelled.Run(t.Context(), sandbox.Command{Script: "true"})
	require.ErrorIs(t, err, sandbox.ErrNotFound)
	require.Eventually(t, func() bool {
		_, err := backend.Attach(t.Context(), short.ID())
		return err != nil
	}, time.Minute, 100*time.Millisecond)
}
