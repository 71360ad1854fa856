package surface

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// goPackage ends the key of one, after its folder. Any other module's key is its file's path.
const goPackage = ".package"

// module is a file of Python or JavaScript, or a package of Go.
type module struct {
	files   []*syntax.File
	vars    *value // nil until it is loaded
	exports *value // JavaScript's variable "module"
}

// modules resolves imports.
type modules struct {
	all      map[string]*module
	byEnding map[string][]string // keys, by each tail of their paths less the extension
	goRoots  map[string]string   // folders, by the module path in their go.mod
}

var folderModule = regexp.MustCompile(`(^|/)(__init__\.py|index\.[cm]?[jt]sx?)$|\.(py|[cm]?[jt]sx?)$`)

func indexModules(t Tree, files []syntax.File) modules {
	index := modules{map[string]*module{}, map[string][]string{}, map[string]string{}}
	for i := range files {
		key := index.keyOf(&files[i])
		if index.all[key] == nil {
			index.all[key] = &module{}
		}
		index.all[key].files = append(index.all[key].files, &files[i])
		for ending, more := stem(key), files[i].Language != source.Go; more; _, ending, more = strings.Cut(ending, "/") {
			index.byEnding[ending] = append(index.byEnding[ending], key)
		}
	}
	for _, name := range t.Paths() {
		if path.Base(name) == "go.mod" {
			index.goRoots[modfile.ModulePath([]byte(t.Text(name)))] = path.Dir(name)
		}
	}
	return index
}

func stem(name string) string { return path.Clean(folderModule.ReplaceAllString(name, "")) }

func (modules) keyOf(file *syntax.File) string {
	if file.Language == source.Go {
		return path.Dir(file.Path) + goPackage
	}
	return file.Path
}

// pathAlias starts the usual names for a project's root in JavaScript.
var pathAlias = regexp.MustCompile(`^([@~#$]\w*/|[@~#])`)

// resolve gives the key of the module that a file imports, if it is one of the tree's.
func (x modules) resolve(from *syntax.File, name string) (key string, found bool) {
	dir := path.Dir(from.Path)
	switch relative := strings.HasPrefix(name, "."); {
	case from.Language == source.Go:
		for root := name; root != "." && root != "/"; root = path.Dir(root) {
			if dir, found := x.goRoots[root]; found {
				key = path.Join(dir, name[len(root):]) + goPackage
				return key, x.all[key] != nil
			}
		}
		return "", false
	case from.Language == source.Python && relative:
		rest := strings.TrimLeft(name, ".")
		return x.nearest(from, path.Join(dir, strings.Repeat("../", len(name)-len(rest)-1), strings.ReplaceAll(rest, ".", "/")), true)
	case from.Language == source.Python:
		return x.nearest(from, strings.ReplaceAll(name, ".", "/"), false)
	case relative:
		if key, found = x.nearest(from, path.Join(dir, name), true); found {
			return key, true
		}
		return x.nearest(from, stem(path.Join(dir, name)), true)
	case frameworks.MatchString(name) || !strings.ContainsAny(name, "/@~#"):
		return "", false
	}
	if key, found = x.nearest(from, stem(strings.TrimLeft(name, "@~#$/")), false); found || !pathAlias.MatchString(name) {
		return key, found
	}
	return x.nearest(from, stem(pathAlias.ReplaceAllString(name, "")), false)
}

// nearest picks, of the modules whose paths end so, the one that shares most of its path with the importer.
func (x modules) nearest(from *syntax.File, ending string, whole bool) (key string, found bool) {
	keys := slices.DeleteFunc(slices.Clone(x.byEnding[ending]), func(key string) bool {
		root := strings.TrimSuffix(stem(key), ending)
		// A module in one of Python's packages is not at the top of any path: flask is not app/flask.py.
		inPackage := x.all[root+"__init__.py"] != nil && (!strings.HasPrefix(from.Path, root) || frameworks.MatchString(ending))
		return x.all[key].files[0].Language != from.Language || whole && root != "" || !whole && (key == from.Path || inPackage)
	})
	if len(keys) == 0 {
		return "", false
	}
	return slices.MaxFunc(keys, func(a, b string) int { return shared(a, from.Path) - shared(b, from.Path) }), true
}

func shared(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

var (
	majorVersion = regexp.MustCompile(`[/.]v\d+$`)
	// otherFrameworks take their routes from a spec, from files or from tables.
	otherFrameworks = regexp.MustCompile(`^(connexion|tornado\.web|cherrypy|pyramid\.config|express-openapi|openapi-backend|swagger-(tools|express-mw)|oas-tools|fastify-openapi-glue|tsoa|h3|nuxt/config|@sveltejs/kit|@remix-run/node|sails|@adonisjs/core|@feathersjs/feathers|json-server` +
		`|github\.com/(grpc-ecosystem/grpc-gateway/v2/runtime|go-openapi/runtime/middleware|danielgtaylor/huma|emicklei/go-restful|beego/beego/v2/server/web|revel/revel))$`)
)

// importOf gives a module of the tree, or else a library.
func (m *machine) importOf(from *syntax.File, name string) *value {
	if key, found := m.modules.resolve(from, name); found {
		return m.load(key)
	}
	name = majorVersion.ReplaceAllString(strings.TrimPrefix(name, "node:"), "")
	if otherFrameworks.MatchString(name) && !slices.Contains(m.others, name) {
		m.others = append(m.others, name)
		m.serve(&router{prefix: "/*", unsure: "the routes of " + name + " cannot be read"}, &value{}, Place{from.Path, 1})
	}
	return &value{pkg: name, name: path.Base(name)}
}

// member is v.name, which in Python may be a module that the package v has not imported.
func (m *machine) member(s *scope, n *syntax.Node) *value {
	v := m.eval(s, n.Of)
	if s.speaks(source.Python) && v.own(n.Text) == nil && (v.module || v.kind == unknown && v.args == nil) {
		if key, found := m.modules.resolve(s.file, dottedName(n)); found {
			return m.load(key)
		}
	}
	if v.pkg == "net/http" && verbOf(n) != "" {
		return textValue(verbOf(n))
	}
	return v.field(n.Text)
}

func dottedName(n *syntax.Node) string {
	if n.Kind != syntax.Field {
		return n.Text
	}
	of := dottedName(n.Of)
	if !strings.HasSuffix(of, ".") {
		of += "."
	}
	return of + n.Text
}
