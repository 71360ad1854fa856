package contract

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// SuiteName is how an agent cites the repo's suite, so no check may have it.
const SuiteName = "suite"

var (
	envName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	platform = regexp.MustCompile(`^linux/\w+(/\w+)?$`)
)

// validate checks what the types of the keys cannot. On the way it names the checks that have no
// name, and puts fixed words in lower case.
func (c *Contract) validate() error {
	return cmp.Or(
		c.validateVersion(c.Version), c.validateSandbox(), c.validateChecks(), c.validateExpect(), c.validateApp(), c.validateBoundaries(),
		c.validateLadder(), c.validateTactics(), c.validateGrill(), c.validateOversight(), c.validateProviders(), c.validatePrices(),
	)
}

func (d *Document) validateVersion(version Count) error {
	if version > 1 {
		return d.Errorf("version", "this release reads %ss of version 1, not %d", d.kind, version)
	}
	return nil
}

func (c *Contract) validateSandbox() error {
	s := c.Sandbox
	if dir := path.Clean(s.Workdir); s.Workdir != "" && (!path.IsAbs(dir) || isSystemDir(dir)) {
		return c.Errorf("sandbox.workdir", "sandbox.workdir must be an absolute path that the tree can have to itself, not %q", s.Workdir)
	}
	if s.Platform != "" && !platform.MatchString(s.Platform) {
		return c.Errorf("sandbox.platform", "sandbox.platform must be like linux/amd64, not %q", s.Platform)
	}
	if s.Image != "" && s.Dockerfile != "" {
		return c.Errorf("sandbox.dockerfile", "give sandbox.image or sandbox.dockerfile, not both")
	}
	return cmp.Or(c.validateEnv("sandbox.env.", s.Env), c.validateSecrets(), c.validateServices())
}

func (c *Contract) validateEnv(prefix string, env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !envName.MatchString(name) {
			return c.Errorf(prefix+name, "%q cannot name an environment variable", name)
		}
	}
	return nil
}

func (c *Contract) validateSecrets() error {
	for i, secret := range c.Sandbox.Secrets {
		switch key := fmt.Sprintf("sandbox.setup_secrets[%d]", i); {
		case (secret.Env == "") == (secret.File == ""), secret.Env != "" && secret.At != "":
			return c.Errorf(key, "a set-up secret is {env: NAME}, {file: PATH} or {file: PATH, at: PATH}")
		case secret.Env != "" && !envName.MatchString(secret.Env):
			return c.Errorf(key, "%s.env must be the name of a variable, never its value", key)
		}
	}
	return nil
}

func (c *Contract) validateServices() error {
	for _, name := range slices.Sorted(maps.Keys(c.Sandbox.Services)) {
		service, key := c.Sandbox.Services[name], "sandbox.services."+name
		if service.Image == "" {
			return c.Errorf(key, "the service %q needs an image", name)
		}
		if err := c.validateEnv(key+".env.", service.Env); err != nil {
			return err
		}
	}
	return nil
}

func isSystemDir(dir string) bool {
	top, _, _ := strings.Cut(dir[1:], "/")
	return slices.Contains([]string{"", "proofloop", "agent", "proc", "sys", "dev", "etc", "bin", "lib"}, top) ||
		slices.Contains([]string{"/usr", "/var", "/tmp", "/root", "/home"}, dir)
}

func (c *Contract) validateChecks() error {
	taken := map[string]bool{SuiteName: true}
	check := func(list string, i int, name *string, run, stem string) error {
		key := fmt.Sprintf("checks.%s[%d]", list, i)
		if i > 0 {
			stem = fmt.Sprintf("%s-%d", stem, i+1)
		}
		switch *name = cmp.Or(*name, stem); {
		case strings.TrimSpace(run) == "":
			return c.Errorf(key, "the check %q has no command to run", *name)
		case taken[*name]:
			return c.Errorf(key+".name", "the name %q is taken, by another check or by the repo's suite", *name)
		}
		taken[*name] = true
		return nil
	}
	var err error
	for i := range c.Checks.Visible {
		err = cmp.Or(err, check("visible", i, &c.Checks.Visible[i].Name, c.Checks.Visible[i].Run, "check"))
	}
	for i := range c.Checks.Hidden {
		err = cmp.Or(err, check("hidden", i, &c.Checks.Hidden[i].Name, c.Checks.Hidden[i].Run, "hidden"))
	}
	return err
}

func (c *Contract) validateExpect() error {
	for i := range c.Expect {
		e, key := &c.Expect[i], fmt.Sprintf("expect[%d]", i)
		switch e.Before, e.After = cmp.Or(strings.ToLower(e.Before), "fail"), cmp.Or(strings.ToLower(e.After), "pass"); {
		case strings.TrimSpace(e.Test) == "":
			return c.Errorf(key, "an expectation needs the name of a test: {test: NAME, before: fail, after: pass}")
		case !slices.Contains([]string{"fail", "pass", "any"}, e.Before):
			return c.Errorf(key+".before", "before must be fail, pass or any, not %q", e.Before)
		case e.After != "pass" && e.After != "fail":
			return c.Errorf(key+".after", "after must be pass or fail, not %q", e.After)
		}
	}
	if s := c.Scope; bool(s.Enforce) && s.MaxFiles == nil && s.MaxNetLines == nil && len(s.Paths) == 0 {
		return c.Errorf("scope", "scope has nothing to enforce: give max_files, max_net_lines or paths")
	}
	return nil
}

func (c *Contract) validateLadder() (err error) {
	for i := range c.Ladder {
		err = cmp.Or(err, c.validateRung(fmt.Sprintf("ladder[%d]", i), &c.Ladder[i]))
	}
	return err
}

func (c *Contract) validateRung(key string, rung *Rung) error {
	agents := Agents
	if c.benchmarked {
		agents = slices.Concat(Agents, []string{Oracle, Nop})
	}
	rung.Agent, rung.Context = strings.ToLower(rung.Agent), strings.ToLower(rung.Context)
	switch agent := cmp.Or(rung.Agent, Builtin); {
	case rung.Budget != nil && *rung.Budget == 0:
		return c.Errorf(key+".budget_usd", "a rung's budget_usd must be above zero: remove it for the run's")
	case rung.Candidates != nil:
		return c.validateCandidates(key, rung)
	case bool(rung.First):
		return c.Errorf(key+".first", "first is for a rung with candidates")
	case !slices.Contains(agents, agent):
		return c.Errorf(key+".agent", "this release has no agent %q; did you mean %q? (it has %s)", agent, Nearest(agent, agents), strings.Join(agents, ", "))
	case (agent == Oracle || agent == Nop) && (rung.hand() != Hand{Agent: agent} || rung.Budget != nil || rung.Context != "" || bool(rung.ReadOnly)):
		return c.Errorf(key, "%s calls no model and takes no settings", agent)
	case agent == Command && strings.TrimSpace(rung.Run) == "":
		return c.Errorf(key, "a command agent needs a contract that says what to run: {agent: command, run: ...}")
	case agent != Command && (rung.Run != "" || rung.Files != ""):
		return c.Errorf(key, "run and files are for `agent: command`, and this rung's agent is %s", agent)
	case rung.Package != "" && (agent == Builtin || agent == Command):
		return c.Errorf(key+".package", "package is for an agent that comes from npm, and %s does not", agent)
	case !slices.Contains([]string{"", "continue", "fresh"}, rung.Context):
		return c.Errorf(key+".context", "context must be continue or fresh, not %q", rung.Context)
	case agent == Command && rung.Context == "continue":
		return c.Errorf(key+".context", "a command agent has no conversation to continue")
	}
	return nil
}

func (c *Contract) validateProviders() error {
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p, key := c.Providers[name], "providers."+name
		p.Kind, p.API = strings.ToLower(p.Kind), strings.ToLower(p.API)
		c.Providers[name] = p
		builtIn := slices.Contains(Kinds, name)
		if builtIn {
			p.Kind = cmp.Or(p.Kind, name)
		}
		switch base, err := url.Parse(p.BaseURL); {
		case !slices.Contains(Kinds, p.Kind):
			return c.Errorf(key+".kind", "%s.kind must be anthropic, openai or gemini, not %q", key, p.Kind)
		case p.API != "" && (p.Kind != OpenAI || p.API != ChatAPI && p.API != ResponsesAPI):
			return c.Errorf(key+".api", "%s.api must be chat or responses, and is for the kind openai", key)
		case p.KeyEnv != "" && !envName.MatchString(p.KeyEnv):
			return c.Errorf(key+".key_env", "%s.key_env must be the name of a variable, never the key itself", key)
		case p.KeyHeader != "" && !httpguts.ValidHeaderFieldName(p.KeyHeader):
			return c.Errorf(key+".key_header", "%s.key_header must be the name of a header, such as Authorization", key)
		case builtIn && p.Kind == name && p.BaseURL == "":
		case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "":
			return c.Errorf(key+".base_url", "%s.base_url must be an http or https URL", key)
		case base.User != nil:
			return c.Errorf(key+".base_url", "%s.base_url would be stored with its password: use key_env", key)
		}
	}
	return nil
}

func (c *Contract) validatePrices() error {
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		switch p, key := c.Prices[model], "prices."+model; {
		case !strings.Contains(model, "/"):
			return c.Errorf(key, "a price is for PROVIDER/ID, such as anthropic/%s", model)
		case p.Input == nil || p.Output == nil:
			return c.Errorf(key, "the price of %s needs both input and output, even if they are 0", model)
		case p.Long != LongPrice{} && (p.Long.Above == 0 || p.Long.Input == nil || p.Long.Output == nil):
			return c.Errorf(key+".long", "the long price of %s needs above, input and output", model)
		}
	}
	return nil
}
