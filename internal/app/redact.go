package app

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	word   = `("[^"]*"|'[^']*'|[^\s;&|)"']+)`
	secret = `[\w-]*(?:pass(?:word|wd|phrase)?|pwd|token|secret|key)(?:[_-][\w-]*)?`
	// leastSought is the length from which a variable's value is looked for in commands. A shorter one would be found by chance.
	leastSought = 6
)

var (
	// assignment finds NAME=value, and ${NAME:-value}.
	assignment = regexp.MustCompile(`(?:^|[\s;&|("'])([A-Z_][A-Z0-9_]*)=` + word + `|\$\{(\w+):?[-=]([^}$][^}]*)\}`)
	// credential finds the value of a field, a flag or a header that is named like a secret, and a user's password.
	credential = regexp.MustCompile(`(?i)(?:bearer|basic) +([^\s"']{8,})|\bcookie: +([^"'\n]+)|` + secret + `(?:=|\\?["'] *: *|: +)(\\".*?\\")|` + secret + `(?:=|["'] *: *|: +)` + word +
		`|--` + secret + ` +` + word + `|://[^/\s:@]*:([^/\s@]+)@|(?:^|\s)(?:-u|--user) +["']?[\w.@-]+:([^\s"']+)` +
		`|\b(?:mysql\w*|mariadb[\w-]*) (?:[^;&|\n]* )?(?-i:-p)` + word + `|\bredis-cli (?:[^;&|\n]* )?-a +` + word)
	// unquoted matches the start of a command if that leaves no quote open.
	unquoted  = regexp.MustCompile(`(?s)^(?:[^"'\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*$`)
	reference = regexp.MustCompile(`^\$(\w+|\{\w+\})$`)
)

// Redacted is the recipe with a variable in the place of each value that its commands assign, of each that env
// (KEY=value) has, and of whatever else is written like a credential.
func (r Recipe) Redacted(env []string) Recipe {
	var names []string
	use := func(name string) string {
		if name != "PORT" && name != "PATH" {
			names = append(names, name)
		}
		return "${" + name + "}"
	}
	nameless := map[string]string{} // so that a password is the same in the seed and in the login
	fields := []*string{&r.Install, &r.Seed, &r.Start, &r.Login, &r.Health}
	env = slices.Clone(env)
	for _, field := range fields {
		*field = replaceValues(assignment, *field, func(m []string, value string) string {
			env = append(env, m[1]+m[3]+"="+value)
			return use(m[1] + m[3])
		})
	}
	slices.SortStableFunc(env, func(a, b string) int { return len(valueOf(b)) - len(valueOf(a)) })
	for _, field := range fields {
		for _, entry := range env {
			if name, value, _ := strings.Cut(entry, "="); len(value) >= leastSought && strings.Contains(*field, value) {
				*field = strings.ReplaceAll(*field, value, use(name))
			}
		}
		*field = replaceValues(credential, *field, func(_ []string, value string) string {
			nameless[value] = cmp.Or(nameless[value], fmt.Sprint("APP_SECRET_", len(nameless)+1))
			return use(nameless[value])
		})
	}
	r.Env = union(r.Env, names)
	return r
}

// redacted is a command or a path as it may be shown.
func redacted(command string) string { return Recipe{Start: command}.Redacted(nil).Start }

func valueOf(entry string) string {
	_, value, _ := strings.Cut(entry, "=")
	return value
}

// replaceValues replaces, within its quotes, the last group that took part in each match, unless that only names a variable.
func replaceValues(pattern *regexp.Regexp, command string, with func(m []string, value string) string) string {
	var replaced strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringIndex(command, -1) {
		found := command[at[0]:at[1]]
		m := pattern.FindStringSubmatch(found)
		var value string
		for _, group := range m[1:] {
			value = cmp.Or(strings.Trim(group, `\"'`), value)
		}
		if value == "" || reference.MatchString(value) {
			continue
		}
		start := at[0] + strings.LastIndex(found, value)
		end, variable := start+len(value), with(m, value)
		if strings.HasSuffix(command[:start], "'") && strings.HasPrefix(command[end:], "'") && unquoted.MatchString(command[:start-1]) {
			start, end, variable = start-1, end+1, `"`+variable+`"` // or a shell would not expand it
		}
		replaced.WriteString(command[done:start] + variable)
		done = end
	}
	return replaced.String() + command[done:]
}
