package modeltest

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

const promptTokens = InputTokens + CacheReadTokens + CacheWriteTokens

// format gives a step as a whole reply, and as the events of a stream.
type format func(step Step, n int) (whole object, events []object)

func formatAt(path string) format {
	if strings.HasPrefix(path, "/v1beta/models/") {
		return gemini
	}
	return map[string]format{"/v1/messages": messages, "/v1/chat/completions": completions, "/v1/responses": responses}[path]
}

func callID(n, i int) string { return fmt.Sprintf("call-%d-%d", n, i) }

var callIDs = regexp.MustCompile(`call-\d+-\d+"`)

// unanswered finds a call that is not in the request exactly twice: as made, and as answered.
func unanswered(request []byte) string {
	counts := map[string]int{}
	for _, id := range callIDs.FindAll(request, -1) {
		counts[string(id)]++
	}
	for id, n := range counts {
		if n != 2 {
			return "the tool call " + id + " does not have exactly one result"
		}
	}
	return ""
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// with is a copy of o with one more member.
func with(o object, key string, value any) object {
	o = maps.Clone(o)
	o[key] = value
	return o
}

// input is a call's arguments for the formats that have no way to send what is not JSON.
func (c Call) input() any {
	if json.Valid([]byte(c.arguments())) {
		return json.RawMessage(c.arguments())
	}
	return c.arguments()
}

func messages(step Step, n int) (whole object, events []object) {
	content := []object{}
	add := func(block, start, delta object) {
		i := len(content)
		content = append(content, block)
		events = append(events, object{"type": "content_block_start", "index": i, "content_block": start},
			object{"type": "content_block_delta", "index": i, "delta": delta}, object{"type": "content_block_stop", "index": i})
	}
	if step.Think {
		block := object{"type": "thinking", "thinking": "Hmm.", "signature": "sealed-thought"}
		add(block, block, object{"type": "signature_delta", "signature": "sealed-thought"})
	}
	if step.Say != "" {
		add(object{"type": "text", "text": step.Say}, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": step.Say})
	}
	for i, call := range step.Calls {
		block := object{"type": "tool_use", "id": callID(n, i), "name": call.Tool, "input": object{}}
		add(with(block, "input", call.input()), block, object{"type": "input_json_delta", "partial_json": call.arguments()})
	}
	usage := object{"input_tokens": InputTokens, "output_tokens": 1, "cache_read_input_tokens": CacheReadTokens, "cache_creation_input_tokens": CacheWriteTokens}
	start := object{"id": fmt.Sprint("msg_", n), "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}
	stop := pick(step.Cut, "max_tokens", pick(len(step.Calls) > 0, "tool_use", "end_turn"))
	return with(with(with(start, "content", content), "stop_reason", stop), "usage", with(usage, "output_tokens", OutputTokens)),
		slices.Concat([]object{{"type": "message_start", "message": start}}, events, []object{
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}}, {"type": "message_stop"},
		})
}

var cacheDetails = object{"cached_tokens": CacheReadTokens, "cache_write_tokens": CacheWriteTokens}

func completions(step Step, n int) (whole object, events []object) {
	var calls []object
	for i, call := range step.Calls {
		calls = append(calls, object{"index": i, "id": callID(n, i), "type": "function", "function": object{"name": call.Tool, "arguments": call.arguments()}})
	}
	message, stop := object{"role": "assistant", "content": step.Say, "tool_calls": calls}, pick(step.Cut, "length", pick(len(calls) > 0, "tool_calls", "stop"))
	usage := object{"prompt_tokens": promptTokens, "completion_tokens": OutputTokens, "prompt_tokens_details": cacheDetails}
	return object{"id": "chat", "object": "chat.completion", "choices": []object{{"finish_reason": stop, "message": message}}, "usage": usage}, []object{
		{"id": "chat", "choices": []object{{"index": 0, "delta": message}}},
		{"id": "chat", "choices": []object{{"index": 0, "delta": object{}, "finish_reason": stop}}},
		{"id": "chat", "choices": []object{}, "usage": usage},
	}
}

func responses(step Step, n int) (whole object, events []object) {
	output := []object{}
	if step.Think {
		output = append(output, object{"type": "reasoning", "summary": []object{}, "encrypted_content": "sealed-thought"})
	}
	if step.Say != "" {
		output = append(output, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": step.Say}}})
	}
	for i, call := range step.Calls {
		item := object{"type": "function_call", "call_id": callID(n, i), "name": call.Tool, "arguments": call.arguments(), "status": "completed"}
		if call.Tool == "exec" {
			item = object{"type": "custom_tool_call", "call_id": callID(n, i), "name": call.Tool, "input": call.arguments()}
		}
		output = append(output, item)
	}
	start := object{"id": fmt.Sprint("resp_", n), "object": "response", "created_at": 1, "model": "scripted"}
	events = []object{{"type": "response.created", "response": start}}
	for i, item := range output {
		item["id"] = fmt.Sprintf("item_%d_%d", n, i)
		events = append(events, object{"type": "response.output_item.added", "output_index": i, "item": item})
		if item["type"] == "message" {
			events = append(events, object{"type": "response.output_text.delta", "output_index": i, "item_id": item["id"], "delta": step.Say})
		}
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	status := pick(step.Cut, "incomplete", "completed")
	whole = with(with(with(start, "status", status), "output", output), "usage", object{
		"input_tokens": promptTokens, "output_tokens": OutputTokens, "total_tokens": promptTokens + OutputTokens, "input_tokens_details": cacheDetails,
	})
	return whole, append(events, object{"type": "response." + status, "response": whole})
}

// gemini has no cache writes, so those tokens are plain input. A fifth of its output is thinking.
func gemini(step Step, _ int) (whole object, events []object) {
	parts := []object{}
	if step.Say != "" {
		parts = append(parts, object{"text": step.Say})
	}
	for _, call := range step.Calls {
		parts = append(parts, object{"functionCall": object{"name": call.Tool, "args": call.input()}, "thoughtSignature": "sealed-thought"})
	}
	candidate, stop := object{"content": object{"role": "model", "parts": parts}}, pick(step.Cut, "MAX_TOKENS", "STOP")
	usage := object{"promptTokenCount": promptTokens, "cachedContentTokenCount": CacheReadTokens, "thoughtsTokenCount": OutputTokens / 5}
	final := with(usage, "candidatesTokenCount", OutputTokens-OutputTokens/5)
	return object{"candidates": []object{with(candidate, "finishReason", stop)}, "usageMetadata": final}, []object{
		{"candidates": []object{candidate}, "usageMetadata": usage},
		{"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": ""}}}, "finishReason": stop}}, "usageMetadata": final},
	}
}
