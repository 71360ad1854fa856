package adapter

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/text"
)

// keptBytes bounds each part of a step, as the builtin agent's results are.
const keptBytes = 24_000

// Steps is what an agent has printed, in the form of any other's conversation.
type Steps struct {
	Turns   []chat.Turn
	Failure string // the last error that it reported
	Results int    // how many of its calls have ended
}

// open gives the turn that is under way. One ends with its calls' results.
func (s *Steps) open() *chat.Turn {
	if n := len(s.Turns); n == 0 || slices.ContainsFunc(s.Turns[n-1].Calls, func(c chat.Call) bool { return c.Result != "" }) {
		s.Turns = append(s.Turns, chat.Turn{Role: chat.Assistant})
	}
	return &s.Turns[len(s.Turns)-1]
}

// say adds a piece of text.
func (s *Steps) say(words string) {
	if words != "" {
		turn := s.open()
		turn.Text += text.Clip(words, keptBytes)
	}
}

// paragraph adds a whole message.
func (s *Steps) paragraph(words string) {
	if words != "" {
		s.say(when(s.open().Text == "", "", "\n") + words)
	}
}

func (s *Steps) find(id string) *chat.Call {
	for _, turn := range slices.Backward(s.Turns) {
		if i := slices.IndexFunc(turn.Calls, func(c chat.Call) bool { return c.ID == id && c.Result == "" }); i >= 0 {
			return &turn.Calls[i]
		}
	}
	return nil
}

// call adds a call, unless it is under way already.
func (s *Steps) call(id, name, args string) {
	if s.find(id) == nil {
		turn := s.open()
		turn.Calls = append(turn.Calls, chat.Call{ID: id, Name: name, Args: args})
	}
}

func (s *Steps) result(id, output string, failed bool) {
	if call := s.find(id); call != nil {
		call.Result, call.Failed = cmp.Or(text.Clip(output, keptBytes), "[no output]"), failed
		s.Results++
	}
}
