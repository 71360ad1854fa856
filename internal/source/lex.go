package source

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type token struct {
	Node
	line, start, end int
	first            bool // on its line
	indent           int
}

// lexicon is how a language writes what is not code. Each pattern is anchored.
type lexicon struct{ comment, text *regexp.Regexp }

const (
	slashComment = `^(?://.*|/\*(?s:.*?)(?:\*/|$))`
	doubleQuoted = `"(?:[^"\\\n]|\\(?s:.))*"`
	singleQuoted = `'(?:[^'\\\n]|\\(?s:.))*'`
)

var (
	lexicons = map[Language]lexicon{
		Python: {
			regexp.MustCompile(`^#.*`),
			regexp.MustCompile(`^(?i:[rbuft]{0,2})(?:"""(?s:(?:[^\\]|\\.)*?)(?:"""|$)|'''(?s:(?:[^\\]|\\.)*?)(?:'''|$)|` + doubleQuoted + `|` + singleQuoted + `)`),
		},
		Go: {regexp.MustCompile(slashComment), regexp.MustCompile("^(?:`[^`]*`?|" + doubleQuoted + "|" + singleQuoted + ")")},
		JavaScript: {
			regexp.MustCompile(`^(?:` + slashComment + `|#!.*)`),
			regexp.MustCompile("^(?:`(?s:\\$\\{[^{}\n]*\\}|[^`\\\\]|\\\\.)*`?|" + doubleQuoted + "|" + singleQuoted + ")"),
		},
		Rust: {
			regexp.MustCompile(slashComment),
			regexp.MustCompile(`^[bc]?(?s:r###".*?(?:"###|$)|r##".*?(?:"##|$)|r#".*?(?:"#|$)|r"[^"]*"?|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.[^'\n]*)')`),
		},
	}
	number  = regexp.MustCompile(`^(?:0[xXoObB][0-9a-fA-F_]+|\d[\d_]*(?:\.\d[\d_]*)?(?:[eE][+-]?\d+)?)`)
	symbol  = regexp.MustCompile(`^(?:[=!]==?|[-+*/%&|^:<>]=|=>|->|::|\+\+|--|&&|\|\||\?[?.]|\.\.[.=]?|(?s:.))`)
	pattern = regexp.MustCompile(`^/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\])+/[a-z]*`)
	escape  = regexp.MustCompile(`\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-7]{3}|[nt"'\\])`)
)

func lex(language Language, src string) (tokens []token, comments []Comment) {
	lexicon := lexicons[language]
	line, lineStart, first := 1, 0, true
	for at := len(src) - len(strings.TrimPrefix(src, "\ufeff")); at < len(src); {
		rest, size := src[at:], 1
		switch {
		case rest[0] == '\n':
			first, lineStart = true, at+1
		case strings.ContainsRune(" \t\r\f", rune(rest[0])):
		case strings.HasPrefix(rest, "\\\n"), strings.HasPrefix(rest, "\\\r\n"):
			size = strings.IndexByte(rest, '\n') + 1
		case strings.ContainsRune("#/", rune(rest[0])) && lexicon.comment.MatchString(rest):
			size = len(lexicon.comment.FindString(rest))
			comments = append(comments, Comment{strings.TrimRight(rest[:size], "\r"), line})
		default:
			t := token{line: line, start: at, first: first, indent: at - lineStart}
			t.Node, size = lexicon.next(rest, language == JavaScript && awaitsValue(tokens))
			t.end, first = at+size, false
			tokens = fold(append(tokens, t), language)
		}
		line, at = line+strings.Count(rest[:size], "\n"), at+size
	}
	return tokens, comments
}

func (l lexicon) next(rest string, patternMayStart bool) (n Node, size int) {
	name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inWord))]
	if after := rest[len(name):]; len(name) <= 2 && after != "" && strings.ContainsAny(after[:1], "\"'`#") { // a prefix, as in rb"
		if quoted := l.text.FindString(rest); quoted != "" {
			return Node{Kind: String, Text: unquote(quoted), Template: strings.ContainsAny(name, "fF") || after[0] == '`'}, len(quoted)
		}
	}
	switch {
	case '0' <= rest[0] && rest[0] <= '9':
		digits := number.FindString(rest)
		return Node{Kind: Number, Text: valueOf(digits)}, len(rest) - len(strings.TrimLeftFunc(rest[len(digits):], inWord)) // 10u8, 10n
	case name != "":
		return Node{Kind: Word, Text: norm.NFKC.String(name)}, len(name) // as Python reads a name
	case patternMayStart && rest[0] == '/' && pattern.MatchString(rest):
		written := pattern.FindString(rest)
		return Node{Kind: String, Text: written}, len(written)
	default:
		written := symbol.FindString(rest[:min(len(rest), utf8.UTFMax)])
		return Node{Kind: Symbol, Text: written}, len(written)
	}
}

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// awaitsValue tells the slash that opens a pattern, or the minus of a number, from an operator.
func awaitsValue(before []token) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return last.Kind == Symbol && !last.Is(")", "]", "}", "<") || last.Is("return", "case", "in", "else", "and", "or", "assert")
}

// fold joins the last tokens where they spell one literal: "py" + "test", or - 1.
func fold(tokens []token, language Language) []token {
	n := len(tokens)
	last, from := tokens[n-1], n-1
	switch {
	case last.Kind == String && n >= 3 && tokens[n-2].Is("+") && tokens[n-3].Kind == String:
		from = n - 3
	case last.Kind == String && n >= 2 && tokens[n-2].Kind == String && language == Python && !last.first,
		last.Kind == Number && n >= 2 && tokens[n-2].Is("-") && awaitsValue(tokens[:n-2]):
		from = n - 2
	}
	if from == n-1 || len(tokens[from].Text) > 1000 {
		return tokens
	}
	tokens[from].Kind, tokens[from].Text, tokens[from].end = last.Kind, tokens[from].Text+last.Text, last.end
	return tokens[:from+1]
}

func valueOf(digits string) string {
	digits = strings.ReplaceAll(digits, "_", "")
	if n, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.FormatUint(n, 10)
	} else if f, err := strconv.ParseFloat(digits, 64); err == nil && strings.ContainsAny(digits, ".eE") {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return digits
}

func unquote(quoted string) string {
	body := strings.Trim(quoted[strings.IndexAny(quoted, "\"'`"):], "#")
	quote := body[:1]
	if len(body) >= 6 && strings.HasPrefix(body, strings.Repeat(quote, 3)) {
		quote = body[:3]
	}
	body = strings.ReplaceAll(strings.TrimSuffix(body[len(quote):], quote), "\r\n", "\n")
	return escape.ReplaceAllStringFunc(body, func(escaped string) string {
		if r, _, _, err := strconv.UnquoteChar(escaped, 0); err == nil {
			return string(r)
		}
		return escaped[1:]
	})
}
