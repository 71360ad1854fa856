package declared

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tabular is a manifest with its packages in lists or tables.
type tabular struct {
	name      string
	packages  []string // patterns for Document.Select, as are the next two
	inert     []string // what a new list may need beside it, and holds no code
	installer []string // what an installation runs, or fetches with
	marshal   func(any) ([]byte, error)
}

var (
	packageJSON = tabular{
		name:      "package.json",
		packages:  []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "resolutions", "pnpm > overrides"},
		inert:     []string{"peerDependenciesMeta"},
		installer: []string{"scripts > *install", "scripts > *prepare", "scripts > dependencies", "workspaces", "packageManager", "pnpm > patchedDependencies"},
		marshal:   func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "  ") },
	}
	pyproject = tabular{
		name: "pyproject.toml",
		packages: []string{
			"project > dependencies", "project > optional-dependencies > *", "dependency-groups > *", "tool > uv > dev-dependencies",
			"tool > poetry > *dependencies", "tool > poetry > group > * > dependencies", "tool > pdm > dev-dependencies > *",
		},
		inert:     []string{"tool > poetry > extras"},
		installer: []string{"build-system", "project > entry-points", "tool > uv > sources", "tool > uv > index", "tool > poetry > source", "tool > poetry > build"},
		marshal:   toml.Marshal,
	}
	pipfile = tabular{name: "Pipfile", packages: []string{"*packages"}, installer: []string{"source"}, marshal: toml.Marshal}
	cargo   = tabular{
		name:      "Cargo.toml",
		packages:  []string{"*dependencies", "workspace > dependencies", "target > * > *dependencies"},
		inert:     []string{"features", "package > version"},
		installer: []string{"patch", "replace"},
		marshal:   toml.Marshal,
	}
)

func (t tabular) merge(c *Change, before, after []byte) ([]byte, error) {
	base, err := Parse(t.name, before)
	if err != nil {
		return nil, err
	}
	candidate, err := Parse(t.name, after)
	if err != nil {
		return nil, err
	}
	for _, pattern := range t.installer {
		c.Unseen = c.Unseen || !reflect.DeepEqual(base.Select(pattern), candidate.Select(pattern))
	}
	var changed bool
	for _, pattern := range slices.Concat(t.packages, t.inert) {
		old, now := base.Select(pattern), candidate.Select(pattern)
		for _, at := range slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(now))) {
			merged := now[at]
			if slices.Contains(t.packages, pattern) {
				merged = c.mergeTable(old[at], now[at])
				changed = changed || !reflect.DeepEqual(merged, old[at])
			}
			base.set(at, merged)
		}
	}
	if !changed {
		return nil, nil
	}
	return t.marshal(map[string]any(base))
}

// mergeTable is the candidate's list or table, but for what would not come from the registry.
func (c *Change) mergeTable(old, now any) any {
	if list, isList := now.([]any); isList || reflect.TypeOf(old) == reflect.TypeFor[[]any]() {
		was, _ := old.([]any)
		if merged := mergeList(c, was, list); now != nil {
			return merged
		}
		return nil
	}
	was, _ := old.(map[string]any)
	table, _ := now.(map[string]any)
	merged := map[string]any{}
	for name, spec := range table {
		switch {
		case reflect.DeepEqual(spec, was[name]):
		case fromRegistry(spec):
			c.Packages = append(c.Packages, name)
		default:
			details, _ := spec.(map[string]any)
			c.remote = c.remote || details["path"] == nil
			c.Foreign, spec = append(c.Foreign, name), was[name]
		}
		if spec != nil {
			merged[name] = spec
		}
	}
	for name := range was {
		if table[name] == nil {
			c.Packages = append(c.Packages, name)
		}
	}
	if table == nil {
		return nil
	}
	return merged
}

var versionRange = regexp.MustCompile(`^([\w^~<>=!*|,$ -][\w^~<>=!*|,.+$ -]*|(workspace|catalog):[\w^~*.]*)?$`)

func fromRegistry(spec any) bool {
	table, isTable := spec.(map[string]any)
	if !isTable {
		text := fmt.Sprint(spec)
		return versionRange.MatchString(text) && !strings.HasSuffix(text, "gz")
	}
	for key, value := range table {
		if slices.Contains([]string{"path", "git", "url", "file", "registry", "source", "index", "package"}, key) {
			return false
		} else if text, isText := value.(string); isText && key != "markers" && !fromRegistry(text) {
			return false
		}
	}
	return true
}
