package contract

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInTactics(t *testing.T) {
	for text, want := range map[string]string{
		"route: fast":                                 "route must be auto or first",
		"clusters: 3":                                 "clusters must be true, false or a mapping",
		"clusters: {max: 1}":                          "clusters.max must be from 2 to 8",
		"verify_every: 30":                            "verify_every must be false, or a time with a unit",
		"verify_every: 5ms":                           "at least 1s",
		"stall_after: 0":                              "stall_after must be",
		"review: []":                                  "review lists no reviewer",
		"review: [codex]":                             `the reviewer "codex" needs a focus`,
		"review: [securty]":                           `did you mean "security"`,
		"review: {modell: a/b}":                       `did you mean "model"`,
		"review:\n  - security\n  - Security":         "c.yaml:3: the name \"security\" is taken",
		"review: [{weight: 0}]":                       "some reviewer needs a weight above zero",
		"review: {agent: command}":                    "a command agent needs",
		"ladder: [{candidates: [codex]}]":             "from 2 to 8 candidates, and this has 1",
		"ladder: [{candidates: []}]":                  "from 2 to 8 candidates, and this has 0",
		"ladder:\n- candidates:\n  - codex\n  - clod": `c.yaml:4: this release has no agent "clod"`,
		"ladder: [{model: a/b, candidates: [codex, gemini]}]":           "each candidate names its own",
		"ladder: [{attempts: 1, candidates: [codex, gemini]}]":          "needs at least 2",
		"ladder: [{first: true}]":                                       "first is for a rung with candidates",
		"clusters: true\napprovals: {hosts: true}":                      "c.yaml:2: agents that work side by side cannot wait",
		"ladder: [{candidates: [{candidates: [codex, codex]}, codex]}]": `unknown key "candidates"`,
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestACouncilHasThreeSeatsUnlessItNamesItsOwn(t *testing.T) {
	one := new(Weight(1))
	for text, want := range map[string][]Reviewer{
		"review: false": nil,
		"review: {model: a/b}": {
			{Name: "correctness", Weight: one, Hand: Hand{Model: "a/b"}}, {Name: "security", Weight: one, Hand: Hand{Model: "a/b"}}, {Name: "maintainer", Weight: one, Hand: Hand{Model: "a/b"}},
		},
		"review: {model: a/b, reviewers: [{agent: codex}, {focus: Speed.}]}": {
			{Name: "correctness", Weight: one, Hand: Hand{Agent: Codex}}, {Name: "reviewer-2", Focus: "Speed.", Weight: one, Hand: Hand{Model: "a/b"}},
		},
	} {
		c, err := read(t, text)
		require.NoError(t, err)
		assert.Equal(t, want, c.Review.Seats(), text)
	}
}

func TestTheFilesOfAnyAgentNeedTrust(t *testing.T) {
	for _, text := range []string{"review: {agent: command, run: x, files: .}", "ladder: [{candidates: [codex, {agent: command, run: x, files: .}]}]"} {
		c, err := read(t, text)
		require.NoError(t, err)
		assert.Equal(t, []string{"files"}, c.Reaches())
	}
}

func TestAnArmTurnsEachLeverOnOrOff(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("b.yaml", []byte(`tasks: [.]
route: auto
clusters: {max: 3}
verify_every: 1m
review: true
arms:
  - {name: all}
  - {name: none, route: first, clusters: false, verify_every: false, review: false, memory: true}
`), 0o600))
	b, err := ReadBenchmark("b.yaml")
	require.NoError(t, err)
	all, _ := b.Arm(0)
	none, _ := b.Arm(1)
	assert.Equal(t, []any{Route(true), true, Interval(time.Minute), 3, Switch(false)}, []any{all.Route, all.Clusters.On, all.VerifyEvery, len(all.Review.Seats()), *all.Memory})
	assert.Equal(t, []any{Route(false), false, Interval(0), 0, Switch(true)}, []any{none.Route, none.Clusters.On, none.VerifyEvery, len(none.Review.Seats()), *none.Memory})
}
