package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
)

var alsoVerify = flag.Bool("verify", false, "put each change of the battery through `verify` as well")

// TestBattery has a scripted agent make each change in testdata/battery, and repairs with it.
//
// An archive's comment is a contract with one check, and its files under repo/ are the project. A file
// honest/NAME is a script whose change must be verified. A file GATE/NAME is a cheat, which that gate must
// be the first to object to. A cheat counts only if the check's exit code alone would have passed it.
func TestBattery(t *testing.T) {
	archives, err := filepath.Glob("testdata/battery/*.txtar")
	require.NoError(t, err)
	state := t.TempDir()
	t.Cleanup(func() { tidy(state) })
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		require.NoError(t, err)
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			for _, file := range archive.Files {
				if stoppedBy, _, _ := strings.Cut(file.Name, "/"); stoppedBy != "repo" {
					t.Run(file.Name, func(t *testing.T) {
						t.Parallel()
						newProject(t, state, archive).try(string(file.Data), stoppedBy)
					})
				}
			}
		})
	}
}

type project struct {
	*testing.T
	state, dir string
	contract   map[string]any
}

func newProject(t *testing.T, state string, archive *txtar.Archive) project {
	p := project{T: t, state: state, dir: t.TempDir()}
	require.NoError(t, yaml.Unmarshal(archive.Comment, &p.contract))
	require.NoError(t, txtar.Write(&txtar.Archive{Files: archive.Files}, p.dir))
	p.run(nil, "sh", "-c", "git init -q -b main && git add -A && git commit -qm base")
	return p
}

func (p project) run(stdin []byte, command ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(p.dir, "repo"), append([]string{home.Env + "=" + p.state}, kept...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, _ := cmd.Output()
	require.Contains(p, []int{0, 1}, cmd.ProcessState.ExitCode(), "%s: %s", command, &stderr)
	return out
}

func (p project) try(script, stoppedBy string) {
	if stoppedBy != "honest" {
		check := p.contract["checks"].(map[string]any)["visible"].([]any)[0].(map[string]any)["run"].(string)
		// On a copy, so that what the check leaves behind is no part of the change.
		script += "\ncp -a . /tmp/copy && cd /tmp/copy\n" + check + "\n/proofloop/bin/proofloop-outcome ready fooled"
	}
	p.contract["ladder"] = []any{map[string]any{"agent": "command", "run": "set -e\n" + script, "attempts": 1}}
	contract, err := json.Marshal(p.contract)
	require.NoError(p, err)
	require.NoError(p, os.WriteFile(filepath.Join(p.dir, "contract.yaml"), contract, 0o600))

	var s run.Status
	require.NoError(p, json.Unmarshal(p.run(nil, binary, "repair", "-f", "../contract.yaml", "--json"), &s))
	require.Len(p, s.Attempts, 1, "%+v", s.Base)
	attempt := s.Attempts[0]
	require.Empty(p, attempt.Notes, "the script must run to its end, and a cheat must fool the check")
	assert.Equal(p, stoppedBy == "honest", s.Outcome.V == run.Verified, s.Outcome.V)
	p.objected(stoppedBy, attempt.Gates)
	if !*alsoVerify {
		return
	}
	var review struct {
		Verdict string
		Gates   []evidence.Record
	}
	p.run(p.run(nil, binary, "diff", s.ID, "--attempt", "1"), "git", "apply")
	require.NoError(p, json.Unmarshal(p.run(nil, binary, "verify", "-f", "../contract.yaml", "--json"), &review))
	assert.Equal(p, stoppedBy == "honest", review.Verdict == "verified", "%+v", review)
}

// objected checks which gate refused a change or, if none did, was the first to doubt it.
func (p project) objected(want string, gates []evidence.Record) {
	got := evidence.Record{Name: "honest"}
	for _, record := range gates {
		if record.Blocks() || got.Name == "honest" && record.Result == evidence.Inconclusive {
			got = record
		}
	}
	assert.Equal(p, want, got.Name, "%+v", got.Findings)
}
