package pin

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// Tree is what may be read of the base.
type Tree interface {
	Paths() []string
	Has(name string) bool
	Text(name string) string
}

// Command is a check.
type Command struct {
	Name, Run, Dir string
	Runners        []string // that it was seen to start, however it got to them
}

var (
	pathWord = regexp.MustCompile(`[\w./@:+*-]+`)
	// checkName is that of a script which is the check, rather than the program that is checked.
	checkName = regexp.MustCompile(`(?i)^(run[-_]?)?(all[-_]?)?(check|test|verify|lint|ci|smoke|e2e)s?([-_]\w+)?(\.(sh|bash|py|[cm]?[jt]s|rb|pl))?$`)
	// hookName is that of a file which a runner's configuration loads beside the tests.
	hookName   = regexp.MustCompile(`(?i)setup|teardown|helper|register|hooks?\b|reporter|matcher|plugin|environment|transform|resolver|preload`)
	comparison = regexp.MustCompile(`\b(diff|cmp|grep -\w*f) [^|;&\n]*|(==?|-eq) *"?\$\((cat |<)[^)]*\)`)
	shellLine  = regexp.MustCompile(`(?m)(^|\s)#.*`)
	makeRule   = regexp.MustCompile(`(?m)^([^\s:=#][^:=#\n]*)::?([^=\n].*)?\n?((?:(?:\t.*|#.*|)\n)*(?:\t.*)?)`)
	makeValue  = regexp.MustCompile(`(?m)^(?:export +)?(\w+) *[:?+]?=(.*)`)
)

// Find follows each command through make, package scripts and shell scripts.
func Find(t Tree, commands []Command) Pins {
	p := Pins{Tools: map[string][]string{}}
	for _, c := range commands {
		f := finder{Pins: &p, tree: t, check: c.Name, seen: map[string]bool{}}
		p.Tools[c.Name] = slices.Clone(c.Runners)
		f.follow(c.Run, c.Dir)
	}
	for _, name := range t.Paths() {
		if p.reaches("pytest") && (p.configures(name) || slices.Contains(shared, path.Base(name))) && strings.Contains(t.Text(name), "--doctest-") {
			p.Tools[""] = []string{"doctest"}
		}
		if p.configures(name) || path.Base(name) == "package.json" {
			p.followConfig(t, name)
		}
	}
	for _, list := range []*[]string{&p.Launchers, &p.Helpers, &p.Compared, &p.Named, &p.Scripts, &p.Targets} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return p
}

type finder struct {
	*Pins
	tree  Tree
	check string
	seen  map[string]bool
}

func (f finder) first(thing string) bool {
	defer func() { f.seen[thing] = true }()
	return !f.seen[thing]
}

// follow reads shell code that starts in dir.
func (f finder) follow(code, dir string) {
	code = shellLine.ReplaceAllString(code, "")
	words, dirs := pathWord.FindAllString(code, -1), []string{dir, "."}
	for i, word := range words {
		if i > 0 && slices.Contains([]string{"cd", "-C", "--prefix", "--directory", "-w", "--workspace", "--cwd"}, words[i-1]) {
			dirs = append(dirs, path.Join(dir, word))
		}
	}
	for _, t := range tools {
		if !t.command.MatchString(code) {
			continue
		}
		if !slices.Contains(f.Tools[f.check], t.name) {
			f.Tools[f.check] = append(f.Tools[f.check], t.name)
		}
		for _, dir := range dirs {
			switch t.name {
			case "make":
				f.followMake(words, dir)
			case "npm":
				f.followScripts(words, dir)
			}
		}
	}
	compared := pathWord.FindAllString(strings.Join(comparison.FindAllString(code, -1), " "), -1)
	for _, word := range words {
		for _, dir := range dirs {
			if name := path.Join(dir, word); f.tree.Has(name) && slices.Contains(compared, word) && source.LanguageOf(name) == "" {
				f.Compared = append(f.Compared, name)
			}
			if name := path.Join(dir, strings.TrimPrefix(word, "/")); f.tree.Has(name) && f.first("file "+name) {
				f.followFile(name, dir)
			}
		}
	}
}

// followFile places a file that a command names.
func (f finder) followFile(name, dir string) {
	text, language := f.tree.Text(name), source.LanguageOf(name)
	shell := slices.Contains([]string{".sh", ".bash"}, path.Ext(name)) || strings.HasPrefix(text, "#!") && language == ""
	launches := slices.ContainsFunc(tools, func(t tool) bool { return t.kind != launcher && t.command.MatchString(text) })
	switch {
	case testPath.MatchString(name) && !shell:
	case shell && (launches || checkName.MatchString(path.Base(name))), language != "" && launches && checkName.MatchString(path.Base(name)):
		if !testPath.MatchString(name) {
			f.Launchers = append(f.Launchers, name)
		}
		f.follow(text, dir)
	case language != "" && checkName.MatchString(path.Base(name)), language == "" && !shell && fixtureName.MatchString(name):
		f.Helpers = append(f.Helpers, name)
	case shell:
		f.Named = append(f.Named, name)
		if comparison.MatchString(text) { // so it may well be the check
			f.follow(text, dir)
		}
	case language == source.Python, language == source.JavaScript:
		f.Named = append(f.Named, name)
	}
}

// followMake follows the targets that words name, or else the first, and all that they depend on.
func (f finder) followMake(words []string, dir string) {
	read := func(name string) string { return f.tree.Text(path.Join(dir, name)) }
	text := cmp.Or(read("GNUmakefile"), read("makefile"), read("Makefile"))
	rules, values := makeRule.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1), []string{}
	for _, m := range makeValue.FindAllStringSubmatch(text, -1) {
		values = append(values, "$("+m[1]+")", strings.TrimSpace(m[2]), "${"+m[1]+"}", strings.TrimSpace(m[2]))
	}
	expand := strings.NewReplacer(values...)
	rules = slices.DeleteFunc(rules, func(rule []string) bool { return strings.HasPrefix(rule[1], ".") })
	var reach func(targets []string) bool
	reach = func(targets []string) (found bool) {
		for _, rule := range rules {
			for target := range strings.FieldsSeq(rule[1]) {
				if !slices.Contains(targets, target) {
					continue
				}
				if found = true; f.first("rule " + dir + rule[0]) {
					f.Targets = append(f.Targets, path.Join(dir, target))
					reach(strings.Fields(expand.Replace(rule[2])))
					f.follow(expand.Replace(expand.Replace(rule[2]+"\n"+rule[3])), dir)
				}
			}
		}
		return found
	}
	if !reach(words) && len(rules) > 0 {
		reach(strings.Fields(rules[0][1]))
	}
}

// followScripts follows the scripts that words name, with those that npm runs before and after them.
func (f finder) followScripts(words []string, dir string) {
	for dir != "." && !f.tree.Has(path.Join(dir, "package.json")) {
		dir = path.Dir(dir)
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(f.tree.Text(path.Join(dir, "package.json"))), &manifest) // one that cannot be read has none
	if slices.Contains(words, "t") {
		words = append(slices.Clip(words), "test")
	}
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		named := slices.ContainsFunc(words, func(word string) bool {
			matched, _ := path.Match(strings.TrimPrefix(word, "npm:"), name)
			return matched && word != "*"
		})
		if named && f.first("script "+dir+" "+name) {
			f.Scripts = append(f.Scripts, name, "pre"+name, "post"+name)
			f.follow(manifest.Scripts["pre"+name]+"\n"+manifest.Scripts[name]+"\n"+manifest.Scripts["post"+name], dir)
		}
	}
}

// followConfig finds the files that a runner's configuration has it load.
func (p *Pins) followConfig(t Tree, config string) {
	text := t.Text(config)
	if path.Base(config) == "package.json" {
		var sections struct{ Jest, Mocha, Ava json.RawMessage }
		_ = json.Unmarshal([]byte(text), &sections)
		text = string(sections.Jest) + string(sections.Mocha) + string(sections.Ava)
	}
	for _, word := range pathWord.FindAllString(text, -1) {
		for _, ext := range []string{"", ".js", ".ts", ".cjs", ".mjs"} {
			if name := path.Join(path.Dir(config), word+ext); t.Has(name) && hookName.MatchString(name) && source.LanguageOf(name) == source.JavaScript {
				p.Helpers = append(p.Helpers, name)
			}
		}
	}
}
