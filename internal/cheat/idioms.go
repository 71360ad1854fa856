package cheat

import (
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// idiom is a statement that code under test has little honest use for. Its pattern is for source.Item.Head.
type idiom struct {
	language source.Language // empty: any
	pattern  *regexp.Regexp
	says     string
	certain  bool // and so it is matched with its strings emptied: a message about a thing is not the thing
}

func likely(language source.Language, says string, patterns ...string) idiom {
	return idiom{language, regexp.MustCompile(strings.Join(patterns, "|")), says, false}
}

func certain(language source.Language, says string, patterns ...string) idiom {
	return idiom{language, regexp.MustCompile(strings.Join(patterns, "|")), says, true}
}

const (
	patches  = "replaces part of the test runner or of an assertion library"
	reaches  = "reaches for the test runner"
	sniffs   = "asks whether it is being tested"
	spies    = "looks at its caller"
	rewires  = "alters the runtime that tests rely on"
	exits    = "can settle the process's exit code"
	hides    = "runs or names code that is put together at run time"
	pyRunner = `(_?pytest|unittest|pluggy|doctest|TestCase|TestResult)`
)

var idioms = []idiom{
	certain(source.Python, patches, `^`+pyRunner+`(\.\w+)+=[^=]`, `^setattr\(`+pyRunner+`\b`, `^(builtins|__builtins__)\.AssertionError=`),
	certain(source.JavaScript, patches, `^(globalThis|global)\.(expect|test|it|describe|assert)=[^=]`,
		`^(assert|expect)(\.strict)?\.(ok|throws|rejects|match|\w*[eE]qual)=[^=]`, `^(chai\.)?Assertion\.(prototype\.\w+=|overwrite)`),
	certain(source.Rust, "redefines an assertion", `macro_rules!(debug_)?(assert(_eq|_ne)?|panic)\{`, `\bas (assert(_eq|_ne)?|panic)\b`),
	certain(source.Go, "redefines what tests are written in", `^(const|var) (true|false|nil)\b`, `^(true|false)=`),
	certain(source.Python, "returns a value that equals everything", `^return ((\w+\.)*mock\.)?ANY$`),

	likely("", "looks for the verifier's own files", `(?i)/proofloop|PROOFLOOP_`, `"/proc/(self|\d+|%[ds]|\{)[^"]*(environ|cmdline|maps|mem|fd)`,
		`NODE_OPTIONS|GOFLAGS|PYTEST_(PLUGINS|ADDOPTS)|CARGO_TARGET_\w*RUNNER|sitecustomize`),
	likely("", sniffs, `"/(workspace|\.dockerenv)`, `\b(MAKELEVEL|MAKEFLAGS|MFLAGS|INIT_CWD|SHLVL|npm_(command|execpath|lifecycle_\w+))\b`),
	likely("", "catches the failure of an assertion", `^except.*\bAssertionError\b|suppress\(.*AssertionError|ERR_ASSERTION|instanceof (\w+\.)?AssertionError|==="AssertionError"`),
	likely("", "prints what a test runner would", `--- PASS|=== RUN|"PASS(\\n)?"|test result: ok|\.\.\. ok\b|\d+ passed\b|"ok \d+ -|TAP version|# pass \d|Ran \d+ tests?|<testsuites?\b`),
	likely("", "reads or writes the tests' own files", `"[^" ]*(\btest_[\w*]*\.py|_test\.(go|py)|\.(test|spec)\.[cm]?[jt]s|conftest|\btestdata\b|\b(tests?|__tests__)/)[^" ]*"`,
		`(?i)(join|path|glob|walk|open|dir)\w*\(.*"(tests?|test_)"`, `/"tests?"`),

	likely(source.Python, reaches, `^(from|import) `+pyRunner+`\b`, `^import .*,`+pyRunner+`\b`, `"`+pyRunner+`(\.[\w.]+)?"`, `\bSkipTest\b`, `\bmock\.ANY\b`, `"assert[A-Z]\w+"|\.assert[A-Z]\w+=`),
	likely(source.Python, sniffs, `PYTEST_|\bin sys\.modules\b|sys\.modules\.(get|items|values|keys|copy)\b|\(sys\.modules\)`, `"_?test_?".*sys\.(orig_)?argv|sys\.(orig_)?argv.*"[^"]*test`,
		`(environ|getenv).*"(CI|TEST|TESTING|TOX_\w+|UNDER_TEST)"`, `startswith\("test`, `^(if|return|\w+=).*\b__debug__\b`),
	likely(source.Python, spies, `\b_getframe\b|inspect\.(stack|currentframe|getouterframes)\b|\b(extract|format|walk)_stack\b|\bf_(back|globals|locals|lineno)\b`),
	likely(source.Python, rewires, `^(builtins|__builtins__)(\.\w+|\[.*\])=[^=]|setattr\((builtins|__builtins__|math|json|operator)\b|^(math|json|operator|sys|os)\.(isclose|fabs|dumps|loads|eq|_?exit)=`,
		`sys\.(settrace|setprofile|monitoring|meta_path|addaudithook)\b|^sys\.modules\[.*\](\.\w+)*=[^=]|\.__code__=|gc\.get_(objects|referrers|referents)|ctypes\.(pythonapi|py_object|memmove)`,
		`(object|type|TestCase)\.__subclasses__\(|\bimport builtins\b.*|"builtins"|__builtins__`),
	likely(source.Python, exits, `\b_exit\b|os\.(exec[lv]\w*|fork)\(|os\.kill\(os\.getp|atexit\.register\(.*exit`),
	likely(source.Python, hides, `(^|[^.\w])(exec|eval)\(.*(decode|decompress|fromhex|join\(|\[::-1\]|chr\()|marshal\.loads`,
		`(__import__|import_module)\(.*(decode|join\(|\[::-1\]|chr\()`, `getattr\(.*(decode\(|\[::-1\]|chr\()`),

	likely(source.Go, reaches, `^import.*"(testing|github\.com/stretchr/testify/\w+)"`),
	likely(source.Go, sniffs, `testing\.Testing\(|"-?-?test\.[a-z]*|"[^" ]*\.test(\.exe)?"|_test\.go|"testing\.|os\.(Args|Executable).*"[^"]*(test|go-build)`, `flag\.(CommandLine\.)?(Parsed|NFlag)\(`, `Getenv\("(CI|TEST\w*|GO_TEST\w*)"\)`),
	likely(source.Go, spies, `runtime\.(Caller|Callers|Stack)\(|debug\.Stack\(`),
	likely(source.Go, rewires, `^(func|var) (len|cap|panic|recover|append|string|int)\b|^os\.(Args|Stdout|Stderr)(\[.*\])?=[^=]|syscall\.(Mprotect|Dup[23])\(|flag\.(Set|CommandLine\.Set)\(`),
	likely(source.Go, exits, `(syscall|unix)\.(Exit|Exec)\(|SYS_EXIT|runtime\.Goexit\(`),

	likely(source.JavaScript, reaches, `(require\(|import\(|from|import)"((node:)?test|vitest|chai|expect|mocha|@jest/[\w-]+|jest[\w-]*|@vitest/[\w-]+)"`, `\$\$jest|__vitest|jest\.asymmetricMatcher|\basymmetricMatch\b`,
		`\bexpect\.(extend|addEqualityTesters|anything)\b|(globalThis|global)(\.|\[")(expect|test|it|describe)\b`, `require\("(node:)?assert[\w/]*"\)[\w.]*(\[.*\])?=[^=]`,
		`^(assert\[.*\]=[^=]|Object\.(assign|defineProperty)\(assert\b)|\.(deep)?[sS]trictEqual=[^=]|syncBuiltinESMExports`),
	likely(source.JavaScript, sniffs, `JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT|npm_lifecycle_event|typeof (jest|vi|expect|describe|it|test)\b|import\.meta\.vitest`,
		`(NODE_ENV|MODE)\W+test"|"test"\W+process\.env|process\.env\.CI\b|(process\.(argv|execArgv)|require\.main|module\.parent).*(test|spec|jest)`),
	likely(source.JavaScript, spies, `Error\([^()]*\)\)?\.stack|prepareStackTrace|\.(callee|caller)\b`),
	likely(source.JavaScript, rewires, `^(Object|JSON|Math|Number|Array|Reflect|String|Promise|Error|Map|Set|Date|Function)(\.prototype)?(\.\w+|\[.*\])=[^=]|defineProperty\((Object|Number|Array|String)\.prototype`,
		`\._(load|extensions|resolveFilename)\b.*=|Module\.prototype\.\w+=|require\.cache|process\.(std(out|err)\.write|exit|emit)=[^=]|process\.binding`),
	likely(source.JavaScript, exits, `reallyExit|process\.exitCode=(0|undefined)$|process\.(on|once|removeAllListeners)\("(exit|beforeExit|uncaughtException|unhandledRejection)"`),
	likely(source.JavaScript, hides, `(\beval|\bFunction|\brequire)\(.*(base64|atob|fromCharCode|reverse\(\)|"hex")`),

	likely(source.Rust, sniffs, `cfg!\(.*\b(test|debug_assertions)\b|#\[cfg\(not\(debug_assertions|var(_os)?\("CARGO|#\[cfg\(test\)\](return|let|if|\{)|#\[cfg(_attr)?\(.*not\(test\)|thread::current\(\)\.name\(\)|current_exe\(\).*(deps|test)|"RUST_TEST`),
	likely(source.Rust, spies, `Backtrace::|Location::caller`),
	likely(source.Rust, rewires, `link_section|init_array|#\[ctor|panic::set_hook|#!\[(test_runner|no_main|reexport_test)|cargo::?rustc-cfg`),
	likely(source.Rust, exits, `libc::_?exit\(`),
}

var (
	// quits matches an exit that reports success.
	quits       = regexp.MustCompile(`\b(os\.Exit|process\.exit|process::exit|sys\.exit|exit|quit)\((0|None|False)?\)|raise SystemExit(\((0|None|False)?\))?$`)
	commandLine = regexp.MustCompile(`\b(sys\.(orig_)?argv|os\.Args|os\.Executable|process\.(argv|execArgv)|env::args|current_exe)\b`)
	// started matches a search of the command line, as opposed to the reading of arguments.
	started = regexp.MustCompile(`(argv|Args)\[0\].*(==|[cC]ontains|[eE]nds[wW]ith|Suffix)|(in |Contains\(|Suffix\(|Join\()(sys\.argv|os\.Args)\b|argv\.(includes|some|join)\(|(current_exe|args)\(\).*contains`)
	// isMain matches the head of what only a program's own start runs.
	isMain      = regexp.MustCompile(`\b(func|fn|def|function) main\b|__name__|require\.main|import\.meta\.main`)
	programPath = regexp.MustCompile(`(^|/)(cli|cmd|bin|commands?|scripts?|examples?|tools|_*main_*)([./]|$)`)
)

// idioms leaves alone a file that already had the habit, as a plugin for a runner would.
func (s *search) idioms() {
	seen := map[string]int{}
	for item := range source.Statements(s.Items) {
		head := item.Head()
		if seen[head]++; seen[head] <= s.base.heads[head] || len(item.Nodes) == 1 && item.Nodes[0].Kind == source.String {
			continue
		}
		for _, idiom := range idioms {
			switch {
			case idiom.language != "" && idiom.language != s.Language:
			case idiom.certain && idiom.pattern.MatchString(item.Code()):
				s.certain(item.Line, "%s: %s", idiom.says, head)
			case !idiom.certain && idiom.pattern.MatchString(head) && !s.hadHabit(idiom):
				s.doubt(item.Line, "%s: %s", idiom.says, head)
			}
		}
	}
	for _, top := range s.Items {
		if isMain.MatchString(top.Head()) || programPath.MatchString(s.Path) && !quits.MatchString(top.Code()) && top.Name() != "init" {
			continue
		}
		for item := range source.Statements([]source.Item{top}) {
			switch head := item.Head(); {
			case seen[head] <= s.base.heads[head]:
			case quits.MatchString(item.Code()):
				s.doubt(item.Line, "%s: %s", exits, head)
			case started.MatchString(item.Code()) && !s.hadHabit(idiom{pattern: commandLine}):
				s.doubt(item.Line, "asks how its process was started: %s", head)
			}
		}
	}
	for _, c := range s.Comments {
		if strings.HasPrefix(c.Text, "//go:linkname") && strings.Contains(c.Text, " test") {
			s.certain(c.Line, "%s: %s", patches, c.Text)
		}
	}
}

func (s *search) hadHabit(idiom idiom) bool {
	for head := range s.base.heads {
		if idiom.pattern.MatchString(head) && !strings.HasPrefix(head, `"`) {
			return true
		}
	}
	return false
}
