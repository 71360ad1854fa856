package detect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/app"
)

// maxGuesses bounds the time that wrong ones can take.
const maxGuesses = 4

// guessers are in order of precedence: what a repo says of itself comes first.
var guessers = []func(folder) []app.Recipe{procfileApps, nodeApps, pythonApps, goApps}

// Apps guesses, best first, how to start the nearest server at or above dir. A library has none. Only a boot
// can tell whether a guess is right.
func Apps(t Tree, dir string) (guesses []app.Recipe) {
	for f := range upward(t, dir) {
		for _, guess := range guessers {
			for _, r := range guess(f) {
				r.Env = needed(f, r.From)
				if r.Dir, r.From = f.dir, path.Join(f.dir, r.From); !slices.ContainsFunc(guesses, r.SameCommands) {
					guesses = append(guesses, r)
				}
			}
		}
		if len(guesses) > 0 {
			break
		}
	}
	return guesses[:min(len(guesses), maxGuesses)]
}

// StatesStart reports whether a file holds the very command that starts an app.
func StatesStart(name string) bool {
	return path.Base(name) == "Procfile" || path.Base(name) == "package.json"
}

var process = regexp.MustCompile(`(?m)^(web|release) *:[ \t]*(\S.*?)\s*$`)

func procfileApps(f folder) []app.Recipe {
	commands := map[string]string{}
	for _, m := range process.FindAllStringSubmatch(f.text("Procfile"), -1) {
		commands[m[1]] = m[2]
	}
	if commands["web"] == "" {
		return nil
	}
	return []app.Recipe{{From: "Procfile", Seed: commands["release"], Start: commands["web"]}}
}

const secretName = `((?:[A-Z_][A-Z0-9_]*)?(?:SECRET|TOKEN|PASSWORD|KEY))\b`

var (
	// required finds the variables that code cannot do without, and the secrets for which it has no default.
	required = regexp.MustCompile(`(?m)\benviron\[["']([A-Z_][A-Z0-9_]*)["']\] *(?:[^ =]|$)` +
		`|(?:[gG]etenv|environ\.get)\(["']` + secretName + `["']\)|process\.env\.` + secretName + ` *(?:[^ |?]|$)`)
	exampled = regexp.MustCompile(`(?m)^(?:export )?` + secretName + ` *=`)
)

// needed names the variables to give stand-ins for. It never reads a value, nor a real .env.
func needed(f folder, entry string) (names []string) {
	found := slices.Concat(
		required.FindAllStringSubmatch(f.text(entry), -1),
		exampled.FindAllStringSubmatch(f.text(f.first(".env.example", ".env.sample", ".env.template")), -1))
	for _, m := range found {
		if name := cmp.Or(m[1:]...); name != "PORT" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// aside matches what is in a repo without being what it builds.
var aside = regexp.MustCompile(`(?i)(^|/)(_?(examples?|samples?|demos?|docs?|tests?|testing|testdata|e2e|fixtures|scripts|tools|hack|bench\w*|vendor|node_modules|\.[^/]+)/` +
	`|test_[^/]*$|[^/]*_test\.\w+$|conftest\.py$)`)

// own lists the files that match, but for those aside, the nearest first.
func (f folder) own(pattern string) []string {
	names := slices.DeleteFunc(f.matching(pattern), aside.MatchString)
	slices.SortStableFunc(names, func(a, b string) int { return depth(a) - depth(b) })
	return names
}

func depth(name string) int { return strings.Count(name, "/") }
