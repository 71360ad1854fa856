package gate

import "github.com/proofloop/proofloop/internal/plan"

var specGate = Gate{Name: "spec", applies: func(*plan.Plan, Baseline) bool { return false }}
