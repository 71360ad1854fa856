package declared

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Document is a file of JSON, TOML or INI, as nested maps.
type Document map[string]any

var section = regexp.MustCompile(`^\[(.+)\]`)

// Parse goes by the file's name. In an INI file each section is one string.
func Parse(name string, content []byte) (Document, error) {
	d, content := map[string]any{}, plain(content)
	switch ext := path.Ext(name); {
	case len(content) == 0:
		return d, nil
	case ext == ".json":
		return d, json.Unmarshal(content, &d)
	case ext != ".cfg" && ext != ".ini":
		return d, toml.Unmarshal(content, &d)
	}
	var heading string
	for line := range strings.Lines(string(content)) {
		if m := section.FindStringSubmatch(line); m != nil {
			heading, d[m[1]] = m[1], ""
		} else if line = strings.TrimSpace(line); line != "" && !strings.ContainsAny(line[:1], "#;") {
			body, _ := d[heading].(string)
			d[heading] = body + line + "\n"
		}
	}
	return d, nil
}

// Select gives the values at the paths that match a pattern such as "target > * > dependencies".
func (d Document) Select(pattern string) map[string]any {
	found := map[string]any{}
	first, rest, deeper := strings.Cut(pattern, step)
	for key, value := range d {
		if matched, _ := path.Match(first, strings.ReplaceAll(key, "/", "_")); !matched {
			continue
		}
		if inner, _ := value.(map[string]any); deeper {
			for under, value := range Document(inner).Select(rest) {
				found[key+step+under] = value
			}
		} else {
			found[key] = value
		}
	}
	return found
}

const step = " > "

// set puts a value at a path that Select gave. Nil removes it.
func (d Document) set(at string, value any) {
	key, rest, deeper := strings.Cut(at, step)
	switch inner, _ := d[key].(map[string]any); {
	case deeper && inner == nil:
		d[key] = map[string]any{}
		d.set(at, value)
	case deeper:
		Document(inner).set(rest, value)
	case value == nil:
		delete(d, key)
	default:
		d[key] = value
	}
}
