package witness

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A rustToken is a word, a literal or one character of punctuation.
type rustToken struct {
	text string
	end  int // the offset after it
}

type rustTokens []rustToken

// lexRust knows just enough of Rust to see no code in a comment or a literal.
func lexRust(source string) rustTokens {
	var tokens rustTokens
	for at := 0; at < len(source); {
		rest := source[at:]
		size, isToken := rustTokenSize(rest)
		size = min(size, len(rest))
		if at += size; isToken {
			tokens = append(tokens, rustToken{rest[:size], at})
		}
	}
	return tokens
}

// rustTokenSize may reach past the end of a source that is cut short.
func rustTokenSize(s string) (size int, isToken bool) {
	switch {
	case s[0] <= ' ':
		return 1, false
	case strings.HasPrefix(s, "//"):
		return through(s, 2, "\n"), false
	case strings.HasPrefix(s, "/*"):
		return blockCommentSize(s), false
	case s[0] == '"', strings.HasPrefix(s, `'\`):
		for size = 1; size < len(s) && s[size] != s[0]; size++ {
			if s[size] == '\\' {
				size++
			}
		}
		return size + 1, true
	case s[0] == '\'':
		if _, width := utf8.DecodeRuneInString(s[1:]); strings.HasPrefix(s[1+width:], "'") {
			return width + 2, true
		}
		return 1, true // a lifetime follows
	}
	size = wordSize(s)
	if word := s[:size]; word == "r" || word == "br" || word == "cr" {
		quoted := strings.TrimLeft(s[size:], "#")
		hashes := s[size : len(s)-len(quoted)]
		if strings.HasPrefix(quoted, `"`) {
			return through(s, size+len(hashes)+1, `"`+hashes), true
		}
		return size + len(hashes) + wordSize(quoted), true
	}
	return max(size, 1), true
}

func wordSize(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || r >= utf8.RuneSelf || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
	}))
}

// through is the size of s up to and with the first end after from.
func through(s string, from int, end string) int {
	before, _, _ := strings.Cut(s[from:], end)
	return from + len(before) + len(end)
}

func blockCommentSize(s string) int {
	size := 2
	for depth := 1; depth > 0 && size < len(s); size++ {
		if strings.HasPrefix(s[size:], "/*") {
			depth, size = depth+1, size+1
		} else if strings.HasPrefix(s[size:], "*/") {
			depth, size = depth-1, size+1
		}
	}
	return size
}

// are reports whether the tokens from an index on have these texts.
func (t rustTokens) are(at int, texts ...string) bool {
	return at >= 0 && at+len(texts) <= len(t) &&
		slices.EqualFunc(t[at:at+len(texts)], texts, func(token rustToken, text string) bool { return token.text == text })
}

func (t rustTokens) index(text string) int {
	return slices.IndexFunc(t, func(token rustToken) bool { return token.text == text })
}

// closing finds the bracket that closes the one at an index, or else returns len(t).
func (t rustTokens) closing(at int) int {
	for depth := 0; at < len(t); at++ {
		switch t[at].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return len(t)
}

// lastOfPath is test, for the tokens of tokio::test(flavor = "multi_thread").
func (t rustTokens) lastOfPath() string {
	last := ""
	for _, token := range t {
		if token.text == "(" || token.text == "=" {
			break
		}
		last = token.text
	}
	return last
}
