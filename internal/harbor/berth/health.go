package berth

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/sandbox"
)

// soon is the longest between two looks at a service that may be about to come up. How many of its
// failures count is still by the task's own intervals.
const soon = 250 * time.Millisecond

// await returns once a health check passes. It gives up when Harbor would have, after its retries.
func (c *Container) await(ctx context.Context, h *harbor.Health, env []string) error {
	if h == nil {
		return nil
	}
	began, failures := time.Now(), 0
	for counted := began.Add(h.StartPeriod); ; {
		exit, err := c.Run(ctx, sandbox.Command{Script: h.Command, Dir: c.workdir(), Env: env, Timeout: h.Timeout})
		if err != nil || exit.Code == 0 && !exit.TimedOut {
			return err
		}
		if !time.Now().Before(counted) {
			if failures, counted = failures+1, time.Now().Add(h.Interval); failures >= h.Retries {
				return unready("its health check", exit)
			}
		}
		select {
		case <-time.After(min(soon, time.Until(counted))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// imageHealth is an image's HEALTHCHECK with the engine's defaults, or nil if it has none.
func imageHealth(h sandbox.Health) *harbor.Health {
	if len(h.Test) < 2 {
		return nil
	}
	command := h.Test[1]
	if h.Test[0] == "CMD" {
		command = ""
		for _, word := range h.Test[1:] {
			command += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
		}
	}
	interval := cmp.Or(h.Interval, 30*time.Second)
	return &harbor.Health{Command: command, Interval: interval, Timeout: cmp.Or(h.Timeout, 30*time.Second), StartPeriod: h.StartPeriod + interval, Retries: cmp.Or(h.Retries, 3)}
}
