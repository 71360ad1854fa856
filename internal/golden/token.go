package golden

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape writes what a reader could not see, or a terminal would obey, as ‹x1b›. It does so to ‹ as
// well, so no two texts come out the same and no program can print a placeholder.
func escape(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == '‹' || r == utf8.RuneError && size == 1 || !unicode.IsPrint(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&b, "‹x%x›", s[:size])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// placeholder matches what stands for a value that varies. An escape starts with x.
var placeholder = regexp.MustCompile(`‹[a-w][a-z]*›`)

func saysSomething(golden string) bool {
	return strings.ContainsFunc(marks.ReplaceAllString(golden, ""), func(r rune) bool { return r != '_' && inWord(r) })
}

// marks are placeholders, with the zone that may follow a time; and escapes, with the rest of a colour's.
var marks = regexp.MustCompile(`‹time›(Z| ?(UTC|GMT)| ?[+-]\d\d:?\d\d)*|‹x1b›\[[\d;]*m|‹[^›]*›`)

const uuid = `[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`

// compound matches the values that have punctuation in them, and vary as a whole.
var compound = regexp.MustCompile(`^(` + uuid + `|` + momentPattern() + `)`)

// tokens cuts escaped text into values, runs of blanks and single signs.
func tokens(s string) (all []string) {
	for s != "" {
		n := tokenLength(s)
		all, s = append(all, s[:n]), s[n:]
	}
	return all
}

func tokenLength(s string) int {
	const longestCompound = 48
	switch r, size := utf8.DecodeRuneInString(s); {
	case strings.HasPrefix(s, "‹x1b›["): // whose bracket opens nothing
		return len("‹x1b›[")
	case r == '‹':
		return strings.Index(s, "›") + len("›")
	case strings.HasPrefix(s, `\"`), strings.HasPrefix(s, `\\`):
		return 2
	case isBlank(s):
		return len(s) - len(strings.TrimLeft(s, blanks))
	case !inWord(r):
		return size
	}
	n := wordLength(s)
	if n < len(s) && (strings.IndexByte("-/:", s[n]) >= 0 && (n == 8 || isDigit(s[0])) || isWeekday(s[:n])) {
		return max(n, len(compound.FindString(s[:min(len(s), longestCompound)])))
	}
	return n
}

// wordLength takes a decimal point for a part of its number.
func wordLength(s string) int {
	for i, r := range s {
		if point := r == '.' && isDigit(s[i-1]) && i+1 < len(s) && isDigit(s[i+1]); !inWord(r) && !point {
			return i
		}
	}
	return len(s)
}

const blanks = " \t\n"

func inWord(r rune) bool  { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isBlank(token string) bool { return token != "" && strings.IndexByte(blanks, token[0]) >= 0 }

func isWord(token string) bool {
	r, _ := utf8.DecodeRuneInString(token)
	return inWord(r)
}

// skeleton is what is left of tokens without their values and their padding.
func skeleton(tokens []string) string {
	var b strings.Builder
	for _, token := range tokens {
		switch {
		case isWord(token):
			token = "w"
		case isBlank(token):
			token = " "
		}
		b.WriteString(token)
	}
	return b.String()
}
