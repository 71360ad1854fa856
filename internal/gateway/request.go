package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	// defaultOutput bounds a reply whose request sets no limit.
	defaultOutput = 16_384
	maxOutput     = 1 << 20
	// promptOverhead covers what a provider adds to a prompt, such as its text about tool use.
	promptOverhead = 1024
)

// unbounded are the fields that reach beyond the request, or change the price, in ways that no
// reservation can cover. Each may have only the values listed.
var unbounded = map[string][]any{
	"n": {json.Number("1")}, "best_of": {json.Number("1")}, "background": {false},
	"service_tier": {"default", "standard_only"}, "speed": {"standard"}, "inference_geo": {"global"},
	"previous_response_id": nil, "conversation": nil, "prompt": nil, "context_management": nil,
	"mcp_servers": nil, "container": nil, "web_search_options": nil, "plugins": nil, "models": nil,
	"audio": nil, "image": nil, "prediction": nil, "prompt_cache_retention": nil, "prompt_cache_options": nil,
}

// textual are the kinds of block and of tool that cost at most a token a byte and fetch nothing.
var textual = []any{
	nil, "text", "input_text", "output_text", "refusal", "message", "thinking", "redacted_thinking", "reasoning",
	"reasoning_text", "tool_use", "tool_result", "function", "function_call", "function_call_output",
	"custom", "custom_tool_call", "custom_tool_call_output",
}

// request is a call's body. It is decoded and encoded again, so that the provider reads exactly
// what was checked, whatever keys the sender repeated.
type request map[string]any

func parseRequest(body []byte, model string) (request, error) {
	var r request
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&r); err != nil {
		return nil, errors.New("the body is not a JSON object")
	}
	if r["model"] != model {
		return nil, fmt.Errorf("this rung may call only the model %q", model)
	}
	for field, allowed := range unbounded {
		if r[field] != nil && !slices.Contains(allowed, r[field]) {
			return nil, fmt.Errorf("the cost of a call with this %s cannot be bounded", field)
		}
	}
	return r, textOnly(map[string]any(r), "messages", "input", "system", "instructions", "tools")
}

// textOnly checks a block, and the blocks under its named fields.
func textOnly(value any, fields ...string) error {
	var inside []any
	switch value := value.(type) {
	case []any:
		inside = value
	case map[string]any:
		if !slices.Contains(textual, value["type"]) {
			return fmt.Errorf("only text and the agent's own tools may pass, not %v", value["type"])
		}
		if cache, ok := value["cache_control"].(map[string]any); ok && cache["ttl"] != nil && cache["ttl"] != "5m" {
			return errors.New("only the five-minute cache has a known price")
		}
		for _, field := range fields {
			inside = append(inside, value[field])
		}
	}
	for _, block := range inside {
		if err := textOnly(block, "content", "output"); err != nil {
			return err
		}
	}
	return nil
}

// takeLimit removes the request's own bounds on its reply, and returns the lowest.
func (r request) takeLimit(f format) int64 {
	var limits []int64
	for _, field := range f.limits {
		number, _ := r[field].(json.Number)
		if n, err := number.Int64(); err == nil && n > 0 {
			limits = append(limits, min(n, maxOutput))
		}
		delete(r, field)
	}
	if len(limits) == 0 {
		return defaultOutput
	}
	return slices.Min(limits)
}

// bound sets the reply's limit, and asks for the usage where a stream would leave it out.
func (r request) bound(f format, model string, output int64) {
	r[f.limitField(model)] = output
	if f.upstream == chatCompletions && r["stream"] == true {
		r["stream_options"] = map[string]any{"include_usage": true}
	}
}

func (r request) encode() []byte {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // it came from JSON
	return body.Bytes()
}

// mostTokens bounds the prompt without a tokenizer: no token is shorter than a byte.
func (r request) mostTokens() int64 { return int64(len(r.encode())) + promptOverhead }
