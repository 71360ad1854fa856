package modeltest

import (
	"encoding/json"
	"fmt"
	"regexp"
)

type object = map[string]any

const promptTokens = InputTokens + CacheReadTokens + CacheWriteTokens

var formats = map[string]func(step Step, n int) object{
	"/v1/messages":         messages,
	"/v1/chat/completions": completions,
	"/v1/responses":        responses,
}

func callID(n, i int) string { return fmt.Sprintf("call-%d-%d", n, i) }

var callIDs = regexp.MustCompile(`"call-\d+-\d+"`)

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

func pick(cut bool, ifCut, otherwise string) string {
	if cut {
		return ifCut
	}
	return otherwise
}

func messages(step Step, n int) object {
	content := []object{}
	if step.Think {
		content = append(content, object{"type": "thinking", "thinking": "Hmm.", "signature": "sealed-thought"})
	}
	if step.Say != "" {
		content = append(content, object{"type": "text", "text": step.Say})
	}
	for i, call := range step.Calls {
		var input any = call.arguments() // this format has no way to send what is not JSON
		if json.Valid([]byte(call.arguments())) {
			input = json.RawMessage(call.arguments())
		}
		content = append(content, object{"type": "tool_use", "id": callID(n, i), "name": call.Tool, "input": input})
	}
	return object{
		"id": "msg", "type": "message", "role": "assistant", "content": content, "stop_reason": pick(step.Cut, "max_tokens", "end_turn"),
		"usage": object{
			"input_tokens": InputTokens, "output_tokens": OutputTokens,
			"cache_read_input_tokens": CacheReadTokens, "cache_creation_input_tokens": CacheWriteTokens,
		},
	}
}

var cacheDetails = object{"cached_tokens": CacheReadTokens, "cache_write_tokens": CacheWriteTokens}

func completions(step Step, n int) object {
	var calls []object
	for i, call := range step.Calls {
		calls = append(calls, object{"id": callID(n, i), "type": "function", "function": object{"name": call.Tool, "arguments": call.arguments()}})
	}
	return object{
		"id": "chat", "object": "chat.completion",
		"choices": []object{{
			"finish_reason": pick(step.Cut, "length", "stop"),
			"message":       object{"role": "assistant", "content": step.Say, "tool_calls": calls},
		}},
		"usage": object{"prompt_tokens": promptTokens, "completion_tokens": OutputTokens, "prompt_tokens_details": cacheDetails},
	}
}

func responses(step Step, n int) object {
	output := []object{}
	if step.Think {
		output = append(output, object{"type": "reasoning", "id": "rs", "summary": []object{}, "encrypted_content": "sealed-thought"})
	}
	if step.Say != "" {
		output = append(output, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": step.Say}}})
	}
	for i, call := range step.Calls {
		output = append(output, object{"type": "function_call", "call_id": callID(n, i), "name": call.Tool, "arguments": call.arguments()})
	}
	return object{
		"id": "resp", "object": "response", "status": pick(step.Cut, "incomplete", "completed"), "output": output,
		"usage": object{"input_tokens": promptTokens, "output_tokens": OutputTokens, "input_tokens_details": cacheDetails},
	}
}
