package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/chat"
)

func TestAFailedCallIsKnownByItsLastLine(t *testing.T) {
	for _, c := range []struct {
		call chat.Call
		want string // empty: it did not fail
	}{
		{chat.Call{Name: "shell", Result: "building\nmake: no rule\n[exit code 2]"}, "make: no rule"},
		{chat.Call{Name: "shell", Result: "no rule\n[exit code 2]" + repeating}, "no rule"},
		{chat.Call{Name: "shell", Result: "[exit code 1]"}, "[exit code 1]"},
		{chat.Call{Name: "shell", Result: "test 7 ok\n[killed after 2m]"}, "[killed after 2m]"},
		{chat.Call{Name: "run_shell_command", Result: "Output: a\nno rule\nExit Code: 2\nProcess Group PGID: 9"}, "no rule"},
		{chat.Call{Name: "Edit", Result: "\x1b[31mno match\x1b[0m\n", Failed: true}, "no match"},
		{chat.Call{Name: "shell", Result: "error: none\n[exit code 0]"}, ""},
		{chat.Call{Name: "shell", Result: "an old log\nExit Code: 1\n[exit code 0]"}, ""},
		{chat.Call{Name: "read", Result: "an old log\n[exit code 1]"}, ""},
	} {
		why, failed := Failure(c.call)
		if assert.Equal(t, c.want != "", failed, c.call.Result) && failed {
			assert.Equal(t, c.want, why)
		}
	}
}
