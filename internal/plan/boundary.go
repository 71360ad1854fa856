package plan

import (
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
)

// BoundariesGate names the gate that holds outputs to the base's.
const BoundariesGate = "boundaries"

// Masters are the outputs that a change must leave as they are.
type Masters struct {
	Boundaries []Boundary `json:"boundaries,omitempty"`
	// Ignore is for all of them, and for those that are proposed where none is declared.
	Ignore []contract.Pattern `json:"ignore,omitempty"`
}

// Holds reports whether there is any boundary to hold.
func (m Masters) Holds() bool { return len(m.Boundaries) > 0 }

func (m Masters) commands() (commands []string) {
	for _, b := range m.Boundaries {
		commands = append(commands, b.Run)
	}
	return commands
}

// Boundary has one step or more: a command, a request, the files that those write, and a query.
type Boundary struct {
	Name    string             `json:"name"`
	Dir     string             `json:"dir"` // in the tree
	Run     string             `json:"run,omitempty"`
	Request *HTTPRequest       `json:"request,omitempty"`
	Files   []contract.Glob    `json:"files,omitempty"` // from the tree's root
	Query   *Query             `json:"query,omitempty"`
	Ignore  []contract.Pattern `json:"ignore,omitempty"`
	Timeout time.Duration      `json:"timeout_ns"` // for each step
	// Intentional is why it may change.
	Intentional string `json:"intentional,omitempty"`
}

// HTTPRequest is one to the app.
type HTTPRequest struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

// Query is of a SQLite file or of a service.
type Query struct {
	Text    string `json:"text"`
	SQLite  string `json:"sqlite,omitempty"` // from the boundary's Dir
	Service string `json:"service,omitempty"`
	Client  string `json:"client,omitempty"` // empty: whichever the service's image has
}

func (b *builder) masters(p *Plan) Masters {
	c := b.Contract
	if p.Gates[BoundariesGate].Off {
		return Masters{}
	}
	m := Masters{Ignore: c.Ignore}
	for _, written := range c.Boundaries {
		boundary := Boundary{
			Name: written.Name, Dir: b.contractDir, Run: written.Run, Files: under(b.contractDir, written.Files), Ignore: written.Ignore,
			Timeout: written.Timeout.Or(contract.DefaultBoundaryTimeout), Intentional: strings.TrimSpace(c.Intentional[written.Name]),
		}
		if method, path, ok := strings.Cut(string(written.HTTP), " "); ok {
			boundary.Request = &HTTPRequest{method, path, written.Headers, written.Body}
		}
		if written.Query != "" {
			boundary.Query = &Query{written.Query, written.SQLite, written.Service, written.Client}
		}
		m.Boundaries = append(m.Boundaries, boundary)
	}
	return m
}
