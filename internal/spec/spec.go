// Package spec reads what a spec claims of a project, and holds a tree to it.
//
// A false finding sends an agent after nothing, so prose is read narrowly: what is not plainly a
// claim about this project is none. And what cannot be told is said to be unsure, never found.
package spec

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Gate is the name of the gate that holds a tree to a spec.
const Gate = "spec"

// The largest spec that is read.
const (
	MaxBytes         = 2 << 20
	MaxMarkdownBytes = 512 << 10
	MaxClaims        = 5000
)

// Kind is what a claim is about.
type Kind string

// The kinds of claim.
const (
	Endpoint Kind = "endpoint"
	Command  Kind = "command"
	Symbol   Kind = "symbol"
)

// Claim is one thing that a spec says there is.
type Claim struct {
	Kind Kind
	// Words are an endpoint's method, empty for any, and path; a command's words; or a symbol's owner, if it has one, and name.
	Words []string
	Line  int
	// Listed means that the spec gives it an entry of its own, and does not merely mention it.
	Listed bool
	// Example means that it shows a use, so that a word of it may be a parameter's value.
	Example bool
	// Public means that a symbol is said to be exported, or is part of an API.
	Public bool
}

func (c Claim) String() string {
	if c.Kind == Symbol {
		return strings.Join(c.Words, ".")
	}
	return strings.TrimSpace(strings.Join(c.Words, " "))
}

// Spec is what a file claims.
type Spec struct {
	Claims []Claim
	// Bases are the paths that its endpoints are said to be under.
	Bases []string
	// Skipped are the headings of the sections that name endpoints, and are taken not to ask for them.
	Skipped []string
	title   string
}

// Decode gives a saved spec with no byte-order mark, and with plain line ends.
func Decode(saved []byte) (string, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	switch {
	case len(text) > MaxBytes:
		return "", fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8 text: save it as UTF-8")
	default:
		return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(text)), nil
	}
}

// Parse goes by the file's name, and takes what Decode gave.
func Parse(name, text string) (s Spec, err error) {
	switch extension := strings.ToLower(path.Ext(name)); {
	case strings.TrimSpace(text) == "":
		return s, errors.New("it is empty")
	case slices.Contains([]string{".yaml", ".yml", ".json"}, extension):
		s, err = parseOpenAPI(text)
	case !slices.Contains([]string{".md", ".markdown", ".mdx"}, extension):
		return s, errors.New("it must be Markdown (.md) or OpenAPI (.yaml or .json)")
	case len(text) > MaxMarkdownBytes:
		return s, fmt.Errorf("it is larger than the limit of %d KiB for Markdown", MaxMarkdownBytes>>10)
	default:
		s = parseMarkdown(text)
	}
	if s.Claims = distinct(s.Claims); len(s.Claims) > MaxClaims {
		return Spec{}, fmt.Errorf("it names more than the limit of %d endpoints, commands and symbols", MaxClaims)
	}
	return s, err
}

// key is the same for two claims that differ only in what they call their parameters.
func (c Claim) key() string { return string(c.Kind) + " " + anonymous(c.String()) }

// distinct keeps one of each claim: the first that is listed, or else the first.
func distinct(claims []Claim) (kept []Claim) {
	at := map[string]int{}
	for _, c := range claims {
		if i, seen := at[c.key()]; !seen {
			at[c.key()], kept = len(kept), append(kept, c)
		} else if c.Listed && !kept[i].Listed {
			kept[i] = c
		}
	}
	return kept
}

// Without lists the claims that other does not make.
func (s Spec) Without(other Spec) []Claim {
	made := map[string]bool{}
	for _, c := range other.Claims {
		made[c.key()] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Claims), func(c Claim) bool { return made[c.key()] })
}

// Same reports whether two claims differ in no more than their places, and what they call their parameters.
func (c Claim) Same(other Claim) bool { return c.key() == other.key() }
