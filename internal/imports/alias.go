package imports

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// nodePaths knows the names that a project of JavaScript gives to its own files.
type nodePaths struct {
	files    map[string]bool
	aliases  map[string][]alias  // by the folder in which they hold
	packages map[string][]alias  // by the name of a package of the tree
	mains    map[string][]string // what a folder with a package.json may stand for
}

// alias maps a name to a path in the tree. A * in both stands for the same text.
type alias struct{ name, target string }

func (a alias) apply(imported string) (target string, matches bool) {
	prefix, suffix, wild := strings.Cut(a.name, "*")
	rest, starts := strings.CutPrefix(imported, prefix)
	rest, ends := strings.CutSuffix(rest, suffix)
	if !starts || !ends || !wild && rest != "" {
		return "", false
	}
	return path.Clean(strings.Replace(a.target, "*", rest, 1)), true
}

var compilerConfig = regexp.MustCompile(`^[jt]sconfig.*\.json$`)

func newNodePaths(t Tree, files map[string]bool, public func(string) bool) nodePaths {
	n := nodePaths{files, map[string][]alias{}, map[string][]alias{}, map[string][]string{}}
	for _, name := range t.Paths() {
		switch dir, base := path.Dir(name), path.Base(name); {
		case base == "package.json" && public(name):
			n.addPackage(dir, gjson.Parse(t.Text(name)))
		case compilerConfig.MatchString(base):
			n.aliases[dir] = append(n.aliases[dir], compilerPaths(t, name)...)
		}
	}
	for _, aliases := range n.aliases {
		slices.SortStableFunc(aliases, func(a, b alias) int { return len(b.name) - len(a.name) })
	}
	return n
}

// built matches the folder of a package's output, whose source is looked for in src instead.
var built = regexp.MustCompile(`^(\./)?(dist|build|lib|out|esm|cjs)(/(esm|cjs|es))?/`)

func (n nodePaths) addPackage(dir string, manifest gjson.Result) {
	name := manifest.Get("name").Str
	targets := func(value gjson.Result) (paths []string) {
		for _, target := range leaves(value) {
			paths = append(paths, path.Join(dir, built.ReplaceAllString(target, "src/")), path.Join(dir, target))
		}
		return paths
	}
	n.mains[dir] = targets(manifest.Get(`[source,exports.\.,module,main]`))
	var exported []alias
	manifest.Get("exports").ForEach(func(key, value gjson.Result) bool {
		subpath, named := strings.CutPrefix(key.Str, ".")
		if !named { // a condition, such as "import"
			subpath = ""
		}
		for _, target := range targets(value) {
			exported = append(exported, alias{name + subpath, target})
		}
		return true
	})
	manifest.Get("imports").ForEach(func(key, value gjson.Result) bool {
		for _, target := range targets(value) {
			n.aliases[dir] = append(n.aliases[dir], alias{key.Str, target})
		}
		return true
	})
	src := path.Join(dir, "src")
	if name != "" {
		n.packages[name] = append(exported, alias{name, dir}, alias{name, src}, alias{name + "/*", dir + "/*"}, alias{name + "/*", src + "/*"})
	}
	// These are set in a bundler's configuration, which is a program, but they nearly always mean the same.
	n.aliases[dir] = append(n.aliases[dir], alias{"@/*", src + "/*"}, alias{"~/*", src + "/*"}, alias{"@/*", dir + "/*"}, alias{"~/*", dir + "/*"}, alias{"$lib/*", src + "/lib/*"})
}

// leaves gives the paths in a value of a package.json, under any conditions, but for declarations of types.
func leaves(value gjson.Result) (paths []string) {
	const deepest = 5
	for level, depth := []gjson.Result{value}, 0; len(level) > 0 && depth < deepest; depth++ {
		var next []gjson.Result
		for _, v := range level {
			if v.Type == gjson.JSON {
				v.ForEach(func(_, inner gjson.Result) bool { next = append(next, inner); return true })
			} else if v.Str != "" && !strings.Contains(v.Str, ".d.") {
				paths = append(paths, v.Str)
			}
		}
		level = next
	}
	return paths
}

// compilerPaths reads paths and baseUrl from a tsconfig.json, and from those of the tree that it extends.
func compilerPaths(t Tree, name string) (aliases []alias) {
	var paths gjson.Result
	var base, declaredIn string
	for queue, i := []string{name}, 0; i < min(len(queue), 10); i++ { // they may extend each other
		standard, err := hujson.Standardize([]byte(t.Text(queue[i])))
		if err != nil {
			continue
		}
		config, dir := gjson.ParseBytes(standard), path.Dir(queue[i])
		if url := config.Get("compilerOptions.baseUrl"); url.Exists() && base == "" {
			base = path.Join(dir, url.Str)
		}
		if !paths.Exists() {
			paths, declaredIn = config.Get("compilerOptions.paths"), dir
		}
		for _, parent := range slices.Backward(config.Get("extends").Array()) {
			queue = append(queue, path.Join(dir, strings.TrimSuffix(parent.Str, ".json")+".json"))
		}
	}
	paths.ForEach(func(key, targets gjson.Result) bool {
		for _, target := range targets.Array() {
			aliases = append(aliases, alias{key.Str, path.Join(cmp.Or(base, declaredIn), target.Str)})
		}
		return true
	})
	if base != "" {
		aliases = append(aliases, alias{"*", base + "/*"})
	}
	return aliases
}
