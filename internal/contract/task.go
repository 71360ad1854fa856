package contract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// TaskFileName marks a folder as a repo task.
const TaskFileName = "task.yaml"

// Task is a contract without a ladder, and with a repo and a grader.
type Task struct {
	Contract
	Repo     string      `yaml:"repo"`
	Commit   string      `yaml:"commit"`
	Grader   Grader      `yaml:"grader"`
	Solution string      `yaml:"solution"`
	Tags     []string    `yaml:"tags"`
	Canaries []string    `yaml:"canaries"`
	Rubric   []Criterion `yaml:"rubric"`
}

// Grader is the check that alone scores a trial.
type Grader struct {
	Run     string   `yaml:"run"`
	Overlay string   `yaml:"overlay"`
	Timeout Duration `yaml:"timeout"`
	JUnit   string   `yaml:"junit"`
	Tests   []string `yaml:"tests"`
}

// Criterion is one command of a rubric.
type Criterion struct {
	Name    string   `yaml:"name"`
	Run     string   `yaml:"run"`
	Weight  *Weight  `yaml:"weight"`
	Blocker Switch   `yaml:"blocker"`
	Timeout Duration `yaml:"timeout"`
}

// Weight is a criterion's part in a score.
type Weight float64

func (w *Weight) set(text string) error {
	f, err := strconv.ParseFloat(text, 64)
	if *w = Weight(f); err != nil || !(f >= 0 && f <= 1e6) {
		return fmt.Errorf("must be a number from 0 up, not %q", text)
	}
	return nil
}

// ReadTask reads and validates a task.yaml.
func ReadTask(path string) (*Task, error) {
	t := &Task{Contract: Contract{Document: Document{Path: path, kind: "task"}}}
	if err := t.read(path, t); err != nil {
		return nil, err
	}
	for _, key := range append([]string{"ladder", "providers", "prices"}, tacticKeys...) {
		if t.States(key) {
			return nil, t.Errorf(key, "a task has no %s: that is for the benchmark to say", key)
		}
	}
	if i := slices.IndexFunc(behaviourKeys, t.States); i >= 0 {
		return nil, t.Errorf(behaviourKeys[i], "a task has no %s: that is for `repair` and `verify`", behaviourKeys[i])
	}
	if err := t.unattended(); err != nil {
		return nil, err
	}
	slices.Sort(t.Tags)
	t.Tags = slices.Compact(t.Tags)
	return t, cmp.Or(t.validate(), t.validateTask(), t.validateRubric())
}

var (
	commitID = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	gitURL   = regexp.MustCompile(`^(\w[\w+.-]*://|[\w.-]+@[\w.-]+:)`)
)

// Remote reports whether the repo is a URL, not a folder.
func (t *Task) Remote() bool { return gitURL.MatchString(t.Repo) }

func (t *Task) validateTask() error {
	lone := len(t.Checks.Visible) == 0
	switch {
	case t.Repo == "":
		return t.errorAt(1, "a task needs a repo: a folder, or a git URL with a commit")
	case (t.Remote() || t.Commit != "") && !commitID.MatchString(t.Commit):
		return t.errorAt(cmp.Or(t.lines["commit"], t.lines["repo"]), "commit must be all 40 digits of a commit's id, since any other name can move")
	case strings.TrimSpace(t.Grader.Run) == "":
		return t.errorAt(cmp.Or(t.lines["grader"], 1), "a task needs a grader, with a command to run: grader: {run: pytest grading, overlay: grader}")
	case lone && strings.TrimSpace(t.Objective) == "":
		return t.errorAt(1, "a task needs an objective or a visible check, or its agent would be told nothing")
	case lone && len(t.Checks.Hidden)+len(t.Expect) > 0:
		return t.errorAt(cmp.Or(t.lines["checks.hidden"], t.lines["expect"]), "with no visible check a trial is one run of an agent, which only the grader judges: move this to the grader")
	}
	return nil
}

func (t *Task) validateRubric() error {
	var total Weight
	for i := range t.Rubric {
		c, key := &t.Rubric[i], fmt.Sprintf("rubric[%d]", i)
		c.Name, c.Weight = cmp.Or(c.Name, fmt.Sprint("rubric-", i+1)), cmp.Or(c.Weight, new(Weight(1)))
		switch total += *c.Weight; {
		case strings.TrimSpace(c.Run) == "":
			return t.Errorf(key, "%q has no command to run", c.Name)
		case slices.ContainsFunc(t.Rubric[:i], func(other Criterion) bool { return other.Name == c.Name }):
			return t.Errorf(key+".name", "the name %q is taken", c.Name)
		}
	}
	if len(t.Rubric) > 0 && total == 0 {
		return t.Errorf("rubric", "a rubric needs a weight above zero")
	}
	return nil
}
