// Package app starts what a repo builds, in a sandbox, and talks to it from the worker.
//
// An app is untrusted, and so is all that it answers. It is given nothing of the user's: a variable that it
// needs, and that the sandbox lacks, gets a stand-in.
package app

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	// usualTimeout is how long an app has to become healthy. A guess that has yet to boot has less, since a wrong
	// one may never end by itself.
	usualTimeout, guessTimeout = time.Minute, 30 * time.Second
	// usualPort is offered to an app whose port is not known.
	usualPort = 8000
)

// Recipe is how to start an app, and to tell that it is up.
type Recipe struct {
	Dir     string        `json:"dir"`            // in the tree
	From    string        `json:"from,omitempty"` // the file that it was detected in
	Install string        `json:"install,omitempty"`
	Seed    string        `json:"seed,omitempty"`
	Start   string        `json:"start"`
	Login   string        `json:"login,omitempty"`  // prints headers
	Env     []string      `json:"env,omitempty"`    // names
	Port    int           `json:"port,omitempty"`   // zero: whichever the app opens
	Health  string        `json:"health,omitempty"` // empty: the first of the usual paths that it has
	Status  int           `json:"status,omitempty"` // is healthy, as any 2xx is
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// PortFound means that nobody asked for Port, so the app may move to another.
	PortFound bool `json:"port_found,omitempty"`
}

// With is r, but for what stated says.
func (r Recipe) With(stated Recipe) Recipe {
	r.Install, r.Seed, r.Login = cmp.Or(stated.Install, r.Install), cmp.Or(stated.Seed, r.Seed), cmp.Or(stated.Login, r.Login)
	r.Port, r.Health, r.Status = cmp.Or(stated.Port, r.Port), cmp.Or(stated.Health, r.Health), cmp.Or(stated.Status, r.Status)
	r.Timeout, r.Env = cmp.Or(stated.Timeout, r.Timeout), union(r.Env, stated.Env)
	return r
}

// SameCommands reports whether two recipes build, seed and start an app alike.
func (r Recipe) SameCommands(other Recipe) bool {
	return r.Dir == other.Dir && r.Install == other.Install && r.Seed == other.Seed && r.Start == other.Start
}

// Answering is r, held to the port and the health that a boot has found.
func (r Recipe) Answering(found Recipe) Recipe {
	r.Port, r.PortFound, r.Health, r.Status = found.Port, found.PortFound, found.Health, found.Status
	return r
}

// Demands tells an agent what a boot asks of the app.
func (r Recipe) Demands() string {
	var commands []string
	for _, command := range []string{r.Install, r.Seed, r.Start} {
		if command != "" {
			commands = append(commands, "`"+command+"`")
		}
	}
	return fmt.Sprintf("It is started with %s, with no network and with PORT=%d, and must then answer GET %s on that port.\n",
		strings.Join(commands, ", then "), cmp.Or(r.Port, usualPort), cmp.Or(r.Health, "/"))
}

func (r Recipe) timeout() time.Duration {
	if r.From != "" && r.Port == 0 {
		return cmp.Or(r.Timeout, guessTimeout)
	}
	return cmp.Or(r.Timeout, usualTimeout)
}

func (r Recipe) healthy(status int) bool { return status/100 == 2 || status > 0 && status == r.Status }

// script gives one of the recipe's commands its variables, and as a package's scripts have, its dependencies' programs.
func (r Recipe) script(root, command string) string {
	script := fmt.Sprintf(`export PATH="$PWD/node_modules/.bin:"%s"/node_modules/.bin:$PATH" PORT="${PORT:-%d}"; `, shellescape.Quote(root), usualPort)
	if r.Port > 0 {
		script += fmt.Sprintf("PORT=%d; ", r.Port)
	}
	exports := make([]string, len(r.Env))
	for i, name := range r.Env {
		exports[i] = fmt.Sprintf(`export %s="${%[1]s-%s}"; `, name, standIn(name))
	}
	return script + strings.Join(exports, "") + command
}

// standIn is the same on every tree, so that it makes no difference between two.
func standIn(name string) string { return fmt.Sprintf("standin%.20x", sha256.Sum256([]byte(name))) }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
