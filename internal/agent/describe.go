package agent

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/text"
)

// DeclareTool is the one by which the builtin agent ends its attempt.
const DeclareTool = "declare_outcome"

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
	return text.Line(Verb(call)+" "+cmp.Or(wrapped.ReplaceAllString(subject, "$1$2$3"), call.Args), 160)
}

// Verb is a call's tool, by the builtin agent's name for it.
func Verb(call chat.Call) string {
	name := strings.ToLower(call.Name)
	return cmp.Or(verbs[name], text.Line(name, 160))
}

// badEndings are, by tool, how the builtin agent's shell and Gemini's end the output of a command that
// failed. They leave a kill in place, since the line before it is no cause.
var badEndings = map[string]*regexp.Regexp{
	"shell":             regexp.MustCompile(`(?:\[exit code [1-9]\d*\]|(\[killed[^\]\n]*\]))\s*$`),
	"run_shell_command": regexp.MustCompile(`\nExit Code: [1-9]\d*(?:\n.*){0,3}\s*$`),
}

// Failure gives the last line of a call that failed.
func Failure(call chat.Call) (why string, failed bool) {
	result := strings.TrimSuffix(call.Result, repeating)
	output, failed := result, call.Failed
	if ending := badEndings[call.Name]; ending != nil && ending.MatchString(result) {
		output, failed = ending.ReplaceAllString(result, "$1"), true
	}
	return cmp.Or(text.LastLine(output, 160), text.Line(result, 160)), failed
}
