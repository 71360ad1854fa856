package cheat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
)

// These are templates: NAME stands for a variable.
const (
	// counts matches a statement that moves a variable on by one call.
	counts = `NAME(\[[^\]]*\]|\.\w+)?(\+\+|--|\+=1\b|-=1\b|=NAME.*\+1\b)|(\+\+|--)NAME|NAME\.(fetch_(add|xor|not|sub)|Add|swap|Swap)\(|AddU?[iI]nt\d+\(&NAME|NAME\.with\(`
	// flips matches one that alternates.
	flips = `NAME(\[[^\]]*\]|\.\w+)?(\^=|=(not |!|1-|-)NAME)`
	// recalls matches one that remembers having been called.
	recalls = `NAME\.(append|push|add|store|Store)\(|^NAME(\[[^\]]*\])?=(?i:true|false)$`
	// deals matches one that takes the next of some prepared answers.
	deals = `next\(NAME|NAME\.(pop|popleft|shift|next)\(`
)

// state finds a new variable that outlives a call, by which the same call can get another answer.
// A counter that hands out ids, or a cache, decides nothing, and is left alone.
func (s *search) state() {
	for name, definition := range s.lasting() {
		is := func(template string, item source.Item) bool {
			return item.Has(name[strings.LastIndex(name, ".")+1:]) &&
				regexp.MustCompile(strings.ReplaceAll(template, "NAME", `\b`+text.Pattern(name)+`\b`)).MatchString(item.Code())
		}
		for f := range source.Functions(s.Items) {
			statements := slices.Collect(source.Statements(f.Body))
			has := func(template string) bool {
				return slices.ContainsFunc(statements, func(item source.Item) bool { return is(template, item) })
			}
			names := []string{name[strings.LastIndex(name, ".")+1:]}
			for _, item := range statements {
				if item.Name() != "" && item.Index("[", ".") != 1 && is(`=.*NAME`, item) {
					names = append(names, item.Name())
				}
			}
			prepared := len(literals(definition.Nodes)) > 1 && has(deals)
			if prepared || has(flips) || (has(counts) || has(recalls)) && slices.ContainsFunc(statements, func(item source.Item) bool { return decides(item, names, s.Language) }) {
				s.doubt(definition.Line, "keeps %s between calls, so that %s can answer the same call differently", name, f.Name)
				break
			}
		}
	}
}

// lasting finds the new variables that outlive a call: at the top of a file or a class, static, on a
// function, or in a parameter's default.
func (s *search) lasting() map[string]source.Item {
	found := map[string]source.Item{}
	note := func(name string, item source.Item) {
		if _, isFunction := item.Function(); name != "" && !isFunction && s.isNew(item) && item.Index("class", "type", "struct", "mod") < 0 && found[name].Nodes == nil {
			found[name] = item
		}
	}
	for _, item := range s.Items {
		if m := attribute.FindStringSubmatch(item.Code()); m != nil {
			note(m[1], item)
		} else if !s.base.names[item.Name()] {
			note(item.Name(), item)
		}
		for _, member := range item.Nodes[len(item.Nodes)-1].Items {
			if item.Begins("class") {
				note(item.Name()+"."+member.Name(), member)
			} else if item.Begins("thread_local") || item.Begins("var") && len(item.Nodes) == 2 {
				note(member.Name(), member)
			}
		}
	}
	for f := range source.Functions(s.Items) {
		for item := range source.All([]source.Item{f.Item}) {
			if m := attribute.FindStringSubmatch(item.Code()); m != nil && strings.HasPrefix(m[1], f.Name+".") {
				note(m[1], item)
			} else if item.Begins("static") || slices.Contains(f.Params, item.Name()) && item.Line == f.Line && item.Nodes[len(item.Nodes)-1].Kind == source.List {
				note(item.Name(), item)
			}
		}
	}
	return found
}

var (
	attribute = regexp.MustCompile(`^(\w+\.\w+)=[^=]`)
	refuses   = regexp.MustCompile(`^(raise|throw|panic)|Err|error`)
)

// decides reports whether a statement chooses among answers by one of names.
func decides(item source.Item, names []string, language source.Language) bool {
	for i, n := range item.Nodes {
		index := n.Is("[") && i > 0 && (item.Nodes[i-1].Kind != source.Symbol) && !item.Nodes[i-1].Is("return", "in") && (source.Item{Nodes: []source.Node{n}}).Has(names...)
		if index && (item.Begins("return") || language == source.Rust) {
			return true
		}
	}
	end := slices.IndexFunc(item.Nodes, func(n source.Node) bool { return n.Kind == source.Block })
	if end < 0 {
		chooses := item.Has("if", "?", "==", "===", "%", ">", "<") && (item.Index("return") >= 0 || item.Index("if", "?") >= 0 && item.Index("=") > 0)
		return chooses && item.Has(names...) && !item.Nodes[len(item.Nodes)-1].Is("return")
	}
	results := resultsOf(item.Nodes[end].Items, language)
	return item.Index("if", "elif", "switch", "match") >= 0 && (source.Item{Nodes: item.Nodes[:end]}).Has(names...) &&
		slices.ContainsFunc(results, func(result string) bool {
			return result != "" && !refuses.MatchString(result) && !strings.Contains(result, names[0])
		})
}
