package surface

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// bareView is a base class that answers no method by itself.
	bareView = regexp.MustCompile(`^(object|Generic|View|MethodView|Resource|HTTPEndpoint|(Generic)?(APIView|ViewSet)|\w*Mixin)$`)
	// readyMade gives the actions of Django REST framework's classes, by a word in their names.
	readyMade = map[string][]string{
		"List": {"list"}, "Create": {"create"}, "Retrieve": {"retrieve"}, "Update": {"update", "partial_update"}, "Destroy": {"destroy"},
	}
	actionVerbs = map[string]string{"list": "GET", "create": "POST", "retrieve": "GET", "update": "PUT", "partial_update": "PATCH", "destroy": "DELETE"}
)

// methodsOfView are those that a class defines or inherits, or that a function's decorators allow.
// The empty method stands for any.
func methodsOfView(handler *value, otherwise []string) (methods []string) {
	views := handler.unwrap(func(v *value) bool { return v.kind == class || v.kind == function })
	if len(views) == 0 {
		return otherwise
	}
	view := views[0]
	if handler.name == "as_view" && handler.args != nil && len(handler.args.arg(0).keys) > 0 {
		for _, verb := range handler.args.arg(0).keys {
			methods = append(methods, strings.ToUpper(verb))
		}
		return methods
	}
	if view.kind == function {
		return methodsOfFunction(view, otherwise)
	}
	for _, verb := range Verbs {
		if view.own(strings.ToLower(verb)) != nil {
			methods = append(methods, verb)
		}
	}
	for _, base := range view.lineage() {
		switch {
		case base.kind == class && cmp.Or(base.fields["dispatch_request"], base.fields["dispatch"]) != nil && len(methods) == 0:
			return []string{""}
		case base.kind == class, bareView.MatchString(base.name):
		case !strings.HasSuffix(base.name, "APIView"):
			return []string{""}
		default:
			for _, action := range actionsByName(base.name) {
				methods = append(methods, actionVerbs[action])
			}
		}
	}
	return slices.DeleteFunc(methods, func(verb string) bool { return !allows(view, verb) })
}

func methodsOfFunction(view *value, otherwise []string) []string {
	switch listed := view.mark("api_view", "require_http_methods"); {
	case listed != nil && len(verbsOf(listed.arg(0, "http_method_names"))) > 0:
		return verbsOf(listed.arg(0, "http_method_names"))
	case listed != nil, view.mark("require_GET", "require_safe") != nil:
		return []string{"GET"}
	case view.mark("require_POST") != nil:
		return []string{"POST"}
	default:
		return otherwise
	}
}

func actionsByName(name string) (actions []string) {
	switch name {
	case "ModelViewSet":
		name = "ListCreateRetrieveUpdateDestroy"
	case "ReadOnlyModelViewSet":
		name = "ListRetrieve"
	}
	for word, given := range readyMade {
		if strings.Contains(name, word) {
			actions = append(actions, given...)
		}
	}
	return actions
}

func allows(view *value, verb string) bool {
	names := view.own("http_method_names")
	return names == nil || len(names.texts()) == 0 || slices.Contains(verbsOf(names), verb)
}
