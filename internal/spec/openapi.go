package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/proofloop/proofloop/internal/surface"
)

// maxReferences bounds a chain of $refs and merges, which may be a ring.
const maxReferences = 10

// node is one of YAML's, and so of JSON's. The zero node has nothing in it. The contract's parser would take quadratic
// time on a mapping as long as a spec's.
type node struct{ *yaml.Node }

type entry struct {
	key   string
	line  int
	value node
}

func resolved(n *yaml.Node) node {
	if n.Kind == yaml.AliasNode {
		return node{n.Alias}
	}
	return node{n}
}

// entries are a mapping's, with those of the mappings that it merges.
func (n node) entries() (all []entry) {
	for i, open := 0, []node{n}; i < len(open) && i < maxReferences; i++ {
		for at := 0; open[i].Node != nil && open[i].Kind == yaml.MappingNode && at+1 < len(open[i].Content); at += 2 {
			if key, value := open[i].Content[at], resolved(open[i].Content[at+1]); key.Value == "<<" {
				open = append(append(open, value), value.items()...)
			} else {
				all = append(all, entry{key.Value, key.Line, value})
			}
		}
	}
	return all
}

func (n node) items() (items []node) {
	if n.Node != nil && n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			items = append(items, resolved(item))
		}
	}
	return items
}

func (n node) get(keys ...string) node {
	for _, key := range keys {
		entries := n.entries()
		at := slices.IndexFunc(entries, func(e entry) bool { return e.key == key })
		if at < 0 {
			return node{}
		}
		n = entries[at].value
	}
	return n
}

func (n node) text() string {
	if n.Node == nil {
		return ""
	}
	return n.Value
}

// notYAML is what JSON may have in a string, and YAML may not.
var notYAML = regexp.MustCompile(`\\\\|\\/|\\u[dD][89a-fA-F][0-9a-fA-F]{2}|[\x7f-\x9f\t]`)

func parseOpenAPI(text string) (s Spec, err error) {
	if json.Valid([]byte(text)) {
		text = notYAML.ReplaceAllStringFunc(text, func(written string) string {
			return cmp.Or(map[string]string{`\\`: `\\`, `\/`: "/"}[written], " ")
		})
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return s, fmt.Errorf("it is neither YAML nor JSON: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	var root node
	if len(document.Content) > 0 {
		root = node{document.Content[0]}
	}
	if root.get("openapi").Node == nil && root.get("swagger").Node == nil {
		return s, errors.New(`it is not OpenAPI: it has no key "openapi" or "swagger"`)
	}
	paths := root.get("paths")
	if paths.get("$ref").Node != nil || paths.text() != "" || len(paths.items()) > 0 {
		return s, fmt.Errorf("line %d: paths must map each path to its operations; bundle a spec that is in several files", paths.Line)
	}
	s.addServers(root)
	for _, path := range paths.entries() {
		if strings.HasPrefix(path.key, "x-") {
			continue
		} else if !strings.HasPrefix(path.key, "/") {
			return s, fmt.Errorf("line %d: the path %q must start with a slash", path.line, path.key)
		}
		if err := s.addPath(root, path); err != nil {
			return s, err
		}
		if len(s.Claims) > 2*MaxClaims {
			break
		}
	}
	return s, nil
}

func (s *Spec) addPath(root node, path entry) error {
	written, _, _ := strings.Cut(strings.ReplaceAll(path.key, "#", "?"), "?")
	item := path.value
	for range maxReferences {
		s.addServers(item)
		for _, operation := range item.entries() {
			if method := strings.ToUpper(operation.key); slices.Contains(surface.Verbs, method) {
				s.addServers(operation.value)
				s.Claims = append(s.Claims, Claim{Kind: Endpoint, Words: []string{method, surface.Normal(written)}, Line: operation.line, Listed: true})
			}
		}
		reference := item.get("$ref").text()
		pointer, local := strings.CutPrefix(reference, "#/")
		if reference == "" {
			return nil
		} else if !local { // its methods are in another file
			s.Claims = append(s.Claims, Claim{Kind: Endpoint, Words: []string{"", surface.Normal(written)}, Line: path.line, Listed: true})
			return nil
		}
		item = root
		for key := range strings.SplitSeq(pointer, "/") {
			key, _ = url.PathUnescape(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
			item = item.get(key)
		}
		if item.Node == nil {
			break
		}
	}
	return fmt.Errorf("line %d: the $ref of %q leads to no operations", path.line, path.key)
}

var origin = regexp.MustCompile(`^([^/]*:)?//[^/]*|^[^/]+`)

// addServers takes the base paths of OpenAPI 3 and of Swagger 2.
func (s *Spec) addServers(holder node) {
	s.addBase(holder.get("basePath").text())
	servers := holder.get("servers").items()
	for _, server := range servers[:min(len(servers), maxBases)] {
		address := server.get("url").text()
		for _, variable := range server.get("variables").entries() {
			if len(address) < maxLine {
				address = strings.ReplaceAll(address, "{"+variable.key+"}", variable.value.get("default").text())
			}
		}
		s.addBase(origin.ReplaceAllString(address, ""))
	}
}

const maxBases = 20

func (s *Spec) addBase(written string) {
	if base := surface.Normal(written[:min(len(written), maxLine)]); base != "/" && !slices.Contains(s.Bases, base) && len(s.Bases) < maxBases {
		s.Bases = append(s.Bases, base)
	}
}
