package assess

import (
	"path"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// languages are those of programs, by extension. Markup, styles, data and prose are not source.
var languages = invert(map[string]string{
	"Go": ".go", "Python": ".py .pyi .pyw", "JavaScript": ".js .jsx .mjs .cjs", "TypeScript": ".ts .tsx .mts .cts",
	"Vue": ".vue", "Svelte": ".svelte", "Astro": ".astro",
	"Ada": ".adb .ads", "Assembly": ".s .asm", "C": ".c .h", "C#": ".cs", "C++": ".cc .cpp .cxx .hh .hpp", "Clojure": ".clj .cljs .cljc",
	"COBOL": ".cob .cbl .cpy", "CoffeeScript": ".coffee", "Cython": ".pyx .pxd", "Dart": ".dart", "Elixir": ".ex .exs", "Erlang": ".erl .hrl",
	"F#": ".fs .fsx", "Fortran": ".f .for .f77 .f90 .f95", "Groovy": ".groovy", "Haskell": ".hs", "Java": ".java", "Julia": ".jl",
	"Kotlin": ".kt", "Lua": ".lua", "Objective-C": ".m .mm", "OCaml": ".ml .mli", "Pascal": ".pas", "Perl": ".pl .pm", "PHP": ".php",
	"PowerShell": ".ps1 .psm1", "R": ".r", "Ruby": ".rb", "Rust": ".rs", "Scala": ".scala", "Shell": ".sh .bash .zsh", "Swift": ".swift",
	"Visual Basic": ".vb .bas", "Zig": ".zig",
})

// syntaxes are the languages whose imports can be read.
var syntaxes = map[string]source.Language{
	"Go": source.Go, "Python": source.Python, "JavaScript": source.JavaScript, "TypeScript": source.JavaScript,
	"Vue": source.JavaScript, "Svelte": source.JavaScript, "Astro": source.JavaScript,
}

func isComponent(language string) bool {
	return language == "Vue" || language == "Svelte" || language == "Astro"
}

func languageOf(name string) string { return languages[strings.ToLower(path.Ext(name))] }

var (
	shebang      = regexp.MustCompile(`^#!.*?[/ ](python|node|ruby|perl|php|bash|zsh|sh)[\d.]*(\s|$)`)
	interpreters = invert(map[string]string{"Python": "python", "JavaScript": "node", "Ruby": "ruby", "Perl": "perl", "PHP": "php", "Shell": "bash zsh sh"})
)

// interpreterOf gives the language that a script's first line names, if it does.
func interpreterOf(text string) string {
	if m := shebang.FindStringSubmatch(text[:min(len(text), 200)]); m != nil {
		return interpreters[m[1]]
	}
	return ""
}

// invert gives, for each word in the values of a table, its key.
func invert[K comparable](table map[K]string) map[string]K {
	keys := map[string]K{}
	for key, words := range table {
		for word := range strings.FieldsSeq(words) {
			keys[word] = key
		}
	}
	return keys
}
