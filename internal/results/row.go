package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// row is a trial as any harness may write it. Its own fields hide those of the Trial.
type row struct {
	trial.Trial
	Number   *float64 `json:"trial"`
	Cost     *float64 `json:"cost_usd"`
	Attempts *float64 `json:"attempts"`
	Tokens   any      `json:"tokens"`
}

// parseTrials puts a trial that names no arm in arm, and numbers those that have no number.
func parseTrials(key string, rows []json.RawMessage, arm string, statuses ...trial.Status) ([]trial.Trial, error) {
	if len(rows) > maxTrials {
		return nil, fmt.Errorf("%s has more than %d trials", key, maxTrials)
	}
	trials, counts := make([]trial.Trial, len(rows)), map[[2]string]int{}
	var spent money.USD
	for i, data := range rows {
		var r row
		err := reworded(json.Unmarshal(data, &r))
		if err == nil {
			trials[i], err = r.checked(statuses)
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", key, i, err)
		}
		t := &trials[i]
		if t.Arm == "" {
			t.Arm = arm
		}
		if counts[[2]string{t.Arm, t.Task}]++; r.Number == nil {
			t.Trial = counts[[2]string{t.Arm, t.Task}]
		}
		if t.Cost != nil {
			if spent += *t.Cost; spent > maxSpend {
				return nil, fmt.Errorf("%s cost more than %s in all", key, maxSpend)
			}
		}
	}
	return trials, nil
}

func (r row) checked(statuses []trial.Status) (trial.Trial, error) {
	t := r.Trial
	t.Status = trial.Status(strings.ToLower(strings.TrimSpace(string(t.Status))))
	t.Claimed = trial.Claim(strings.ToLower(strings.TrimSpace(string(t.Claimed))))
	tokens, err := countTokens(r.Tokens)
	switch {
	case strings.TrimSpace(t.Task) == "":
		return t, errors.New(`a trial needs the name of its "task"`)
	case !slices.Contains(statuses, t.Status):
		return t, fmt.Errorf("status must be pass, fail or infra, not %q", text.Line(string(r.Status), 40))
	case err != nil:
		return t, err
	}
	for _, n := range []struct {
		key   string
		value *float64
		most  float64
		whole bool
	}{
		{"trial", r.Number, 1e9, true}, {"attempts", r.Attempts, 1e9, true}, {"tokens", tokens, 1e15, true},
		{"cost_usd", r.Cost, money.Max.Dollars(), false}, {"wall_s", t.Wall, 1e9, false},
	} {
		switch {
		case n.value == nil:
		case *n.value < 0 || *n.value > n.most:
			return t, fmt.Errorf("%s must be from 0 to %.0f, or null if it is unknown, not %v", n.key, n.most, *n.value)
		case n.whole && *n.value != math.Trunc(*n.value):
			return t, fmt.Errorf("%s must be a whole number, not %v", n.key, *n.value)
		}
	}
	if r.Number != nil {
		t.Trial = int(*r.Number)
	}
	if r.Cost != nil {
		t.Cost = new(money.FromDollars(*r.Cost))
	}
	if r.Attempts != nil {
		t.Attempts = new(int(*r.Attempts))
	}
	if tokens != nil {
		t.Tokens = new(int64(*tokens))
	}
	return t, nil
}

// countTokens takes a number, or an object of them: its total if it has one, and else their sum.
func countTokens(written any) (*float64, error) {
	wrong := errors.New(`tokens must be a number, or counts such as {"input": 900, "output": 100}`)
	switch tokens := written.(type) {
	case nil:
		return nil, nil
	case float64:
		return &tokens, nil
	case map[string]any:
		for _, key := range []string{"total", "total_tokens"} {
			if total, ok := tokens[key].(float64); ok {
				return &total, nil
			}
		}
		sum, known := 0.0, len(tokens) > 0
		for _, part := range tokens {
			count, ok := part.(float64)
			if part != nil && (!ok || count < 0) {
				return nil, wrong
			}
			sum, known = sum+count, known && ok
		}
		if !known {
			return nil, nil
		}
		return &sum, nil
	}
	return nil, wrong
}
