package adapter

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/npm"
)

var geminiPackage = npm.Package{
	Name: "@google/gemini-cli", Version: "0.72.0", Integrity: "sha512-xPmxRGr5Aur4/Kru8qdLNYxpXgc68UcHeQiu4Kt96HqH+5SMU32ND66tZCtgTkYeCC2uKrGP6MzIepOk/yl5ww==",
}

var gemini = CLI{
	Name: contract.GeminiCLI, Version: geminiPackage.Version, Kind: contract.Gemini,
	Packages:     map[string]npm.Package{"amd64": geminiPackage, "arm64": geminiPackage},
	Program:      "node " + bundle + "/bundle/gemini.js",
	Needs:        []Need{node, bash},
	Conversation: ".gemini/{projects.json,tmp/**}",

	Start: func(l Launch) Invocation {
		tools := []string{"run_shell_command", "read_file", "list_directory", "glob", "grep_search"}
		aliases := object{} // it would compress a long conversation with a model of its own choice
		for _, family := range []string{"default", "3-pro", "3-flash", "3.1-flash-lite", "2.5-pro", "2.5-flash", "2.5-flash-lite"} {
			aliases["chat-compression-"+family] = object{"modelConfig": object{"model": l.Model}}
		}
		return Invocation{
			// With --skip-trust it runs none of the repo's hooks and MCP servers; in a trusted folder it would.
			Args: append([]string{"--skip-trust", "--approval-mode=yolo", "--output-format=stream-json", "--model=" + l.Model},
				when(l.Resume, []string{"--resume=latest"}, nil)...),
			Env: []string{"GEMINI_CLI_HOME=" + l.Home, "GEMINI_CLI_NO_RELAUNCH=true"},
			Files: map[string]string{
				".gemini/GEMINI.md": l.System, // the only way to add to its system prompt
				".gemini/settings.json": asJSON(object{
					"security":     object{"auth": object{"selectedType": "gemini-api-key"}},
					"privacy":      object{"usageStatisticsEnabled": false},
					"telemetry":    object{"enabled": false},
					"general":      object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
					"modelConfigs": object{"customAliases": aliases},
					"hooksConfig":  object{"enabled": false},
					"tools":        object{"core": append(tools, when(l.ReadOnly, nil, []string{"replace", "write_file"})...), "disableLLMCorrection": true},
					"model":        object{"disableLoopDetection": true, "skipNextSpeakerCheck": true}, // both call other models
				}),
			},
		}
	},

	Read: func(s *Steps, event gjson.Result) {
		switch id := event.Get("tool_id").Str; event.Get("type").Str {
		case "message":
			s.say(when(event.Get("role").Str == "assistant", event.Get("content").Str, ""))
		case "tool_use":
			s.call(id, event.Get("tool_name").Str, event.Get("parameters").Raw)
		case "tool_result":
			s.result(id, cmp.Or(event.Get("output").Str, event.Get("error.message").Str), event.Get("status").Str != "success")
		case "result":
			s.Failure = event.Get("error.message").Str
		}
	},
}
