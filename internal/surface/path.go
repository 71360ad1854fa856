package surface

import (
	"regexp"
	"slices"
	"strings"
)

var (
	regexGroup  = regexp.MustCompile(`\(\?P?<(\w+)>(?:[^()]|\([^()]*\))*\)`)
	regexRest   = regexp.MustCompile(`\([^()]*\)|(?:\[[^\]]+\]|\\[dwS])+(?:[+*]|\{[\d,]+\})`)
	restOfPath  = regexp.MustCompile(`\{\w+(?:\.\.\.|:path|:\.[*+])\}|\{\*\w*\}|<path:\w+>|\[\[?\.\.\.\w+\]\]?|:\w+(?:\(\.\*\)|\*|\+)|\(?\.[*+]\)?|\*\w*`)
	parameter   = regexp.MustCompile(`\$?\{\{?([\w.-]*)(?::(?:[^{}]|\{[^{}]*\})*)?\}\}?|<(?:[^<>/]*:)?([\w-]+)>|\[(\w+)\]|(?:^|\B):(\w+)(?:\([^()]*\)|<[^<>]*>|\{[^{}]*\})?|\$(\w+)`)
	regexMarks  = strings.NewReplacer("^", "", "$", "", "/?", "/", `\Z`, "", `\`, "")
	slashes     = regexp.MustCompile(`/+`)
	optionalEnd = regexp.MustCompile(`^(.*)/(:\w+)\?/?$|^(.*)\{/(:\w+)\}$`)
)

// Normal is a path in one spelling for all routers and specs: /orders/{id}, with * for the rest of a
// path and no slash at the end.
func Normal(written string) string {
	written = strings.ReplaceAll(written, "{$}", "")
	var normal strings.Builder
	for written != "" {
		at, rest := parameter.FindStringSubmatchIndex(written), restOfPath.FindStringIndex(written)
		if rest != nil && (at == nil || rest[0] <= at[0]) {
			written = written[:rest[0]] + "*"
			break
		} else if at == nil {
			break
		}
		normal.WriteString(written[:at[0]] + "{" + string(parameter.ExpandString(nil, "$1$2$3$4$5", written, at)) + "}")
		written = written[at[1]:]
	}
	return "/" + strings.Trim(slashes.ReplaceAllString(normal.String()+written, "/"), "/")
}

// spellings are the paths that a pattern stands for: two, if its last parameter is optional.
func spellings(written string) []string {
	if m := optionalEnd.FindStringSubmatch(written); m != nil {
		return []string{Normal(m[1] + m[3]), Normal(m[1] + m[3] + "/" + m[2] + m[4])}
	}
	return []string{Normal(written)}
}

// fromRegex turns one of Django's regular expressions into a path.
func fromRegex(pattern string) string {
	return regexMarks.Replace(regexRest.ReplaceAllString(regexGroup.ReplaceAllString(pattern, "{$1}"), "{}"))
}

// Verbs are the methods of HTTP.
var Verbs = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}

// verbsOf reads a method or a list of them, as texts or as a library's constants.
func verbsOf(values ...*value) (verbs []string) {
	for _, list := range values {
		for _, v := range list.elements() {
			for verb := range strings.SplitSeq(strings.ToUpper(v.text+strings.TrimPrefix(v.name, "Method")), ",") {
				if slices.Contains(Verbs, verb) {
					verbs = append(verbs, verb)
				} else if v.kind == unknown {
					verbs = append(verbs, Hole)
				}
			}
		}
	}
	return verbs
}
