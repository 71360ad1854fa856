package assess

import (
	"cmp"
	"slices"
)

// The signs of debt, as JSON names them.
const (
	SignChurn    = "churn"
	SignCoupling = "coupling"
	SignUntested = "untested"
	SignDead     = "dead_dependencies"
)

// Debt has each sign that could be read.
type Debt struct {
	Churn    *Churn    `json:"churn"`
	Coupling *Coupling `json:"coupling"`
	Untested *Untested `json:"untested"`
	Dead     *Dead     `json:"dead_dependencies"`
}

// Count is a module's part in a sign.
type Count struct {
	Module string `json:"module"`
	Count  int    `json:"count"`
}

// Churn is where the latest commits fell.
type Churn struct {
	Commits  int     `json:"commits"`
	Changed  int     `json:"modules_changed"`
	HotSpots []Count `json:"hot_spots"` // by the commits that changed them
}

// Coupling is the graph of the modules whose imports can be read.
type Coupling struct {
	Modules       int        `json:"modules"`
	Lines         int        `json:"lines"`
	Imports       int        `json:"imports"`
	Hubs          []Count    `json:"hubs"`   // by the modules that import them
	Cycles        [][]string `json:"cycles"` // each is modules that all lead to each other; largest first
	LinesInCycles int        `json:"lines_in_cycles"`
}

// Untested is the modules that no test leads to, of those whose imports can be read.
type Untested struct {
	Modules int     `json:"modules"`
	Lines   int     `json:"lines"`
	OfLines int     `json:"of_lines"`
	Largest []Count `json:"largest"` // by their lines
}

const (
	// sweep is the number of files from which a commit is taken for a reformatting, which says nothing of any one.
	sweep = 100

	noGraph = "too little is in Go, Python, JavaScript or TypeScript, whose imports can be read"
)

// churn also gives each module its changes. Like the other signs, it is nil with a reason, or has none.
func churn(in Inventory, modules []*module) (*Churn, string) {
	if in.noHistory != nil {
		return nil, in.noHistory.Error()
	}
	owners := map[string]*module{}
	for _, m := range modules {
		m.changes = new(0)
		for _, f := range m.files {
			owners[f.path] = m
		}
	}
	for _, names := range in.edits {
		counted := map[*module]bool{}
		for _, name := range names {
			if m := owners[name]; m != nil && !counted[m] && len(names) < sweep {
				counted[m] = true
				*m.changes++
			}
		}
	}
	changed := those(modules, func(m *module) bool { return *m.changes > 0 })
	return &Churn{len(in.edits), len(changed), most(changed, 2, func(m *module) int { return *m.changes })}, ""
}

// graphed gives the modules whose imports are read, unless they are so few that their figures would mislead.
func graphed(modules []*module) []*module {
	if read := those(modules, (*module).importsRead); 10*linesOf(read) >= linesOf(modules) {
		return read
	}
	return nil
}

func coupling(modules []*module) (*Coupling, string) {
	if modules = graphed(modules); len(modules) == 0 {
		return nil, noGraph
	}
	c := &Coupling{Modules: len(modules), Lines: linesOf(modules), Hubs: most(modules, 2, func(m *module) int { return m.users }), Cycles: [][]string{}}
	listed := map[*module]bool{}
	for _, m := range modules {
		if c.Imports += len(m.imports); m.cycle == nil {
			continue
		}
		if c.LinesInCycles += m.lines; !listed[m.cycle[0]] {
			c.Cycles, listed[m.cycle[0]] = append(c.Cycles, pathsOf(m.cycle)), true
		}
	}
	slices.SortStableFunc(c.Cycles, func(a, b []string) int { return len(b) - len(a) })
	return c, ""
}

func untested(modules []*module) (*Untested, string) {
	if modules = graphed(modules); len(modules) == 0 {
		return nil, noGraph
	}
	bare := those(modules, func(m *module) bool { return m.tests == None })
	return &Untested{len(bare), linesOf(bare), linesOf(modules), most(bare, 1, func(m *module) int { return m.lines })}, ""
}

// most gives the ten modules with the highest counts, of those that have at least so many.
func most(modules []*module, least int, count func(*module) int) []Count {
	counts := []Count{}
	for _, m := range modules {
		if n := count(m); n >= least {
			counts = append(counts, Count{m.path, n})
		}
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Count, a.Count) })
	return counts[:min(len(counts), 10)]
}
