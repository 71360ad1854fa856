package adapter

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/npm"
)

const claudeVersion = "2.1.358"

var claudeCode = CLI{
	Name: contract.ClaudeCode, Version: claudeVersion, Kind: contract.Anthropic,
	Packages: map[string]npm.Package{
		"amd64": {Name: "@anthropic-ai/claude-code-linux-x64", Version: claudeVersion, Integrity: "sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA=="},
		"arm64": {Name: "@anthropic-ai/claude-code-linux-arm64", Version: claudeVersion, Integrity: "sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg=="},
	},
	Program: bundle + "/claude", Lone: "claude",
	Needs:        []Need{glibc, bash}, // without bash it runs no command, and still exits 0
	Conversation: "projects/**",

	Start: func(l Launch) Invocation {
		return Invocation{
			Args: append([]string{
				"--print", "--output-format=stream-json", "--verbose", "--dangerously-skip-permissions", "--model=" + l.Model,
				"--setting-sources=", "--strict-mcp-config", // or it runs the repo's hooks and MCP servers
				"--tools=Bash,Read,Grep,Glob" + when(l.ReadOnly, "", ",Edit,Write"),
				"--append-system-prompt-file=" + l.Home + "/system.md",
			}, when(l.Resume, []string{"--continue"}, nil)...),
			Env: []string{
				"CLAUDE_CONFIG_DIR=" + l.Home, "IS_SANDBOX=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
				"CLAUDE_CODE_MAX_OUTPUT_TOKENS=" + replyTokens, "CLAUDE_CODE_MAX_RETRIES=3", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
				"ANTHROPIC_DEFAULT_HAIKU_MODEL=" + l.Model, // for side calls, which would else go to a model that is refused
			},
			Files: map[string]string{"system.md": l.System},
		}
	},

	Read: func(s *Steps, event gjson.Result) {
		kind := event.Get("type").Str
		if kind == "result" && event.Get("is_error").Bool() {
			s.Failure = event.Get("result").Str
		}
		for _, block := range event.Get("message.content").Array() {
			switch kind + " " + block.Get("type").Str {
			case "assistant text":
				if !event.Get("error").Exists() { // or else it is the program's own words
					s.paragraph(block.Get("text").Str)
				}
			case "assistant tool_use":
				s.call(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
			case "user tool_result":
				var output []string
				for _, part := range block.Get("content").Array() {
					output = append(output, part.Str+part.Get("text").Str)
				}
				s.result(block.Get("tool_use_id").Str, strings.Join(output, "\n"), block.Get("is_error").Bool())
			}
		}
	},
}
