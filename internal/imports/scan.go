package imports

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/source"
)

// token is a word, a symbol, or the inside of a string.
type token struct {
	text     string
	quoted   bool
	first    bool // on its line
	indented bool // its line is
}

func (t token) is(texts ...string) bool { return !t.quoted && slices.Contains(texts, t.text) }

type tokens []token

// at gives the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// scan splits Python or JavaScript, and drops its comments. In Python a dotted name is one word.
func scan(text string, language source.Language) tokens {
	python := language == source.Python
	ts := make(tokens, 0, len(text)/8)
	first, indented := true, false
	var braces []bool // those that are open; true for the ${ of a template
	for text != "" {
		c, size := text[0], 1
		t := token{first: first, indented: indented}
		switch {
		case c == '\n':
			first, indented = true, false
		case c == ' ' || c == '\t':
			indented = indented || first
		case strings.HasPrefix(text, "\\\n"):
			size = 2
		case python && c == '#', !python && strings.HasPrefix(text, "//"):
			size = lineEnd(text)
		case !python && strings.HasPrefix(text, "/*"):
			_, rest, _ := strings.Cut(text[2:], "*/")
			size = len(text) - len(rest)
			ts = append(ts, documentedImports(text[:size])...)
		case python && (strings.HasPrefix(text, `"""`) || strings.HasPrefix(text, "'''")):
			_, size = literal(text, 3, text[:3])
			t.quoted = true // and empty: it is prose
		case c == '"' || c == '\'':
			t.text, size = literal(text, 1, text[:1], "\n")
			t.quoted = true
		case !python && (c == '`' || c == '}' && len(braces) > 0 && braces[len(braces)-1]):
			if c == '}' {
				braces = braces[:len(braces)-1]
			}
			t.text, size = literal(text, 1, "`", "${")
			if t.quoted = true; text[1+len(t.text):size] == "${" {
				braces, t.text = append(braces, true), "" // its value is unknown
			}
		case !python && c == '/' && awaitsValue(ts.at(len(ts)-1)):
			size, t.quoted = patternEnd(text), true
		case inWord(c) || python && c == '.':
			for size < len(text) && (inWord(text[size]) || python && text[size] == '.') {
				size++
			}
			t.text = text[:size]
		case strings.HasPrefix(text, "=>"):
			t.text, size = "=>", 2
		default:
			if t.text = text[:1]; c == '{' {
				braces = append(braces, false)
			} else if c == '}' && len(braces) > 0 {
				braces = braces[:len(braces)-1]
			}
		}
		if t.quoted || t.text != "" {
			ts, first = append(ts, t), false
		}
		text = text[size:]
	}
	return ts
}

var jsDocImport = regexp.MustCompile(`(?:\bimport\(|@import\b[^'"]*)['"]([^'"]+)`)

// documentedImports gives, as strings, what a comment of JSDoc takes types from.
func documentedImports(comment string) (ts tokens) {
	if strings.HasPrefix(comment, "/**") && strings.Contains(comment, "import") {
		for _, m := range jsDocImport.FindAllStringSubmatch(comment, -1) {
			ts = append(ts, token{text: m[1], quoted: true})
		}
	}
	return ts
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func lineEnd(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

// literal reads from start to the first of ends that is not escaped. A line's end is not taken, so an
// apostrophe in the text of JSX hides no more than the rest of its line.
func literal(text string, start int, ends ...string) (inside string, size int) {
	for i := start; i < len(text); i++ {
		if text[i] == '\\' {
			i++
			continue
		}
		for _, end := range ends {
			if text[i] == end[0] && strings.HasPrefix(text[i:], end) {
				return text[start:i], i + len(strings.TrimSuffix(end, "\n"))
			}
		}
	}
	return text[start:], len(text)
}

// awaitsValue tells the slash that opens a pattern from one that divides, or closes a tag.
func awaitsValue(last token) bool {
	return last.is("", "(", "[", "{", ",", ";", ":", "=", "=>", "!", "?", "&", "|", "return", "case")
}

func patternEnd(text string) int {
	inClass := false
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			return i
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return len(text)
}
