package harbor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func (f *folder) toml(name string) (table, bool) {
	content, ok := f.text(name)
	if !ok {
		return table{}, false
	}
	var values map[string]any
	if err := toml.Unmarshal([]byte(content), &values); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		f.report(name, line, "this is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
		return table{}, false
	}
	return table{document: &document{f, name, func(path string) int { return tomlLine(content, path) }}, values: values}, true
}

// tomlLine finds the first key or header at or under a path. It does not look into inline tables.
func tomlLine(content, path string) int {
	var parser unstable.Parser
	parser.Reset([]byte(content))
	section, lengths := "", map[string]int{}
	for parser.NextExpression() {
		node, at := parser.Expression(), ""
		if node.Kind == unstable.KeyValue {
			at = section
		}
		var offset uint32
		for keys := node.Key(); keys.Next(); {
			at, offset = join(at, string(keys.Node().Data)), keys.Node().Raw.Offset
			if node.Kind == unstable.ArrayTable && keys.IsLast() {
				lengths[at]++
			}
			if n := lengths[at]; n > 0 {
				at = fmt.Sprintf("%s[%d]", at, n-1)
			}
		}
		if node.Kind != unstable.KeyValue {
			section = at
		}
		if rest, ok := strings.CutPrefix(at, path); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return 1 + strings.Count(content[:offset], "\n")
		}
	}
	return 0
}
