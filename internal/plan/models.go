package plan

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
)

// Provider says how a worker finds an endpoint and its key in its own environment.
type Provider struct {
	Kind       string `json:"kind"`
	API        string `json:"api,omitempty"`
	BaseURL    string `json:"base_url"`
	BaseURLEnv string `json:"base_url_env,omitempty"` // wins over BaseURL when it is set
	KeyEnv     string `json:"key_env,omitempty"`      // empty: the endpoint takes no key
	KeyHeader  string `json:"key_header,omitempty"`   // empty: the kind's usual one
}

// Known is a provider that needs no configuration.
type Known struct {
	Provider
	DefaultModel string
}

// KnownProviders are in the order in which their keys choose the default model.
var KnownProviders = []Known{
	{Provider{contract.Anthropic, "", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", ""}, "anthropic/claude-sonnet-5-5"},
	{Provider{contract.OpenAI, "", "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", ""}, "openai/gpt-6.2-sol"},
	{Provider{contract.Gemini, "", "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", ""}, "gemini/gemini-3.8-flash"},
}

// Endpoint is a Provider as one worker reaches it. It is never stored.
type Endpoint struct {
	Kind, API      string
	URL            *url.URL
	Key, KeyHeader string
}

// Endpoint reads the provider's variables.
func (p Provider) Endpoint(getenv func(string) string) (Endpoint, error) {
	base, err := url.Parse(cmp.Or(strings.TrimSpace(getenv(p.BaseURLEnv)), p.BaseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return Endpoint{}, fault.BadInput("%s must be an http or https URL", p.BaseURLEnv)
	}
	key := strings.TrimSpace(getenv(p.KeyEnv))
	if p.KeyEnv != "" && key == "" {
		return Endpoint{}, fault.BadInput("%s is not set: export it in the shell that runs proofloop", p.KeyEnv)
	}
	if strings.HasPrefix(key, "sk-ant-oat") {
		return Endpoint{}, fault.BadInput("%s holds a subscription's token: proofloop needs an API key", p.KeyEnv)
	}
	if !httpguts.ValidHeaderFieldValue(key) {
		return Endpoint{}, fault.BadInput("%s holds a line break or another control character", p.KeyEnv)
	}
	// OpenAI's newer models take tools only through Responses, which most compatible servers lack.
	api := contract.ChatAPI
	if base.Hostname() == "api.openai.com" {
		api = contract.ResponsesAPI
	}
	return Endpoint{p.Kind, cmp.Or(p.API, api), base, key, p.KeyHeader}, nil
}

// CheckKeys makes sure that this environment can reach every model of the ladder.
func (p *Plan) CheckKeys(getenv func(string) string) error {
	for _, rung := range p.Hands() {
		if rung.Model == "" {
			continue
		}
		if _, err := rung.Provider.Endpoint(getenv); err != nil {
			return fmt.Errorf("%s cannot be called: %w", rung.Model, err)
		}
	}
	return nil
}

// ModelID is the rung's model as its provider names it.
func (r Rung) ModelID() string {
	_, id, _ := strings.Cut(r.Model, "/")
	return id
}

// resolveModel finds a rung's provider and price.
func (b *builder) resolveModel(key string, rung *Rung) error {
	c := b.Contract
	name, id, _ := strings.Cut(rung.Model, "/")
	var ok bool
	if id == "" {
		return c.Errorf(key, "a model is written PROVIDER/ID, such as %s, not %q", KnownProviders[0].DefaultModel, rung.Model)
	}
	if rung.Provider, ok = provider(c, name); !ok {
		return c.Errorf(key, "this release has no provider %q: it has anthropic, openai and gemini, and those that the contract lists:\n"+
			"  providers:\n    %s: {kind: openai, base_url: URL, key_env: VARIABLE}", name, name)
	}
	if kind := adapter.All[rung.Agent].Kind; kind != "" && kind != rung.Provider.Kind {
		return c.Errorf(key, "%s speaks only to a provider of the kind %s, and %s is of the kind %s; builtin and opencode speak to any", rung.Agent, kind, name, rung.Provider.Kind)
	}
	if rung.Agent == contract.Codex && rung.Provider.API == contract.ChatAPI {
		return c.Errorf(key, "codex needs the Responses API, and the provider %s has api: chat", name)
	}
	rung.Price, ok = priceOf(c, rung.Model, rung.Provider.Kind)
	// Loopback alone shows nothing: a proxy there may pass calls on to a model that bills.
	if base, _ := url.Parse(rung.Provider.BaseURL); !ok && c.Limits.Tokens > 0 && egress.At(base.Hostname(), "").Local() {
		b.Tell(rung.Model + " is on this machine and has no price, so it is taken as free, within limits.tokens")
	} else if !ok {
		return c.Errorf(key, "%s has no known price, so no budget could bound it. Add to the contract, in USD a million tokens (0 for a local model, which limits.tokens can bound):\n"+
			"  prices:\n    %s: {input: PRICE, output: PRICE}", rung.Model, rung.Model)
	}
	rung.Priced = !rung.Price.Free()
	return nil
}

func provider(c *contract.Contract, name string) (p Provider, ok bool) {
	for _, known := range KnownProviders {
		if known.Kind == name {
			p, ok = known.Provider, true
		}
	}
	written, listed := c.Providers[name]
	if written.BaseURL != "" {
		p.BaseURL, p.BaseURLEnv = written.BaseURL, ""
	}
	p.Kind, p.API, p.KeyEnv = cmp.Or(written.Kind, p.Kind), written.API, cmp.Or(written.KeyEnv, p.KeyEnv)
	p.KeyHeader = written.KeyHeader
	return p, ok || listed
}

// priceOf never guesses low: a cache rate that is left out is the most that it could be.
func priceOf(c *contract.Contract, model, kind string) (price.Price, bool) {
	written, ok := c.Prices[model]
	if !ok {
		return price.Builtin(model)
	}
	rate := func(d *contract.Dollars, fallback float64) float64 {
		if d == nil {
			return fallback
		}
		return money.USD(*d).Dollars()
	}
	input, writePremium := rate(written.Input, 0), 1.0
	if kind == contract.Anthropic {
		writePremium = 1.25
	}
	p := price.Price{Rates: price.Rates{
		Input:      input,
		Output:     rate(written.Output, 0),
		CacheRead:  rate(written.CacheRead, input),
		CacheWrite: rate(written.CacheWrite, input*writePremium),
	}}
	if long := written.Long; long.Above > 0 {
		p.LongAbove, p.Long = int64(long.Above), price.Rates{Input: rate(long.Input, 0), Output: rate(long.Output, 0)}
		if p.Long.CacheRead, p.Long.CacheWrite = p.Long.Input, p.Long.Input*writePremium; input > 0 {
			p.Long.CacheRead, p.Long.CacheWrite = p.CacheRead*p.Long.Input/input, p.CacheWrite*p.Long.Input/input
		}
	}
	return p, true
}
