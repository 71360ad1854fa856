package adapter

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/npm"
)

const codexVersion = "0.177.3"

// A provider of our own keeps Codex from trying a WebSocket, and from offering its web tool. A login
// shell would lose the image's PATH. It ignores the .codex folder of a repo that it was not told to trust.
const codexConfig = `model_provider = "proofloop"
check_for_update_on_startup = false
allow_login_shell = false
web_search = "disabled"
agents.enabled = false
analytics.enabled = false
features = {%s}
developer_instructions = %s

[model_providers.proofloop]
name = "proofloop"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 2
`

// These reach for OpenAI's and GitHub's servers, run a repo's hooks, or choose a dearer tier.
const codexFeatures = "apps = false, plugins = false, remote_plugin = false, hooks = false, image_generation = false, fast_mode = false"

var codex = CLI{
	Name: contract.Codex, Version: codexVersion, Kind: contract.OpenAI,
	Packages: map[string]npm.Package{
		"amd64": {Name: "@openai/codex", Version: codexVersion + "-linux-x64", Integrity: "sha512-l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg=="},
		"arm64": {Name: "@openai/codex", Version: codexVersion + "-linux-arm64", Integrity: "sha512-UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA=="},
	},
	Program:      bundle + "/vendor/*/bin/codex",
	Conversation: "sessions/**",

	Start: func(l Launch) Invocation {
		return Invocation{
			// Its own sandbox needs namespaces, which ours does not give, so it is off even for reading.
			Args: slices.Concat([]string{"exec"}, when(l.Resume, []string{"resume", "--last"}, nil), []string{
				"--json", "--ignore-rules", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "--model=" + l.Model, "-",
			}),
			Env:   []string{"CODEX_HOME=" + l.Home},
			Files: map[string]string{"config.toml": fmt.Sprintf(codexConfig, codexFeatures, asJSON(l.System), l.Gateway)},
		}
	},

	Read: func(s *Steps, event gjson.Result) {
		item, done := event.Get("item"), event.Get("type").Str == "item.completed"
		id, kind := item.Get("id").Str, item.Get("type").Str
		switch {
		case event.Get("type").Str == "turn.failed":
			s.Failure = event.Get("error.message").Str
		case kind == "agent_message" && done:
			s.paragraph(item.Get("text").Str)
		case kind == "command_execution":
			s.call(id, kind, item.Get("{command}").Raw)
		case kind == "file_change":
			s.call(id, kind, item.Get(`{"path":changes.0.path,changes}`).Raw)
		}
		if done {
			s.result(id, item.Get("aggregated_output").Str, item.Get("status").Str == "failed")
		}
	},
}
