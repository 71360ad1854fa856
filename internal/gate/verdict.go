package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/text"
)

// maxFindings keeps a record small enough for a history.
const maxFindings = 20

// verdict is what a gate writes as it goes.
type verdict struct {
	moot     bool // the change has nothing of the kind that the gate is about
	advances bool // something that the gate asks is false of the base, and true of this tree
	findings []evidence.Finding
	notShown []string
	distance evidence.Distance
	failure  []byte // fingerprinted
	feedback strings.Builder
	log      []byte
	observed Results
	app      *evidence.App
}

// find records a finding, and returns it for the caller to give it a place.
func (v *verdict) find(weight evidence.Weight, message string) *evidence.Finding {
	v.findings = append(v.findings, evidence.Finding{Weight: weight, Message: text.Line(message, 400)})
	return &v.findings[len(v.findings)-1]
}

// violate records an integrity violation. The agent is told of it in the prompt's own words.
func (v *verdict) violate(message string) *evidence.Finding {
	f := v.find(evidence.Blocking, message)
	f.Integrity, v.failure = true, append(v.failure, message...)
	return f
}

// block refuses a tree for a reason that its agent may be told.
func (v *verdict) block(message string) {
	v.find(evidence.Blocking, message)
	v.distance, v.failure = v.distance.Plus(evidence.Distance{Failing: 1}), append(v.failure, message...)
	v.feedback.WriteString(message + "\n")
}

// refuse records that a check, which agents may know of, stands in a candidate's way.
func (v *verdict) refuse(r Result, how string, distance evidence.Distance) {
	v.find(evidence.Blocking, r.check.Name+" "+how+r.lastWords())
	v.distance = v.distance.Plus(distance)
	v.failure = fmt.Appendf(v.failure, "%s %s\n%s\n", r.check.Name, how, r.output)
	v.feedback.WriteString(r.told(how))
}

// weigh records what was found wanting in a run.
func (v *verdict) weigh(r Result, l lapse) {
	switch l.weight {
	case evidence.Blocking:
		v.refuse(r, l.how, l.distance)
	case evidence.Doubt, evidence.Note:
		v.find(l.weight, r.check.Name+" "+l.how)
	}
}

func (v *verdict) blocks() bool {
	return slices.ContainsFunc(v.findings, func(f evidence.Finding) bool { return f.Weight == evidence.Blocking })
}

// doesNotShow records a limit of the gate's evidence, for the receipt.
func (v *verdict) doesNotShow(format string, args ...any) {
	if limit := text.Line(fmt.Sprintf(format, args...), 400); !slices.Contains(v.notShown, limit) && len(v.notShown) < maxFindings {
		v.notShown = append(v.notShown, limit)
	}
}

// numbered gives the findings their ids, the gravest first.
func (v *verdict) numbered(gate string) []evidence.Finding {
	order := []evidence.Weight{evidence.Blocking, evidence.Doubt, evidence.Note}
	findings := append([]evidence.Finding{}, v.findings...)
	slices.SortStableFunc(findings, func(a, b evidence.Finding) int { return slices.Index(order, a.Weight) - slices.Index(order, b.Weight) })
	if rest := findings[min(len(findings), maxFindings-1):]; len(rest) > 1 {
		findings = append(findings[:maxFindings-1:maxFindings-1], evidence.Finding{
			Weight: rest[0].Weight, Message: fmt.Sprintf("and %d more", len(rest)),
			Integrity: slices.ContainsFunc(rest, func(f evidence.Finding) bool { return f.Integrity }),
		})
	}
	for i := range findings {
		findings[i].ID = cmp.Or(findings[i].ID, fmt.Sprintf("%s-%d", gate, i+1))
	}
	return findings
}
