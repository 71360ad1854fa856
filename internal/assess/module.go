package assess

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/proofloop/proofloop/internal/source"
)

// module is what an import names: a package of Go, and in any other language a file.
type module struct {
	path    string
	files   []*file
	lines   int
	logic   bool
	imports map[*module]bool // true: as it loads
	users   int              // the modules that import it
	cycle   []*module        // those that import each other, with it among them
	tests   Tests            // empty: unknown
	changes *int
}

func (m *module) importsRead() bool { return m.files[0].code.Language != "" }

func (f *file) module() string {
	if f.code.Language == source.Go {
		return path.Dir(f.path)
	}
	return f.path
}

// modulesOf gives the modules of the product in order of path, tied to each other and to their tests.
func modulesOf(files []*file) []*module {
	byPath := map[string]*module{}
	for _, f := range productOf(files) {
		m := cmp.Or(byPath[f.module()], &module{path: f.module(), imports: map[*module]bool{}})
		m.files, m.lines, m.logic = append(m.files, f), m.lines+f.lines, m.logic || f.code.Logic
		byPath[m.path] = m
	}
	modules := slices.SortedFunc(maps.Values(byPath), func(a, b *module) int { return strings.Compare(a.path, b.path) })
	for _, m := range modules {
		for _, f := range m.files {
			for _, link := range f.links {
				if to := byPath[link.To]; to != nil && to != m {
					m.imports[to] = m.imports[to] || !link.Late
				}
			}
		}
		for to := range m.imports {
			to.users++
		}
	}
	findCycles(modules)
	findTests(files, modules)
	return modules
}

// productOf picks the product's files. Scripts are among them if the rest is small or smaller,
// examples if there is nothing else, and either if the product imports it.
func productOf(files []*file) (picked []*file) {
	const small = 1000 // lines
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.role > support || f.lines == 0 || isManifest(f.path) })
	lines, last := map[role]int{}, product
	for _, f := range files {
		lines[f.role] += f.lines
	}
	if lines[product]+lines[tooling] == 0 {
		last = support
	} else if lines[product] < max(lines[tooling], small) {
		last = tooling
	}
	rest := map[string][]*file{}
	for _, f := range files {
		if f.role <= last {
			picked = append(picked, f)
		} else {
			rest[f.module()] = append(rest[f.module()], f)
		}
	}
	for _, f := range picked {
		delete(rest, f.module()) // a generator that lies in a package of Go is no part of it
	}
	for i := 0; i < len(picked); i++ {
		for _, link := range picked[i].links {
			if !link.Late {
				picked = append(picked, rest[link.To]...)
				delete(rest, link.To)
			}
		}
	}
	return picked
}

// findCycles goes by the imports that run on loading, since a late one is how a cycle is broken.
func findCycles(modules []*module) {
	graph, nodes := simple.NewDirectedGraph(), map[*module]simple.Node{}
	for i, m := range modules {
		nodes[m] = simple.Node(i)
	}
	for _, m := range modules {
		for to, onLoad := range m.imports {
			if onLoad {
				graph.SetEdge(simple.Edge{F: nodes[m], T: nodes[to]})
			}
		}
	}
	for _, component := range topo.TarjanSCC(graph) {
		if len(component) == 1 {
			continue
		}
		cycle := make([]*module, len(component))
		for i, node := range component {
			cycle[i] = modules[node.ID()]
			cycle[i].cycle = cycle
		}
		slices.SortFunc(cycle, func(a, b *module) int { return strings.Compare(a.path, b.path) })
	}
}

func linesOf(modules []*module) (lines int) {
	for _, m := range modules {
		lines += m.lines
	}
	return lines
}

func pathsOf(modules []*module) []string {
	paths := make([]string, len(modules))
	for i, m := range modules {
		paths[i] = m.path
	}
	return paths
}

func those(modules []*module, keep func(*module) bool) []*module {
	return slices.DeleteFunc(slices.Clone(modules), func(m *module) bool { return !keep(m) })
}
