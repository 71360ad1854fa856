package boundary

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

const statusPart = "the status"

// incidental are the headers that are about the connection, or follow from the body, the clock or a file's age.
var incidental = map[string]bool{"Connection": true, "Content-Length": true, "Date": true, "Etag": true, "Keep-Alive": true, "Last-Modified": true}

func (t taker) exchange(ctx context.Context, b plan.Boundary) ([]golden.Part, error) {
	limited, cancel := context.WithTimeout(ctx, b.Timeout)
	defer cancel()
	parts, err := ask(limited, t.client, t.app.URL(b.Request.Path), b.Request)
	_, isFailure := errors.AsType[failure](err)
	switch {
	case err == nil, isFailure, ctx.Err() != nil:
		return parts, err
	case limited.Err() != nil:
		return nil, failure("its request timed out after " + text.Duration(b.Timeout))
	}
	// The app is to blame only if the sandbox still answers.
	if _, lost := t.w.Run(ctx, sandbox.Command{Script: ":"}); lost != nil {
		return nil, lost
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return nil, failure("its request got no answer: " + text.Line(err.Error(), 160))
}

func ask(ctx context.Context, client *http.Client, address string, r *plan.HTTPRequest) ([]golden.Part, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, address, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if json.Valid([]byte(r.Body)) {
		request.Header.Set("Content-Type", "application/json")
	} else if r.Body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	if len(body) > maxBytes {
		return nil, tooLarge("the answer's body")
	}
	var headers bytes.Buffer
	err = errors.Join(err, response.Header.WriteSubset(&headers, incidental))
	return []golden.Part{
		{Name: statusPart, Data: []byte(strconv.Itoa(response.StatusCode)), Exact: true, Aside: true},
		{Name: "the headers", Data: bytes.ReplaceAll(headers.Bytes(), []byte("\r\n"), []byte("\n")), Aside: true},
		{Name: "the body", Data: body},
	}, err
}
