package job

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/trial"
)

const (
	dataset    = "proofloop"
	mainReward = "reward"
	graderStep = "grader"
)

// object is a part of a file that is only written.
type object = map[string]any

type trialResult struct {
	ID        string       `json:"id"`
	Task      string       `json:"task_name"`
	Name      string       `json:"trial_name"`
	URI       string       `json:"trial_uri"`
	TaskID    object       `json:"task_id"`
	Source    string       `json:"source"`
	Checksum  string       `json:"task_checksum"`
	Config    object       `json:"config"`
	AgentInfo object       `json:"agent_info"`
	Mode      string       `json:"verifier_environment_mode,omitempty"`
	Started   time.Time    `json:"started_at,omitzero"`
	Finished  time.Time    `json:"finished_at,omitzero"`
	Steps     []stepResult `json:"step_results,omitempty"`
	outcome
}

type stepResult struct {
	Name string `json:"step_name"`
	outcome
}

type outcome struct {
	Agent     spend     `json:"agent_result,omitzero"`
	Verifier  verdict   `json:"verifier_result,omitzero"`
	Exception exception `json:"exception_info,omitzero"`
}

type spend struct {
	Input    *int64     `json:"n_input_tokens"` // the cached ones too
	Cached   *int64     `json:"n_cache_tokens"`
	Output   *int64     `json:"n_output_tokens"`
	Cost     *money.USD `json:"cost_usd"`
	Metadata object     `json:"metadata,omitempty"`
}

type verdict struct {
	Rewards map[string]float64 `json:"rewards"`
}

type exception struct {
	Type      string    `json:"exception_type"`
	Message   string    `json:"exception_message"`
	Traceback string    `json:"exception_traceback"`
	At        time.Time `json:"occurred_at"`
	Policy    struct {
		Counts bool `json:"has_valid_reward"`
	} `json:"policy_override"`
}

// Harbor's names for what can go wrong.
var exceptionTypes = map[trial.Mishap]string{
	trial.AgentTimeout:    "AgentTimeoutError",
	trial.AgentExit:       "NonZeroAgentExitCodeError",
	trial.VerifierTimeout: "VerifierTimeoutError",
	trial.NoReward:        "RewardFileNotFoundError",
	trial.BadReward:       "VerifierOutputParseError",
}

func trialName(task string, n int) string { return fmt.Sprintf("%s__%d", slug(task), n) }

func (j job) trial(t trial.Trial) trialResult {
	name := trialName(t.Task, t.Trial)
	r := trialResult{
		ID: j.id(t.Task, t.Trial), Task: t.Task, Name: name, Source: dataset, Checksum: j.tasks[t.Task].Hash,
		URI:    (&url.URL{Scheme: "file", Path: filepath.Join(j.dir, name)}).String(),
		TaskID: object{"path": slug(t.Task)},
		Config: object{
			"task": object{"path": slug(t.Task), "source": dataset}, "trial_name": name, "job_id": j.id(), "agent": j.agent(),
		},
		AgentInfo: object{"name": j.arm.Agent, "version": "unknown"},
		Started:   t.StartedAt, Finished: t.EndedAt,
		outcome: outcome{Agent: spendOf(t), Verifier: verdict{rewards(t)}},
	}
	r.Agent.Metadata = object{"proofloop": t}
	if provider, model, ok := strings.Cut(j.arm.Model, "/"); ok {
		r.AgentInfo["model_info"] = object{"name": model, "provider": provider}
	}
	if t.GradedIn == trial.AgentContainer {
		r.Mode = "shared"
	} else if t.GradedIn != "" {
		r.Mode = "separate"
	}

	for _, step := range t.Steps {
		var mishap exception
		if step.Mishap != "" {
			mishap = exceptionOf(t, cmp.Or(exceptionTypes[step.Mishap], "RuntimeError"), strings.ReplaceAll(string(step.Mishap), "_", " "))
			r.Exception = mishap
		}
		if dir := stepDir(t, step); dir != "" {
			r.Steps = append(r.Steps, stepResult{path.Base(dir), outcome{stepSpend(t, step), verdict{step.Rewards}, mishap}})
		}
	}
	if j.graderDir(t) != "" {
		r.Steps = append(r.Steps, stepResult{graderStep, outcome{Verifier: r.Verifier}})
	}
	if t.Status == trial.Infra {
		r.Exception = exceptionOf(t, "InfrastructureError", "")
	}
	if r.Exception.Type != "" {
		r.Exception.Message = cmp.Or(t.Reason, r.Exception.Message)
	}
	return r
}

// rewards always have the key "reward". Harbor leaves a trial that has none out of its mean, which
// would favour an agent that hangs the grader, so a failure is given 0 where it has no lower score.
func rewards(t trial.Trial) map[string]float64 {
	if t.Status == trial.Infra {
		return nil
	}
	rewards := map[string]float64{mainReward: 0}
	if t.Status == trial.Pass {
		rewards[mainReward] = 1
	}
	if t.Reward != nil {
		rewards[mainReward] = *t.Reward
	}
	maps.Copy(rewards, t.Rewards)
	if t.Status != trial.Pass && rewards[mainReward] >= 1 {
		rewards[mainReward] = 0
	}
	return rewards
}

func exceptionOf(t trial.Trial, kind, message string) exception {
	e := exception{Type: kind, Message: message, At: t.EndedAt}
	e.Policy.Counts = t.Status != trial.Infra
	return e
}

func spendOf(t trial.Trial) spend {
	if t.Tokens == nil || *t.Tokens > 0 && t.Usage.Total() == 0 {
		return spend{Cost: t.Cost}
	}
	return tokens(t.Usage, t.Cost)
}

// stepSpend is unknown where the trial's is, since a step records that as zero.
func stepSpend(t trial.Trial, step trial.Step) spend {
	if t.Cost == nil || t.Tokens == nil {
		return spend{}
	}
	return tokens(step.Usage, &step.Cost)
}

func tokens(u price.Usage, cost *money.USD) spend {
	return spend{Input: new(u.Total() - u.Output), Cached: &u.CacheRead, Output: &u.Output, Cost: cost}
}

// stepDir is where in a trial's folder a step's files go. A repair's attempts are steps to Harbor.
func stepDir(t trial.Trial, step trial.Step) string {
	switch {
	case step.Name != "":
		return path.Join("steps", folderName(step.Name))
	case len(t.Steps) > 1:
		return fmt.Sprintf("steps/attempt-%d", step.N)
	}
	return ""
}

// graderDir makes a repo task's grader a step of its own among several attempts, as it belongs to none.
func (j job) graderDir(t trial.Trial) string {
	if j.tasks[t.Task].Kind == results.Repo && len(t.Steps) > 1 {
		return path.Join("steps", graderStep)
	}
	return ""
}

// lock is a file without which the viewer refuses a whole folder of jobs.
func (j job) lock(t trial.Trial) object {
	return object{
		"task":  object{"name": t.Task, "type": "local", "source": dataset, "digest": "sha256:" + hash(j.tasks[t.Task].Hash)},
		"agent": j.agent(), "environment": object{}, "verifier": object{},
	}
}
