// Package openai holds a conversation through Chat Completions, which any compatible server has,
// or through Responses. Both cache a repeated prefix without being asked.
package openai

import (
	"errors"
	"io"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/proofloop/proofloop/internal/chat"
)

// options are for a service rather than a client, which would read the environment.
func options(gateway http.RoundTripper) []option.RequestOption {
	return []option.RequestOption{
		option.WithHTTPClient(&http.Client{Transport: gateway}), option.WithBaseURL(chat.BaseURL + "/v1"), option.WithAPIKey(chat.Key),
		option.WithMaxRetries(chat.Retries), option.WithRequestTimeout(chat.Timeout),
	}
}

// translate keeps a refusal's whole body, since compatible servers each shape it their own way.
func translate(err error) error {
	refusal, ok := errors.AsType[*sdk.Error](err)
	if !ok {
		return err
	}
	body, _ := io.ReadAll(refusal.Response.Body)
	return &chat.Refusal{Status: refusal.StatusCode, Body: string(body)}
}
