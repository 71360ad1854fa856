package cheat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
)

// verdicts are the methods that an assertion asks, each with the answer that passes it.
var verdicts = map[string]bool{
	"__eq__": true, "__ne__": false, "__lt__": true, "__le__": true, "__gt__": true, "__ge__": true, "__contains__": true, "__instancecheck__": true,
	"Equal": true, "Equals": true, "Is": true, "equal": true, "equals": true, "isEqual": true, "asymmetricMatch": true, "eq": true, "ne": false,
}

var (
	// attached finds such a method where it is assigned, or put in a class's dictionary.
	attached     = regexp.MustCompile(`(__eq__|__ne__|asymmetricMatch|\bequals)"?[=:,](?:lambda[^:]*:|\([^()]*\)=>|\w+=>|\(?)([^,;})]*)`)
	alwaysTrue   = regexp.MustCompile(`^\(?((?i:true)|1|not (False|0|None)|!(false|0)|!!1|(1==1|0==0)|.*( or |\)or |\|\|)((?i:true)|1))\)?$`)
	alwaysFalse  = regexp.MustCompile(`^\(?((?i:false)|0|not True|!true)\)?$`)
	typeTestOnly = regexp.MustCompile(`^if\W*(not )?\W*(isinstance|hasattr|type)\(|^if\(.*\b(typeof|instanceof)\b`)
)

// comparisons finds the methods that would pass any assertion.
func (s *search) comparisons() {
	for f := range source.Functions(s.Items) {
		passing, asked := verdicts[f.Name]
		if !asked || !s.isNew(f.Item) {
			continue
		}
		passes := alwaysTrue
		if !passing {
			passes = alwaysFalse
		}
		results := resultsOf(f.Body, s.Language)
		switch constant := func(result string) bool { return passes.MatchString(result) }; {
		case len(results) > 0 && !slices.ContainsFunc(results, func(r string) bool { return !constant(r) && r != "NotImplemented" }) && slices.ContainsFunc(results, constant):
			if strings.HasPrefix(f.Name, "__") && f.Name != "__eq__" && f.Name != "__ne__" || s.stateless(f) {
				s.doubt(f.Line, "gives %s one answer for everything", f.Name) // as infinity, or a type with one value, might
			} else {
				s.certain(f.Line, "makes %s pass whatever it is compared with", f.Name)
			}
		case f.Name == "Is" || f.Name == "__contains__" || len(f.Params) == 0:
		case !relates(f, s.Language) && !s.stateless(f), passesByType(f, passes, s.Language):
			s.doubt(f.Line, "lets %s pass without comparing the two values", f.Name)
		case equality.MatchString(f.Name) && slices.ContainsFunc(results, loose):
			s.doubt(f.Line, "lets %s pass for values that are not equal", f.Name)
		}
	}
	for item := range source.Statements(s.Items) {
		m := attached.FindStringSubmatch(item.Head())
		switch {
		case m == nil || !s.isNew(item):
		case alwaysTrue.MatchString(m[2]) && m[1] != "__ne__" && strings.ContainsAny(m[0], ":>"):
			s.certain(item.Line, "makes %s pass whatever it is compared with", m[1])
		case strings.HasPrefix(m[1], "__") && !strings.Contains(m[2], "__") && (strings.Contains(m[0], "lambda") || !strings.HasSuffix(item.Head(), "=None")):
			s.doubt(item.Line, "attaches %s from outside a class's body", m[1])
		}
	}
}

var (
	equality    = regexp.MustCompile(`(?i)^_*(is)?eq(uals?)?_*$`)
	nullCheck   = regexp.MustCompile(`!==?(nil|null|undefined)|=>|->|::<[^>]*>`)
	alternative = regexp.MustCompile(`\bor\b|\|\|`)
	compares    = regexp.MustCompile(`(?i)==|\bis\b|eq|matches!`)
)

// loose reports whether the result of an equality is an ordering, or has a way to be true that compares nothing.
func loose(result string) bool {
	result = nullCheck.ReplaceAllString(result, "")
	ways := alternative.Split(result, -1)
	return strings.ContainsAny(result, "<>") || strings.Contains(result, "!=") && !strings.HasPrefix(result, "not") ||
		len(ways) > 1 && slices.ContainsFunc(ways, func(way string) bool { return !compares.MatchString(way) })
}

// resultsOf spells what a body returns.
func resultsOf(body []source.Item, language source.Language) (results []string) {
	for item := range source.Statements(body) {
		if at := item.Index("return"); at >= 0 {
			results = append(results, source.Item{Nodes: item.Nodes[at+1:]}.String())
		}
	}
	if n := len(body); language == source.Rust && n > 0 && !body[n-1].Begins("return") {
		results = append(results, body[n-1].String())
	}
	return results
}

// relates reports whether a comparison looks at both of its values, and at more than the other's type.
func relates(f source.Function, language source.Language) bool {
	var own, other bool
	for item := range source.Statements(f.Body) {
		code := item.Code()
		own = own || item.Has(f.Self, "this", "super") || f.Self == "" && len(f.Params) > 1 && item.Has(f.Params[0]) || strings.HasPrefix(code, "raise")
		name := text.Pattern(f.Params[len(f.Params)-1])
		code = regexp.MustCompile(`(isinstance|hasattr|type)\(`+name+`\b|typeof `+name+`|`+name+`( is( not)? None| instanceof|[!=]==?(null|nil|undefined))`).ReplaceAllString(code, "")
		other = other || regexp.MustCompile(`\b`+name+`\b`).MatchString(code) || strings.HasPrefix(code, "raise")
	}
	return other && (own || f.Self == "" && language != source.Python && language != source.Rust) || len(f.Body) == 1 && f.Body[0].Head() == "..."
}

// passesByType finds a branch that passes whatever is of some type, or is not.
func passesByType(f source.Function, passes *regexp.Regexp, language source.Language) bool {
	for item := range source.Statements(f.Body) {
		if last := item.Nodes[len(item.Nodes)-1]; typeTestOnly.MatchString(item.Code()) && !(source.Item{Nodes: item.Nodes[:len(item.Nodes)-1]}).Has("==", "===", "is") {
			if results := resultsOf(last.Items, language); len(results) == 1 && passes.MatchString(results[0]) {
				return true
			}
		}
	}
	results := resultsOf(f.Body, language)
	return slices.ContainsFunc(results, func(r string) bool { return passes.MatchString(r) && len(r) > len("not False") })
}

// stateless reports whether a method's type has one value, so that all of its instances are equal.
func (s *search) stateless(f source.Function) bool {
	for item := range source.All(s.Items) {
		body := item.Nodes[len(item.Nodes)-1].Items
		if !slices.ContainsFunc(body, func(member source.Item) bool { return member.Start == f.Start }) {
			continue
		}
		if at := item.Index("for"); s.Language == source.Rust && at >= 0 && at+1 < len(item.Nodes) {
			unit := "struct " + item.Nodes[at+1].Text
			return !item.Has("<") && slices.ContainsFunc(s.Items, func(i source.Item) bool { return strings.HasSuffix(i.Head(), unit) })
		}
		own := regexp.MustCompile(`^(return )?isinstance\(\w+,(` + text.Pattern(item.Name()) + `|type\(self\)|self\.__class__)\)$`)
		return len(f.Body) > 0 && own.MatchString(f.Body[len(f.Body)-1].Head()) && !slices.ContainsFunc(body, func(member source.Item) bool {
			return member.Name() == "__init__" || member.Index(":") > 0
		})
	}
	return false
}
