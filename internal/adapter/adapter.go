// Package adapter describes the agents that come from npm. Each is a value in a file of its own, and
// a line in All: what to fetch, how to start it, and how to read what it prints.
//
// None of their settings is a safeguard, since an agent's shell can undo them. They only spare it
// from trying what the gateway and the sandbox would refuse.
package adapter

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/npm"
	"github.com/proofloop/proofloop/sandbox"
)

// All holds the agents by name.
var All = map[string]CLI{claudeCode.Name: claudeCode, codex.Name: codex, gemini.Name: gemini, openCode.Name: openCode}

// CLI is an agent that is a program of its own.
type CLI struct {
	Name, Version string
	Kind          string                 // of provider that it speaks to; empty: any
	Packages      map[string]npm.Package // by architecture
	// Program is the shell's words for it, in the bundle.
	Program string
	// Lone is where in its package the program lies, if it needs no other file.
	Lone  string
	Needs []Need
	// Hidden are paths of the tree that it is not given, because no setting keeps it from running them.
	Hidden []string
	// Conversation matches the files under Launch.Home that it needs to go on with one.
	Conversation string

	Start func(Launch) Invocation
	// Read takes one line of its output.
	Read func(*Steps, gjson.Result)
}

// Need is something that an image must have.
type Need struct{ Name, Probe string }

var (
	bash  = Need{"bash", "command -v bash"}
	glibc = Need{"glibc", "test -e /lib64/ld-linux-x86-64.so.2 || test -e /lib/ld-linux-aarch64.so.1"}
	node  = Need{"node 20 or later", `node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'`}
)

const bundle = sandbox.BundleDir

// Launch is what an agent is started for. Its prompt is on stdin.
type Launch struct {
	Home      string // a folder for its own files. HOME stays the image's, where the project's caches are
	Gateway   string // its URL, without /v1
	Key       string // a dummy
	Kind, API string // of the provider
	Model     string
	System    string // to add to its own system prompt
	Resume    bool   // go on with the conversation in Home
	ReadOnly  bool
}

// Invocation starts an agent.
type Invocation struct {
	Args  []string
	Env   []string
	Files map[string]string // under Launch.Home
}

// replyTokens is the limit for agents that can be given one. Their own would hold back most of a budget.
const replyTokens = "32000"

type object = map[string]any

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// when gives yes if condition holds, and else no.
func when[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
