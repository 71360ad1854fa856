package gateway

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
)

// format is one wire format that the gateway can bound and meter.
type format struct {
	kind string // of provider
	// settings is the field that holds limits and choices; empty: the request itself.
	settings string
	limits   []string // the fields that can bound a reply's length
	choices  string   // the field that asks for several replies
	// defaultOutput bounds a reply whose request sets no limit. Reasoning counts against it.
	defaultOutput int64
	// read adds a reply, or one event of a stream, to what is known of the call.
	read func(m *meter, event []byte)
}

var (
	messages    = &format{contract.Anthropic, "", []string{"max_tokens"}, "n", 16_384, readMessages}
	responses   = &format{contract.OpenAI, "", []string{"max_output_tokens"}, "n", 32_000, readResponses}
	completions = &format{contract.OpenAI, "", []string{"max_tokens", "max_completion_tokens"}, "n", 16_384, readChat}
	gemini      = &format{contract.Gemini, "generationConfig", []string{"maxOutputTokens"}, "candidateCount", 32_000, readGemini}
)

// route is a path that the gateway serves.
type route struct {
	*format
	upstream string // under the provider's base URL
	model    string // where the path names it
	counts   bool   // it only counts tokens, which is free
}

var routes = map[string]route{
	"/v1/messages":              {format: messages, upstream: "v1/messages"},
	"/v1/messages/count_tokens": {format: messages, upstream: "v1/messages/count_tokens", counts: true},
	"/v1/responses":             {format: responses, upstream: "responses"},
	"/v1/chat/completions":      {format: completions, upstream: "chat/completions"},
}

var geminiPath = regexp.MustCompile(`^/v1(?:beta)?/models/(.+):(generateContent|streamGenerateContent|countTokens)$`)

func routeOf(path string) (route, bool) {
	if m := geminiPath.FindStringSubmatch(path); m != nil {
		return route{format: gemini, upstream: path, model: m[1], counts: m[2] == "countTokens"}, true
	}
	r, known := routes[path]
	return r, known
}

// address is where a call goes. Of its query only the form of the reply is kept: Google's servers
// would take a key, and a request's fields, from there too.
func (r route) address(base *url.URL, sent url.Values) string {
	to, query := base.JoinPath(r.upstream), base.Query()
	for _, name := range []string{"alt", "beta"} {
		if sent.Has(name) {
			query.Set(name, sent.Get(name))
		}
	}
	to.RawQuery = query.Encode()
	return to.String()
}

var openAIsOwn = regexp.MustCompile(`^(gpt-|o)\d`)

// limitField is the one of limits that the model's server will heed. OpenAI's models refuse
// max_tokens, and many other servers silently ignore its successor.
func (f *format) limitField(model string) string {
	if openAIsOwn.MatchString(strings.ToLower(model)) {
		return f.limits[len(f.limits)-1]
	}
	return f.limits[0]
}
