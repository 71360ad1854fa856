package harbor

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")
	m.Run()
}

// files are laid over the least that a task has. A content may be absent, or start with linkTo.
type files map[string]string

const (
	absent = "<absent>"
	linkTo = "-> "
	script = "#!/bin/bash\ntrue\n"
)

var open = Network{egress.Anywhere}

// write makes corpus/fare in a new working directory.
func write(t *testing.T, changes files) *store.Store {
	t.Chdir(t.TempDir())
	all := files{FileName: "", "instruction.md": "Fix it.\n", "environment/Dockerfile": "FROM debian\n", "tests/test.sh": script}
	maps.Copy(all, changes)
	for name, content := range all {
		if content == absent {
			continue
		}
		name = filepath.Join("corpus/fare", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, linkTo); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	s, err := store.Open("store")
	require.NoError(t, err)
	return s
}

type loaded struct {
	*Task
	t     *testing.T
	store *store.Store
}

func load(t *testing.T, changes files) loaded {
	t.Helper()
	s := write(t, changes)
	task, err := Load(t.Context(), "corpus/fare", "corpus", s)
	require.NoError(t, err)
	return loaded{task, t, s}
}

func (l loaded) files(digest store.Digest) tree.Files {
	stored, err := tree.Load(l.t.Context(), l.store, digest)
	require.NoError(l.t, err)
	return stored
}

// refusal gives the error's text, less the task's folder.
func refusal(t *testing.T, changes files) string {
	t.Helper()
	s := write(t, changes)
	_, err := Load(t.Context(), "corpus/fare", "corpus", s)
	require.True(t, fault.IsBadInput(err), "%v", err)
	return strings.ReplaceAll(err.Error(), "corpus/fare/", "")
}

func TestAnEmptyFileHasHarborsDefaults(t *testing.T) {
	task := load(t, nil)
	context, tests := task.Environment.Build.Context, task.Steps[0].Tests
	assert.Equal(t, &Task{
		Name:        "fare",
		Environment: Environment{Build: &Build{Context: context, Dockerfile: "Dockerfile", Timeout: 10 * time.Minute}, Network: open},
		Steps: []Step{{
			Instruction: "Fix it.\n", Tests: tests,
			Agent: Phase{Network: open}, Verifier: Phase{Timeout: 10 * time.Minute, Network: open},
		}},
	}, task.Task)
	assert.Equal(t, []string{"Dockerfile"}, task.files(context).Paths())
	assert.Equal(t, tree.Files{{Path: "test.sh", Mode: tree.Executable, Content: []byte(script)}}, task.files(tests))
}

const sample = `version = "1.0"
unknown = true
artifacts = ["/logs/artifacts", "app/out", {source = "/data", destination = "kept/data/", exclude = ["*.tmp"]}]

[task]
name = "acme/fare"
keywords = ["money", "python"]

[metadata]
difficulty = "easy"
tags = [" python ", 3]

[agent]
timeout_sec = "1.5"
user = 1000
network_mode = "no-network"

[verifier]
timeout_sec = 30
user = "root"
env = {JUDGE = "${JUDGE_KEY}"}
collect = [{command = "sync"}]

[solution.env]
HINT = "café"

[environment]
docker_image = "debian:12"
os = "Linux"
cpus = 0.5
memory = "1.5g"
storage_mb = 10240
gpus = 0
workdir = "/app"
network_mode = "allowlist"
allowed_hosts = ["PyPI.org.", "*.example.com", "10.1.0.0/16", "localhost"]
env = {TZ = "UTC"}
healthcheck = {command = "test -e /up", retries = 9}
`

func TestEachKeyHasItsEffect(t *testing.T) {
	task := load(t, files{FileName: sample})
	hosts := Network{"*.example.com", "10.1.0.0/16", "pypi.org"}
	assert.Equal(t, &Task{
		Name: "acme/fare", Tags: []string{"easy", "money", "python"},
		Environment: Environment{
			Image: "debian:12", Workdir: "/app", CPUs: 0.5, Memory: 1536 << 20, Env: Env{"TZ": "UTC"}, Network: hosts,
			Health: &Health{Command: "test -e /up", Interval: 5 * time.Second, Timeout: 30 * time.Second, StartInterval: 5 * time.Second, Retries: 9},
		},
		Steps: []Step{{
			Instruction: "Fix it.\n", Tests: task.Steps[0].Tests, SolutionEnv: Env{"HINT": "café"},
			Agent:     Phase{User: "1000", Timeout: 1500 * time.Millisecond},
			Verifier:  Phase{User: "root", Timeout: 30 * time.Second, Env: Env{"JUDGE": "${JUDGE_KEY}"}, Network: hosts},
			Collect:   []Collect{{Command: "sync", Timeout: time.Minute}},
			Artifacts: []Artifact{{Source: "/app/out"}, {"/data", "kept/data", []string{"*.tmp"}}},
		}},
	}, task.Task)

	encoded, err := json.Marshal(task.Task)
	require.NoError(t, err)
	var decoded *Task
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, task.Task, decoded, "a worker gets the task as JSON")
}

func TestATaskReadsTheSameHoweverItWasSaved(t *testing.T) {
	const instruction = "Café:\ntwo lines\n"
	want := load(t, files{FileName: sample, "instruction.md": instruction}).Task
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"CRLF": crlf,
		"BOM":  func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
			return wide
		},
	} {
		assert.Equal(t, want, load(t, files{FileName: save(sample), "instruction.md": save(instruction)}).Task, name)
	}
}

func TestOlderSpellings(t *testing.T) {
	for settings, want := range map[string]Environment{
		`memory = "2G"`:                     {Memory: 2 << 30, Network: open},
		`memory = "2047k"`:                  {Memory: 1 << 20, Network: open},
		"memory = '512M'\nmemory_mb = 512":  {Memory: 512 << 20, Network: open},
		`memory = 2048`:                     {Network: open},
		`allow_internet = false`:            {},
		"allow_internet = false\n" + public: {Network: open},
	} {
		got := load(t, files{FileName: "[environment]\n" + settings}).Environment
		got.Build = nil
		assert.Equal(t, want, got, settings)
	}
}

const public = `network_mode = "public"`

func TestWhatCannotRunAsMeantIsRefusedAtItsLine(t *testing.T) {
	for settings, want := range map[string]string{
		"[environment]\ngpus = 1":                       "2: environment.gpus is not supported: a sandbox has no GPU",
		"[verifier.environment]\n\ngpus = 2":            "3: verifier.environment.gpus is not supported",
		"[environment.tpu]\ntype = 'v4'":                "1: environment.tpu is not supported",
		"[environment]\nos = 'Windows'":                 "2: environment.os is not supported: a sandbox runs Linux",
		"[[environment.mcp_servers]]\nname = 'db'":      "1: environment.mcp_servers is not supported",
		"[environment]\nskills_dir = '/skills'":         "2: environment.skills_dir is not supported",
		"artifacts = [{source = '/a', service = 'db'}]": "1: artifacts[0].service is not supported",
		"\n[agent\n":                                            "2: this is not valid TOML",
		"agent = 3":                                             "1: agent must be a table",
		"[task]\nname = 'fare'":                                 "2: task.name must be like org/name",
		"[agent]\ntimeout_sec = '10m'":                          "2: agent.timeout_sec must be a finite number",
		"[agent]\ntimeout_sec = inf":                            "2: agent.timeout_sec must be a finite number",
		"[agent]\ntimeout_sec = -1":                             "2: agent.timeout_sec must not be negative",
		"[verifier]\ntimeout_sec = 0":                           "2: verifier.timeout_sec must be above 0",
		"[verifier.env]\nPORT = 80":                             "2: verifier.env.PORT must be a string",
		"[verifier.env]\n'A=B' = 'c'":                           "2: verifier.env.A=B cannot be a variable",
		"[environment]\nmemory = '2GB'":                         "2: environment.memory must be a size such as 2G",
		"[environment]\nmemory = '2G'\nmemory_mb = 1":           "2: environment.memory is 2048 MB, which is not what memory_mb says",
		"[environment]\nmemory_mb = 1.5":                        "2: environment.memory_mb must be a whole number",
		"[environment]\nworkdir = 'app'":                        "2: environment.workdir must be an absolute path",
		"[environment]\ndocker_image = '--privileged'":          "2: environment.docker_image must name an image",
		"[environment]\nnetwork_mode = 'none'":                  "2: environment.network_mode must be one of public, no-network, allowlist",
		"[environment]\nallowed_hosts = ['a.example']":          `2: environment.allowed_hosts needs network_mode = "allowlist"`,
		"[environment.healthcheck]\nretries = 1":                "1: environment.healthcheck.command is missing",
		"artifacts = ['/a/../b']":                               "1: artifacts[0].source must not have .. in it",
		"artifacts = [{source = '/a', destination = '/b'}]":     "1: artifacts[0].destination must be a path inside",
		"[verifier]\nenvironment_mode='shared'\nenvironment={}": "2: verifier.environment_mode cannot be shared",
		"[[steps]]\nname = '../a'":                              "2: steps[0].name must be a name that a folder can have",
		"[[steps]]\nname = 'a'\n[[steps]]\nname = 'A'":          "4: steps[1].name is that of an earlier step",
	} {
		assert.Contains(t, refusal(t, files{FileName: settings}), "task.toml:"+want)
	}
	for _, host := range []string{"*", "https://a.example", "a.example:80", "10.1.2.3/16", "*.10.1.2.3", ""} {
		assert.Contains(t, refusal(t, files{FileName: "[agent]\nnetwork_mode = 'allowlist'\nallowed_hosts = ['" + host + "']"}), "agent.allowed_hosts must have names")
	}
}

func TestOneErrorGivesEveryReason(t *testing.T) {
	assert.Equal(t, "task.toml:2: environment.gpus is not supported: a sandbox has no GPU\n"+
		"environment/Dockerfile: it is missing, and task.toml names no docker_image\n"+
		"instruction.md: it is missing\n"+
		"tests/test.sh: it is missing",
		refusal(t, files{FileName: "[environment]\ngpus = 1", "environment/Dockerfile": absent, "instruction.md": absent, "tests/test.sh": absent}))
}

func TestFilesThatCannotBeUsedAreNamed(t *testing.T) {
	const windows = "#!/bin/bash\r\ntrue\r\n"
	for want, changes := range map[string]files{
		"tests/test.sh: it has CRLF line ends":           {"tests/test.sh": "true\r\n"},
		"tests/lib/helper: it has CRLF line ends":        {"tests/lib/helper": windows},
		"steps/a/workdir/setup.sh: it has CRLF":          {FileName: "[[steps]]\nname = 'a'", "steps/a/workdir/setup.sh": windows},
		"tests/test.sh: .harborignore leaves it out":     {"tests/.harborignore": "*.sh"},
		"instruction.md: it is not UTF-8 text":           {"instruction.md": "caf\xe9"},
		"instruction.md: it is larger than the limit":    {"instruction.md": strings.Repeat("a", maxTextBytes+1)},
		"instruction.md: it must be a file":              {"instruction.md": absent, "instruction.md/a": ""},
		"trajectory.json: it is not supported":           {"trajectory.json": "{}"},
		"instruction.md: it leads out of":                {"instruction.md": linkTo + "../../private", "../../private": "mine"},
		"tests: it leads out of":                         {"tests/test.sh": absent, "tests": linkTo + "../../private", "../../private/test.sh": script},
		"environment/data: it leads out of":              {"environment/data": linkTo + "../../../private", "../../private": "mine"},
		"solution/solve.sh: it leads out of":             {"solution/solve.sh": linkTo + "../../../private", "../../private": "mine"},
		"environment/docker-compose.yaml: it is missing": {"environment/docker-compose.yaml": linkTo + "gone"},
	} {
		assert.Contains(t, refusal(t, changes), want)
	}
}

func TestAnErrorCannotDriveATerminal(t *testing.T) {
	assert.NotContains(t, refusal(t, files{FileName: `verifier.env."\u001b[2J" = 1`}), "\x1b")
}

func TestTasksOfACorpusMayShareFilesByLinks(t *testing.T) {
	task := load(t, files{"tests/test.sh": linkTo + "../../shared.sh", "../shared.sh": "echo shared\n"})
	assert.Equal(t, tree.Files{{Path: "test.sh", Mode: tree.Executable, Content: []byte("echo shared\n")}}, task.files(task.Steps[0].Tests))
}

func TestCRLFInDataIsLeftAlone(t *testing.T) {
	task := load(t, files{"tests/want.csv": "a,b\r\n1,2\r\n", "tests/test.sh": "#!/bin/sh\ncat <<EOF\nGET /\r\nEOF\n"})
	assert.Equal(t, "a,b\r\n1,2\r\n", string(task.files(task.Steps[0].Tests).Find("want.csv").Content))
}

func TestHarborignoreLeavesFilesOut(t *testing.T) {
	task := load(t, files{"tests/.harborignore": "*.log\r\n!keep.log\r\n", "tests/a.log": "", "tests/keep.log": ""})
	assert.Equal(t, []string{"keep.log", "test.sh"}, task.files(task.Steps[0].Tests).Paths())
}

func TestOnlyLeadingCanariesLeaveTheInstruction(t *testing.T) {
	task := load(t, files{"instruction.md": "<!-- a CANARY -->\n # canary 2\n\n# Fares\n# canary 3\n"})
	assert.Equal(t, "# Fares\n# canary 3\n", task.Steps[0].Instruction)
}

func TestAnImageWithNoDockerfileIsGivenTheFolder(t *testing.T) {
	const image = "environment.docker_image = 'debian'"
	task := load(t, files{FileName: image, "environment/Dockerfile": absent, "environment/data.txt": "1"})
	assert.Equal(t, []string{"data.txt"}, task.files(task.Environment.Upload).Paths())
	assert.Equal(t, Environment{Image: "debian", Network: open}, load(t, files{FileName: image, "environment/data.txt": "1"}).Environment)
}

func TestOnlyTheOracleNeedsASolution(t *testing.T) {
	check := func(changes files) error {
		task := load(t, changes)
		return task.CheckSolution(t.Context(), task.store)
	}
	require.NoError(t, check(files{"solution/solve.sh": script}))
	require.EqualError(t, check(nil), "fare: solution/solve.sh: it is missing")
	require.ErrorContains(t, check(files{"solution/solve.sh": "true\r\n"}), "fare: solution/solve.sh: it has CRLF line ends")
}

func TestDescribeNamesEvenATaskThatIsRefused(t *testing.T) {
	write(t, files{FileName: "task.name = 'acme/gpu'\nmetadata.category = 'ml'\nenvironment.gpus = 1"})
	name, tags := Describe("corpus/fare")
	assert.Equal(t, "acme/gpu", name)
	assert.Equal(t, []string{"ml"}, tags)

	write(t, files{FileName: "["})
	name, _ = Describe("corpus/fare")
	assert.Equal(t, "fare", name)
}

func TestAnyValueOfAnyKeyLoadsOrIsBadInput(t *testing.T) {
	s := write(t, nil)
	values := []string{`""`, `"x"`, `"."`, `"-1"`, `"\u0000"`, "0", "-1", "1e300", "nan", "true", "2026-01-01", "[]", `[""]`, "[[1]]", "[{}]", "{}", "{a = {}}"}
	rapid.Check(t, func(rt *rapid.T) {
		lines := strings.Split(sample, "\n")
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(lines)-1), 1, 3).Draw(rt, "lines") {
			if key, _, found := strings.Cut(lines[i], " = "); found {
				lines = slices.Replace(lines, i, i+1, key+" = "+rapid.SampledFrom(values).Draw(rt, "value"))
			}
		}
		require.NoError(rt, os.WriteFile("corpus/fare/"+FileName, []byte(strings.Join(lines, "\n")), 0o644))
		task, err := Load(t.Context(), "corpus/fare", "corpus", s)
		if err != nil {
			require.True(rt, fault.IsBadInput(err), "%v", err)
			return
		}
		_, err = json.Marshal(task)
		require.NoError(rt, err)
		require.Positive(rt, task.Steps[0].Verifier.Timeout)
	})
}
