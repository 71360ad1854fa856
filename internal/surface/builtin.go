package surface

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var placeholder = regexp.MustCompile(`%[sdv]|\{\d*\}`)

// builtinCall does what the languages' own functions do to texts and lists.
func (m *machine) builtinCall(c call) *value {
	switch {
	case c.on.kind == text:
		return textCall(c)
	case c.is("append") && c.pkg == builtin:
		return listOf(m.bounded(slices.Concat(c.arg(0).items, c.items[min(1, len(c.items)):]))...)
	case c.is("append", "push", "extend") && c.on.kind == object:
		added := c.items
		if c.is("extend") {
			added = c.arg(0).elements()
		}
		c.on.items = m.bounded(slices.Concat(c.on.items, added))
		return c.on
	case c.is("forEach", "map") && len(c.on.items) > 0:
		results := listOf()
		for _, item := range m.bounded(c.on.items) {
			results.items = append(results.items, best(m.invoke(c.arg(0), item)...))
		}
		return results
	case c.is("items") && c.on.kind == object:
		return listOf(entriesOf(c.on)...)
	case c.is("entries", "keys", "values") && c.on.name == "Object" && c.arg(0).kind == object:
		entries := entriesOf(c.arg(0))
		for i, entry := range entries {
			if side := slices.Index([]string{"keys", "values"}, c.name); side >= 0 {
				entries[i] = entry.items[side]
			}
		}
		return listOf(entries...)
	case c.is("getattr") && c.pkg == builtin:
		return c.arg(0).field(c.arg(1).spelled())
	case c.is("Sprintf") && c.arg(0).kind == text:
		return format(c.items[0].text, c.items[1:])
	case c.is("join", "Join") && slices.Contains([]string{"path", "os", "path/filepath"}, c.pkg):
		var parts []string
		for _, part := range c.items {
			parts = append(parts, part.spelled())
		}
		return textValue(path.Join(parts...))
	case c.is("getenv", "get") && c.pkg == "os" && len(c.items) == 2:
		return c.items[1]
	case c.is("require", "import", "import_module") && c.arg(0).kind == text && !strings.Contains(c.arg(0).text, Hole):
		return m.importOf(c.in.file, c.arg(0).text)
	case c.is("get") && len(c.on.keys) > 0 && len(c.on.bases) == 0:
		return m.element(c.at, c.on, c.arg(0))
	case c.is("startswith", "startsWith"):
		m.comparePrefix(c.at, c.on, c.arg(0))
	case c.is("HasPrefix"):
		m.comparePrefix(c.at, c.arg(0), c.arg(1))
	}
	return nil
}

func textCall(c call) *value {
	switch {
	case c.is("lower", "toLowerCase"):
		return textValue(strings.ToLower(c.on.text))
	case c.is("upper", "toUpperCase"):
		return textValue(strings.ToUpper(c.on.text))
	case c.is("format"):
		return format(c.on.text, c.items)
	default:
		return nil
	}
}

func format(template string, values []*value) *value {
	return textValue(placeholder.ReplaceAllStringFunc(template, func(string) string {
		if len(values) == 0 {
			return Hole
		}
		next := values[0]
		values = values[1:]
		return next.spelled()
	}))
}
