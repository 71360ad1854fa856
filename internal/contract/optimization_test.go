package contract

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

const optimization = "held_in: [in]\nheld_out: [out]\nprompt: p.md\n"

func readOptimization(t *testing.T, text string) (*Optimization, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("o.yaml", []byte(text), 0o600))
	return ReadOptimization("o.yaml")
}

// savings are the ways in which an editor may save a text, whose letters are all below U+0100.
func savings(text string) map[string]string {
	crlf, little, big := strings.ReplaceAll(text, "\n", "\r\n"), []byte{0xff, 0xfe}, []byte{0xfe, 0xff}
	for _, r := range crlf {
		little, big = append(little, byte(r), 0), append(big, 0, byte(r))
	}
	return map[string]string{"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text, "both": "\ufeff" + crlf, "UTF-16LE": string(little), "UTF-16BE": string(big)}
}

func TestAnOptimizationReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range savings(optimization + "policy: Band\nz: 2.5\nrounds: 200\n") {
		o, err := readOptimization(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, []any{[]string{"out"}, "p.md", "band", Z(2.5), Count(200)}, []any{o.HeldOut, o.Prompt, o.Policy, o.Z, o.Rounds}, name)
	}
}

func TestAnOptimizationsBadValuesAreNamedWithTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"rounds: 0": "whole number", "rounds: 1.5": "whole number", "rounds:": "has no value", "min_stable_tasks: -1": "whole number",
		"baseline_runs: 21": "from 1 to 20", "trials: 21": "from 1 to 20", "z: 0": "above 0", "z: NaN": "above 0", "z: Inf": "at most 5",
		"budget_usd: Inf": "budget_usd", "max_task_duration: 60": "with a unit", "policy: best": "paired or band", "round: 3": `did you mean "rounds"`,
		"tasks: [a]": "held_in and held_out", "arms: []": "has no arms", "system_prompt: a": "under prompt",
		"proposer: {read_only: true}": "it must write", "proposer: {agent: oracle}": `no agent "oracle"`, "proposer: {agent: command}": "what to run",
	} {
		_, err := readOptimization(t, optimization+line)
		require.ErrorContains(t, err, "o.yaml:4: ", line)
		require.ErrorContains(t, err, want, line)
		assert.True(t, fault.IsBadInput(err), line)
	}
	for line := range strings.Lines(optimization) {
		key, _, _ := strings.Cut(line, " ")
		_, err := readOptimization(t, strings.Replace(optimization, line, "", 1))
		assert.ErrorContains(t, err, "add "+key)
	}
}

func TestAPromptIsWrittenBackAsItWasSaved(t *testing.T) {
	const before, after = "Café\n\ntwo\n", "Thé\nthree"
	for name, saved := range savings(before) {
		prose, err := Prose([]byte(saved))
		require.NoError(t, err, name)
		assert.Equal(t, before, prose, name)
		assert.Equal(t, savings(after)[name], string(SavedLike(after, []byte(saved))), name)
	}
}

func TestAPromptMustBeAFileOfText(t *testing.T) {
	o, err := readOptimization(t, optimization)
	require.NoError(t, err)
	for name, want := range map[string]string{"p.md": "o.yaml:3: prompt must name a file", ".": ". is none"} {
		_, _, err = o.Prose("prompt", name)
		require.ErrorContains(t, err, want)
	}
	for _, c := range [][2]string{
		{"\ufeff \r\n", "is empty"}, {"caf\xe9", "is not UTF-8"}, {"\ufeffcaf\xe9", "is not UTF-8"}, {"a\x00b\x00", "is not UTF-8"},
		{strings.Repeat("a", MaxPromptBytes+1), "is larger than"}, {strings.Repeat("a", 3*MaxPromptBytes), "is larger than"},
	} {
		require.NoError(t, os.WriteFile("p.md", []byte(c[0]), 0o600))
		_, _, err = o.Prose("prompt", "p.md")
		assert.ErrorContains(t, err, "o.yaml:3: p.md "+c[1])
	}
}
