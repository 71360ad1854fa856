package surface

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/syntax"
)

// Hole stands for a part of a text that only running the code would give.
const Hole = "…"

// maxChain bounds a search through bases, or through what a value came from.
const maxChain = 20

type kind int

const (
	unknown kind = iota // a library's, or a parameter's
	text
	object // a list, a map, an instance or a module
	function
	class
)

// value is what is known of what an expression gives.
type value struct {
	kind kind
	text string

	items  []*value
	keys   []string // of fields, in the order that they were set
	fields map[string]*value
	lazy   map[string]func() // sets a field, when it is first asked for
	bases  []*value          // of a class; of an instance, its class; of a module, those that it takes all of
	module bool

	node  *syntax.Node // of a function or a class
	scope *scope
	self  *value   // a method's receiver, or until it has one, its class
	marks []*value // its decorators

	// An unknown value is known by how it came about: pkg's name, taken from something, and called or not.
	pkg, name string
	from      *value
	args      *arguments
	typed     bool              // it is only declared to be a name
	guessed   map[string]*value // the fields that were asked for, and never set

	router    *router
	command   *command
	decorates func(*value) // what calling it does to a function
}

func textValue(s string) *value { return &value{kind: text, text: s[:min(len(s), 1000)]} }

func listOf(items ...*value) *value { return &value{kind: object, items: items} }

func (v *value) set(name string, to *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	if v.fields[name] == nil {
		v.keys = append(v.keys, name)
	}
	v.fields[name] = to
}

// lineage is the value and its bases, nearest first.
func (v *value) lineage() []*value {
	all := []*value{v}
	for i := 0; i < len(all) && len(all) < 10*maxChain; i++ {
		for _, base := range all[i].bases {
			if !slices.Contains(all, base) {
				all = append(all, base)
			}
		}
	}
	return all
}

// own gives a field that the code has set, or nil.
func (v *value) own(name string) *value {
	for _, holder := range v.lineage() {
		if force := holder.lazy[name]; force != nil {
			delete(holder.lazy, name)
			force()
		}
		if found := holder.fields[name]; found != nil {
			return found
		}
	}
	return nil
}

// field gives the same value each time for one that was never set, so that it can become a router.
func (v *value) field(name string) *value {
	found := v.own(name)
	switch {
	case found != nil && found.kind == function && !v.module && v.kind != unknown:
		bound := *found
		bound.self = v
		return &bound
	case found != nil:
		return found
	case name == "default", name == "urls" && isRouter(v):
		return v
	case v.guessed == nil:
		v.guessed = map[string]*value{}
	}
	if v.guessed[name] == nil {
		v.guessed[name] = &value{pkg: v.outside().pkg, name: name, from: v}
	}
	return v.guessed[name]
}

// outside is the library's class that the value derives from, or else the value.
func (v *value) outside() *value {
	for _, base := range v.lineage() {
		if base.pkg != "" {
			return base
		}
	}
	return v
}

// spelled is the value as a part of a text.
func (v *value) spelled() string {
	if v.kind == text {
		return v.text
	}
	return Hole
}

// elements are those of a list, or else the value itself.
func (v *value) elements() []*value {
	if v.kind == object && len(v.items) > 0 {
		return v.items
	}
	return []*value{v}
}

// texts are those in a list, or the one that the value is.
func (v *value) texts() (texts []string) {
	for _, element := range v.elements() {
		if element.kind == text {
			texts = append(texts, element.text)
		}
	}
	return texts
}

// comesFrom reports whether an unknown value was taken or computed from something with one of these names.
func (v *value) comesFrom(names ...string) bool {
	for i := 0; v != nil && v.kind == unknown && i < maxChain; i, v = i+1, v.from {
		if slices.Contains(names, v.name) {
			return true
		}
	}
	return false
}

// unwrap finds a wanted value in lists, and in what libraries were given: the router in cors(router).
func (v *value) unwrap(wanted func(*value) bool) (found []*value) {
	for i, open := 0, []*value{v}; i < len(open) && i < 50*maxChain; i++ {
		switch next := open[i]; {
		case wanted(next):
			found = append(found, next)
		case next.kind == unknown && next.args != nil:
			if open = append(open, next.args.items...); next.from != nil {
				open = append(open, next.from)
			}
		default:
			open = append(open, next.items...)
		}
	}
	return found
}

func isFunction(v *value) bool { return v.kind == function }

// mark gives the arguments of the decorator that has one of these names, or nil.
func (v *value) mark(names ...string) *arguments {
	for _, mark := range v.marks {
		if slices.Contains(names, mark.name) && mark.args != nil {
			return mark.args
		} else if slices.Contains(names, mark.name) {
			return &arguments{}
		}
	}
	return nil
}

func isText(v *value, prefix string) bool { return v.kind == text && strings.HasPrefix(v.text, prefix) }

// best is the value that says most, of those that an expression may have.
func best(values ...*value) *value {
	rank := func(v *value) int {
		switch {
		case isRouter(v), v.command != nil:
			return 3
		case v.kind == text && v.text != "", v.kind > text:
			return 2
		case v.pkg == builtin && v.args == nil: // nil, None
			return 0
		default:
			return 1
		}
	}
	return slices.MaxFunc(append(slices.Clip(values), &value{pkg: builtin}), func(a, b *value) int { return rank(a) - rank(b) })
}
