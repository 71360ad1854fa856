package plan

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
)

// Provider says how a worker finds an endpoint and its key in its own environment.
type Provider struct {
	Kind       string `json:"kind"`
	API        string `json:"api,omitempty"`
	BaseURL    string `json:"base_url"`
	BaseURLEnv string `json:"base_url_env,omitempty"` // wins over BaseURL when it is set
	KeyEnv     string `json:"key_env,omitempty"`      // empty: the endpoint takes no key
}

// Known is a provider that needs no configuration.
type Known struct {
	Provider
	DefaultModel string
}

// KnownProviders are in the order in which their keys choose the default model.
var KnownProviders = []Known{
	{Provider{contract.Anthropic, "", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"}, "anthropic/claude-sonnet-5-5"},
	{Provider{contract.OpenAI, "", "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"}, "openai/gpt-6.2-sol"},
}

// Endpoint is a Provider as one worker reaches it. It is never stored.
type Endpoint struct {
	Kind, API string
	URL       *url.URL
	Key       string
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
	// OpenAI's newer models take tools only through Responses, which most compatible servers lack.
	api := contract.ChatAPI
	if base.Hostname() == "api.openai.com" {
		api = contract.ResponsesAPI
	}
	return Endpoint{p.Kind, cmp.Or(p.API, api), base, key}, nil
}

// CheckKeys makes sure that this environment can reach every model of the ladder.
func (p *Plan) CheckKeys(getenv func(string) string) error {
	for _, rung := range p.Ladder {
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

func resolveRung(c *contract.Contract, key string, written contract.Rung, getenv func(string) string) (Rung, error) {
	agent := cmp.Or(written.Agent, contract.Builtin)
	rung := Rung{Run: written.Run, Rung: run.Rung{
		Agent:     agent,
		Model:     written.Model,
		Attempts:  int(written.Attempts),
		Continues: agent == contract.Builtin && written.Context != "fresh",
	}}
	if agent == contract.Builtin && rung.Model == "" {
		i := slices.IndexFunc(KnownProviders, func(k Known) bool { return strings.TrimSpace(getenv(k.KeyEnv)) != "" })
		if i < 0 {
			return rung, fault.BadInput("the builtin agent needs a model's key: export ANTHROPIC_API_KEY or OPENAI_API_KEY, " +
				"or name a local model or a command agent in a contract")
		}
		rung.Model = KnownProviders[i].DefaultModel
	}
	if rung.Model == "" {
		return rung, nil
	}

	name, id, _ := strings.Cut(rung.Model, "/")
	var ok bool
	if id == "" {
		return rung, c.Errorf(key+".model", "a model is written PROVIDER/ID, such as %s, not %q", KnownProviders[0].DefaultModel, rung.Model)
	}
	if rung.Provider, ok = provider(c, name); !ok {
		return rung, c.Errorf(key+".model", "this release has no provider %q: it has anthropic and openai, and those that the contract lists:\n"+
			"  providers:\n    %s: {kind: openai, base_url: URL, key_env: VARIABLE}", name, name)
	}
	if rung.Price, ok = priceOf(c, rung.Model, rung.Provider.Kind); !ok {
		return rung, c.Errorf(key+".model", "%s has no known price, so no budget could bound it. Add to the contract, in USD a million tokens (0 for a local model):\n"+
			"  prices:\n    %s: {input: PRICE, output: PRICE}", rung.Model, rung.Model)
	}
	rung.Priced = !rung.Price.Free()
	return rung, nil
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
	return price.Price{Rates: price.Rates{
		Input:      input,
		Output:     rate(written.Output, 0),
		CacheRead:  rate(written.CacheRead, input),
		CacheWrite: rate(written.CacheWrite, input*writePremium),
	}}, true
}
