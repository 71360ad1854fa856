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

// credential finds the secret part of a line of .netrc, .npmrc or settings.xml, and of a URL.
var credential = regexp.MustCompile(`(?i)(?:password|token|secret|_auth|key)(?:["']?[ \t]*[=:>][ \t]*["']?|[ \t]+)([^\s"'<]{8,})|://[^/\s:@]*:([^/\s@]+)@|://([^/\s:@]{16,})@`)

// lent are the secrets that a sandbox has for its set-up.
type lent struct {
	env    []string
	values []secretValue // longest first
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
		for _, m := range credential.FindAllStringSubmatch(value, -1) {
			l.values = append(l.values, secretValue{secret.Name(), cmp.Or(m[1:]...)})
		}
		if secret.Env != "" {
			l.env = append(l.env, secret.Env+"="+value)
		} else if err := w.moveSecret(ctx, lendFile, secret.At, []byte(value)); err != nil {
			return nil, err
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
