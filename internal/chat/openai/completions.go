package openai

import (
	"context"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/proofloop/proofloop/internal/chat"
)

type completions struct {
	id      string
	service sdk.ChatCompletionService
}

// NewCompletions returns a model whose calls all go through gateway, as Chat Completions.
func NewCompletions(id string, gateway http.RoundTripper) chat.Model {
	return &completions{id, sdk.NewChatCompletionService(options(gateway)...)}
}

func (m *completions) Reply(ctx context.Context, request chat.Request) (chat.Turn, error) {
	params := sdk.ChatCompletionNewParams{
		Model:               m.id,
		MaxCompletionTokens: sdk.Int(request.MaxTokens),
		Messages:            []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(request.System)},
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: tool.Name, Description: sdk.String(tool.Description), Parameters: tool.Schema,
		}))
	}
	for _, turn := range request.Turns {
		params.Messages = append(params.Messages, messages(turn)...)
	}
	reply, err := m.service.New(ctx, params)
	if err != nil {
		return chat.Turn{}, translate(err)
	}

	turn := chat.Turn{Role: chat.Assistant}
	if len(reply.Choices) > 0 {
		choice := reply.Choices[0]
		turn.Text, turn.Cut = choice.Message.Content+choice.Message.Refusal, choice.FinishReason == "length"
		for _, call := range choice.Message.ToolCalls {
			turn.Calls = append(turn.Calls, chat.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		}
	}
	return turn, nil
}

func messages(turn chat.Turn) []sdk.ChatCompletionMessageParamUnion {
	if turn.Role == chat.User {
		return []sdk.ChatCompletionMessageParamUnion{sdk.UserMessage(turn.Text)}
	}
	said := sdk.AssistantMessage(turn.Text)
	all := []sdk.ChatCompletionMessageParamUnion{said}
	for _, call := range turn.Calls {
		said.OfAssistant.ToolCalls = append(said.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.ObjectArgs())},
			},
		})
		all = append(all, sdk.ToolMessage(call.Result, call.ID))
	}
	return all
}
