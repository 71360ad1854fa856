package agent

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/text"
)

// verbs gives every agent's tools the builtin one's names.
var verbs = map[string]string{
	"bash": "shell", "command_execution": "shell", "run_shell_command": "shell",
	"read_file": "read", "list_directory": "read",
	"write": "edit", "write_file": "edit", "replace": "edit", "file_change": "edit", "apply_patch": "edit",
	"grep": "search", "grep_search": "search", "glob": "search",
}

// wrapped is how Codex reports a command.
var wrapped = regexp.MustCompile(`(?s)^/\S*sh -l?c (?:'([^']*)'|"(.*)"|(\S+))$`)

// Describe gives a call as one safe line, in one form whichever agent made it.
func Describe(call chat.Call) string {
	var subject string
	for _, key := range []string{"command", "pattern", "path", "file_path", "filePath", "dir_path", "outcome"} {
		subject = cmp.Or(subject, gjson.Get(call.Args, key).Str)
	}
	subject, name := wrapped.ReplaceAllString(subject, "$1$2$3"), strings.ToLower(call.Name)
	return text.Line(cmp.Or(verbs[name], name)+" "+cmp.Or(subject, call.Args), 160)
}
