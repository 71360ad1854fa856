package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/proofloop/proofloop/internal/chat"
)

type responder struct {
	id      string
	service responses.ResponseService
}

// NewResponses returns a model whose calls all go through gateway, as Responses.
func NewResponses(id string, gateway http.RoundTripper) chat.Model {
	return &responder{id, responses.NewResponseService(options(gateway)...)}
}

func (m *responder) Reply(ctx context.Context, request chat.Request) (chat.Turn, error) {
	params := responses.ResponseNewParams{
		Model:           m.id,
		Instructions:    sdk.String(request.System),
		MaxOutputTokens: sdk.Int(request.MaxTokens),
		// The whole conversation is in each request, where the gateway can measure it.
		Store: sdk.Bool(false),
	}
	if !strings.HasPrefix(m.id, "gpt-4") { // which has no reasoning, and refuses to be asked for it
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description), Parameters: tool.Schema, Strict: sdk.Bool(false),
		}})
	}
	for _, turn := range request.Turns {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items(turn)...)
	}
	reply, err := m.service.New(ctx, params)
	if err != nil {
		return chat.Turn{}, translate(err)
	}

	turn := chat.Turn{Role: chat.Assistant, Text: reply.OutputText(), Cut: reply.Status == responses.ResponseStatusIncomplete}
	for _, item := range reply.Output {
		switch item.Type {
		case "function_call":
			call := item.AsFunctionCall()
			turn.Calls = append(turn.Calls, chat.Call{ID: call.CallID, Name: call.Name, Args: call.Arguments})
		case "reasoning":
			turn.Reasoning = append(turn.Reasoning, json.RawMessage(item.RawJSON()))
		}
	}
	return turn, nil
}

func items(turn chat.Turn) (all responses.ResponseInputParam) {
	for _, thought := range turn.Reasoning {
		all = append(all, param.Override[responses.ResponseInputItemUnionParam](thought))
	}
	if turn.Text != "" {
		all = append(all, responses.ResponseInputItemParamOfMessage(turn.Text, responses.EasyInputMessageRole(turn.Role)))
	}
	for _, call := range turn.Calls {
		all = append(all, responses.ResponseInputItemParamOfFunctionCall(string(call.ObjectArgs()), call.ID, call.Name))
	}
	for _, call := range turn.Calls {
		output := responses.ResponseInputItemParamOfFunctionCallOutput(call.Result)
		output.OfFunctionCallOutput.CallID = sdk.String(call.ID)
		all = append(all, output)
	}
	return all
}
