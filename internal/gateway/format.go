package gateway

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/price"
)

// format is one wire format that the gateway can bound and meter.
type format struct {
	kind     string // of provider
	upstream string // the path under the provider's base URL
	// limits are the fields that can bound a reply's length.
	limits []string
	// read adds a reply, or one event of a stream, to what is known of the call's usage.
	read func(m *meter, event []byte)
}

var formats = map[string]format{
	"/v1/messages":         {contract.Anthropic, "v1/messages", []string{"max_tokens"}, readMessages},
	"/v1/responses":        {contract.OpenAI, "responses", []string{"max_output_tokens"}, readResponses},
	"/v1/chat/completions": {contract.OpenAI, chatCompletions, []string{"max_tokens", "max_completion_tokens"}, readChat},
}

const chatCompletions = "chat/completions"

var openAIsOwn = regexp.MustCompile(`^(gpt-|o)\d`)

// limitField is the one of limits that the model's server will heed. OpenAI's models refuse
// max_tokens, and many other servers silently ignore its successor.
func (f format) limitField(model string) string {
	if openAIsOwn.MatchString(model) {
		return f.limits[len(f.limits)-1]
	}
	return f.limits[0]
}

// meter gathers a call's usage.
type meter struct {
	usage price.Usage
	final bool // the provider has given the whole of it
	ended bool // the reply has said why it finished
}

// result is nil unless the usage is whole and makes sense. No call has an empty prompt.
func (m *meter) result() *price.Usage {
	u := m.usage
	if !m.final || min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 || u.Input+u.CacheRead+u.CacheWrite == 0 {
		return nil
	}
	return &u
}

// readMessages reads Anthropic's counts, whose input leaves out the cache. In a stream, those of
// message_delta replace those of message_start.
func readMessages(m *meter, event []byte) {
	type usage struct {
		Input      *int64 `json:"input_tokens"`
		Output     *int64 `json:"output_tokens"`
		CacheRead  *int64 `json:"cache_read_input_tokens"`
		CacheWrite *int64 `json:"cache_creation_input_tokens"`
	}
	var e struct {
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
		}
		m.final = e.Usage != nil && u.Output != nil
	}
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
		Usage    *usage
		Response struct{ Usage *usage }
	}
	if json.Unmarshal(event, &e) != nil {
		return
	}
	if u := cmp.Or(e.Usage, e.Response.Usage); u != nil && u.Output != nil {
		m.usage, m.final = u.Cached.usage(u.Input, *u.Output), true
	}
}

// readChat takes usage as final only with the reply's end, since some servers send a running count.
func readChat(m *meter, event []byte) {
	var e struct {
		Choices []struct {
			Delta  json.RawMessage
			Finish string `json:"finish_reason"`
		}
		Usage *struct {
			Input  int64  `json:"prompt_tokens"`
			Output *int64 `json:"completion_tokens"`
			Cached cached `json:"prompt_tokens_details"`
		}
	}
	if json.Unmarshal(event, &e) == nil && e.Usage != nil && e.Usage.Output != nil {
		m.usage = e.Usage.Cached.usage(e.Usage.Input, *e.Usage.Output)
		m.final = len(e.Choices) == 0 || e.Choices[0].Delta == nil || e.Choices[0].Finish != "" || m.ended
	}
	m.ended = m.ended || len(e.Choices) > 0 && e.Choices[0].Finish != ""
}
