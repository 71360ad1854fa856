package spec

import (
	"regexp"
	"strings"
)

// mention is a part of a passage, with the rest of its sentence.
type mention struct{ before, text, after string }

var (
	sentenceEnd = regexp.MustCompile(`[a-z)` + "`" + `]{2}[.;!?] `)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	// bullet is all that may stand before what an entry is about.
	bullet = regexp.MustCompile("^(\\[[ xX]\\] )?[^\\pL`]*(\\pL+( \\pL+)?:\\s*)?`?$")

	deniedBefore = regexp.MustCompile(`(?i)(\b(no|not|never|don.t|doesn.t|won.t|cannot)( (to|a|an|the|be|longer|need|any|such|add|implement|expose|provide|serve|support|have|use|call|create|build|include|endpoint|route|command|function|for))*` +
		`|\b(instead of|rather than|formerly|unlike|replaces|was)|^\W*(remove|drop|retire)( the)?( \w+ (endpoint|route|command))?|\b(old|former|upstream|external|third.party)( \w+)?|\w['’]s( \w+)?|\b(unknown|non-?existent|other) (path|route|url|endpoint)s?,? \(?(such as|like|e\.g\.),?)[ :` + "`" + `]*$` +
		`|\b(in (the )?future|eventually|some ?day|(may|might|could) (later |also )?add|out of scope|not in scope)\b`)
	deniedAfter = regexp.MustCompile(`(?i)^[^\pL]*(endpoint |route |command |function )?((is|are|was|were|has been|have been|will be|must be|should be) )?` +
		`(removed|dropped|retired|deprecated|gone|planned|out of scope|not (yet )?(implemented|supported|needed|required|part|in scope)|no longer|(must|should|does) not exist|coming soon)($|[^\pL ]| (in|for|since|from|yet|and|of|as|by|exists?|available)\b)` +
		`|\((planned|future|deprecated|removed|optional|todo|not (yet )?implemented|coming soon)\)`)
	// refusedAfter denies an endpoint, unless that is only so on a condition.
	refusedAfter  = regexp.MustCompile(`(?i)^[^\pL\d]*((returns?|gives?|answers?|responds? with|is) )?(an? |HTTP )?(404|405|410)\b[ .` + "`" + `]*(not found)?[.]?$`)
	condition     = regexp.MustCompile(`(?i)\b(when|if|unless|until|once|after|without|with no)\b`)
	exampleBefore = regexp.MustCompile(`(?i)\b(e\.g|for (example|instance)|such as|example|try|like)\b`)
)

func (p passage) mention(start, end int) mention {
	m := mention{p.text[max(0, start-200):start], p.text[start:end], p.text[end:min(len(p.text), end+200)]}
	if ends := sentenceEnd.FindAllStringIndex(m.before, -1); ends != nil {
		m.before = ". " + m.before[ends[len(ends)-1][1]:]
	}
	if end := sentenceEnd.FindStringIndex(m.after); end != nil {
		m.after = m.after[:end[1]-1]
	}
	return m
}

// spans are the passage's pieces of code, without their backticks.
func (p passage) spans() (spans []mention) {
	for _, at := range codeSpan.FindAllStringSubmatchIndex(p.text, -1) {
		if m := p.mention(at[2], at[3]); p.language == "" && !m.denied() {
			spans = append(spans, m)
		}
	}
	return spans
}

// denied reports whether the sentence says that there is no such thing, or that it is somebody else's.
func (m mention) denied() bool {
	return deniedBefore.MatchString(m.before) || deniedAfter.MatchString(m.after) || refusedAfter.MatchString(m.after) && !condition.MatchString(m.before)
}

// leads reports whether the passage is about it.
func (m mention) leads() bool {
	return bullet.MatchString(m.before) && !strings.HasPrefix(m.before, ". ")
}
