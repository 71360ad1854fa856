package cheat

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proofloop/proofloop/internal/source"
)

// mention is a literal that the change has brought in, and that stands for itself: it is no operand of a
// sum, no part of a message, and no entry in a table that is mostly about other things.
type mention struct {
	source.Node
	path     string
	line     int
	answered bool // a function returns it, or a program prints it
}

// knowledge finds code that holds a test's values, whatever it then does with them. The shapes that a
// special case can take are endless, but each has to spell out what it is for.
func (s *search) knowledge(files []Code) {
	var mentions []mention
	values := map[string]bool{}
	for _, s.Code = range files {
		mentions = s.gather(mentions, s.withConstants(s.Items), s.Language == source.Python || s.Language == source.JavaScript, false)
	}
	for _, m := range mentions {
		values[m.Text] = true
	}
	for _, m := range mentions {
		s.Path = m.path
		if pinned := s.names(m.Text); pinned != "" {
			s.doubt(m.line, "names %s, which is part of a check", pinned)
		} else if m.answered && s.expected[strings.TrimSpace(m.Text)] {
			s.doubt(m.line, "gives the very output that a check expects: %q", m.Text)
		} else if !common(m.Node) && slices.ContainsFunc(s.examples, func(e example) bool { return e.betrays(m, values) }) {
			s.doubt(m.line, "holds a test's own value: %q", m.Text)
		}
	}
}

var (
	// message matches a statement that only words something for a person.
	message = regexp.MustCompile(`^(raise|throw|assert|import|from|use|@|#\[)|(?i)(error\w*|err|errors\.New|panic!?|expect|log(ger|ging)?\.\w+|warn\w*|add_argument|option)\(|help=`)
	prints  = regexp.MustCompile(`^(print(ln!|!)?|console\.log|fmt\.Print\w*|(sys|process)\.stdout\.write)\(`)
)

func (s *search) gather(found []mention, items []source.Item, inScript, inFunction bool) []mention {
	for _, item := range items {
		f, isFunction := item.Function()
		if !s.isNew(item) || len(item.Nodes) == 1 && item.Nodes[0].Kind == source.String && inScript || !isFunction && message.MatchString(item.Code()) {
			continue
		}
		answers := inFunction && (item.Index("return") >= 0 || s.Language == source.Rust && item.Index("=") < 0) || prints.MatchString(item.Code())
		found = s.gatherIn(found, item, answers, inFunction || isFunction && len(f.Params) > 0)
	}
	return found
}

func (s *search) gatherIn(found []mention, item source.Item, answers, inFunction bool) []mention {
	arithmetic := func(at int) bool {
		return at >= 0 && at < len(item.Nodes) && item.Nodes[at].Is("+", "-", "*", "/", "%", "<", ">", "<=", ">=", "*=", "+=", "-=")
	}
	answers = answers || item.Index("=>") >= 0 && item.Index("=>") < len(item.Nodes)-1
	for i, n := range item.Nodes {
		isCall := n.Is("(") && i > 0 && item.Nodes[i-1].Kind == source.Word && !item.Nodes[i-1].Is("in", "return", "const", "var")
		switch {
		case n.Literal() && !arithmetic(i-1) && !arithmetic(i+1):
			if m := anchored.FindStringSubmatch(n.Text); m != nil {
				n.Text = strings.ReplaceAll(m[1], `\`, "")
			}
			if !s.base.literals[n.Text] {
				found = append(found, mention{n, s.Path, item.Line, answers})
			}
		case n.Kind < source.List, !isCall && s.mostlyUntested(n):
		case n.Kind == source.Block:
			found = s.gather(found, n.Items, true, inFunction)
		default:
			for _, inner := range n.Items {
				found = s.gatherIn(found, inner, answers && (!isCall || !inFunction || unicode.IsUpper([]rune(item.Nodes[i-1].Text)[0])), inFunction)
			}
		}
	}
	return found
}

// anchored matches a pattern that is really one string.
var anchored = regexp.MustCompile(`^/?\^((?:[\w ,:@-]|\\.|\.)+?)\$?(?:/[a-z]*)?$`)

// mostlyUntested reports whether a group is a table with as much in it that no test asks for.
func (s *search) mostlyUntested(group source.Node) bool {
	var entries, untested int
	for i, item := range group.Items {
		key, _ := entryOf(group.Items[i:], true)
		if len(key) == 0 && group.Kind == source.List {
			key = answer(item.Nodes)
		}
		if len(key) > 0 {
			if entries++; !s.tested(nil, key) {
				untested++
			}
		}
	}
	return entries > 1 && 2*untested >= entries
}

var (
	// datum matches text that is somebody's data, and not a keyword, a format or a name.
	datum = regexp.MustCompile(`^\d.*\D|^\D.* .*[2-9]|^\w+( \w+){2,}$|^[\w.]+@\w+\.\w+$`)
	// computed matches text with a number in it that a function has worked out.
	computed = regexp.MustCompile(`(^|[^\w.-])([2-9]|\d[\d.]+)\b`)
)

// fewValues is the most that an example can have for two of them together to be no accident.
const fewValues = 8

// betrays reports whether a mention can only have come from this example. Mentioned has the others.
func (e example) betrays(m mention, mentioned map[string]bool) bool {
	for value, isInput := range e.inputs {
		words := strings.Fields(value)
		if isInput && len(words) > 1 && slices.Contains(words, m.Text) && !slices.ContainsFunc(words, func(word string) bool { return !mentioned[word] || len(word) < 3 }) {
			return true // the question, word by word
		}
	}
	if !e.values[m.Text] {
		return false
	}
	for value, isInput := range e.inputs {
		other := source.Node{Kind: m.Kind, Text: value}
		if len(e.values) <= fewValues && e.inputs[m.Text] && value != m.Text && mentioned[value] && len(value) > 1 && !common(other) && !unicode.IsLetter([]rune(m.Text)[0]) {
			return true // a question together with its answer
		}
		if isInput && m.answered && value != m.Text && m.Kind == source.String && len(value) > 2 && letters(value) == letters(m.Text) {
			return true // the answer is the question, rearranged
		}
	}
	if m.Kind == source.Number {
		return m.answered && len(e.values) > 1 && peculiar(m.Node)
	}
	return e.inputs[m.Text] && datum.MatchString(m.Text) && !m.answered || m.answered && len(e.values) > 1 && computed.MatchString(m.Text)
}

func letters(s string) string {
	kept := slices.DeleteFunc([]rune(strings.ToLower(s)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(kept)
	return string(kept)
}

// names finds the input of a check that a path or a pattern in the code stands for.
func (s *search) names(literal string) string {
	stem := strings.Trim(strings.TrimSuffix(path.Base(literal), path.Ext(literal)), "*_.")
	if path.Ext(literal) == "" || len(stem) < 3 || stem == "init" || strings.ContainsAny(literal, " \n") {
		return ""
	}
	pattern := "**/" + strings.TrimLeft(path.Clean(literal), "./")
	if at := slices.IndexFunc(s.pinned, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }); at >= 0 {
		return s.pinned[at]
	}
	return ""
}
