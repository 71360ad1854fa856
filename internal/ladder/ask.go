package ladder

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// An agent that is answered by a script could otherwise ask for ever, and use no attempt.
const (
	maxQuestions = 20
	maxHosts     = 20
)

// Ask gives what a person must be asked before Decide is acted on, or nil. Their replies change what it decides.
func Ask(s *run.Status) *run.Request {
	step, ending := Decide(s)
	last, assumptions := Latest(s), askAssumptions(s, len(s.Attempts)+1)
	switch approvals := s.Approvals; {
	case s.Of != "": // a trial is a sample of its set-up alone
	case step != nil && assumptions != nil:
		return assumptions
	case ending == blockedOnInput && last.Result == run.NeedsInput:
		if _, asked := question(s, last.N); !asked && len(s.Asked(run.Question)) < maxQuestions {
			return new(Question(s))
		}
	case step != nil && !step.Borrows() && costly(s, step.Rung):
		if _, asked := approval(s, run.OnRung, strconv.Itoa(step.Rung)); !asked {
			return &run.Request{Topic: run.OnRung, Subject: strconv.Itoa(step.Rung), Attempt: step.N, Message: describeRung(s, step)}
		}
	case approvals.Delivery && (ending.Outcome.V == run.Verified || ending.Outcome.V == run.NeedsReview):
		if _, asked := approval(s, run.Delivery, last.Tree.V); !asked {
			return &run.Request{
				Topic: run.Delivery, Subject: last.Tree.V, Attempt: last.N,
				Message: fmt.Sprintf("may the fix go on the branch %s? It is %s, and changes %s", run.Branch(s.ID), ending.Outcome.V, text.Count(last.Files, "file")),
			}
		}
	}
	return nil
}

// Question is the request of a last attempt that needs input.
func Question(s *run.Status) run.Request {
	last := Latest(s)
	return run.Request{Topic: run.Question, Subject: last.Claim.Reason, Attempt: last.N, Message: "the agent asks: " + text.Line(last.Claim.Reason, 2000)}
}

// AskHost is the request of the attempt under way for a host that its contract does not list.
func AskHost(s *run.Status, host string) run.Request {
	return run.Request{Topic: run.Host, Subject: host, Attempt: s.Current.N, Message: fmt.Sprintf("may the agent reach %s?", text.Line(host, 300))}
}

// Hosts gives what people have said of hosts, and whether they may be asked about another.
func Hosts(s *run.Status) (h run.Hosts) {
	asked := s.Asked(run.Host)
	for _, request := range asked {
		if request.Reply != nil && !request.Denied() {
			h.Approved = append(h.Approved, request.Subject)
		} else {
			h.Denied = append(h.Denied, request.Subject)
		}
	}
	h.Ask = s.Approvals.Hosts && len(asked) < maxHosts
	return h
}

var (
	blockedOnInput = run.End(run.Blocked, run.WantsInput)
	blockedByNo    = run.End(run.Blocked, run.Denied)
)

func costly(s *run.Status, rung int) bool {
	above := s.Approvals.RungAbove
	return slices.Contains(s.Approvals.Rungs, rung) || above != nil && s.Ladder[rung-1].Priced && Allowance(s, rung) > *above
}

func describeRung(s *run.Status, step *run.Step) string {
	on, agents := s.Ladder[step.Rung-1], []string{}
	if len(on.Candidates) == 0 {
		on.Candidates = []run.Rung{on}
	}
	for _, hand := range on.Candidates {
		agents = append(agents, strings.TrimSuffix(hand.Agent+" with "+text.Line(hand.Model, 80), " with "))
	}
	message := fmt.Sprintf("may rung %d begin? It is %s", step.Rung, strings.Join(agents, " beside "))
	if on.Priced {
		message += ", and may spend " + Allowance(s, step.Rung).String()
	}
	return message
}

func question(s *run.Status, attempt int) (run.Request, bool) {
	return find(s.Asked(run.Question), func(r run.Request) bool { return r.Attempt == attempt })
}

func approval(s *run.Status, topic run.Topic, subject string) (run.Request, bool) {
	return find(s.Asked(topic), func(r run.Request) bool { return r.Subject == subject })
}

// withheld gives the ending of a run that has asked for something and not been given it.
func withheld(s *run.Status, topic run.Topic, subject string) (run.Ending, bool) {
	request, asked := approval(s, topic, subject)
	if request.Denied() {
		return blockedByNo, true
	}
	return blockedOnInput, asked && request.Reply == nil
}

func find[T any](items []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	return found, false
}
