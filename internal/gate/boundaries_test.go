package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/boundary"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
)

// capturing gives what a program prints on its nth run, and after the last of them the last again. An output that
// starts with ! is a failure, and a panic exits 2.
func capturing(outputs string, nth int) boundary.Capture {
	all := strings.Split(outputs, "|")
	output := all[min(nth, len(all)-1)]
	if failure, failed := strings.CutPrefix(output, "!"); failed {
		return boundary.Capture{Failure: failure}
	}
	if strings.HasPrefix(output, "panic: ") {
		return boundary.Capture{Capture: golden.Capture{Parts: []golden.Part{{Name: "stderr", Data: []byte(output)}, {Name: "the exit code", Data: []byte("2")}}}}
	}
	return boundary.Capture{Capture: golden.Capture{Parts: []golden.Part{{Name: "stdout", Data: []byte(output)}}}}
}

func TestADifferenceIsWeighedByMoreCapturesOfTheBase(t *testing.T) {
	for _, c := range []struct {
		base, candidate, intentional string
		captures                     int // of the base
		weight                       evidence.Weight
		says                         string
	}{
		{"id 1|id 2", "id 3|id 4", "", 2, "", ""},
		{"sum 1", "sum 2", "", 4, evidence.Blocking, "changed: stdout had `sum 1`, and now has `sum 2`"},
		{"sum 1", "!it timed out", "", 4, evidence.Blocking, "changed: it timed out"},
		{"sum 1", "sum 2|sum 3", "", 10, evidence.Blocking, "now varies from run to run"},
		{"a b", "b a", "", 10, evidence.Blocking, "changed"},
		{"sum 1", "sum 1|sum 2", "", 10, evidence.Doubt, "is flaky with the change: it differed in 1 capture of 2, and in none of the base's 10"},
		{"sum 1", "!it timed out|sum 1", "", 10, evidence.Doubt, "is flaky with the change"},
		{"day 9|day 9|day 10", "day 10", "", 3, evidence.Note, "more captures showed to vary on the base too"},
		{"day 9|day 9|day 10", "Day 10", "", 4, evidence.Blocking, "changed"},
		{"a b|a b|a b|a b|a b|b a", "b a", "", 6, evidence.Note, "more captures"},
		{"sum 1|sum 1|!it timed out", "sum 2", "", 3, evidence.Doubt, "the base is not steady: it timed out"},
		{"sum 1", "sum 2", "why", 2, evidence.Note, "changed, as intended (why): stdout had"},
		{"sum 1", "panic: nil map", "why", 2, evidence.Doubt, "is meant to change, but now it crashes, and exits 2"},
		{"sum 1", "sum 1", "why", 2, evidence.Note, "did not change"},
		{"sum 1", "!it timed out", "why", 2, evidence.Doubt, "what it now gives is unknown"},
	} {
		t.Run(c.base+" against "+c.candidate, func(t *testing.T) {
			h := &holding{Boundary: plan.Boundary{Name: "b", Run: "b", Intentional: c.intentional}, base: []boundary.Capture{capturing(c.base, 0), capturing(c.base, 1)}}
			for h.wantsCandidate() {
				h.addCandidate(capturing(c.candidate, len(h.candidate)))
			}
			for h.wantsBase() {
				h.addBase(capturing(c.base, len(h.base)))
			}
			var v verdict
			h.report(&v)
			assert.Len(t, h.base, c.captures)
			assert.Equal(t, c.weight, append(v.findings, evidence.Finding{})[0].Weight)
			assert.Contains(t, fmt.Sprint(v.findings), c.says)
			assert.Equal(t, c.weight == evidence.Blocking, v.feedback.Len() > 0)
		})
	}
}
