package spec

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
)

func (c commands) file(name string) Result {
	clean := path.Clean(strings.TrimSuffix(name, "/..."))
	for _, file := range c.tree.Paths() {
		// The spec may have changed folder first.
		for _, candidate := range []string{file, path.Dir(file), strings.TrimSuffix(file, path.Ext(file))} {
			if (clean == "." || strings.HasSuffix("/"+candidate, "/"+clean)) && c.tree.Text(file) != "" {
				return found(surface.Place{File: file})
			}
		}
	}
	if host, _, _ := strings.Cut(clean, "/"); notInTree.MatchString(name) || host != clean && strings.Contains(host, ".") || !strings.ContainsAny(name, "./") {
		return Result{}
	}
	return missing("there is no %s", clean)
}

func (c commands) script(claim Claim, name string) Result {
	named := len(claim.Words) > 2 && strings.HasPrefix(claim.Words[1], "run")
	if !named && name != "test" && (toolCommands.MatchString(name) || claim.Words[0] == "npm" && name != "start") {
		return Result{}
	}
	r := missing("no package.json has a script %s", name)
	for _, file := range c.tree.Paths() {
		if path.Base(file) != "package.json" || !surface.IsProduct(file) {
			continue
		}
		switch p := surface.ReadPackage(c.tree, file); {
		case p.Scripts[name] != "", name == "start" && c.tree.Text(path.Join(path.Dir(file), "server.js")) != "":
			return found(surface.Place{File: file})
		case claim.Words[0] != "npm" && (wellKnown.MatchString(name) || cmp.Or(p.Dependencies[name], p.DevDependencies[name]) != ""):
			r = Result{} // a dependency's program
		}
	}
	return r
}

var (
	makefile = regexp.MustCompile(`(?i)(^|/)(gnu)?makefile(\.\w+)?$|\.mk$`)
	rule     = regexp.MustCompile(`^([^\s#:=][^#:=]*)::?([^=]|$)`)
)

func (c commands) target(name string) Result {
	r := missing("no Makefile has a target %s", name)
	if name == "install" && !slices.ContainsFunc(c.tree.Paths(), makefile.MatchString) { // of something that the project needs
		return Result{}
	}
	for _, file := range c.tree.Paths() {
		if !makefile.MatchString(file) || !surface.IsProduct(file) {
			continue
		}
		for i, line := range strings.Split(c.tree.Text(file), "\n") {
			at, m := surface.Place{File: file, Line: i + 1}, rule.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			for target := range strings.FieldsSeq(m[1]) {
				if matched, _ := path.Match(strings.ReplaceAll(target, "%", "*"), name); target == name || matched && target != "%" {
					return found(at)
				} else if target == "%" || strings.HasPrefix(target, "$") {
					r = unsure(at, "a target whose name is computed may be it")
				}
			}
		}
	}
	return r
}
