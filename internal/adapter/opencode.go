package adapter

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/npm"
)

const openCodeVersion = "1.19.5"

var openCode = CLI{
	Name: contract.OpenCode, Version: openCodeVersion,
	Packages: map[string]npm.Package{
		"amd64": {Name: "opencode-linux-x64", Version: openCodeVersion, Integrity: "sha512-i1qh7VooLGML9xX6ud93y0JA8j/1aPeDYRKjsmYXrJX1TjIWHgBBMkEbEJPZthpWbsJg//XfBgR6Kb7+NPaJiQ=="},
		"arm64": {Name: "opencode-linux-arm64", Version: openCodeVersion, Integrity: "sha512-u2HFRI6v1nNMVKiV34An8XrGBxJeZ+RCg2tYu3SqlGODKqKsr5RoEbaX1tnsfGb+rETh9AJVX9kS8dSZXPufsA=="},
	},
	Program: bundle + "/bin/opencode", Lone: "bin/opencode",
	Needs:        []Need{glibc},
	Hidden:       []string{".opencode", "opencode.json", "opencode.jsonc"}, // one of its loaders runs their plugins, whatever it is told
	Conversation: "data/opencode/*.db{,-wal}",

	Start: func(l Launch) Invocation {
		sdk, version := "@ai-sdk/"+l.Kind, "/v1"
		if l.Kind == contract.Gemini {
			sdk, version = "@ai-sdk/google", "/v1beta"
		} else if l.Kind == contract.OpenAI && l.API == contract.ChatAPI {
			sdk = "@ai-sdk/openai-compatible"
		}
		// A provider under the usual name keeps what OpenCode knows of its models.
		provider := map[string]string{"@ai-sdk/google": "google", "@ai-sdk/openai-compatible": "proofloop"}[sdk]
		provider = cmp.Or(provider, l.Kind)
		return Invocation{
			// With no title it would ask another model for one.
			Args: append([]string{"run", "--pure", "--auto", "--format=json", "--title=proofloop", "--model=" + provider + "/" + l.Model},
				when(l.Resume, []string{"--continue"}, nil)...),
			Env: []string{
				"XDG_DATA_HOME=" + l.Home + "/data", "XDG_STATE_HOME=" + l.Home + "/state", "XDG_CONFIG_HOME=" + l.Home,
				"OPENCODE_DISABLE_PROJECT_CONFIG=1", // or it starts the repo's MCP servers
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX=" + replyTokens,
			},
			Files: map[string]string{
				"system.md": l.System,
				// These two make its plugin kit look installed. It would else fetch that from npm at every start.
				"opencode/node_modules/.keep": "",
				"opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
				"opencode/opencode.json": asJSON(object{
					"share": "disabled", "snapshot": false, "formatter": false, "instructions": []string{l.Home + "/system.md"},
					"small_model": provider + "/" + l.Model,
					"permission": object{
						"webfetch": "deny", "websearch": "deny", "task": "deny", "skill": "deny", "edit": when(l.ReadOnly, "deny", "allow"),
						"grep": "deny", "glob": "deny", // both would download ripgrep; the shell can search
					},
					"provider": object{provider: object{
						"npm": sdk, "options": object{"baseURL": l.Gateway + version, "apiKey": l.Key}, "models": object{l.Model: object{}},
					}},
				}),
			},
		}
	},

	Read: func(s *Steps, event gjson.Result) {
		switch part := event.Get("part"); event.Get("type").Str {
		case "text":
			s.paragraph(part.Get("text").Str)
		case "tool_use":
			s.call(part.Get("callID").Str, part.Get("tool").Str, part.Get("state.input").Raw)
			s.result(part.Get("callID").Str, cmp.Or(part.Get("state.output").Str, part.Get("state.error").Str), part.Get("state.status").Str == "error")
		case "error":
			s.Failure = cmp.Or(event.Get("error.data.message").Str, event.Get("error.name").Str)
		}
	},
}
