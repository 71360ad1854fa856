package surface

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// djangoCall makes an entry of urlpatterns, or registers a view set of Django REST framework's.
func (m *machine) djangoCall(c call) *value {
	switch {
	case c.is("register") && c.in.speaks(source.Python) && isRouter(c.on):
		m.viewSet(c, c.arg(1, "viewset"))
		return &value{}
	case !strings.HasPrefix(c.pkg, "django."):
		return nil
	case c.is("include"):
		included := c.arg(0)
		if len(included.items) == 2 && included.items[1].kind == text { // with the app's name
			included = included.items[0]
		}
		if included.kind == text {
			included = m.importOf(c.in.file, included.text)
		}
		return &value{name: c.name, args: &arguments{value{items: []*value{cmp.Or(included.own("urlpatterns"), included)}}}}
	case c.is("path", "re_path", "url"):
		return m.urlPattern(c, c.arg(0, "route", "regex").spelled(), c.arg(1, "view"))
	default:
		return nil
	}
}

func (m *machine) urlPattern(c call, pattern string, view *value) *value {
	if !c.is("path") {
		pattern = fromRegex(pattern)
	}
	c.on = &value{router: &router{prefix: pattern, part: true}}
	switch {
	case m.mountAll(c.on, "", view):
	case view.name == "include" || view.name == "urls":
		if included := view.unwrap(func(v *value) bool { return v.kind == object }); len(included) == 0 {
			m.mountUnread(c, "", false)
		}
	default:
		if methods := methodsOfView(view, []string{""}); len(methods) > 0 {
			m.endpointsAt(c, textValue(""), slices.DeleteFunc(methods, func(verb string) bool { return verb == "" }), view)
		}
	}
	return c.on
}

func (m *machine) viewSet(c call, views *value) {
	prefix := fromRegex(c.arg(0, "prefix").spelled())
	if views.kind != class {
		if undefined(views) == "" {
			m.mountUnread(c, prefix, false)
		}
		return
	}
	serve := func(detail bool, name string, verbs []string, handler *value) {
		path := joinPath(prefix, name)
		if detail {
			path = joinPath(prefix, "{pk}", name)
		}
		if verbs = slices.DeleteFunc(verbs, func(verb string) bool { return !allows(views, verb) }); len(verbs) > 0 {
			m.endpointsAt(c, textValue(path), verbs, handler)
		}
	}
	var inherited []string
	for _, base := range views.lineage() {
		if inherited = append(inherited, actionsByName(base.name)...); base.kind == unknown && !bareView.MatchString(base.name) && !strings.HasPrefix(base.pkg, "rest_framework") {
			m.mountUnread(c, prefix, false)
		}
		for _, name := range base.keys {
			method := base.fields[name]
			if action := method.mark("action", "detail_route", "list_route"); action != nil {
				detail := action.option("detail").name == "True" || method.mark("detail_route") != nil
				verbs := verbsOf(action.arg(0, "methods"))
				if len(verbs) == 0 {
					verbs = []string{"GET"}
				}
				for _, other := range base.keys { // @NAME.mapping.delete
					for _, mark := range base.fields[other].marks {
						if mark.from != nil && mark.from.name == "mapping" && mark.from.from != nil && mark.from.from.name == name {
							verbs = append(verbs, strings.ToUpper(mark.name))
						}
					}
				}
				serve(detail, fromRegex(cmp.Or(action.option("url_path").text, name)), verbs, method)
			}
		}
	}
	for _, action := range slices.Sorted(maps.Keys(actionVerbs)) {
		if views.own(action) != nil || slices.Contains(inherited, action) {
			serve(action != "list" && action != "create", "", []string{actionVerbs[action]}, views)
		}
	}
}

// findDjangoRoot mounts the patterns that the settings name. With no settings, any that nothing includes will do.
func (m *machine) findDjangoRoot() {
	var named, all []*value
	for i := range m.files {
		file := &m.files[i]
		if module := m.load(m.modules.keyOf(file)); file.Language == source.Python {
			if root := module.fields["ROOT_URLCONF"]; root != nil && root.kind == text {
				named = append(named, m.importOf(file, root.text).field("urlpatterns"))
			} else if patterns := module.fields["urlpatterns"]; patterns != nil {
				all = append(all, patterns)
			}
		}
	}
	if m.mountAll(&value{router: &router{}}, "", named...) {
		return
	}
	for _, entry := range listOf(all...).unwrap(isRouter) {
		m.routerOf(entry).part = false
	}
}
