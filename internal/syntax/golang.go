package syntax

import (
	"cmp"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lowering turns go/ast into nodes. Pointers, parentheses and type arguments make no difference to them.
type lowering struct{ files *token.FileSet }

func parseGo(text string) (body []*Node) {
	l := lowering{token.NewFileSet()}
	file, _ := goparser.ParseFile(l.files, "", text, goparser.SkipObjectResolution) // what does not compile is for the checks to find
	for _, decl := range file.Decls {
		body = append(body, l.node(decl))
	}
	return flat(body)
}

// flat takes statements out of the groups that they stand in.
func flat(nodes []*Node) (statements []*Node) {
	for _, n := range nodes {
		if n.Kind == Other {
			statements = append(statements, flat(n.Args)...)
		} else {
			statements = append(statements, n)
		}
	}
	return statements
}

func lower[T ast.Node](l lowering, nodes ...T) (lowered []*Node) {
	for _, n := range nodes {
		lowered = append(lowered, l.node(n))
	}
	return lowered
}

func (l lowering) node(n ast.Node) *Node {
	if n == nil {
		return &Node{}
	}
	lowered := l.expression(n)
	if lowered == nil {
		lowered = l.statement(n)
	}
	lowered.Line = l.files.PositionFor(n.Pos(), false).Line
	return lowered
}

var goOperators = map[token.Token]Kind{token.ADD: Join, token.EQL: Equal, token.NEQ: Equal}

func (l lowering) expression(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.Ident:
		return named(n.Name)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return &Node{Kind: String, Text: text}
		}
		return &Node{Kind: Number, Text: n.Value}
	case *ast.SelectorExpr:
		return field(l.node(n.X), n.Sel.Name)
	case *ast.IndexExpr:
		return index(l.node(n.X), l.node(n.Index))
	case *ast.SliceExpr:
		return index(l.node(n.X), &Node{})
	case *ast.StarExpr:
		return l.node(n.X)
	case *ast.ParenExpr:
		return l.node(n.X)
	case *ast.UnaryExpr:
		return l.node(n.X)
	case *ast.TypeAssertExpr:
		return l.node(n.X)
	case *ast.BinaryExpr:
		return &Node{Kind: goOperators[n.Op], Args: lower(l, n.X, n.Y)}
	case *ast.CallExpr:
		args := lower(l, n.Args...)
		if last := len(args) - 1; n.Ellipsis.IsValid() && last >= 0 {
			args[last] = &Node{Kind: Spread, Of: args[last]}
		}
		return &Node{Kind: Call, Of: l.node(n.Fun), Args: args}
	case *ast.CompositeLit:
		return l.composite(n)
	case *ast.KeyValueExpr:
		value := l.node(n.Value)
		value.Key = l.node(n.Key).Text
		return value
	case *ast.FuncLit:
		return l.function("", n.Type, n.Body)
	case *ast.ArrayType:
		return &Node{Kind: List, Of: l.node(n.Elt)}
	case *ast.MapType:
		return &Node{Kind: List, Of: l.node(n.Value)}
	case *ast.StructType:
		return &Node{Kind: Class, Args: l.fields(n.Fields)}
	case *ast.InterfaceType:
		return &Node{Kind: Class, Args: l.fields(n.Methods)}
	default:
		return nil
	}
}

func (l lowering) composite(n *ast.CompositeLit) *Node {
	list := &Node{Kind: List, Type: l.node(n.Type), Args: lower(l, n.Elts...)}
	for _, element := range list.Args {
		if element.Kind != List || element.Type == nil || element.Type.Kind != Other || list.Type.Kind != List {
			continue
		}
		element.Type = list.Type.Of.again() // which was left out
		for i, member := range list.Type.Of.Args[:min(len(list.Type.Of.Args), len(element.Args))] {
			element.Args[i].Key = cmp.Or(element.Args[i].Key, member.Label())
		}
	}
	return list
}

func (l lowering) function(name string, signature *ast.FuncType, body *ast.BlockStmt) *Node {
	f := &Node{Kind: Func, Text: name, Params: l.fields(signature.Params)}
	if results := l.fields(signature.Results); len(results) > 0 {
		f.Type = results[0].Type
	}
	if body != nil {
		f.Args = flat(lower(l, body.List...))
	}
	return f
}

// fields gives an embedded one the name of its type.
func (l lowering) fields(list *ast.FieldList) (declared []*Node) {
	if list == nil {
		return nil
	}
	for _, f := range list.List {
		names, kind := lower(l, f.Names...), l.node(f.Type)
		if len(names) == 0 {
			names = []*Node{named(kind.Label())}
		}
		for _, name := range names {
			if _, variadic := f.Type.(*ast.Ellipsis); variadic {
				name = &Node{Kind: Spread, Of: name}
			}
			declared = append(declared, &Node{Kind: Assign, Of: name, Type: kind, Declares: true, Line: kind.Line})
		}
	}
	return declared
}

// inPathOnly is what an import path has, and the name of its package has not.
var inPathOnly = regexp.MustCompile(`[/.]v\d+$|\bgo-|[-.]go$`)

func (l lowering) statement(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.ImportSpec:
		from := strings.Trim(n.Path.Value, "\"`")
		name := path.Base(inPathOnly.ReplaceAllString(from, ""))
		name = name[strings.LastIndexByte(name, '-')+1:]
		if n.Name != nil {
			name = n.Name.Name
		}
		return declare(named(name), &Node{Kind: Import, Text: from}, 0)
	case *ast.FuncDecl:
		f := l.function(n.Name.Name, n.Type, n.Body)
		if receivers := l.fields(n.Recv); len(receivers) > 0 {
			f.Of = receivers[0]
		}
		return f
	case *ast.TypeSpec:
		if class := l.node(n.Type); class.Kind == Class {
			class.Text = n.Name.Name
			return class
		}
		return &Node{Kind: Class, Text: n.Name.Name, Type: l.node(n.Type)}
	case *ast.ValueSpec:
		return assignments(lower(l, n.Names...), lower(l, n.Values...), l.node(n.Type), true)
	case *ast.AssignStmt:
		values := lower(l, n.Rhs...)
		if n.Tok == token.ADD_ASSIGN {
			values = []*Node{{Kind: Join, Args: append(lower(l, n.Lhs...), values...)}}
		}
		return assignments(lower(l, n.Lhs...), values, nil, n.Tok == token.DEFINE)
	case *ast.ReturnStmt:
		return &Node{Kind: Return, Args: lower(l, n.Results...)}
	case *ast.RangeStmt:
		return &Node{Kind: Each, Of: &Node{Kind: List, Args: lower(l, n.Key, n.Value)}, Args: lower[ast.Node](l, n.X, n.Body)}
	case *ast.IfStmt:
		return &Node{Args: []*Node{l.node(n.Init), {Kind: If, Of: l.node(n.Cond), Args: lower(l, n.Body), Line: l.files.PositionFor(n.If, false).Line}, l.node(n.Else)}}
	case *ast.SwitchStmt:
		return l.cases(n)
	case *ast.BlockStmt: // an If of its own, for the sake of its variables
		return &Node{Kind: If, Of: &Node{}, Args: flat(lower(l, n.List...))}
	}
	group := &Node{}
	ast.Inspect(n, func(part ast.Node) bool {
		if part != nil && part != n {
			group.Args = append(group.Args, l.node(part))
		}
		return part == n
	})
	return group
}

func (l lowering) cases(n *ast.SwitchStmt) *Node {
	group := &Node{Args: lower(l, n.Init)}
	for _, statement := range n.Body.List {
		if clause, ok := statement.(*ast.CaseClause); ok {
			condition := &Node{Kind: List, Args: lower(l, clause.List...)}
			if n.Tag != nil {
				condition = &Node{Kind: Equal, Args: []*Node{l.node(n.Tag), condition}, Line: l.files.PositionFor(clause.Case, false).Line}
			}
			group.Args = append(group.Args, &Node{Kind: If, Of: condition, Args: flat(lower(l, clause.Body...))})
		}
	}
	return group
}

// assignments gives a call's value to the first target alone: the others are errors and the like.
func assignments(targets, values []*Node, kind *Node, declares bool) *Node {
	group := &Node{}
	for i, target := range targets {
		group.Args = append(group.Args, &Node{
			Kind: Assign, Of: target, Type: kind, Args: slices.Clone(values[min(i, len(values)):min(i+1, len(values))]), Declares: declares, Line: target.Line,
		})
	}
	return group
}
