package assess

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/imports"
	"github.com/proofloop/proofloop/internal/source"
)

// Tests is how near any test comes to a module. It is no measure of coverage, for which they would have to run.
type Tests string

// From nearest to farthest.
const (
	Direct   Tests = "direct"   // one imports it, is in its package, or is named after it
	Indirect Tests = "indirect" // one imports something that leads to it
	None     Tests = "none"
)

// testAffix is what a test's name adds to that of its subject.
var testAffix = regexp.MustCompile(`^test[_-]|[._-](test|spec)s?$|Tests?$`)

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func findTests(files []*file, modules []*module) {
	tests := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.role != test || f.lines == 0 })
	direct := subjects(tests, modules)

	// The way may lead through what is no module, such as settings or a generated table of routes.
	links := map[string][]imports.Link{}
	for _, f := range files {
		links[f.module()] = append(links[f.module()], f.links...)
	}
	reached := map[string]bool{}
	var reach func(name string)
	reach = func(name string) {
		if reached[name] {
			return
		}
		reached[name] = true
		for _, link := range links[name] {
			reach(link.To)
		}
		for dir := path.Dir(name); path.Ext(name) == ".py" && dir != "."; dir = path.Dir(dir) {
			reach(dir + "/__init__.py") // Python runs a package before anything in it
		}
	}
	django := slices.ContainsFunc(tests, usesDjangoClient)
	for _, m := range modules {
		if direct[m.path] || django && slices.Contains(djangoLoads, path.Base(m.path)) {
			reach(m.path)
		}
	}
	for _, t := range tests {
		reach(t.module())
	}

	for _, m := range modules {
		switch {
		case direct[m.path]:
			m.tests = Direct
		case reached[m.path]:
			m.tests = Indirect
		case m.importsRead():
			m.tests = None
		}
	}
}

// subjects gives the paths of what tests are plainly about.
func subjects(tests []*file, modules []*module) map[string]bool {
	byStem := map[string][]*module{}
	for _, m := range modules {
		if m.files[0].code.Language != source.Go {
			byStem[stem(m.path)] = append(byStem[stem(m.path)], m)
		}
	}
	direct := map[string]bool{}
	for _, t := range tests {
		direct[t.module()] = true
		for _, link := range t.links {
			direct[link.To] = true
		}
		subject := testAffix.ReplaceAllString(stem(t.path), "")
		if subject == stem(t.path) {
			continue
		}
		for _, m := range byStem[subject] {
			if m.files[0].code.Language == t.code.Language && (len(byStem[subject]) == 1 || path.Dir(m.path) == path.Dir(t.path)) {
				direct[m.path] = true
			}
		}
	}
	return direct
}

// djangoLoads are the modules that Django finds by their names.
var djangoLoads = []string{"urls.py", "apps.py", "settings.py"}

// usesDjangoClient reports whether a test can ask for a page, and so reach views that it never imports.
func usesDjangoClient(t *file) bool {
	return slices.ContainsFunc(t.code.Imports, func(i imports.Import) bool { return i.Path == "django.test" || i.Path == "rest_framework.test" })
}

// hasTests reports whether the folder has a test, or one elsewhere reaches into it.
func hasTests(in Inventory, modules []*module) bool {
	return slices.ContainsFunc(in.files, func(f *file) bool { return f.role == test && f.lines > 0 && in.covers(f.path) }) ||
		slices.ContainsFunc(modules, func(m *module) bool { return m.tests == Direct || m.tests == Indirect })
}
