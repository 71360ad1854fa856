package spec

import (
	"regexp"
	"slices"
	"strings"
)

func isShell(language string) bool {
	return slices.Contains([]string{"text", "txt", "plain", "plaintext", "sh", "bash", "zsh", "shell", "console", "shell-session", "terminal"}, language)
}

var (
	commandsSection = regexp.MustCompile(`(?i)\b((sub-?)?commands?|cli|command[- ]line)\b`)
	commandBefore   = regexp.MustCompile("(?i)\\b(add|provide|implement|has|have|needs?|new)\\b.*\\b(sub)?command[ :]*`$")
	commandAfter    = regexp.MustCompile("^` (sub)?command\\b")
	separator       = regexp.MustCompile(`&&|\|\||[|;]`)
	// preamble is what stands before a program and is not it.
	preamble = regexp.MustCompile(`^([$>%] +)?((\w+=\S*|sudo|time|npx|(uv|poetry|pipenv|pdm) run) +)*`)
	program  = regexp.MustCompile(`^(\.?/)?[a-z_][\w./-]*$`)
	word     = regexp.MustCompile(`^[a-z][a-z0-9_:-]*$`)
	target   = regexp.MustCompile(`^[\w./][\w./:@-]*$`)
)

func commandsIn(p passage) (claims []Claim) {
	// A sentence such as "Run these commands:" heads no list of the project's.
	listed := commandsSection.MatchString(p.section()) && (!strings.HasSuffix(p.section(), ":") || len(strings.Fields(p.section())) <= 2)
	add := func(line string, listed, example bool) {
		line, _, _ = strings.Cut(line, " #")
		for _, part := range separator.Split(line, -1) {
			if words := commandWords(part); len(words) > 0 {
				claims = append(claims, Claim{Kind: Command, Words: words, Line: p.line, Listed: listed, Example: example})
			}
			listed = false
		}
	}
	if isShell(p.language) && !p.indented && (!p.prompts || strings.HasPrefix(p.text, "$ ")) {
		add(p.text, listed && (p.prompts || p.language != "text"), true)
	}
	for _, m := range p.spans() {
		asked := commandBefore.MatchString(m.before) || commandAfter.MatchString(m.after) && asks.MatchString(m.before)
		add(m.text, asked || listed && p.entry && m.leads(), false)
	}
	return claims
}

// commandWords are a program and the plain words that follow it, up to its first flag or argument.
func commandWords(line string) (words []string) {
	line, _, _ = strings.Cut(strings.TrimSpace(line), "  ") // a description may follow
	fields := strings.Fields(preamble.ReplaceAllString(line, ""))
	if len(fields) == 0 || !program.MatchString(fields[0]) {
		return nil
	}
	launcher := 1
	if rule := launcherOf(fields); rule != nil {
		if launcher = len(rule.words) + 1; len(fields) < launcher || !target.MatchString(fields[launcher-1]) {
			return nil
		}
	}
	for launcher < len(fields) && word.MatchString(fields[launcher]) {
		launcher++
	}
	return fields[:launcher]
}

// launcher is a tool that runs something of the project's, which the next word names.
type launcher struct {
	words []*regexp.Regexp
	runs  string
}

const (
	aScript = "script"
	aTarget = "target"
	aFile   = "file"
	aModule = "module"
)

var launchers = []launcher{
	{patterns("npm|pnpm|yarn|bun", "run|run-script"), aScript},
	{patterns("npm|pnpm|yarn"), aScript},
	{patterns("make"), aTarget},
	{patterns(`python[\d.]*`, "-m"), aModule},
	{patterns("go", "run"), aFile},
	{patterns(`python[\d.]*|node|sh|bash|tsx|ts-node`), aFile},
}

func patterns(words ...string) (compiled []*regexp.Regexp) {
	for _, word := range words {
		compiled = append(compiled, regexp.MustCompile("^("+word+")$"))
	}
	return compiled
}

func launcherOf(words []string) *launcher {
	for i, l := range launchers {
		if len(words) >= len(l.words) && slices.EqualFunc(l.words, words[:len(l.words)], (*regexp.Regexp).MatchString) {
			return &launchers[i]
		}
	}
	return nil
}
