package spec

import (
	"regexp"
	"slices"
	"strings"
)

var (
	symbolsSection = regexp.MustCompile(`(?i)\b(api|functions?|methods?|class(es)?|types?|interfaces?|library|exports?|symbols?|signatures?)\b`)
	namesSection   = regexp.MustCompile(`(?i)^\W*((public|exported) )?(functions?|class(es)?|exports|symbols?|api)\W*$`)
	asks           = regexp.MustCompile(`(?i)\b(expos|export|provid|implement|defin|offer)(e|es|s|ed|ing)?\b|^\W*add\b|\b(must|shall|should) (have|be|exist)\b`)
	public         = regexp.MustCompile(`(?i)\b(export|expos|public)|^\W*api( reference)?\W*$`)
	signature      = regexp.MustCompile(`\)( *(->|=>|:).*)?$`)
	toTheReader    = regexp.MustCompile(`(?i)\b(you|your|can|may|use|using|call|calls|calling)\b`)
	kindBefore     = regexp.MustCompile("(?i)\\b(function|method|class|struct|type|interface|constant)s?( (called|named))?[ :]*`$")
	ofKind         = regexp.MustCompile("(?i)\\bof (the )?(type|class)[ :]*`$") // which describes something else
	kindAfter      = regexp.MustCompile("(?i)^` (function|method|class|struct|constant)\\b")

	// declaration is a name with what a language puts before it: a keyword, or a receiver of Go's.
	declaration = regexp.MustCompile(`^(?:export )?(?:default )?(?:async )?(?:def|func|function|class|type|interface) +(?:\(\w* ?\*?(\w+)[^)]*\) *)?([A-Za-z]\w*)`)
	reference   = regexp.MustCompile(`^(?:new )?(?:[\w.]*?(\w+)(?:\.|#|::)|\.)?([A-Za-z]\w*)(\(.*\).*)?$`)
	typeName    = regexp.MustCompile(`^[A-Z][a-z]`)
	fromImport  = regexp.MustCompile(`^(?:>>> )?from ([\w.]+) import ([\w, ]+)$`)

	// notOurs are the names that the languages have themselves.
	notOurs = regexp.MustCompile(`^(print|len|str|int|float|bool|list|dict|set|range|open|super|require|fetch|next|callback|cb|fn|done|main|init|string|number|boolean|object|error|None|True|False|null|nil|true|false|` +
		verb + `|Decimal|Date|Promise|Error|Exception|(Value|Type|Key|Index|Range|Runtime)Error|console|JSON|Math|Object|Array|process|os|sys|fmt|json|time|http|io|errors|context|re|req|res)$`)
)

func symbolsIn(p passage) (claims []Claim) {
	add := func(owner, name string, listed bool) {
		if !notOurs.MatchString(owner) && (owner != "" || !notOurs.MatchString(name)) {
			claims = append(claims, Claim{
				Kind: Symbol, Words: slices.DeleteFunc([]string{owner, name}, func(s string) bool { return s == "" }),
				Line: p.line, Listed: listed, Public: p.in(public) || public.MatchString(p.text),
			})
		}
	}
	section := p.section()
	defines := symbolsSection.MatchString(section) && !exampleBefore.MatchString(section) && !strings.Contains(strings.ToLower(section), "usage")
	if p.language != "" {
		if m := fromImport.FindStringSubmatch(p.text); m != nil {
			for name := range strings.SplitSeq(m[2], ",") {
				if fields := strings.Fields(name); len(fields) > 0 {
					add(m[1], fields[0], false)
				}
			}
		} else if m := declaration.FindStringSubmatch(p.text); m != nil && defines && len(section) < 30 && !p.indented && p.language != "graphql" {
			add(m[1], m[2], true)
		}
		return claims
	}
	if r := reference.FindStringSubmatch(p.text); r != nil && p.heading && signature.MatchString(r[3]) && p.in(symbolsSection) {
		add(r[1], r[2], true)
	}
	for _, m := range p.spans() {
		entry, asked := p.entry && m.leads(), asks.MatchString(m.before) && !toTheReader.MatchString(m.before)
		if d := declaration.FindStringSubmatch(m.text); d != nil && (entry || asked) {
			add(d[1], d[2], true)
		} else if r := reference.FindStringSubmatch(m.text); r != nil && !ofKind.MatchString(m.before) {
			called, kind := r[3] != "", kindBefore.MatchString(m.before) || kindAfter.MatchString(m.after)
			bare := namesSection.MatchString(section) && (!strings.EqualFold(section, "api") || typeName.MatchString(m.text))
			described := called && (kindBefore.MatchString(m.before) && !toTheReader.MatchString(m.before) || kind && p.entry || m.leads() && defines)
			if described || entry && bare || (entry || asked) && (called || kind) {
				add(r[1], r[2], true)
			}
		}
	}
	return claims
}
