package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/workspace"
)

var boundaries = Gate{Name: "boundaries", applies: func(*plan.Plan, Baseline) bool { return false }}

// Masters are what the base's boundaries gave.
type Masters struct{}

func (r *reproduction) captureBoundaries(context.Context, *workspace.Site) error { return nil }
