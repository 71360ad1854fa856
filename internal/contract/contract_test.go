package contract

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
)

func read(t *testing.T, text string) (*Contract, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("c.yaml", []byte(text), 0o600))
	return Read("c.yaml")
}

const sample = `# A comment.
version: 1
objective: |
  Café: two
  lines
sandbox: {env: {PYTHON: 3.10, MODE: 0755, ON: yes}, memory: 2g}
checks:
  visible:
    - &first {run: true, timeout: 90s}
    - {<<: *first, run: make}
  suite: False
limits: {budget_usd: 0.10}
`

func TestValuesAreWhatWasTyped(t *testing.T) {
	c, err := read(t, sample)
	require.NoError(t, err)
	assert.Equal(t, "Café: two\nlines\n", c.Objective)
	assert.Equal(t, map[string]string{"PYTHON": "3.10", "MODE": "0755", "ON": "yes"}, c.Sandbox.Env)
	assert.Equal(t, Bytes(2<<30), c.Sandbox.Memory)
	timeout := Duration(90 * time.Second)
	assert.Equal(t, []Check{{Name: "check", Run: "true", Timeout: timeout}, {Name: "check-2", Run: "make", Timeout: timeout}}, c.Checks.Visible)
	assert.True(t, c.Checks.Suite.Off)
	assert.Equal(t, Dollars(money.Dollar/10), *c.Limits.Budget)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := read(t, sample)
	require.NoError(t, err)
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{"CRLF": crlf, "BOM": "\ufeff" + sample, "both": "\ufeff" + crlf, "UTF-16": utf16} {
		got, err := read(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nlimits:\n  budget: 5":                                 `c.yaml:3: unknown key "budget"; did you mean "budget_usd"?`,
		"Checks: {}":                                             `c.yaml:1: unknown key "Checks"; did you mean "checks"?`,
		"limits:\n  budget_usd: .nan":                            "c.yaml:2: limits.budget_usd must be a number of dollars",
		"limits: {budget_usd: NaN}":                              "limits.budget_usd must be",
		"limits: {budget_usd: -1}":                               "limits.budget_usd must be",
		"limits: {budget_usd: 1e400}":                            "limits.budget_usd must be",
		"limits:\n  budget_usd: 1,50":                            "limits.budget_usd must be",
		"limits:\n  budget_usd:":                                 "c.yaml:2: limits.budget_usd has no value",
		"limits: {attempts: 0}":                                  "limits.attempts must be a whole number",
		"limits: {attempts: 1.5}":                                "limits.attempts must be a whole number",
		"limits: {run_timeout: 300}":                             "limits.run_timeout must be a time with a unit",
		"limits: {run_timeout: -5m}":                             "limits.run_timeout must be",
		"limits: {attempts: 1}\nlimits: {attempts: 2}":           "c.yaml:2: this is not valid YAML",
		"checks:\n  visible: pytest":                             "c.yaml:2: checks.visible must be a list",
		"checks:\n  visible:\n    - name: a":                     `c.yaml:3: the check "a" has no command`,
		"checks:\n  visible:\n    - run: ! grep x y":             "quote the value",
		"checks: {visible: [{run: a, name: suite}]}":             `the name "suite" is taken`,
		"ladder:\n  - agent: builtin\n  - agent: telepath":       `c.yaml:3: this release has no agent "telepath"`,
		"ladder: [{run: sh fix.sh}]":                             "run and files are for `agent: command`",
		"protected: ['[']":                                       "protected[0] must be a pattern",
		`protected: [db\migrations]`:                             "must separate folders with /",
		"prices: {a/b: {input: 1}}":                              "needs both input and output",
		"providers: {p: {kind: openai}}":                         "base_url must be an http or https URL",
		"providers: {openai: {key_env: sk-abc}}":                 "never the key itself",
		"providers: {openai: {base_url: 'http://u:p@h/'}}":       "stored with its password",
		"sandbox: {egress: ['https://pypi.org/simple']}":         "sandbox.egress[0] must be a host with no scheme or path",
		"sandbox: {agent_egress: ['*']}":                         "sandbox.agent_egress[0] must be a host",
		"sandbox: {image: a, dockerfile: b}":                     "not both",
		"sandbox: {setup_secrets: [{env: npm_abc-123}]}":         "never its value",
		"sandbox: {setup_secrets: [{env: A, file: b}]}":          "a set-up secret is",
		"sandbox: {services: {db: {ready: x}}}":                  `the service "db" needs an image`,
		"limits: {tokens: 1.000}":                                "limits.tokens must be a whole number",
		"ladder: [{agent: claude}]":                              `did you mean "claude-code"?`,
		"ladder: [{agent: codex, budget_usd: 0}]":                "must be above zero",
		"ladder: [{package: x}]":                                 "package is for an agent that comes from npm",
		"prices: {a/b: {input: 1, output: 1, long: {above: 5}}}": "needs above, input and output",
		"approvals: {rungs: [2]}":                                "the ladder has no rung 2",
		"approvals: {hosts: [pypi.org]}":                         "approvals.hosts must be",
		"notify: true":                                           "notify must be a command, or a webhook's URL",
		"notify: https://u:p@h/":                                 "stored with its password",
		"notify: {webhook_env: 'https://h/'}":                    "never the URL itself",
		"notify: {webhook: 'h/hook'}":                            "must be an http or https URL",
		"limits: {deadline: 60}":                                 "limits.deadline must be a time with a unit",
		"sandbox: {workdir: /}":                                  "sandbox.workdir must be",
		"version:\u00a01\nlimits: {}":                            `"version:\u00a01"`,
		"version: 2":                                             "reads contracts of version 1",
		"version: 1\n---\nlimits: {}":                            "c.yaml:3: a second YAML document",
		"objective: caf\xe9":                                     "not UTF-8",
		"limits: &a {<<: *a}":                                    "unfold without end",
		"objective: " + strings.Repeat("a", 1<<20):               "larger than the limit",
		"objective: " + strings.Repeat("[", 100_000):             "larger than the limit of 10000 YAML tokens",
	} {
		_, err := read(t, text)
		require.ErrorContains(t, err, want, "%.60s", text)
		assert.True(t, fault.IsBadInput(err), "%.60s", text)
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	c, err := read(t, "checks: {visible: [{run: a}]}\nladder: [{model: a/b}, {agent: Command, run: fix, attempts: 1}]")
	require.NoError(t, err)
	require.NoError(t, c.Override(Flags{Checks: []string{"b"}, Agent: Command, Model: "c/d", Budget: new("0")}))
	assert.Equal(t, []Check{{Name: "check", Run: "b"}}, c.Checks.Visible)
	assert.Equal(t, []Rung{{Agent: Command, Run: "fix", Model: "c/d"}}, c.Ladder)
	assert.Zero(t, *c.Limits.Budget)
	assert.EqualError(t, c.Override(Flags{Agent: "x"}), `this release has no agent "x"; did you mean "codex"? (it has builtin, claude-code, codex, gemini, opencode, command)`)
}

func TestGlobs(t *testing.T) {
	for pattern, want := range map[string][]string{
		"db/**":   {"db/1.sql", "db/old/2.sql"},
		"./db/":   {"db/1.sql", "db/old/2.sql"},
		"db":      {"db/1.sql", "db/old/2.sql", "app/db/x.go"},
		"*.sql":   {"db/1.sql", "db/old/2.sql", "top.sql"},
		"/*.sql":  {"top.sql"},
		"db/1.sq": nil,
	} {
		var glob Glob
		require.NoError(t, glob.set(pattern))
		var got []string
		for _, name := range []string{"db/1.sql", "db/old/2.sql", "app/db/x.go", "top.sql"} {
			if glob.Match(name) {
				got = append(got, name)
			}
		}
		assert.Equal(t, want, got, pattern)
	}
}

func TestTheDocumentedContractsAreValid(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var examples []string
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1) {
			if !bytes.Contains(block[1], []byte("\njobs:")) { // a workflow of GitHub's
				examples = append(examples, string(block[1]))
			}
		}
	}
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, err := read(t, example)
		switch {
		case strings.Contains(example, "\nrepos:"):
			_, err = ReadServe("c.yaml")
		case strings.Contains(example, "\ntasks:"):
			_, err = ReadBenchmark("c.yaml")
		case strings.Contains(example, "\nheld_in:"):
			_, err = ReadOptimization("c.yaml")
		case strings.Contains(example, "\ngrader:"):
			_, err = ReadTask("c.yaml")
		case err == nil:
			err = validate(t, example)
		}
		require.NoError(t, err, example)
	}
}

func validate(t *testing.T, text string) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", document))
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	require.NoError(t, err)
	return compiler.MustCompile("schema.json").Validate(value)
}

func TestTheSchemaFindsMistakes(t *testing.T) {
	require.NoError(t, validate(t, "ladder: [{agent: "+strings.Join(Agents, "}, {agent: ")+"}]\nlimits: {tokens: 2m}\nchecks: {suite: false}"))
	for _, text := range []string{"limit: {}", "limits: {attempts: 0}", "limits: {run_timeout: 300}", "ladder: [{agent: claude}]", "checks: {visible: a}"} {
		assert.Error(t, validate(t, text), text)
	}
}
