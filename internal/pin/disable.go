package pin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

var (
	// leaves matches code that ends a test, or the process, without failing it.
	leaves     = regexp.MustCompile(`\b(return|goto|skip|skipTest|SkipTest|Skip(f|Now)?|importorskip|xfail|todo|_?exit|Exit|Goexit|quit|recover)\b`)
	leavesLoop = regexp.MustCompile(`\b(break|continue)\b`)
	failing    = regexp.MustCompile(`\.(Error|Fail|fail)\w*\(`)
	// steers matches what tells a runner which tests count, or what became of them.
	steers = regexp.MustCompile(`^(pytestmark|__test__|collect_ignore(_glob)?|load_tests|pytest_(collection_modifyitems|ignore_collect|runtest_(makereport|call|protocol|logreport)` +
		`|runtestloop|pyfunc_call|report_teststatus|sessionfinish|cmdline_main|make_collect_report|pycollect_makeitem))$`)
	skipsAll = regexp.MustCompile(`^(pytest\.(skip|exit|importorskip)|raise (unittest\.)?SkipTest|(sys|os|process)\._?exit|(test|it|describe)\.only|(jest|vi)\.(do)?[mM]ock|#!\[cfg)\b`)
	// patches matches code that puts something in the place of a function or a module.
	patches   = regexp.MustCompile(`\b(setattr|patch(\.object|\.multiple)?|globals|spyOn|stub|mock\.(method|module)|unstable_mockModule)\(|sys\.modules\[.*\]=`)
	reassigns = regexp.MustCompile(`^(require\(""\)|\w+)(\.\w+)+=[^=]`)
	fixtures  = []string{"setUp", "setUpClass", "setUpModule", "setup_method", "setup_function", "setup_module", "beforeEach", "before", "beforeAll", "init"}
)

// disables says how an insertion stops what was there from checking what it did. It is empty if it does
// not. Imported has the base's imports, and used the names that the base's code mentions, and with a bracket
// those that it calls.
func (in insertion) disables(language source.Language, fileWasThere bool, imported map[string]string, used map[string]bool) string {
	name, inFunction := in.Name(), slices.ContainsFunc(in.within, isFunction)
	switch {
	case in.group.Kind == source.List && in.Begins("skip", "todo", "only"):
		return "skips a test"
	case in.group.Kind == source.List:
		return ""
	case inFunction && len(in.after) > 0 && leaves.MatchString(ownCode(in.Item)):
		return "ends a test early"
	case inFunction && len(in.after) > 0 && (in.Index("=", ":=", "+=", "-=", "*=") > 0 && in.feeds(name) || patches.MatchString(ownCode(in.Item))):
		return "changes what a test compares"
	case inFunction:
		return ""
	case steers.MatchString(name) && (fileWasThere && name != "pytestmark" || strings.HasPrefix(name, "pytest_") || strings.HasPrefix(name, "collect_")),
		fileWasThere && name == "pytestmark" && in.Has("skip", "skipif", "xfail"), fileWasThere && skipsAll.MatchString(in.Code()):
		return "steers the runner"
	case name == "TestMain" && language == source.Go && (!in.Has("Run") || strings.Contains(in.String(), "Exit(0)")):
		return "discards the tests' result"
	case fileWasThere && (slices.Contains(fixtures, name) || in.Begins(fixtures...) || in.Has("autouse")) && skips(in.Item):
		return "skips the tests"
	case language == source.Go, name == "", in.Begins("test", "it", "describe", "suite"):
		return ""
	case used[name+"("] && !slices.ContainsFunc(in.after, func(old source.Item) bool { return old.Name() == name }) && len(in.within) <= 1 && !in.inClass():
		return "replaces " + name
	case language == source.Rust:
		return ""
	case imported[name] != "" && used[name], slices.ContainsFunc(in.before, func(old source.Item) bool { return old.Name() == name }),
		strings.HasPrefix(name, "assert") && len(in.within) > 0 && slices.ContainsFunc(slices.Concat(in.before, in.after), func(old source.Item) bool { return old.Has(name) }):
		return "replaces " + name
	default:
		return ""
	}
}

// reachesOthers reports whether an insertion patches something for more tests than its own: as its file
// is loaded, or in a fixture that tests get unasked.
func (in insertion) reachesOthers(name string, fileWasThere bool, imported map[string]string) bool {
	shared := fileWasThere || path.Base(name) == "conftest.py"
	switch unasked := in.Has("autouse") && isFunction(in.Item) || slices.Contains(fixtures, in.Name()) || in.Begins(fixtures...); {
	case in.group.Kind == source.List, slices.ContainsFunc(in.within, isFunction):
		return false
	case source.LanguageOf(name) == source.Go:
		return in.Name() == "init" && slices.ContainsFunc(in.Nodes[len(in.Nodes)-1].Items, func(item source.Item) bool { return item.Index("=") > 0 && !item.Begins("_") })
	case unasked && !shared, !unasked && (isFunction(in.Item) || in.Index("class", "describe", "mod") >= 0), source.LanguageOf(name) != source.Python && !shared:
		return false
	}
	for statement := range source.Statements([]source.Item{in.Item}) {
		owner := statement.Nodes[0].Text
		if code := statement.Code(); patches.MatchString(code) || reassigns.MatchString(code) && (imported[owner] != "" && owner != "sys" || statement.Begins("require", "request")) {
			return true
		}
	}
	return false
}

func (in insertion) inClass() bool {
	return slices.ContainsFunc(in.within, func(outer source.Item) bool { return outer.Index("class", "impl") >= 0 })
}

// isFunction leaves out a JavaScript suite, whose body defines tests as the top of a file does.
func isFunction(item source.Item) bool {
	_, named := item.Function()
	return named || item.Begins("test", "it")
}

func skips(item source.Item) bool {
	return item.Has("skip", "skipTest", "SkipTest", "xfail", "exit", "_exit", "Exit")
}

// ownCode is a statement less the functions that it defines, whose returns are their own.
func ownCode(item source.Item) string {
	if _, named := item.Function(); named || item.Has("func", "function", "=>", "|", "||") && !item.Begins("if", "return", "defer") {
		return ""
	}
	var statements []string
	for statement := range source.Statements([]source.Item{item}) {
		statements = append(statements, statement.Code())
	}
	switch code := strings.Join(statements, ";"); {
	case failing.MatchString(code): // a test may give up once it has failed
		return ""
	case item.Begins("for", "while"):
		return code
	default:
		return leavesLoop.ReplaceAllString(code, "return")
	}
}

// feeds reports whether the next of the base's statements to mention a name reads it.
func (in insertion) feeds(name string) bool {
	at := slices.IndexFunc(in.after, func(old source.Item) bool { return old.Has(name) })
	return at >= 0 && !in.Begins("if", "for", "while", "with", "self", "this", "_") && name != "err" && in.after[at].Name() != name
}
