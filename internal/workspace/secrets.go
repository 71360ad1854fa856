package workspace

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// leastSought is the length from which a secret is looked for in files. A shorter one would be
	// found by chance.
	leastSought = 8

	// A file that the image has at the same place is put aside meanwhile.
	secretPath   = `set -e; at=$1; case $at in "~/"*) at=$HOME/${at#"~/"};; esac; `
	lendFile     = secretPath + `mkdir -p "$(dirname "$at")"; [ ! -e "$at" ] || mv "$at" "$at.proofloop"; umask 077; cat >"$at"`
	takeBackFile = secretPath + `rm -f "$at"; [ ! -e "$at.proofloop" ] || mv "$at.proofloop" "$at"`
)

var (
	// credential finds what a line of .netrc, .npmrc, JSON, TOML or XML calls a secret, and a URL's password.
	credential = regexp.MustCompile(`(?i)(?:pass\w*|pwd|token|secret|auth|key|credentials?)(?:["']?[ \t]*[=:>][ \t]*|[ \t]+)` +
		`(?:"([^"\n]{8,})"|'([^'\n]{8,})'|([^\s"'<]{8,}))|://[^/\s:@]*:([^/\s@]+)@`)
	// opaque finds what is one by its look, whatever it is called.
	opaque = regexp.MustCompile(`[A-Za-z0-9+_=-]{20,}`)
)

// partsOf gives the secrets within a file or a variable.
func partsOf(value string) (parts []string) {
	for _, m := range credential.FindAllStringSubmatch(value, -1) {
		parts = append(parts, cmp.Or(m[1:]...))
	}
	for _, word := range opaque.FindAllString(value, -1) {
		// Not the name of a host or a folder, which lock files and caches would hold too.
		if strings.ContainsAny(word, "0123456789") && strings.Count(word, "-") < 3 {
			parts = append(parts, word)
		}
	}
	return parts
}

// lent are the secrets that a sandbox has for its set-up.
type lent struct {
	env    []string
	values []secretValue // longest first
	// mirrors are what may be tokens in their paths. Tools record where they fetched from, so these
	// are only kept out of logs.
	mirrors []string
}

type secretValue struct{ name, text string }

// lendSecrets reads the plan's secrets, and puts the files among them in the sandbox.
func (w *Workspace) lendSecrets(ctx context.Context) (*lent, error) {
	l := &lent{}
	for _, secret := range w.site.Plan.Sandbox.Secrets {
		value, err := secret.Read(w.site.Getenv)
		if err != nil {
			return nil, err
		}
		l.values = append(l.values, secretValue{secret.Name(), strings.TrimSpace(value)})
		for _, part := range partsOf(value) {
			l.values = append(l.values, secretValue{secret.Name(), part})
		}
		if secret.Env != "" {
			l.env = append(l.env, secret.Env+"="+value)
		} else if err := w.moveSecret(ctx, lendFile, secret.At, []byte(value)); err != nil {
			return nil, err
		}
	}
	for _, name := range w.site.Plan.Sandbox.Mirrors {
		if value := w.site.Getenv(name); value != "" {
			l.env, l.mirrors = append(l.env, name+"="+value), append(l.mirrors, partsOf(value)...)
		}
	}
	l.values = slices.DeleteFunc(l.values, func(v secretValue) bool { return v.text == "" })
	slices.SortStableFunc(l.values, func(a, b secretValue) int { return len(b.text) - len(a.text) })
	return l, nil
}

func (w *Workspace) moveSecret(ctx context.Context, script, at string, content []byte) error {
	exit, err := w.Run(ctx, sandbox.Command{Script: script, Args: []string{at}, Dir: w.site.Plan.Sandbox.SetupDir, Stdin: content})
	if err == nil && exit.Code != 0 {
		return fault.BadInput("a set-up secret cannot be kept at %s: %s", at, text.Line(string(exit.Output), 200))
	}
	return err
}

func (l *lent) conceal(output string) string {
	for _, v := range l.values {
		output = strings.ReplaceAll(output, v.text, "[secret "+v.name+"]")
	}
	for _, part := range l.mirrors {
		output = strings.ReplaceAll(output, part, "[...]")
	}
	return output
}

// takeBackFiles removes the files that were lent.
func (w *Workspace) takeBackFiles(ctx context.Context) error {
	for _, secret := range slices.Backward(w.site.Plan.Sandbox.Secrets) {
		if secret.File != "" {
			if err := w.moveSecret(ctx, takeBackFile, secret.At, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// leftNowhere makes sure that set-up has copied no secret to where a snapshot would keep it.
func (l *lent) leftNowhere(ctx context.Context, w *Workspace) error {
	var sought []string
	for _, v := range l.values {
		if len(v.text) >= leastSought {
			sought = append(sought, v.text)
		}
	}
	if len(sought) == 0 {
		return nil
	}
	found, err := w.Search(ctx, sought)
	if err == nil && len(found) > 0 {
		return fault.BadInput("set-up left a secret in %s, where agents could read it: end the set-up with a command that removes it", l.conceal(text.List(found, 5)))
	}
	return err
}
