package surface

import (
	"iter"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// Symbol is a name that is declared at the top of a file, or in a type.
type Symbol struct {
	Name string
	// Owners are what it can be reached through: its module or package, or its type and each that derives from that.
	Owners []string
	Place
	Member bool
	// Data means that it is a member, and no method with a body.
	Data bool
	// Private means that its module of JavaScript exports other names, and not this one.
	Private bool
	// Open means that it is a type with members from a library, which cannot be seen.
	Open bool
}

func (m *machine) symbols() (all []Symbol) {
	for i := range m.files {
		file := &m.files[i]
		module := m.modules.all[m.modules.keyOf(file)]
		owners := []string{path.Base(stem(file.Path)), path.Base(path.Dir(file.Path))}
		public := publicNames(*file)
		for n := range declarations(file.Body) {
			at := Place{file.Path, n.Line}
			if n.Kind == syntax.Func && n.Of != nil || n.Kind == syntax.Assign && n.Of.Kind == syntax.Field { // a method, or exports.name
				owner := n.Of.Type.Label() + n.Of.Of.Label()
				if n.Kind == syntax.Func {
					owner = n.Of.Type.Label()
				}
				all = append(all, Symbol{Name: n.Label(), Owners: append([]string{owner}, owners...), Place: at, Member: owner != "exports"})
			}
			name := n.Label()
			v := module.vars.own(name)
			if name == "exports" && n.Kind == syntax.Assign {
				v = module.exports.own(name)
			} else if v == nil || n.Kind == syntax.Assign && n.Of.Kind != syntax.Name || n.Kind == syntax.Func && n.Of != nil {
				continue
			}
			if imported := n.Value(); imported != nil && isImport(imported) && v.kind == unknown {
				continue
			}
			open := v.kind == class && (v.outside() != v || file.Language == source.Go && embeds(n)) || v.kind == unknown
			all = append(all, Symbol{Name: name, Owners: owners, Place: at, Private: len(public) > 0 && !public[name], Open: open})
			all = append(all, membersOf(v, n, append([]string{name}, owners...), at)...)
		}
	}
	return all
}

// declarations yields the statements at the top of a file, and in its branches.
func declarations(body []*syntax.Node) iter.Seq[*syntax.Node] {
	return func(yield func(*syntax.Node) bool) {
		for open := slices.Clone(body); len(open) > 0; open = open[1:] {
			if n := open[0]; n.Kind == syntax.If {
				open = append(open, n.Args...)
			} else if n.Kind == syntax.Func || n.Kind == syntax.Class || n.Kind == syntax.Assign {
				if !yield(n) {
					return
				}
			}
		}
	}
}

func isImport(n *syntax.Node) bool {
	return n.Kind == syntax.Import || n.Kind == syntax.Field && n.Of.Kind == syntax.Import
}

func embeds(class *syntax.Node) bool {
	return slices.ContainsFunc(class.Args, func(member *syntax.Node) bool { return member.Label() == member.Type.Label() })
}

// membersOf lists those of a class, with what it inherits and what its methods assign, or of an object.
func membersOf(v *value, declared *syntax.Node, owners []string, at Place) (members []Symbol) {
	if value := declared.Value(); value != nil && isImport(value) || v.module {
		return nil
	}
	add := func(name string) {
		member := Symbol{Name: name, Owners: owners, Place: at, Member: true, Data: v.kind == class}
		if method := v.own(name); method != nil && method.kind == function {
			member.Place, member.Data = method.scope.place(method.node), false
		}
		members = append(members, member)
	}
	for _, base := range v.lineage() {
		for _, name := range base.keys {
			add(name)
		}
		if base.kind != class {
			continue
		}
		for _, member := range base.node.Args {
			add(member.Label())
		}
		for n := range syntax.Walk(base.node.Args...) {
			if n.Kind == syntax.Assign && n.Of.Kind == syntax.Field && (n.Of.Of.Label() == "self" || n.Of.Of.Label() == "this") {
				add(n.Label())
			}
		}
	}
	return members
}

// exportsOf gives the line of each name that a file exports with the keyword.
func exportsOf(file syntax.File) map[string]int {
	lines := map[string]int{}
	for _, n := range file.Body {
		if !n.Exported {
			continue
		}
		lines[n.Label()] = n.Line
		if n.Kind == syntax.Assign {
			for _, part := range n.Of.Args { // of a pattern
				lines[part.Label()] = n.Line
			}
		}
	}
	return lines
}

// publicNames are those that a module of JavaScript exports, or puts in what it exports.
func publicNames(file syntax.File) map[string]bool {
	public := map[string]bool{}
	for _, n := range file.Body {
		commonJS := n.Kind == syntax.Assign && n.Of.Kind == syntax.Field && (n.Label() == "exports" || n.Of.Of.Label() == "exports")
		if !n.Exported && !commonJS {
			continue
		}
		public[n.Label()] = true
		if value := n.Value(); value != nil {
			for _, part := range append([]*syntax.Node{value}, value.Args...) {
				public[part.Label()] = true
			}
		}
	}
	return public
}
