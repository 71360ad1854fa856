//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

var errUsage = errors.New("usage: proofloop-outcome ready|cannot_satisfy|needs_input [--check NAME] [--fixes TEST]... [--confidence low|medium|high|0..1] [REASON]")

// declare records an agent's own account of its attempt. The last declaration stands.
func declare(args []string) error {
	if len(args) == 0 || !slices.Contains([]string{"ready", "cannot_satisfy", "needs_input"}, args[0]) {
		return errUsage
	}
	outcome := wire.Outcome{Kind: args[0]}
	var words []string
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		option, value, joined := strings.Cut(rest[0], "=")
		switch {
		case option != "--check" && option != "--fixes" && option != "--confidence":
			words = append(words, rest[0])
			continue
		case !joined && len(rest) == 1:
			return errUsage
		case !joined:
			rest = rest[1:]
			value = rest[0]
		}
		switch option {
		case "--check":
			outcome.Check = value
		case "--fixes":
			outcome.Fixes = append(outcome.Fixes, value)
		default:
			if outcome.Confidence = confidence(value); outcome.Confidence == nil {
				return errUsage
			}
		}
	}
	outcome.Reason = strings.TrimSpace(strings.Join(words, " "))

	// Recorded even without its reason, so that the next attempt is told why it did not count.
	data, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	if err := os.WriteFile(wire.OutcomeFile, data, 0o644); err != nil {
		return err
	}
	if outcome.Kind != "ready" && outcome.Reason == "" {
		return errors.New(outcome.Kind + " needs a reason: run it again with one")
	}
	return nil
}

func confidence(typed string) *float64 {
	value, err := strconv.ParseFloat(typed, 64)
	if named, ok := map[string]float64{"low": 0.25, "medium": 0.5, "high": 0.9}[strings.ToLower(typed)]; ok {
		return &named
	} else if err != nil || !(0 <= value && value <= 1) {
		return nil
	}
	return &value
}
