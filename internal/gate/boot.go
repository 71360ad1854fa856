package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/workspace"
)

var boot = Gate{Name: "boot", applies: func(*plan.Plan, Baseline) bool { return false }}

// BaseBoot is how the base's app started.
type BaseBoot struct{}

func (r *reproduction) bootBase(context.Context, *workspace.Site) error { return nil }
