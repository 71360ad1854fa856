// Package atif writes a transcript in the Agent Trajectory Interchange Format, which Harbor's tools read.
package atif

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
)

// Trajectory is one attempt.
type Trajectory struct {
	SchemaVersion string  `json:"schema_version"`
	SessionID     string  `json:"session_id"`
	Agent         who     `json:"agent"`
	Steps         []step  `json:"steps"`
	FinalMetrics  metrics `json:"final_metrics"`
}

type who struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Model   string `json:"model_name,omitempty"`
}

type step struct {
	ID          int         `json:"step_id"`
	Source      string      `json:"source"`
	Message     string      `json:"message"`
	Calls       []call      `json:"tool_calls,omitempty"`
	Observation observation `json:"observation,omitzero"`
	Copied      bool        `json:"is_copied_context,omitempty"`
}

type call struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
}

type observation struct {
	Results []result `json:"results"`
}

type result struct {
	Call    string `json:"source_call_id"`
	Content string `json:"content"`
}

// metrics are the gateway's, never the agent's own account.
type metrics struct {
	Prompt     int64          `json:"total_prompt_tokens"`
	Completion int64          `json:"total_completion_tokens"`
	Cached     int64          `json:"total_cached_tokens"`
	Cost       money.USD      `json:"total_cost_usd"`
	Steps      int            `json:"total_steps"`
	Extra      map[string]any `json:"extra"`
}

// Of gives attempt n of a run.
func Of(id string, n int, rung plan.Rung, system string, transcript agent.Transcript, spend run.Spend) Trajectory {
	version := adapter.All[rung.Agent].Version
	if rung.Package != "" {
		version = ""
	}
	t := Trajectory{
		SchemaVersion: "ATIF-v1.7", SessionID: fmt.Sprintf("%s-%d", id, n),
		Agent: who{rung.Agent, cmp.Or(version, "unknown"), rung.Model},
		Steps: []step{{ID: 1, Source: "system", Message: system}},
	}
	for i, turn := range transcript.Turns {
		s := step{ID: len(t.Steps) + 1, Source: "agent", Message: turn.Text, Copied: i < transcript.Inherited}
		if turn.Role == chat.User {
			s.Source = "user"
		}
		for _, c := range turn.Calls {
			if s.Calls = append(s.Calls, call{c.ID, c.Name, c.ObjectArgs()}); c.Result != "" {
				s.Observation.Results = append(s.Observation.Results, result{c.ID, c.Result})
			}
		}
		t.Steps = append(t.Steps, s)
	}
	tokens := spend.Tokens
	t.FinalMetrics = metrics{
		Prompt: tokens.Total() - tokens.Output, Completion: tokens.Output, Cached: tokens.CacheRead, Cost: spend.Cost, Steps: len(t.Steps),
		Extra: map[string]any{"total_cache_write_tokens": tokens.CacheWrite, "cost_is_upper_bound": spend.UpperBound},
	}
	return t
}
