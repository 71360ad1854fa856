package golden

import (
	"slices"
	"strings"
	"unicode"
)

// anchored masks texts that do not come apart alike, on each side of a word that they all have once. Without it, all
// that lies between two things that vary would be masked with them.
type anchored struct {
	before mask
	word   string
	after  mask
}

// learnAnchored looks for a word in what the hole would mask, and takes the middle one.
func (l *learner) learnAnchored(texts []string, h hole) (a anchored, ok bool) {
	all := make([][]string, len(texts))
	for k, text := range texts {
		all[k] = tokens(text)
	}
	even, times := equallyOften(all), map[string]int{}
	for _, token := range all[0] {
		times[token]++
	}
	words := slices.DeleteFunc(tokens(texts[0][len(h.start):len(texts[0])-len(h.end)]), func(token string) bool {
		return !even[token] || times[token] != 1 || !isWord(token) || !strings.ContainsFunc(token, unicode.IsLetter)
	})
	if len(words) == 0 {
		return a, false
	}
	a.word = words[len(words)/2]
	before, after := make([]string, len(texts)), make([]string, len(texts))
	for k, text := range texts {
		before[k], after[k], _ = a.cut(text)
	}
	a.before, a.after = l.learn(before), l.learn(after)
	return a, true
}

func (a anchored) cut(s string) (before, after string, found bool) {
	at := 0
	for _, token := range tokens(s) {
		if token == a.word {
			return s[:at], s[at+len(token):], true
		}
		at += len(token)
	}
	return s, "", false
}

func (a anchored) String() string { return a.before.String() + a.word + a.after.String() }

func (a anchored) settle(s string, w Window) string {
	before, after, found := a.cut(s)
	if !found {
		return s
	}
	return a.before.settle(before, w) + a.word + a.after.settle(after, w)
}
