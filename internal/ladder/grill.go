package ladder

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Grills reports whether a run has yet to be grilled. A repair with no work before it is not.
func Grills(s *run.Status) bool {
	if s.Grill == nil || s.Grilling != nil {
		return false
	} else if s.Review != nil {
		return true
	}
	step, _ := Decide(s)
	return step != nil
}

// ForGrill is what the grill may use. Like the council it has a fifth, unless the contract says.
func ForGrill(s *run.Status) (share Share) {
	if s.Grill.Priced {
		share.Money = min(max(0, s.Limits.Budget-s.Cost), cmp.Or(s.Grill.Budget, s.Limits.Budget/5))
	}
	if s.Limits.Tokens > 0 {
		share.Tokens = min(max(1, s.Limits.Tokens/5), tokensBelow(s, s.Limits.Tokens))
	}
	return share
}

// askAssumptions puts the grill's to a person who is there to ask. With no reply, the work goes on and they stay in doubt.
func askAssumptions(s *run.Status, before int) *run.Request {
	var ids []string
	for _, o := range s.Grilling.Assumptions() {
		ids = append(ids, o.ID)
	}
	if len(ids) == 0 || !s.Attended() || s.Acknowledgement() != nil || len(s.Asked(run.OnAssumptions)) > 0 {
		return nil
	}
	first := s.Grilling.Assumptions()[0]
	message := fmt.Sprintf("may the work go on with %s of the grill's (%s)? The first is: %s", text.Count(len(ids), "assumption"), text.List(ids, len(ids)), first.Message)
	if len(ids) == 1 {
		message = fmt.Sprintf("may the work go on with the grill's assumption %s? %s", first.ID, first.Message)
	}
	return &run.Request{Topic: run.OnAssumptions, Attempt: before, Message: message}
}

func assumptionsDenied(s *run.Status) bool {
	return slices.ContainsFunc(s.Asked(run.OnAssumptions), run.Request.Denied)
}
