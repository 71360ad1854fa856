package agent

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// maxWindow is the size in bytes at which a conversation is compacted unasked. Each call
	// reserves a token a byte, so a longer one would leave much of a budget unusable.
	maxWindow  = 400_000
	leastRecap = 500
	leastReply = 1024
)

// window is the part of the transcript that the model is sent.
func (t *Transcript) window() []chat.Turn {
	for i, turn := range slices.Backward(t.Turns) {
		if turn.Restart {
			return t.Turns[i:]
		}
	}
	return t.Turns
}

// Continue begins a transcript that goes on with this one's conversation.
func (t *Transcript) Continue() Transcript {
	turns := slices.Clone(t.window())
	if len(turns) > 0 {
		last := &turns[len(turns)-1]
		last.Calls = slices.Clone(last.Calls)
		for i, call := range last.Calls {
			if pending(call) { // every call needs an answer, or the provider refuses the history
				last.Calls[i].Result, last.Calls[i].Failed = "The attempt ended before this call did.", true
			}
		}
	}
	return Transcript{Turns: turns, Inherited: len(turns)}
}

func size(turns []chat.Turn) (n int) {
	for _, turn := range turns {
		n += len(turn.Text)
		for _, thought := range turn.Reasoning {
			n += len(thought)
		}
		for _, call := range turn.Calls {
			n += len(call.Args) + len(call.Result)
		}
	}
	return n
}

// shrink makes the next request smaller after the model found one too long, if it can. Some
// servers count the room for the reply too, so that is the last to give.
func (l *loop) shrink() bool {
	if size(l.window()) > len(l.Prompt)+2*leastRecap || len(l.window()) > 1 {
		l.compact()
		return true
	}
	l.maxTokens /= 4
	return l.maxTokens >= leastReply
}

// compact restarts the conversation from the packet and a recap a third the size of what it
// replaces. It costs no call, and leaves no tool result or reasoning without what it belongs to.
func (l *loop) compact() {
	room := max(leastRecap, (size(l.window())-len(l.Prompt))/3)
	var recap []string
	for _, step := range slices.Backward(l.steps()) {
		told := retell(step, room/2)
		if room -= len(told); room < 0 {
			break
		}
		recap = append(recap, told)
	}
	prompt := l.Prompt
	if slices.Reverse(recap); len(l.steps()) > 0 {
		prompt += "\n# Your steps so far\n\nThe conversation grew too long and was cut. Your edits are still in the working directory.\n\n" +
			strings.Join(recap, "\n")
	}
	l.Turns = append(l.Turns, chat.Turn{Role: chat.User, Text: prompt, Restart: true})
}

// retell gives a step in about room bytes, so the older a step, the shorter it is told.
func retell(step chat.Turn, room int) string {
	share := room / (len(step.Calls) + 1)
	told := []string{text.Clip(step.Text, max(share, 200))}
	for _, call := range step.Calls {
		if told = append(told, "> "+Describe(call)); share >= 200 {
			told = append(told, text.Clip(call.Result, share))
		}
	}
	return strings.Join(told, "\n")
}
