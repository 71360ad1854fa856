package witness

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
)

//go:embed hooks/cargo/witness.rs.txt
var rustHelper string

var (
	// rustWitness is rustHelper on one line.
	rustWitness = strings.Join(strings.Fields(regexp.MustCompile(`(?m)^\s*//.*`).ReplaceAllString(rustHelper, "")), " ")

	rustAssertions = []string{"assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne", "matches", "panic", "unreachable"}
	// Any other attribute may be a macro that renames a test, or runs its body in another process.
	inertAttributes = []string{"allow", "cfg", "cfg_attr", "deny", "doc", "expect", "ignore", "inline", "serial", "should_panic", "skip", "test", "warn"}
)

// instrumentRust puts a witness at the top of each test function that no macro encloses. It returns
// nil for a file that has none.
func (p *Probe) instrumentRust(source tree.File) []byte {
	tokens := lexRust(string(source.Content))
	for i, token := range tokens {
		defined := tokens.are(i-2, "macro_rules", "!") || tokens.are(i-1, "as")
		if name := strings.TrimPrefix(token.text, "r#"); defined && slices.Contains(rustAssertions, name) {
			p.rustMacros = append(p.rustMacros, name+"! in "+source.Path)
		}
	}

	var edits []edit
	var attributes []rustTokens // of the item at hand
	for i := 0; i < len(tokens); i++ {
		switch {
		case tokens.are(i, "#", "["):
			end := tokens.closing(i + 1)
			attributes, i = append(attributes, tokens[i+2:end]), end
		case tokens.are(i, "mod") && tokens.are(i+2, "{"):
			attributes, i = nil, i+2
		case tokens.are(i, "fn") && tokens.are(i+2, "(", ")"):
			if e, ok := witnessRust(tokens[i+1:], attributes); ok {
				edits = append(edits, e)
			}
			attributes = nil
		case tokens.are(i, "{"):
			attributes, i = nil, tokens.closing(i)
		case tokens.are(i, "("), tokens.are(i, "["):
			i = tokens.closing(i)
		case tokens.are(i, ";"):
			attributes = nil
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return apply(source.Content, edits)
}

// witnessRust takes the tokens from a function's name on.
func witnessRust(fn rustTokens, attributes []rustTokens) (_ edit, isTest bool) {
	panics := false
	for _, attribute := range attributes {
		name := attribute.lastOfPath()
		if !slices.Contains(inertAttributes, name) || name == "cfg_attr" && attribute.index("should_panic") >= 0 {
			return edit{}, false
		}
		isTest, panics = isTest || name == "test", panics || name == "should_panic"
	}
	at := fn.index("{")
	for at >= 0 && fn.are(at+1, "#", "!", "[") { // inner attributes must stay first
		at = fn.closing(at + 3)
	}
	if !isTest || at < 0 || at == len(fn) {
		return edit{}, false
	}
	text := strings.NewReplacer("$NAME", fn[0].text, "$PANICS", strconv.FormatBool(panics)).Replace(rustWitness)
	return edit{fn[at].end, fn[at].end, " " + text}, true
}
