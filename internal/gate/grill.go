package gate

import "github.com/proofloop/proofloop/internal/plan"

var grill = Gate{Name: "grill", applies: func(*plan.Plan, Baseline) bool { return false }}
