package gateway

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/price"
)

// meter gathers what a reply says of itself.
type meter struct {
	usage price.Usage
	final bool // the provider has given the whole of the usage
	ended bool // the reply has said why it finished
	begun bool // the model may have been at work
	// unbegun means that an error came before that, which is a refusal like any other.
	unbegun bool
	// failure is an error that came after a 200, and that the same call might not meet again.
	failure string
	model   string // that the provider says it served
	lookout lookout
}

// result is nil unless the usage is whole and makes sense. No call has an empty prompt.
func (m *meter) result() *price.Usage {
	const absurd = 1 << 40
	u := m.usage
	counts := []int64{u.Input, u.Output, u.CacheRead, u.CacheWrite, u.HourWrite}
	if m.unbegun && !m.final && u == (price.Usage{}) {
		return &u
	}
	if !m.final && !m.unbegun || slices.Min(counts) < 0 || slices.Max(counts) > absurd || u.Input+u.CacheRead+u.CacheWrite == 0 {
		return nil
	}
	return &u
}

// take reads a reply, or one event of a stream. Gemini's stream, unless asked for events, is a list.
func (m *meter) take(f *format, data []byte) {
	m.lookout.read(data)
	whole := gjson.ParseBytes(data)
	for _, event := range whole.Array() {
		f.read(m, []byte(event.Raw))
		if m.model == "" {
			m.model = cmp.Or(event.Get("model").Str, event.Get("message.model").Str, event.Get("response.model").Str, event.Get("modelVersion").Str)
		}
		failure := event.Get("error")
		if !failure.IsObject() {
			failure = event.Get("response.error")
		}
		if !failure.IsObject() && event.Get("type").Str == "error" {
			failure = event
		}
		if failure.IsObject() {
			if m.ended, m.unbegun = true, !m.begun; !callersFault.MatchString(failure.Raw) {
				m.failure = failure.Raw
			}
		}
		// Anthropic's message_start gives the input, and nothing is written before the next event.
		if kind := event.Get("type").Str; event.IsObject() && !failure.IsObject() && kind != "ping" && kind != "message_start" {
			m.begun, m.unbegun = true, false
		}
	}
}

// readMessages reads Anthropic's counts, whose input leaves out the cache. In a stream, those of
// message_delta replace those of message_start.
func readMessages(m *meter, event []byte) {
	type usage struct {
		Input      *int64 `json:"input_tokens"`
		Output     *int64 `json:"output_tokens"`
		CacheRead  *int64 `json:"cache_read_input_tokens"`
		CacheWrite *int64 `json:"cache_creation_input_tokens"`
		Writes     struct {
			Hour *int64 `json:"ephemeral_1h_input_tokens"`
		} `json:"cache_creation"`
	}
	var e struct {
		Type    string
		Usage   *usage
		Message struct{ Usage *usage }
	}
	if json.Unmarshal(event, &e) != nil {
		return
	}
	if u := cmp.Or(e.Usage, e.Message.Usage); u != nil {
		old := m.usage
		m.usage = price.Usage{
			Input:      *cmp.Or(u.Input, &old.Input),
			Output:     *cmp.Or(u.Output, &old.Output),
			CacheRead:  *cmp.Or(u.CacheRead, &old.CacheRead),
			CacheWrite: *cmp.Or(u.CacheWrite, &old.CacheWrite),
			HourWrite:  *cmp.Or(u.Writes.Hour, &old.HourWrite),
		}
		m.final = e.Usage != nil && u.Output != nil
	}
	m.ended = m.ended || e.Type == "message_delta" || e.Type == "message_stop"
}

// cached is the part of OpenAI's input count that went through the cache.
type cached struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

func (c cached) usage(input, output int64) price.Usage {
	return price.Usage{Input: input - c.Read - c.Write, Output: output, CacheRead: c.Read, CacheWrite: c.Write}
}

func readResponses(m *meter, event []byte) {
	type usage struct {
		Input  int64  `json:"input_tokens"`
		Output *int64 `json:"output_tokens"`
		Cached cached `json:"input_tokens_details"`
	}
	var e struct {
		Type     string
		Usage    *usage
		Response struct{ Usage *usage }
	}
	if json.Unmarshal(event, &e) != nil {
		return
	}
	m.ended = m.ended || slices.Contains([]string{"response.completed", "response.incomplete", "response.failed"}, e.Type)
	if u := cmp.Or(e.Usage, e.Response.Usage); u != nil && u.Output != nil {
		m.usage, m.final = u.Cached.usage(u.Input, *u.Output), e.Type != "response.created" && e.Type != "response.in_progress"
	}
}

// readChat takes usage as final only with the reply's end, since some servers send a running count.
// Others leave reasoning out of completion_tokens, but not out of the total.
func readChat(m *meter, event []byte) {
	var e struct {
		Choices []struct {
			Delta  json.RawMessage
			Finish string `json:"finish_reason"`
		}
		Usage *struct {
			Input  int64  `json:"prompt_tokens"`
			Output *int64 `json:"completion_tokens"`
			Total  int64  `json:"total_tokens"`
			Cached cached `json:"prompt_tokens_details"`
		}
	}
	if json.Unmarshal(event, &e) != nil {
		return
	}
	running := false
	for _, choice := range e.Choices {
		m.ended, running = m.ended || choice.Finish != "", running || choice.Delta != nil && choice.Finish == ""
	}
	if u := e.Usage; u != nil && u.Output != nil {
		m.usage, m.final = u.Cached.usage(u.Input, max(*u.Output, u.Total-u.Input)), !running || m.ended
	}
}

// readGemini reads a running count, whose input holds the cache and whose output leaves out thinking.
func readGemini(m *meter, event []byte) {
	var e struct {
		Candidates     []struct{ FinishReason string }
		PromptFeedback struct{ BlockReason string }
		UsageMetadata  *struct {
			PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64
		}
	}
	if json.Unmarshal(event, &e) != nil {
		return
	}
	m.ended = m.ended || e.PromptFeedback.BlockReason != ""
	for _, candidate := range e.Candidates {
		m.ended = m.ended || candidate.FinishReason != ""
	}
	if u := e.UsageMetadata; u != nil {
		m.final, m.usage = m.ended, price.Usage{
			Input:     u.PromptTokenCount + u.ToolUsePromptTokenCount - u.CachedContentTokenCount,
			Output:    u.CandidatesTokenCount + u.ThoughtsTokenCount,
			CacheRead: u.CachedContentTokenCount,
		}
	}
}
