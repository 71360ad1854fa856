package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	// DefaultBoundaryTimeout is for each step of a boundary: its command, its request, its query.
	DefaultBoundaryTimeout = 2 * time.Minute
	// maxBoundaries is there because each takes four sandboxes or more.
	maxBoundaries = 100
)

// Masters are the outputs that a change must leave as they are.
type Masters struct {
	Boundaries  []Boundary        `yaml:"boundaries" doc:"Outputs that must be what they are on the base."`
	Ignore      []Pattern         `yaml:"ignore" doc:"Regular expressions for what no boundary compares."`
	Intentional map[string]string `yaml:"intentional" doc:"Boundaries that are meant to change, each with the reason."`
}

// Boundary is up to four steps, which are taken in this order. What each gives is captured.
type Boundary struct {
	Name string `yaml:"name" doc:"Names it in results, and under intentional."`
	Run  string `yaml:"run" doc:"A command. Its stdout, stderr and exit code are captured."`

	HTTP    RequestLine       `yaml:"http" doc:"A request to the app, such as /orders or POST /orders. The answer is captured."`
	Headers map[string]string `yaml:"headers" doc:"For http."`
	Body    string            `yaml:"body" doc:"For http."`

	Files []Glob `yaml:"files" doc:"Those of the files that run or http writes which are captured."`

	Query   string `yaml:"query" doc:"Its rows are captured. Their order counts only with ORDER BY."`
	SQLite  string `yaml:"sqlite" doc:"For query: the database's file."`
	Service string `yaml:"service" doc:"For query: one of sandbox.services."`
	Client  string `yaml:"client" doc:"Reads the query and prints the rows, in the service's container. Default: psql, mariadb or mysql."`

	Ignore  []Pattern `yaml:"ignore" doc:"Regular expressions for what is not compared."`
	Timeout Duration  `yaml:"timeout" doc:"For each step. Default: 2m."`
}

// Pattern is a regular expression in which ^ and $ are the ends of a line.
type Pattern string

func (p *Pattern) set(text string) error {
	if *p = Pattern(strings.TrimSuffix(text, "\n")); *p == "" {
		return errors.New("is empty")
	}
	if _, err := regexp.Compile(string(*p)); err != nil {
		return fmt.Errorf("must be a regular expression as Go has them: %w", err)
	}
	return nil
}

// Compile cannot fail for a pattern that was read from a contract.
func (p Pattern) Compile() *regexp.Regexp { return regexp.MustCompile("(?m)" + string(p)) }

// RequestLine is a method, a space and a path.
type RequestLine string

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions}

func (r *RequestLine) set(text string) error {
	words := strings.Fields(text)
	if len(words) == 1 {
		words = []string{http.MethodGet, words[0]}
	}
	if len(words) == 2 && slices.Contains(methods, strings.ToUpper(words[0])) && words[1][0] == '/' {
		if _, err := url.ParseRequestURI(words[1]); err == nil {
			*r = RequestLine(strings.ToUpper(words[0]) + " " + words[1])
			return nil
		}
	}
	return fmt.Errorf("must be a path of the app's with no host, perhaps after a method, such as /orders or POST /orders, not %q", text)
}

func (c *Contract) validateBoundaries() error {
	if len(c.Boundaries) > maxBoundaries {
		return c.Errorf("boundaries", "there are %d boundaries, and the most is %d", len(c.Boundaries), maxBoundaries)
	}
	var names []string
	for i := range c.Boundaries {
		b, key := &c.Boundaries[i], fmt.Sprintf("boundaries[%d]", i)
		if b.Name = cmp.Or(strings.TrimSpace(b.Name), fmt.Sprint("boundary-", i+1)); slices.Contains(names, b.Name) {
			return c.Errorf(key+".name", "the name %q is taken by another boundary", b.Name)
		}
		names = append(names, b.Name)
		if err := cmp.Or(c.validateSteps(key, b), c.validateQuery(key, b)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Intentional)) {
		switch key := "intentional." + name; {
		case len(names) == 0:
			return c.Errorf(key, "intentional names %q, but the contract has no boundaries", name)
		case !slices.Contains(names, name):
			return c.Errorf(key, "there is no boundary %q; did you mean %q?", name, Nearest(name, names))
		case strings.TrimSpace(c.Intentional[name]) == "":
			return c.Errorf(key, "say why %q is meant to change: the reason goes in the receipt", name)
		}
	}
	return nil
}

func (c *Contract) validateSteps(key string, b *Boundary) error {
	b.Run, b.Query = strings.TrimSpace(b.Run), strings.TrimSpace(b.Query)
	switch acts := b.Run != "" || b.HTTP != ""; {
	case !acts && len(b.Files) > 0:
		return c.Errorf(key+".files", "nothing would write the files of %q: give it run or http", b.Name)
	case !acts && b.Query == "":
		return c.Errorf(key, "the boundary %q captures nothing: give it run, http or query", b.Name)
	case b.HTTP == "" && (b.Body != "" || len(b.Headers) > 0):
		return c.Errorf(key, "headers and body are for a boundary with http")
	}
	for _, name := range slices.Sorted(maps.Keys(b.Headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(b.Headers[name]) {
			return c.Errorf(key+".headers."+name, "the header %q cannot be sent as it is written", name)
		}
	}
	return nil
}

func (c *Contract) validateQuery(key string, b *Boundary) error {
	switch _, known := c.Sandbox.Services[b.Service]; {
	case b.Query == "" && b.SQLite+b.Service+b.Client != "":
		return c.Errorf(key, "sqlite, service and client are for a boundary with a query")
	case b.Query != "" && (b.SQLite == "") == (b.Service == ""):
		return c.Errorf(key+".query", "a query needs one database: sqlite: FILE, or service: NAME")
	case b.Client != "" && b.Service == "":
		return c.Errorf(key+".client", "client is for a query of a service")
	case b.Service != "" && !known:
		return c.Errorf(key+".service", "sandbox.services has no %q", b.Service)
	}
	return nil
}
