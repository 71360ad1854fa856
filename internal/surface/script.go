package surface

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// plugin runs one of Fastify's under its prefix, or each of those in a folder that is autoloaded.
func (m *machine) plugin(c call) {
	plugin, options := c.arg(0), c.arg(1)
	prefix := c.option("prefix")
	if plugin.module {
		plugin = plugin.field("default")
	}
	if !strings.Contains(plugin.pkg, "autoload") {
		if !m.runPlugin(c, plugin, prefix.spelled(), options) && !m.mountAll(c.on, prefix.spelled(), plugin) && prefix.spelled() != "" {
			m.mountUnread(c, prefix.spelled(), true)
		}
		return
	}
	dir, byFolder := c.option("dir"), c.option("dirNameRoutePrefix").name != "false"
	if options = options.field("options"); options.own("prefix") != nil {
		prefix = options.own("prefix")
	}
	for _, part := range dir.unwrap(func(v *value) bool { return v.kind == text }) {
		dir = part
	}
	root := path.Join(path.Dir(c.at.File), strings.ReplaceAll(dir.spelled(), Hole, "."))
	for _, file := range m.files {
		if rest, under := strings.CutPrefix(file.Path, root+"/"); under && file.Language == source.JavaScript && file.Path != c.at.File {
			module, folder := m.load(file.Path), strings.ReplaceAll("/"+path.Dir("/"+rest), "/_", "/:")
			if auto := module.own("autoPrefix"); auto != nil {
				folder = auto.spelled()
			} else if !byFolder {
				folder = ""
			}
			m.runPlugin(c, module.field("default"), joinPath(prefix.spelled(), folder), options)
		}
	}
}

func (m *machine) runPlugin(c call, plugin *value, prefix string, options *value) (ran bool) {
	if plugin.pkg == "fastify-plugin" { // which shares its parent's scope, and so has no prefix
		prefix = ""
	}
	return len(m.invoke(plugin, m.group(c.on, prefix), options)) > 0
}

// nestApp is a NestJS application: what its modules' controllers are mounted on, and what is above that.
type nestApp struct{ controllers, root *value }

func (m *machine) nestRoot() nestApp {
	if m.nest.root == nil {
		m.nest.root = &value{router: &router{}}
		m.nest.controllers = m.group(m.nest.root, "")
	}
	return m.nest
}

func (m *machine) nestCall(c call) *value {
	switch {
	case c.is("setGlobalPrefix"):
		app := m.nestRoot()
		if app.root.router.prefix = c.arg(0).spelled(); len(c.items) > 1 { // some are excluded from it
			m.mountAll(&value{router: &router{}}, "", app.controllers)
		}
	case c.is("enableVersioning") && (len(c.items) == 0 || c.option("type").name == "URI"):
		m.mountAll(m.nestRoot().root, "v"+Hole, m.nestRoot().controllers)
	case c.is("register", "forRoutes") && c.on.name == "RouterModule":
		m.mountAll(m.nestRoot().root, Hole, m.nestRoot().controllers)
	default:
		return nil
	}
	return &value{}
}

// nestClass reads a controller, or a module that lists some.
func (m *machine) nestClass(c *value) {
	if module := c.mark("Module"); module != nil {
		m.mountAll(m.nestRoot().controllers, "", module.option("controllers"))
	}
	controller := c.mark("Controller", "JsonController")
	if controller == nil {
		return
	}
	prefix := controller.arg(0, "path")
	if len(prefix.keys) > 0 {
		prefix = textValue("")
	}
	c.router = &router{part: slices.ContainsFunc(c.marks, func(mark *value) bool { return strings.HasPrefix(mark.pkg, "@nestjs/") })}
	c.router.adrift = !c.router.part
	for _, path := range prefix.elements() {
		on := m.group(c, path.spelled())
		for _, base := range c.lineage() {
			for _, name := range base.keys {
				m.nestMethod(on, base.fields[name])
			}
		}
	}
}

func (m *machine) nestMethod(on, method *value) {
	for _, mark := range method.marks {
		if verb := strings.ToUpper(mark.name); mark.args != nil && (slices.Contains(Verbs, verb) || verb == "ALL" || verb == "SSE") {
			m.endpointsAt(call{on: on, at: method.scope.place(method.node)}, mark.args.arg(0), verbsOf(textValue(verb)), method)
		}
	}
}

var (
	nextFile  = regexp.MustCompile(`^(?:src/)?(?:app(/.*)?/(route|page)|pages(/.*?)(?:/index)?)\.[cm]?[jt]sx?$`)
	nextGroup = regexp.MustCompile(`/(\([^/]*\)|@[^/]*)|^/index$`)
)

// nextRoutes are those of Next.js, whose paths are its files'.
func (m *machine) nextRoutes() {
	for _, manifest := range m.tree.Paths() {
		root, isManifest := strings.CutSuffix(manifest, "package.json")
		if !isManifest || ReadPackage(m.tree, manifest).Dependencies["next"]+ReadPackage(m.tree, manifest).DevDependencies["next"] == "" {
			continue
		}
		for _, file := range m.files {
			rest, under := strings.CutPrefix(file.Path, root)
			parts := nextFile.FindStringSubmatch(rest)
			if !under || parts == nil || strings.Contains(rest, "/_") {
				continue
			}
			module, c := m.load(file.Path), call{on: &value{router: &router{}}, at: Place{file.Path, 1}}
			path := textValue(nextGroup.ReplaceAllString(parts[1]+parts[3], ""))
			switch exported := exportsOf(file); {
			case parts[2] == "route":
				for _, verb := range Verbs {
					if c.at.Line = exported[verb]; c.at.Line > 0 {
						m.endpointsAt(c, path, []string{verb}, module.field(verb))
					}
				}
			case exported["default"] == 0 && module.module:
			case strings.HasPrefix(parts[3], "/api/"):
				m.endpointsAt(c, path, nil, module.field("default"))
			default:
				m.endpointsAt(c, path, []string{"GET"}, module.field("default"))
			}
		}
	}
}
