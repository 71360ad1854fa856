package source

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Function is one with a name.
type Function struct {
	Item
	Name   string
	Params []string // less the receiver
	Self   string   // the receiver's name; empty: it has none
	Body   []Item
}

var keywords = []string{"if", "elif", "for", "while", "switch", "match", "catch", "with", "return", "function", "func", "class", "await", "in", "async"}

// Function reads the item as a function, a method or a named closure, if it is one.
func (i Item) Function() (f Function, ok bool) {
	last := i.Nodes[len(i.Nodes)-1]
	if at := i.Index("=>"); at > 2 && at < len(i.Nodes)-1 && !last.Is("{") && i.Nodes[at-2].Is("=", ":", "async") { // f = (a) => a + 1
		result := Item{Nodes: append([]Node{{Text: "return"}}, i.Nodes[at+1:]...), Line: i.Line, Start: i.Start, End: i.End}
		last = Node{Kind: Block, Text: "{", Items: []Item{result}}
	}
	// Braces round one expression with a comma in it read as a list.
	if !last.Is("{") || i.Begins("if", "elif", "else", "for", "while", "switch", "match", "with", "try", "except", "case", "return") ||
		i.Index("class", "struct", "impl", "enum", "trait", "interface") >= 0 && i.Index("fn", "func") < 0 {
		return f, false
	}
	f = Function{Item: i, Body: last.Items}
	nodes := i.Nodes[max(0, i.Index("def", "fn")):]
	if nodes[0].Is("func") && len(nodes) > 4 && nodes[1].Is("(") && len(nodes[1].Items) > 0 {
		f.Self, nodes = nodes[1].Items[0].Nodes[0].Text, nodes[2:]
	}
	at := slices.IndexFunc(nodes, func(n Node) bool { return n.Is("(") })
	for j, n := range nodes[:max(at, 0)] {
		if n.Kind == Word && !n.Is(keywords...) && (f.Name == "" || !slices.ContainsFunc(nodes[:j], func(n Node) bool { return n.Is("<", "=", ":") })) {
			f.Name = n.Text
		}
	}
	if f.Name == "" {
		return f, false
	}
	for _, param := range nodes[at].Items {
		switch j := slices.IndexFunc(param.Nodes, func(n Node) bool { return n.Kind == Word && !n.Is("mut") }); {
		case j < 0:
		case param.Nodes[j].Is("self", "cls"):
			f.Self = param.Nodes[j].Text
		default:
			f.Params = append(f.Params, param.Nodes[j].Text)
		}
	}
	return f, true
}

// Functions yields those under items, at any depth, with the methods of object literals.
func Functions(items []Item) iter.Seq[Function] {
	return func(yield func(Function) bool) {
		for item := range All(items) {
			if f, ok := item.Function(); ok && !yield(f) {
				return
			}
		}
	}
}

// All yields every item under items: statements and elements alike.
func All(items []Item) iter.Seq[Item] {
	return func(yield func(Item) bool) { all(items, yield) }
}

func all(items []Item, yield func(Item) bool) bool {
	for _, item := range items {
		if !yield(item) {
			return false
		}
		for _, n := range item.Nodes {
			if !all(n.Items, yield) {
				return false
			}
		}
	}
	return true
}

// Name is what the item defines or assigns, or the title of a JavaScript test. It may have none.
func (i Item) Name() string {
	if at := i.Index("class", "mod", "struct", "type", "macro_rules"); at >= 0 && i.Nodes[len(i.Nodes)-1].Is("{") {
		return firstWord(i.Nodes[at+1:])
	}
	if f, ok := i.Function(); ok {
		return f.Name
	}
	if at := i.Index("=", ":=", "+=", "-=", "*="); at > 0 {
		return firstWord(i.Nodes[:at])
	}
	if last := i.Nodes[len(i.Nodes)-1]; i.Begins("test", "it", "describe", "suite") && len(last.Items) > 0 && last.Items[0].Nodes[0].Kind == String {
		return last.Items[0].Nodes[0].Text
	}
	if i.Begins("var", "let") {
		return firstWord(i.Nodes)
	}
	return ""
}

func firstWord(nodes []Node) string {
	for _, n := range nodes {
		if n.Kind == Word && !n.Is("export", "pub", "const", "let", "var", "static", "mut", "ref") {
			return n.Text
		}
	}
	return ""
}

var (
	required  = regexp.MustCompile(`^(const|let|var)\b[^=]*=require\(""\)[\w.]*$`)
	goVersion = regexp.MustCompile(`[/.]v\d+$`)
)

// Imports gives the names that the item imports, each with where it comes from; nil if it is no import.
func (i Item) Imports(language Language) map[string]string {
	names := map[string]string{}
	words := slices.DeleteFunc(slices.Collect(Leaves(i.Nodes)), func(n Node) bool { return n.Is(",") })
	switch {
	case language == Go && i.Begins("import"):
		for j, n := range words {
			if n.Kind == String {
				name := strings.TrimPrefix(path.Base(goVersion.ReplaceAllString(n.Text, "")), "go-")
				if words[j-1].Kind != String && j > 1 {
					name = words[j-1].Text
				}
				names[name] = n.Text
			}
		}
	case language == JavaScript && (i.Begins("import") && i.Index("(") < 0 || i.Begins("const", "let", "var") && required.MatchString(i.Code())):
		at := slices.IndexFunc(words, func(n Node) bool { return n.Kind == String })
		for j, n := range words[:max(at, 0)] {
			if from := strings.TrimPrefix(words[at].Text, "node:"); n.Kind == Word && !n.Is("import", "from", "as", "type", "const", "let", "var", "require") && !words[j+1].Is("as", ":") {
				names[n.Text] = from + original(words, j)
			}
		}
	case language == Python && i.Begins("import", "from"), language == Rust && i.Begins("use"):
		from := Item{Nodes: i.Nodes[:max(0, i.Index("import"))]}.String()
		if language == Rust && len(words) > 1 {
			from = words[1].Text
		}
		for j := max(0, i.Index("import")) + 1; j < len(words); j++ {
			if n := words[j]; (n.Kind == Word || n.Is("*")) && !n.Is("as") && (j+1 == len(words) || !words[j+1].Is("as", "::")) {
				names[n.Text] = from + original(words, j)
			}
		}
	default:
		return nil
	}
	return names
}

// original is the name that words[at] is an alias of, if it is one.
func original(words []Node, at int) string {
	if at >= 2 && words[at-1].Is("as", ":") && !words[at-2].Is("*") {
		return " " + words[at-2].Text
	}
	return ""
}
