package run

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// maxModels bounds each list of Calls, which rides on every heartbeat.
const maxModels = 8

// Calls is what an attempt's gateway sent to a provider. Its size does not grow with their number.
type Calls struct {
	Count     int      `json:"count"`
	Requested []string `json:"requested_models,omitempty"`
	Served    []string `json:"served_models,omitempty"` // as the replies name them; the last is "…" if there were more
	// Requests chains the bodies in the order sent: it is the SHA-256 of its own last value followed
	// by the SHA-256 of the body, both in hex.
	Requests string `json:"requests_sha256,omitempty"`

	// In an optimisation, Prompted means that some call began with the prompt under test, and Canaries are the
	// places, in the plan's Watched, of those that were in a call or a reply.
	Prompted bool  `json:"prompted,omitempty"`
	Canaries []int `json:"canaries,omitempty"`
}

// Sent adds a call, whose body has this digest.
func (c Calls) Sent(model string, body [sha256.Size]byte) Calls {
	c.Count, c.Requested = c.Count+1, including(c.Requested, model)
	c.Requests = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s%x", c.Requests, body)))
	return c
}

// ServedBy adds the model that a reply named, if it named one.
func (c Calls) ServedBy(model string) Calls {
	c.Served = including(c.Served, model)
	return c
}

// Showing adds what a call or a reply was seen to hold.
func (c Calls) Showing(prompt bool, canaries []int) Calls {
	if c.Prompted = c.Prompted || prompt; len(canaries) > 0 {
		c.Canaries = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Canaries, canaries))))
	}
	return c
}

// including never writes to models, which earlier tallies share.
func including(models []string, model string) []string {
	if model == "" || len(models) > maxModels || slices.Contains(models, model) {
		return models
	}
	if len(models) == maxModels {
		model = "…"
	}
	return append(slices.Clip(models), model)
}
