package gate

import "github.com/proofloop/proofloop/internal/plan"

var progress = Gate{Name: "progress", applies: func(*plan.Plan, Baseline) bool { return false }}
