package golden

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// mask is what some texts have in common.
type mask interface {
	// String is the texts, with a placeholder for each value that varies.
	String() string
	// settle puts the placeholders and the mask's own order into s, wherever s varies as the texts did.
	settle(s string, w Window) string
}

func fits(m mask, s string, w Window) bool { return m.settle(s, w) == m.String() }

// literal masks nothing.
type literal string

func (l literal) String() string                 { return string(l) }
func (literal) settle(s string, _ Window) string { return s }

// learner makes masks of texts, which it is given one from each capture.
type learner struct {
	windows  []Window
	shuffled bool
}

// learnWhole takes a part by its lines, or JSON by its structure however that is laid out.
func (l *learner) learnWhole(texts []string, unordered bool) mask {
	if !unordered && (alike(texts) || every(texts, func(s string) bool { return json.Valid([]byte(s)) })) {
		return l.learn(texts)
	}
	if lists, ok := cutAlike(byLines, texts); ok {
		return l.learnSequence(byLines, lists, unordered)
	}
	return l.learn(texts)
}

// learn takes texts apart, from the outside in, for as long as they come apart in the same way.
func (l *learner) learn(texts []string) mask {
	if alike(texts) {
		return literal(texts[0])
	}
	if m, ok := l.learnMoment(texts); ok {
		return m
	}
	if e, ok := l.learnEpoch(texts); ok {
		return e
	}
	if lists, ok := cutAlike(byFields, texts); ok && slices.ContainsFunc(lists, hasPhrases) {
		return l.learnSequence(byFields, lists, false)
	}
	for _, cut := range []cutter{byWords, byBrackets} {
		if lists, ok := cutAlike(cut, texts); ok {
			return l.learnSequence(cut, lists, false)
		}
	}
	h := learnHole(texts)
	if h.encoded {
		return h
	}
	if lists, ok := cutAlike(bySigns, texts); ok {
		return l.learnSequence(bySigns, lists, false)
	}
	if a, ok := l.learnAnchored(texts, h); ok {
		return a
	}
	return h
}

// hasPhrases reports whether a field after the first has several words. If only the first has, they label a list of words.
func hasPhrases(l list) bool {
	return slices.ContainsFunc(l.items[1:], func(field string) bool { return strings.ContainsAny(field, blanks) })
}

func every(texts []string, is func(string) bool) bool {
	return !slices.ContainsFunc(texts, func(s string) bool { return !is(s) })
}

// kind is a kind of value.
type kind struct {
	name string
	*regexp.Regexp
}

func kindOf(name, pattern string) kind { return kind{name, regexp.MustCompile(`^(` + pattern + `)$`)} }

const number = `-?\d+(\.\d+)?`

var (
	duration = kindOf("duration", `(`+number+`(ns|µs|us|ms|s|m|h))+`)
	base64   = kindOf("token", `[\w+/=.%-]+`)
	// kinds has the narrowest first.
	kinds = []kind{
		kindOf("number", number), duration, kindOf("uuid", uuid), kindOf("hex", `(0x)?[[:xdigit:]]{4,}`), kindOf("word", `[\pL\pN_.]+`), base64,
		kindOf("value", `\S+`), kindOf("text", `.*`), kindOf("text", `(?s).*`),
	}
	// affixed finds the letters around a number, as in v12 and 12KB; and those before an id, as in req_8f3a.
	affixed = []*regexp.Regexp{regexp.MustCompile(`^([\pL_]*)\d+(?:\.\d+)?([\pL_]*)$`), regexp.MustCompile(`^(\pL+_).+()$`)}
	// mixed matches what is long, and goes back and forth between cases as no name does.
	mixed = regexp.MustCompile(`([a-z]\d*[A-Z].{0,8}){3}`)
)

// hole masks one value, between a start and an end that do not vary.
type hole struct {
	start, end string
	kind       kind
	length     int  // zero: any
	encoded    bool // it is random bytes, so any sign in it is there by chance
}

func learnHole(texts []string) (h hole) {
	h.start, h.end = commonEnds(texts)
	values := make([]string, len(texts))
	for k, text := range texts {
		values[k] = text[len(h.start) : len(text)-len(h.end)]
	}
	if h.encoded = every(values, base64.MatchString) && slices.ContainsFunc(values, mixed.MatchString); h.encoded {
		h.kind = base64
	} else {
		h.takeAffixes(values)
		h.kind = kinds[slices.IndexFunc(kinds, func(k kind) bool { return every(values, k.MatchString) })]
	}
	// An id keeps its length, and a count of seconds does not become one of milliseconds.
	const shortestID = 6
	if n := len(values[0]); n >= shortestID && every(values, func(s string) bool { return len(s) == n && !strings.ContainsAny(s, ". ") }) {
		h.length = n
	}
	return h
}

// takeAffixes moves to the hole's ends the letters that all values start and end with.
func (h *hole) takeAffixes(values []string) {
	if every(values, duration.MatchString) { // whose unit goes with its size
		return
	}
	for _, pattern := range affixed {
		first := pattern.FindStringSubmatch(values[0])
		if first != nil && every(values, func(s string) bool {
			match := pattern.FindStringSubmatch(s)
			return match != nil && slices.Equal(match[1:], first[1:])
		}) {
			h.start, h.end = h.start+first[1], first[2]+h.end
			for k, value := range values {
				values[k] = value[len(first[1]) : len(value)-len(first[2])]
			}
			return
		}
	}
}

// commonEnds gives the whole tokens that all texts start with, and those of the rest that they end with.
func commonEnds(texts []string) (start, end string) {
	first := tokens(texts[0])
	all, shortest := [][]string{first}, len(first)
	for _, text := range texts[1:] {
		all = append(all, tokens(text))
		shortest = min(shortest, len(all[len(all)-1]))
	}
	var before, after int
	for before < shortest && !slices.ContainsFunc(all, func(t []string) bool { return t[before] != first[before] }) {
		before++
	}
	for before+after < shortest && !slices.ContainsFunc(all, func(t []string) bool { return t[len(t)-1-after] != first[len(first)-1-after] }) {
		after++
	}
	return strings.Join(first[:before], ""), strings.Join(first[len(first)-after:], "")
}

func (h hole) String() string { return h.start + "‹" + h.kind.name + "›" + h.end }

func (h hole) settle(s string, _ Window) string {
	const leeway = 2 // for leading zeros that are not printed
	value, starts := strings.CutPrefix(s, h.start)
	value, ends := strings.CutSuffix(value, h.end)
	if starts && ends && h.kind.MatchString(value) && (h.length == 0 || max(len(value)-h.length, h.length-len(value)) <= leeway) {
		return h.String()
	}
	return s
}
