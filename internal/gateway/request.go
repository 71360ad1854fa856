package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

const (
	maxOutput  = 1 << 20
	maxChoices = 16
	// leastOutput is the shortest reply worth paying a prompt for.
	leastOutput = 256
	// leastThinking is the least budget_tokens that Anthropic takes.
	leastThinking = 1024
	// promptOverhead covers what a provider adds to a prompt, such as its text about tool use.
	promptOverhead = 1024
)

// unbounded are the fields that reach beyond the request, or change the price, in ways that no
// reservation can cover. Each may have only the values listed, as JSON.
var unbounded = []struct {
	field   string
	allowed []string
}{
	{"service_tier", []string{`"auto"`, `"default"`, `"standard"`, `"standard_only"`}},
	{"speed", []string{`"standard"`}}, {"inference_geo", []string{`"global"`}}, {"background", []string{"false"}},
	{"best_of", []string{"1"}}, {"n_cmpl", []string{"1"}}, {"n_predict", nil}, {"num_predict", nil}, {"max_new_tokens", nil},
	{"previous_response_id", nil}, {"conversation", nil}, {"prompt", nil}, {"cachedContent", nil}, {"generateContentRequest", nil},
	{"mcp_servers", nil}, {"container", nil}, {"web_search_options", nil}, {"search_parameters", nil}, {"plugins", nil},
	{"models", nil}, {"fallbacks", nil}, {"preset", nil}, {"api_base", nil}, {"base_url", nil}, {"extra_body", nil},
	{"audio", nil}, {"image", nil}, {"prediction", nil}, {"prompt_cache_options", nil},
	{"prompt_cache_retention", []string{`"in_memory"`}},
	{"modalities", []string{`["text"]`}}, {"responseModalities", []string{`["TEXT"]`}},
}

// request is a call that may be sent, once its worst case is reserved.
type request struct {
	route
	body object
	demand
	asked bool // it set a limit of its own
}

// demand is the most that a call can use.
type demand struct {
	prompt        int64 // tokens
	wanted, least int64 // tokens of one reply
	replies       int64
	hourCache     bool // it writes to the cache that costs more
}

func parseRequest(data []byte, to route, model string, seen *memo) (*request, error) {
	whole := gjson.ParseBytes(data)
	if !whole.IsObject() || !valid(data) {
		return nil, errors.New("the body is not a JSON object")
	}
	body, err := parseObject(whole)
	if err != nil {
		return nil, err
	}
	r := &request{route: to, body: body}
	if err := r.checkModel(model); err != nil {
		return nil, err
	}
	settings := body
	if to.settings != "" {
		settings, err = parseObject(body.get(to.settings))
	}
	for _, field := range []string{"thinking", "stream_options"} { // the others that setIn may edit
		_, repeated := parseObject(body.get(field))
		err = cmp.Or(err, repeated)
	}
	if err != nil {
		return nil, err
	}
	found := content{gemini: to.format == gemini}
	if err := errors.Join(bounded(body), bounded(settings), found.inspect(body, seen), r.readLimits(settings)); err != nil {
		return nil, err
	}
	// No token is shorter than a byte, so this needs no tokenizer.
	r.prompt, r.hourCache = int64(body.size())+promptOverhead+found.extraTokens, found.hourCache
	return r, nil
}

func (r *request) checkModel(model string) error {
	named := r.body.get("model")
	if r.format == gemini && r.model == model && (!named.Exists() || named.Str == model || named.Str == "models/"+model) {
		return nil
	}
	if r.format != gemini && named.Str == model {
		r.body.set("model", named.Raw)
		return nil
	}
	return fmt.Errorf("this rung may call only the model %q, not %.80q", model, cmp.Or(named.Str, r.model))
}

func bounded(o object) error {
	for _, u := range unbounded {
		if value := o.get(u.field); value.Type != gjson.Null && !slices.Contains(u.allowed, value.Get("@ugly").Raw) {
			return fmt.Errorf("the cost of a call with this %s cannot be bounded", u.field)
		}
	}
	return nil
}

func (r *request) readLimits(settings object) error {
	r.wanted, r.replies = maxOutput, 1
	for _, field := range r.limits {
		if n, err := strconv.ParseInt(settings.get(field).Raw, 10, 64); err == nil && n > 0 {
			r.wanted, r.asked = min(r.wanted, n), true
		}
	}
	if !r.asked {
		r.wanted = r.defaultOutput
	}
	if r.least = leastOutput; r.thinking() > 0 {
		r.least = leastThinking + leastOutput
	}
	r.least = min(r.least, r.wanted)
	if settings.has(r.choices) {
		if r.replies, _ = strconv.ParseInt(settings.get(r.choices).Raw, 10, 64); r.replies < 1 || r.replies > maxChoices {
			return fmt.Errorf("%s must be from 1 to %d", r.choices, maxChoices)
		}
	}
	return nil
}

// thinking is the part of the reply's limit that the request sets aside for it.
func (r *request) thinking() int64 { return r.body.get("thinking").Get("budget_tokens").Int() }

// limit bounds each reply to output tokens.
func (r *request) limit(model string, output int64) {
	raw := strconv.FormatInt(output, 10)
	if r.settings != "" {
		r.body.setIn(r.settings, r.limits[0], raw)
		return
	}
	field := r.limitField(model)
	for _, other := range r.limits {
		if other != field {
			r.body.remove(other)
		}
	}
	if r.body.set(field, raw); r.thinking() >= output {
		r.body.setIn("thinking", "budget_tokens", strconv.FormatInt(max(leastThinking, output-leastOutput), 10))
	}
}

// settleTerms asks for the usage where a stream would leave it out, and for the tier that has the
// listed price where an account's own setting could choose a dearer one.
func (r *request) settleTerms(host string) {
	if r.format == completions && r.body.get("stream").Bool() {
		r.body.setIn("stream_options", "include_usage", "true")
	}
	switch {
	case host == "api.openai.com", r.kind == responses.kind && r.body.get("service_tier").Str == "auto":
		r.body.set("service_tier", `"default"`)
	case r.body.get("service_tier").Str == "auto":
		r.body.remove("service_tier")
	}
}
