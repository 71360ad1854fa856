package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/text"
)

// DefaultDeadline is how long a run waits for a person, unless Limits.Deadline says.
const DefaultDeadline = 24 * time.Hour

// Oversight is who can be asked, and what must be.
type Oversight struct {
	Terminal  bool      `json:"terminal,omitempty"` // the run was started or resumed at one
	Notifies  bool      `json:"notifies,omitempty"`
	Approvals Approvals `json:"approvals,omitzero"`
}

// Attended reports whether anybody would hear of a request.
func (o Oversight) Attended() bool { return o.Terminal || o.Notifies }

// Approvals are what needs a person.
type Approvals struct {
	Hosts     bool       `json:"hosts,omitempty"`
	Rungs     []int      `json:"rungs,omitempty"`          // from 1
	RungAbove *money.USD `json:"rung_above_usd,omitempty"` // any priced rung that could spend more
	Delivery  bool       `json:"delivery,omitempty"`
}

// Any reports whether anything needs a person.
func (a Approvals) Any() bool { return a.Hosts || a.Delivery || len(a.Rungs) > 0 || a.RungAbove != nil }

// Topic is what a Request is about.
type Topic string

// The topics, with what the Subject of each is.
const (
	Question Topic = "question" // the agent's words
	Host     Topic = "host"
	OnRung   Topic = "rung"     // its number
	Delivery Topic = "delivery" // the tree
	// OnAssumptions is about all of the grill's at once, and has no Subject.
	OnAssumptions Topic = "assumptions"
)

// Request is something that a run has asked of a person.
type Request struct {
	N        int       `json:"n"` // from 1
	Topic    Topic     `json:"kind"`
	Subject  string    `json:"subject"`
	Attempt  int       `json:"attempt"`
	Message  string    `json:"message"` // one safe line
	AskedAt  time.Time `json:"asked_at"`
	Deadline time.Time `json:"deadline"`

	Reply  *Reply `json:"reply"`
	Lapsed string `json:"lapsed,omitempty"` // why it will have no reply
	// Unsent says why the contract's notify did not work.
	Unsent string `json:"notify_error,omitempty"`
}

// Open reports whether the request still waits.
func (r Request) Open() bool { return r.Reply == nil && r.Lapsed == "" }

// Denied reports whether a person has said no.
func (r Request) Denied() bool { return r.Reply != nil && r.Reply.Decision == Deny }

// ReplyUpdate names the update that carries a Reply.
const ReplyUpdate = "reply"

// Decision is the kind of a Reply.
type Decision string

// The decisions.
const (
	Answer  Decision = "answered"
	Approve Decision = "approved"
	Deny    Decision = "denied"
)

// MaxReply is the length of the longest text of a Reply, in bytes.
const MaxReply = 8000

// Reply is a person's word on a Request. The workflow says when it came.
type Reply struct {
	Request  int      `json:"request"` // so that a late reply is never taken for one to the next
	Decision Decision `json:"decision"`
	Text     string   `json:"text,omitempty"`
	Signature
}

// OpenRequest is the request that the run waits on, or nil.
func (s *Status) OpenRequest() *Request {
	if n := len(s.Requests); n > 0 && s.Requests[n-1].Open() {
		return &s.Requests[n-1]
	}
	return nil
}

// Admit says why a reply cannot be taken, if it cannot.
func (s *Status) Admit(reply Reply) error {
	if 0 < reply.Request && reply.Request <= len(s.Requests) {
		if earlier := s.Requests[reply.Request-1].Reply; earlier != nil {
			return fmt.Errorf("request %d of run %s has been %s already, by %s", reply.Request, s.ID, earlier.Decision, text.Line(earlier.By, 100))
		}
	}
	open := s.OpenRequest()
	if open == nil {
		return fmt.Errorf("run %s is not waiting for anybody", s.ID)
	} else if open.N != reply.Request {
		return fmt.Errorf("run %s waits on request %d, not %d: %s", s.ID, open.N, reply.Request, open.Message)
	}
	return open.Fits(reply)
}

// Fits says why a reply is not one to such a request, if it is not.
func (r Request) Fits(reply Reply) error {
	switch {
	case r.Topic == Question && reply.Decision != Answer:
		return errors.New("it takes an answer, not an approval: " + r.Message)
	case r.Topic != Question && reply.Decision != Approve && reply.Decision != Deny:
		return errors.New("it takes approve or deny, not an answer: " + r.Message)
	case r.Topic == Question && strings.TrimSpace(reply.Text) == "":
		return errors.New("the answer is empty")
	case len(reply.Text) > MaxReply:
		return fmt.Errorf("a reply may be %d bytes, and this is %d", MaxReply, len(reply.Text))
	case strings.TrimSpace(reply.By) == "" || len(reply.By) > 200:
		return errors.New("a reply must say who gives it, in at most 200 bytes")
	}
	return nil
}

// Asked gives the requests on a topic. To reopen a run is to have it ask again for what it needs approved.
func (s *Status) Asked(topic Topic) []Request {
	return slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool {
		return r.Topic != topic || r.N <= s.Reopening().Requests && (topic != Question || r.Reply == nil)
	})
}

// Take records a reply that fits its request. An attempt that ended on a question which is answered is not counted.
func (s *Status) Take(reply Reply) {
	request := &s.Requests[reply.Request-1]
	if request.Reply, request.Lapsed = &reply, ""; request.Topic == Question {
		s.Attempts[request.Attempt-1].Uncounted = true
	}
}

// NoticeRecord names, in the store, the mark that a request has been notified.
func NoticeRecord(id string, n int) string {
	return fmt.Sprintf("%s/%s/notices/%d.json", folder, id, n)
}
