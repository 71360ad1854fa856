// Package chat is a conversation with a model in no provider's format. Its subpackages each put
// it on one official SDK; they are slow to compile, so only the worker's wiring imports them.
package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// What the SDKs are given. The gateway is their transport, and knows the real address and key.
const (
	BaseURL = "https://gateway.proofloop.invalid"
	Key     = "proofloop-holds-the-real-key"
	Retries = 0 // the gateway has its own
	Timeout = 25 * time.Minute
)

// Model answers a conversation.
type Model interface {
	Reply(ctx context.Context, request Request) (Turn, error)
}

// Request is one call.
type Request struct {
	System    string
	Tools     []Tool
	Turns     []Turn
	MaxTokens int64
}

// Tool is something that the model may call. Schema is a JSON Schema.
type Tool struct {
	Name, Description string
	Schema            map[string]any
}

// Role says whose a turn is.
type Role string

// The roles. Program is the output of an agent that is not a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Program   Role = "program"
)

// Turn is one message. An assistant's turn also holds what its calls gave.
type Turn struct {
	Role  Role   `json:"role"`
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
	// Reasoning is the provider's opaque record of it, which it wants back unchanged.
	Reasoning []json.RawMessage `json:"reasoning,omitempty"`
	Cut       bool              `json:"cut,omitempty"`     // it reached its limit of tokens
	Restart   bool              `json:"restart,omitempty"` // the model is sent nothing before it
}

// Call is a model's call of a tool.
type Call struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Args   string `json:"args"` // as the model wrote them, so perhaps not JSON
	Result string `json:"result,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// ObjectArgs is Args if they are a JSON object, since servers refuse a history with anything else.
func (c Call) ObjectArgs() json.RawMessage {
	var object map[string]any
	if json.Unmarshal([]byte(c.Args), &object) != nil || object == nil {
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Args)
}

// Refusal is an answer with an HTTP error status.
type Refusal struct {
	Status int
	Body   string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), r.Body)
}

// Passing reports whether the same call might work later.
func (r *Refusal) Passing() bool {
	return r.Status >= 500 || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout || r.Status == http.StatusConflict
}

// Servers have no common code for it, so their wording is all there is to go by.
var tooLong = regexp.MustCompile(`(?i)context[ _](length|window|size|limit)|prompt is too long|too many (input )?tokens|max_(model_len|tokens).*(too large|>)`)

// ContextFull reports whether the conversation was too long for the model.
func (r *Refusal) ContextFull() bool {
	return r.Status == http.StatusRequestEntityTooLarge || !r.Passing() && tooLong.MatchString(r.Body)
}
