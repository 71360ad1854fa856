package invariant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/syntax"
)

// exposure is how sure it is that a value is a plain password, or a record with one in it.
type exposure int

const (
	safe    exposure = iota
	handed           // by a caller, which may have hashed it
	entered          // it is straight from a request
)

var (
	request = regexp.MustCompile(`^(self\.)?(req|request|r|c|ctx|flask|body|form|payload)(\.|$)`)
	// keeps are the calls that give back what they were given, if in other clothes.
	keeps = regexp.MustCompile(`^(str|string|String|toString|strip|trim|TrimSpace|lower|encode|decode|from|btoa|b64encode|EncodeToString|get_secret_value|dumps|stringify|Marshal|dict)$`)
	reads = regexp.MustCompile(`^(get|Get|pop|FormValue|PostFormValue|PostForm|Param|Query|param)$`)

	writes = regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n)*((insert|replace)(\s+\w+){0,2}\s+into|update\s+\S+\s+set)\s`)
	// saves puts its argument, or its receiver, in a store, if the receiver is named like one.
	saves     = regexp.MustCompile(`(?i)^(create|insert|save|upsert|update|add|put|set|store|append|push|hset|hmset|dump|write|commit)(_?(one|many|or_create|file|file_?sync|item|s))?$`)
	addsTo    = regexp.MustCompile(`^(update|add|set|append|push)$`)
	storeName = regexp.MustCompile(`(?i)` + people + `|password|(\b|_)(db|tx|database|store|storage|redis|fs|json|pickle|prisma|knex)\b|repo|collection|db\.session|^session\.(add|commit)`)
	notAStore = regexp.MustCompile(`(?i)client|api\b|service|axios|http|auth\b|form\b|url|smtp`)
)

// tracer follows passwords through one function.
type tracer struct {
	habits
	outer      *tracer // of the function that it is in
	handler    bool    // it answers a request
	hashesHere bool
	// storesHanded means that it stores a password as its caller gave it, which is then for that caller to hash.
	storesHanded bool
	known        map[string]exposure // by the spelling of a variable or a field
	opened       map[string]string   // the names of files, by their variables
	statements   map[string]bool     // the file's variables that hold SQL which writes
}

// trace gives the lines on which a function stores a plain password.
func (t *tracer) trace(f function) (lines []int) {
	t.handler = slices.ContainsFunc(f.Decorators, func(n *syntax.Node) bool { return n.Label() == "post" || n.Label() == "put" })
	t.hashesHere = t.outer != nil && t.outer.outer != nil && t.outer.hashesHere
	for n := range own(f) {
		t.hashesHere = t.hashesHere || t.hashesPassword(n)
	}
	for _, param := range f.Params {
		if t.outer != nil && t.outer.of(param.Of) == entered { // which it hides
			t.known[param.Label()] = safe
		}
	}
	for n := range own(f) {
		var stored exposure
		var direct bool // no hook of a model's can come between
		switch n.Kind {
		case syntax.Assign:
			stored, direct = t.assign(n), true
		case syntax.Call:
			stored, direct = t.call(n)
		}
		if stored > safe && !t.hashes || stored == entered && (direct || !t.inPlace && !t.hashesHere && !t.defines[n.Label()]) {
			lines = append(lines, n.Line)
		} else if stored == handed && direct && !t.hashesHere {
			t.storesHanded = true
		}
	}
	return lines
}

// assign notes what a variable now holds, and gives what it puts in a store.
func (t *tracer) assign(n *syntax.Node) exposure {
	value, target := n.Value(), spell(n.Of)
	switch {
	case value == nil:
	case value.Kind == syntax.Call && value.Label() == "append" && value.Of.Kind == syntax.Name && storeName.MatchString(target): // Go's
		return t.most(value.Args, true)
	case n.Of.Kind == syntax.Index, n.Of.Kind == syntax.Field && n.Of.Of.Kind == syntax.Index && isPassword(n.Of.Text):
		if storeName.MatchString(target) {
			return t.of(value)
		}
	case n.Of.Kind == syntax.List:
		for _, part := range n.Of.Args {
			if isPassword(part.Key) {
				t.known[part.Label()] = t.from(value)
			}
		}
	default:
		if value.Label() == "open" && len(value.Args) > 0 {
			t.opened[target] = spell(value.Args[0]) + value.Args[0].Text
		}
		if t.statements[target] = isWrite(value); request.MatchString(spell(value)) {
			t.known[target+anyField] = entered
		}
		if t.known[target] = t.of(value); n.Of.Kind == syntax.Field && isPassword(n.Of.Text) {
			t.known[spell(n.Of.Of)] = t.known[target]
			if ofPeople.MatchString(target) {
				t.known[pending] = t.known[target]
			}
		}
		for _, arg := range value.Args { // what has just been hashed was plain
			if t.hashesPassword(value) && spell(arg) != target && t.of(arg) > safe && spell(arg) != "" {
				t.known[spell(arg)] = entered
			}
		}
	}
	return safe
}

// Keys of tracer.known that are no spelling.
const (
	pending  = "the record that a commit would write"
	anyField = ".*"
)

func isWrite(n *syntax.Node) bool {
	for n.Kind != syntax.String && len(n.Args) > 0 { // a template, text("...") or Prepare("...")
		if at := slices.IndexFunc(n.Args, func(arg *syntax.Node) bool { return arg.Kind == syntax.String }); at >= 0 {
			n = n.Args[at]
		} else {
			n = n.Args[0]
		}
	}
	return n.Kind == syntax.String && writes.MatchString(n.Text) && !hashInSQL.MatchString(n.Text)
}

func (t *tracer) call(n *syntax.Node) (stored exposure, direct bool) {
	if t.stores[n.Label()] {
		return t.most(n.Args, true), true
	} else if n.Of.Kind != syntax.Field {
		return safe, false
	}
	isSQL := func(arg *syntax.Node) bool {
		return arg.Kind == syntax.Name && t.statements[arg.Text] || arg.Kind != syntax.List && arg.Kind != syntax.Func && isWrite(arg)
	}
	switch callee := t.opened[spell(n.Of.Of)] + spell(n.Of); {
	case slices.ContainsFunc(n.Args, isSQL), isSQL(n.Of.Of):
		for _, arg := range n.Args {
			stored = max(stored, t.of(arg), t.most(arg.Args, arg.Kind == syntax.List || arg.Kind == syntax.Other))
		}
		return stored, true
	case !saves.MatchString(n.Label()) || !storeName.MatchString(callee) && t.receiver(n) == safe || notAStore.MatchString(callee):
		return safe, false
	case n.Label() == "commit":
		return t.known[pending], false
	default:
		delete(t.known, pending)
		return max(t.receiver(n), t.record(n.Args), t.most(n.Args, !slices.Contains([]string{"create", "update", "Create", "Update"}, n.Label()) || len(n.Args) == 1)), false
	}
}

// receiver is the exposure of a record that stores itself. One that is only added to, as a dict is, does not.
func (t *tracer) receiver(call *syntax.Node) exposure {
	if addsTo.MatchString(call.Label()) {
		return safe
	}
	return t.of(call.Of.Of)
}

func (t *tracer) most(nodes []*syntax.Node, counts bool) (e exposure) {
	for _, n := range nodes {
		if counts && n.Key != "where" {
			e = max(e, t.of(n))
		}
	}
	return e
}

// of says how exposed the value of an expression is.
func (t *tracer) of(n *syntax.Node) exposure {
	for scope, spelled := t, spell(n); scope != nil && (n.Kind == syntax.Name || n.Kind == syntax.Field); scope = scope.outer {
		if e, known := scope.known[spelled]; known {
			return e
		}
	}
	switch label := n.Label(); {
	case n.Kind == syntax.Name && isPassword(label) && t.handler:
		return entered
	case n.Kind == syntax.Name && isPassword(label):
		return handed
	case n.Kind == syntax.Field && isPassword(label):
		return t.from(n.Of)
	case n.Kind == syntax.Either, n.Kind == syntax.Join:
		return t.most(n.Args, true)
	case n.Kind == syntax.List:
		return t.record(n.Args)
	case n.Kind != syntax.Call:
		return safe
	case reads.MatchString(label) && len(n.Args) > 0 && n.Args[0].Kind == syntax.String && isPassword(n.Args[0].Text):
		return t.from(n.Of)
	case keeps.MatchString(label) && n.Of.Kind == syntax.Field && !anyHash.MatchString(spell(n.Of)):
		return max(t.of(n.Of.Of), t.most(n.Args, true))
	case keeps.MatchString(label) && n.Of.Kind == syntax.Name, n.Of.Kind == syntax.List, model.MatchString(label), t.shams[label]: // Go's []byte(x) has a list to call
		return t.most(n.Args, true)
	default:
		return safe
	}
}

var model = regexp.MustCompile(`^(DB|Db)?(User|Account|Member|Customer|Admin|Credential)s?(Model|Entity|Record|Row|InDB)?$`)

// record is the exposure of the fields of a literal or a call, at any depth.
func (t *tracer) record(fields []*syntax.Node) (e exposure) {
	for _, field := range fields {
		if field.Key != "where" && (field.Kind == syntax.List || strings.Contains(strings.ToLower(field.Key), "pass") || isPassword(field.Key)) {
			e = max(e, t.of(field))
		}
	}
	return e
}

// from is the exposure of a password that is taken out of something.
func (t *tracer) from(holder *syntax.Node) exposure {
	switch spelled := spell(holder); {
	case settings.MatchString(spelled):
		return safe
	case t.known[spelled+anyField] == entered, request.MatchString(spelled), t.handler && holder.Kind == syntax.Name:
		return entered
	default:
		return handed
	}
}

// settings hold the passwords that a program presents, and not those that it is given.
var settings = regexp.MustCompile(`(?i)\b(env|environ|os|config|conf|cfg|settings|options|opts)\b`)
