// Package gemini holds a conversation through generateContent. It needs so little of that API that
// it does without Google's SDK.
package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/proofloop/proofloop/internal/chat"
)

type object = map[string]any

type content struct {
	Role  string            `json:"role,omitempty"`
	Parts []json.RawMessage `json:"parts"`
}

type part struct {
	Text         string
	Thought      bool
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
}

type model struct {
	id     string
	client *http.Client
}

// New returns a model whose calls all go through gateway.
func New(id string, gateway http.RoundTripper) chat.Model {
	return &model{id, &http.Client{Transport: gateway, Timeout: chat.Timeout}}
}

func (m *model) Reply(ctx context.Context, request chat.Request) (chat.Turn, error) {
	var tools []object
	for _, tool := range request.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "parametersJsonSchema": tool.Schema})
	}
	data, err := m.post(ctx, raw(object{
		"systemInstruction": content{Parts: []json.RawMessage{raw(object{"text": request.System})}},
		"contents":          contents(request.Turns),
		"tools":             []object{{"functionDeclarations": tools}},
		"generationConfig":  object{"maxOutputTokens": request.MaxTokens},
	}))
	if err != nil {
		return chat.Turn{}, err
	}
	var reply struct {
		Candidates []struct {
			Content      content
			FinishReason string
		}
	}
	turn := chat.Turn{Role: chat.Assistant}
	if err := json.Unmarshal(data, &reply); err != nil || len(reply.Candidates) == 0 {
		return turn, err
	}
	// Its parts carry signatures of its thinking, so they all go back as they came.
	turn.Reasoning, turn.Cut = reply.Candidates[0].Content.Parts, reply.Candidates[0].FinishReason == "MAX_TOKENS"
	for _, p := range parse(turn.Reasoning) {
		if call := p.FunctionCall; call != nil {
			turn.Calls = append(turn.Calls, chat.Call{ID: call.ID, Name: call.Name, Args: cmp.Or(string(call.Args), "{}")})
		} else if !p.Thought {
			turn.Text += p.Text
		}
	}
	return turn, nil
}

func (m *model) post(ctx context.Context, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, chat.BaseURL+"/v1beta/models/"+m.id+":generateContent", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, &chat.Refusal{Status: response.StatusCode, Body: string(data)}
	}
	return data, err
}

// contents joins what one side says in a row, such as tool results and the next packet.
func contents(turns []chat.Turn) (all []content) {
	add := func(role string, parts ...json.RawMessage) {
		if n := len(all); n > 0 && all[n-1].Role == role {
			all[n-1].Parts = append(slices.Clip(all[n-1].Parts), parts...)
		} else if len(parts) > 0 {
			all = append(all, content{role, parts})
		}
	}
	for _, turn := range turns {
		if turn.Role == chat.User {
			add("user", raw(object{"text": turn.Text}))
			continue
		}
		add("model", turn.Reasoning...)
		made := slices.DeleteFunc(parse(turn.Reasoning), func(p part) bool { return p.FunctionCall == nil })
		for i, call := range turn.Calls {
			result := object{"name": call.Name, "response": object{"output": call.Result}}
			if id := made[i].FunctionCall.ID; id != "" { // not one that the loop made up
				result["id"] = id
			}
			add("user", raw(object{"functionResponse": result}))
		}
	}
	return all
}

func parse(parts []json.RawMessage) []part {
	parsed := make([]part, len(parts))
	for i := range parts {
		_ = json.Unmarshal(parts[i], &parsed[i]) // one of an unknown shape says nothing
	}
	return parsed
}

func raw(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
