package spec

import (
	"fmt"
	"path"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
)

// State is what a tree does with a claim.
type State int

// The states, from worst to best but for the first.
const (
	Foreign State = iota // it is about some other program or library
	Missing
	Unsure
	Found
)

// Result is one claim, held to one tree.
type Result struct {
	Claim
	State State
	Why   string        // it is Missing or Unsure, where there is more to say than that
	At    surface.Place // of what was found, or of what Why is about; it may have none
}

// absent is missing, with no more to say.
var absent = Result{State: Missing}

func found(at surface.Place) Result { return Result{State: Found, At: at} }

func missing(format string, args ...any) Result {
	return Result{State: Missing, Why: fmt.Sprintf(format, args...)}
}

func unsure(at surface.Place, format string, args ...any) Result {
	return Result{State: Unsure, At: at, Why: fmt.Sprintf(format, args...)}
}

// Code is a tree that has been read.
type Code struct {
	surface.Surface
	tree     surface.Tree
	routes   []route
	rows     []surface.Route // of tables that no known router reads
	programs []surface.EntryPoint
	symbols  map[string][]surface.Symbol // by name
	owners   map[string]bool             // of any symbol
	lower    map[string]string           // the text of each file in Unread
}

// Read reads a tree, once for any number of claims.
func Read(t surface.Tree) *Code {
	c := &Code{
		Surface: surface.Read(t), tree: t, programs: surface.EntryPoints(t),
		symbols: map[string][]surface.Symbol{}, owners: map[string]bool{}, lower: map[string]string{},
	}
	c.rows = tableRows(c.Surface)
	for _, symbol := range c.Symbols {
		c.symbols[symbol.Name] = append(c.symbols[symbol.Name], symbol)
		for _, owner := range symbol.Owners {
			c.owners[owner] = true
		}
	}
	for _, r := range c.Routes {
		c.routes = append(c.routes, prepare(r))
	}
	for _, name := range c.Unread {
		c.lower[name] = strings.ToLower(t.Text(name))
	}
	return c
}

// Check holds a change to the spec. What the base had is the project's own, whatever the change makes of it.
func (s Spec) Check(base, changed *Code) (before, after []Result) {
	before, after = s.check(base), s.check(changed)
	for i := range after {
		if before[i].State == Found && after[i].State == Foreign {
			after[i].State = Missing
		} else if before[i].State == Foreign && after[i].State == Found {
			before[i].State = Missing
		}
	}
	return before, after
}

func (s Spec) check(c *Code) []Result {
	results, commands := make([]Result, len(s.Claims)), c.commandsOf(s)
	for i, claim := range s.Claims {
		var r Result
		switch claim.Kind {
		case Endpoint:
			r = c.endpoint(claim, s.Bases)
		case Command:
			r = commands.check(claim)
		default:
			r = c.symbol(claim)
		}
		if r.State == Missing {
			if file := c.unreadWith(claim); file != "" {
				r = unsure(surface.Place{File: file}, "it may be in %s, which cannot be read", file)
			}
		}
		r.Claim = claim
		results[i] = r
	}
	return results
}

// unreadWith finds a file that could not be read, and may have what is claimed.
func (c *Code) unreadWith(claim Claim) string {
	word := claim.Words[len(claim.Words)-1]
	if claim.Kind == Endpoint {
		word = lastLiteral(word)
	} else if l := launcherOf(claim.Words); claim.Kind == Command && l != nil && len(claim.Words) == len(l.words)+1 {
		return ""
	}
	for _, name := range c.Unread {
		script := path.Ext(name) == "" // of a shell's, which serves nothing
		if script && claim.Kind != Command {
			continue
		}
		if word = strings.ToLower(word); strings.Contains(c.lower[name], word) || strings.Contains(strings.ToLower(name), word) || c.lower[name] == "" {
			return name
		}
	}
	return ""
}
