package board

import (
	"cmp"
	"strings"

	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// mostMarks bounds one trial's rubric.
const mostMarks = 100

var places = map[string]string{
	trial.FreshSandbox:   "a fresh sandbox",
	trial.AgentContainer: "the agent's own container",
	trial.Snapshot:       "a snapshot of the agent's container",
	trial.Separate:       "the task's own verifier",
}

// Facts are a trial's figures, as pairs of a name and a value.
func (c *cell) Facts() [][2]string {
	paid := dollars(c.Cost)
	if c.UpperBound && c.Cost != nil {
		paid = "at most " + paid
	}
	facts := [][2]string{
		{"Reward", scoreboard.Value(c.Reward, scoreboard.Number)},
		{"Claimed", cmp.Or(words(c.Claimed), "nothing")},
		{"Cost", paid},
		{"Attempts", scoreboard.Value(score.Float(c.Attempts), scoreboard.Number)},
		{"Wall time", scoreboard.Value(c.Wall, scoreboard.Duration)},
		{"Tokens", scoreboard.Value(score.Float(c.Tokens), scoreboard.Tokens)},
	}
	if c.Mergeability != nil {
		facts = append(facts, [2]string{"Mergeability", scoreboard.Number(*c.Mergeability)})
	}
	return facts
}

// Origin says where a trial comes from.
func (c *cell) Origin() string {
	var parts []string
	if c.RunID != "" {
		parts = append(parts, "run "+name(c.RunID))
	}
	if c.GradedIn != "" {
		parts = append(parts, "graded in "+cmp.Or(places[c.GradedIn], words(c.GradedIn)))
	}
	if c.Tree != "" {
		parts = append(parts, "tree "+text.Line(c.Tree, 64))
	}
	if c.Restarts > 0 {
		parts = append(parts, text.Count(c.Restarts, "restart"))
	}
	return strings.Join(parts, " · ")
}

// evidence is the part of a trial's panel that takes from the page's room.
type evidence struct {
	Rubric    []trial.Mark
	MoreMarks int
	Rewards   map[string]float64
	Chapters  []*chapter
}

func evidenceOf(c *cell, chapters []*chapter) evidence {
	shown := min(len(c.Rubric), mostMarks)
	e := evidence{Rubric: c.Rubric[:shown], MoreMarks: len(c.Rubric) - shown, Chapters: chapters}
	if len(c.Rewards) > 1 {
		e.Rewards = c.Rewards
	}
	return e
}
