// Package anthropic holds a conversation through the Messages API.
package anthropic

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/proofloop/proofloop/internal/chat"
)

type model struct {
	id       string
	messages sdk.MessageService
}

// New returns a model whose calls all go through gateway.
func New(id string, gateway http.RoundTripper) chat.Model {
	client := sdk.NewClient(
		option.WithoutEnvironmentDefaults(),
		option.WithHTTPClient(&http.Client{Transport: gateway}), option.WithBaseURL(chat.BaseURL), option.WithAPIKey(chat.Key),
		option.WithMaxRetries(chat.Retries), option.WithRequestTimeout(chat.Timeout),
	)
	return &model{id, client.Messages}
}

func (m *model) Reply(ctx context.Context, request chat.Request) (chat.Turn, error) {
	params := sdk.MessageNewParams{
		Model:     m.id,
		MaxTokens: request.MaxTokens,
		// This breakpoint caches the tools and the system prompt, which every run shares.
		System:   []sdk.TextBlockParam{{Text: request.System, CacheControl: sdk.NewCacheControlEphemeralParam()}},
		Messages: messages(request.Turns),
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema),
		}})
	}
	reply, err := m.messages.New(ctx, params)
	if refusal, ok := errors.AsType[*sdk.Error](err); ok {
		return chat.Turn{}, &chat.Refusal{Status: refusal.StatusCode, Body: refusal.RawJSON()}
	} else if err != nil {
		return chat.Turn{}, err
	}

	turn := chat.Turn{
		Role: chat.Assistant,
		Cut:  reply.StopReason == sdk.StopReasonMaxTokens || reply.StopReason == sdk.StopReasonModelContextWindowExceeded,
	}
	for _, block := range reply.Content {
		switch block.Type {
		case "text":
			turn.Text += block.Text
		case "tool_use":
			turn.Calls = append(turn.Calls, chat.Call{ID: block.ID, Name: block.Name, Args: string(block.Input)})
		case "thinking", "redacted_thinking":
			turn.Reasoning = append(turn.Reasoning, json.RawMessage(block.RawJSON()))
		}
	}
	return turn, nil
}

// messages joins what one side says in a row, such as tool results and the next packet.
func messages(turns []chat.Turn) (all []sdk.MessageParam) {
	var users []sdk.ContentBlockParamUnion
	for _, turn := range turns {
		if turn.Role == chat.User {
			users = append(users, sdk.NewTextBlock(turn.Text))
		} else if said := blocks(turn); len(said) > 0 {
			all, users = append(all, sdk.NewUserMessage(users...), sdk.NewAssistantMessage(said...)), nil
		}
		for _, call := range turn.Calls {
			users = append(users, sdk.NewToolResultBlock(call.ID, call.Result, call.Failed))
		}
	}
	// A breakpoint on the last block lets the next call read all of this one from the cache.
	*users[len(users)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
	return append(all, sdk.NewUserMessage(users...))
}

func blocks(turn chat.Turn) (said []sdk.ContentBlockParamUnion) {
	for _, thought := range turn.Reasoning {
		said = append(said, param.Override[sdk.ContentBlockParamUnion](thought))
	}
	if strings.TrimSpace(turn.Text) != "" {
		said = append(said, sdk.NewTextBlock(turn.Text))
	}
	for _, call := range turn.Calls {
		said = append(said, sdk.NewToolUseBlock(call.ID, call.ObjectArgs(), call.Name))
	}
	return said
}
