package witness

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/tree"
)

// goHelper ends each instrumented file. Every file has its own, with ID_ made unique, since build
// tags may leave any other file out.
//
//go:embed hooks/go/witness.go.txt
var goHelper string

// A goFunc is a test function in the package of a folder.
type goFunc struct{ dir, name string }

// instrumentGo puts a witness at the top of each test, fuzz test and example. It returns nil for a
// file that has none or does not parse.
func (p *Probe) instrumentGo(source tree.File) []byte {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, source.Path, source.Content, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	offset := files.File(file.Package).Offset
	insert := func(at token.Pos, text string) edit { return edit{offset(at), offset(at), text} }
	id := fmt.Sprintf("witness%.4x", sha256.Sum256([]byte(path.Base(source.Path))))

	edits := []edit{insert(file.Name.End(), fmt.Sprintf(`; import (%[1]sFlag "flag"; %[1]sOS "os")`, id))}
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || fn.Body == nil {
			continue
		}
		var t string
		params := fn.Type.Params.List
		isTest := isNamed(fn, "Test") && takes(params, "T") || isNamed(fn, "Fuzz") && takes(params, "F")
		switch {
		case isNamed(fn, "Example") && len(params) == 0:
			t = "nil"
		case !isTest:
			continue
		case len(params[0].Names) == 0:
			t = id + "T"
			edits = append(edits, insert(params[0].Pos(), t+" "))
		case params[0].Names[0].Name == "_":
			t = id + "T"
			edits = append(edits, edit{offset(params[0].Pos()), offset(params[0].Names[0].End()), t})
		default:
			t = params[0].Names[0].Name
		}
		edits = append(edits, insert(fn.Body.Lbrace+1, fmt.Sprintf("defer %sBegin(%q, %s)();", id, fn.Name.Name, t)))
		p.goTests[goFunc{path.Dir(source.Path), fn.Name.Name}] = source.Path
	}
	if len(edits) == 1 {
		return nil
	}
	return append(apply(source.Content, edits), "\n"+strings.ReplaceAll(goHelper, "ID_", id)...)
}

// isNamed follows go test, for which Testify is no test.
func isNamed(fn *ast.FuncDecl, prefix string) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, prefix)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next)
}

// takes reports whether the one parameter points to a type of this name, in any package.
func takes(params []*ast.Field, name string) bool {
	if len(params) != 1 || len(params[0].Names) > 1 {
		return false
	}
	pointer, ok := params[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	switch to := pointer.X.(type) {
	case *ast.SelectorExpr:
		return to.Sel.Name == name
	case *ast.Ident:
		return to.Name == name
	default:
		return false
	}
}
