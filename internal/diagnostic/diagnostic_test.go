package diagnostic

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRead(t *testing.T) {
	for output, want := range map[string]Report{
		"--- FAIL: TestA (0.00s)\n    a_test.go:7: got 1\nFAIL\nFAIL\tm/a\t0.002s\nok  \tm/b\t(cached)\nok  \tm/c\t0.1s [no tests to run]\n": {
			Failed: []string{"TestA in m/a"}, Passed: 1, Ran: 2, Closed: true, Located: 1,
		},
		"# m/a\n./a.go:3:9: undefined: x\n./a.go:4:9: undefined: y\nFAIL\tm/a [build failed]\n": {Closed: true, Partial: true, Located: 2},
		"--- FAIL: TestA (0.00s)\npanic: boom\nFAIL\tm/a\t0.1s\n":                               {Failed: []string{"TestA in m/a"}, Ran: 1, Closed: true, Partial: true},
		"\x1b[31mFAILED\x1b[0m t.py::test_a[1 2] - assert 1 == 2\r\n==== 1 failed, 12 passed, 1 skipped in 0.12s ====\r\n": {
			Failed: []string{"t.py::test_a[1 2]"}, Passed: 12, Ran: 13, Closed: true,
		},
		"ERROR t.py\n!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.05s\n": {Failed: []string{"t.py"}, Closed: true, Partial: true},
		"FAIL: test_a (t.T.test_a)\nRan 5 tests in 0.001s\n\nFAILED (failures=1, skipped=1, expected failures=1)\n": {
			Failed: []string{"test_a (t.T.test_a)"}, Passed: 3, Ran: 4, Closed: true,
		},
		"ok 1 - a\nnot ok 2 - adds\nnot ok 3 - later # TODO\n# tests 3\n# pass 1\n# fail 1\n": {Failed: []string{"adds"}, Passed: 1, Ran: 2, Closed: true},
		"  ● Console\n  ● adds\nTests:       1 failed, 4 passed, 5 total\n":                   {Failed: []string{"adds"}, Passed: 4, Ran: 5, Closed: true},
		"test a::b ... FAILED\ntest result: FAILED. 2 passed; 1 failed; 0 ignored\n":          {Failed: []string{"a::b"}, Passed: 2, Ran: 3, Closed: true},
		"ok 1 - /workspace/a.test.js\n# pass 1\n# fail 0\n":                                   {Closed: true},
		"it is broken\n": {},
	} {
		assert.Equal(t, want, Read([]byte(output)), output)
	}
}

func TestFingerprint(t *testing.T) {
	same := func(a, b string) bool { return Fingerprint([]byte(a)) == Fingerprint([]byte(b)) }
	for a, b := range map[string]string{
		"--- FAIL: TestA (0.01s)":          "--- FAIL: TestA (1m2.5s)",
		"===== 1 failed in 0.1s =====":     "==== 1 failed in 10.12s ====",
		"<Node object at 0x7f3a2c1d9e50>":  "<Node object at 0x7f0000000010>",
		"open /tmp/TestA123/001/x: denied": "open /tmp/TestA987/001/x: denied",
		"2026-01-02T03:04:05.678Z error":   "2026-01-03T04:05:06.001Z error",
		"Fri Dec 25 11:16:49 UTC 2026":     "Fri Dec 25 11:17:02 UTC 2026",
		"dial 127.0.0.1:40123\nb":          "b\ndial 127.0.0.1:39999",
	} {
		assert.True(t, same(a, b), a)
	}
	for a, b := range map[string]string{"got 41, want 42": "got 40, want 42", "FAIL TestA": "FAIL TestB", "got 0x1f": "got 0x2f"} {
		assert.False(t, same(a, b), a)
	}
}

func TestExcerptFindsTheFailureInNoise(t *testing.T) {
	var output strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&output, "=== RUN   Test%d\nloading item %d\nretrying\n", i, i)
		if i == 9000 {
			output.WriteString("    fare_test.go:12: got 3, want 4\n--- FAIL: TestFare (0.00s)\n")
		}
	}
	output.WriteString(strings.Repeat("\xff", 1<<20))
	excerpt := Excerpt([]byte(output.String()), 3000)
	assert.Contains(t, excerpt, "fare_test.go:12: got 3, want 4\n--- FAIL: TestFare")
	assert.NotContains(t, excerpt, "=== RUN")
	assert.Less(t, len(excerpt), 3100)
}

func TestWhatACheckLacksIsFound(t *testing.T) {
	for output, want := range map[string]Missing{
		"E   ModuleNotFoundError: No module named 'yaml'":                                         {Module, "yaml", "", true},
		"Error: Cannot find module '@scope/pad'":                                                  {Module, "@scope/pad", "", true},
		"Error: Cannot find module './mine'":                                                      {},
		`a.go:3:8: x.y/z@v1.0.0: Get "https://proxy.golang.org/x.zip": dial tcp: lookup: refused`: {Download, "", "", true},
		"Error: connect ECONNREFUSED 127.0.0.1:6379":                                              {Server, "Redis", "", true},
		"dial tcp 127.0.0.1:8080: connect: connection refused":                                    {Server, "", "", true},
		"--- FAIL: TestA\n dial tcp [::1]:5432: connect: connection refused\n--- FAIL: TestB\n 1": {Server, "PostgreSQL", "", false},
		"socket.gaierror: [Errno -3] Temporary failure in name resolution\nAssertionError":        {Network, "", "", false},
	} {
		got, _ := FindMissing([]byte(output))
		got.Line = ""
		assert.Equal(t, want, got, output)
	}
}
