package surface

import (
	"cmp"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// A tree is hostile input, so all work is bounded. A file in which the steps run out is abandoned.
const (
	stepsForAny  = 300_000
	stepsPerNode = 10
	maxCallDepth = 60
)

// builtin is the package of a name that no file declares.
const builtin = "builtin"

// machine follows a tree's code.
type machine struct {
	tree    Tree
	files   []syntax.File
	modules modules

	functions []*value // one of each, in the order that they were met
	runs      map[*syntax.Node]*runs
	methods   map[string][]*value // Go's, by name
	instances map[*value]*value   // the latest of each class

	steps, depth int
	guess        *syntax.Node    // the function that is being run though nothing was seen to call it
	verbs        []string        // the methods that the branch which is being run is for
	mentioned    map[string]bool // every name, field and text of the code
	abandoned    map[string]bool
	others       []string // the frameworks that are imported, and cannot be read

	effects   int // how often a router or a command has been touched
	endpoints []*router
	commands  []*command
	nest      nestApp
	byHand    []*router
}

// scope holds variables.
type scope struct {
	vars   *value
	parent *scope
	file   *syntax.File
	result *[]*value // what the function has returned
}

func (s *scope) inner() *scope { return &scope{&value{}, s, s.file, s.result} }

func (s *scope) holder(name string) *scope {
	for ; s != nil; s = s.parent {
		if s.vars.own(name) != nil {
			return s
		}
	}
	return nil
}

func (s *scope) speaks(language source.Language) bool { return s.file.Language == language }

func (s *scope) place(n *syntax.Node) Place { return Place{s.file.Path, max(n.Line, 1)} }

// follow loads every module, and then runs each function that is still uncalled.
func follow(t Tree, files []syntax.File) *machine {
	m := &machine{
		tree: t, files: files, modules: indexModules(t, files), steps: stepsForAny, abandoned: map[string]bool{}, mentioned: map[string]bool{},
		runs: map[*syntax.Node]*runs{}, methods: map[string][]*value{}, instances: map[*value]*value{},
	}
	callees := map[string]bool{}
	var first, then []string // where imports go round in a ring, they work only from the module that makes the app
	for i, file := range files {
		key := m.modules.keyOf(&files[i])
		for n := range syntax.Walk(file.Body...) {
			if n.Kind == syntax.Name || n.Kind == syntax.Field || n.Kind == syntax.String {
				m.mentioned[n.Text] = true
			}
			if m.steps += stepsPerNode; n.Kind != syntax.Call {
				continue
			}
			if callees[n.Label()] = true; slices.Contains(apps, n.Label()) {
				first = append(first, key)
			}
		}
		then = append(then, key)
	}
	for _, key := range slices.Concat(first, then) {
		m.load(key)
	}
	// Callers go first, so that what they call is met with its arguments.
	lateness := func(f *value) int {
		switch {
		case f.node.Text == "main":
			return 0
		case !callees[f.node.Text]:
			return 1 + min(1, len(f.node.Params))
		default:
			return 3
		}
	}
	for len(m.functions) > 0 {
		batch := m.functions
		m.functions = nil
		slices.SortStableFunc(batch, func(a, b *value) int { return cmp.Compare(lateness(a), lateness(b)) })
		for _, f := range batch {
			m.runUncalled(f)
		}
	}
	m.findDjangoRoot()
	m.nextRoutes()
	m.djangoCommands()
	return m
}

func (m *machine) runUncalled(f *value) {
	if m.runs[f.node].count > 0 {
		return
	}
	m.guess = f.node
	if f.self != nil && f.self.kind == class {
		f = m.instanceOf(f.self).field(f.node.Text)
	}
	if f.kind == function {
		m.run(f, &arguments{})
	}
	m.runs[m.guess].called, m.guess = false, nil
}

// superseded reports whether something was found in a function that was run on a guess, and has since been called.
func (m *machine) superseded(guess *syntax.Node) bool { return guess != nil && m.runs[guess].called }

// orphaned reports whether a function that wants a router is one that nothing names, and that no framework would call.
func (m *machine) orphaned(f *syntax.Node) bool {
	return f != nil && f.Text != "" && len(f.Params) > 0 && len(f.Decorators) == 0 && !f.Exported && !m.mentioned[f.Text] && !slices.Contains([]string{"constructor", "__init__"}, f.Text)
}

// load gives a module, which is run the first time.
func (m *machine) load(key string) *value {
	module := m.modules.all[key]
	if module.vars == nil {
		module.vars = &value{kind: object, module: true}
		module.exports = &value{kind: object}
		module.exports.set("exports", module.vars)
		guess, depth := m.guess, m.depth
		m.guess, m.depth = nil, 0
		if path.Ext(key) == goPackage {
			m.loadPackage(module)
		} else {
			m.loadFile(module)
		}
		m.guess, m.depth = guess, depth
	}
	return module.exports.fields["exports"]
}

func (m *machine) loadFile(module *module) {
	around := &scope{vars: &value{}, file: module.files[0]}
	if around.speaks(source.JavaScript) {
		around.vars.set("module", module.exports)
		around.vars.set("exports", module.vars)
	}
	m.block(&scope{vars: module.vars, parent: around, file: around.file}, around.file.Body)
}

// loadPackage declares all before it evaluates any, since in Go their order is free.
func (m *machine) loadPackage(module *module) {
	var names []string
	var afterwards []func()
	module.vars.lazy = map[string]func(){}
	for _, file := range module.files {
		s := &scope{vars: &value{}, parent: &scope{vars: module.vars, file: file}, file: file}
		for _, n := range file.Body {
			switch imported := n.Value(); {
			case imported != nil && imported.Kind == syntax.Import:
				afterwards = slices.Insert(afterwards, 0, func() { m.eval(s, n) })
			case n.Kind == syntax.Func && n.Of != nil:
				afterwards = append(afterwards, func() { m.attach(s, n) })
			case n.Kind == syntax.Func && n.Text == "init":
				m.closure(s, n)
			default:
				names = append(names, n.Label())
				module.vars.lazy[n.Label()] = func() { module.vars.set(n.Label(), m.definition(s, n)) }
			}
		}
	}
	for _, step := range afterwards {
		step()
	}
	for _, name := range names {
		module.vars.own(name)
	}
}

// attach gives a Go type its method.
func (m *machine) attach(s *scope, n *syntax.Node) {
	method := m.closure(s, n)
	if receiver := m.eval(s, n.Of.Type); receiver.kind == class {
		method.self = receiver
		receiver.set(n.Text, method)
		m.methods[n.Text] = append(m.methods[n.Text], method)
	}
}
