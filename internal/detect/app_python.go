package detect

import (
	"path"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/proofloop/proofloop/internal/app"
)

const pythonEntries = "{,*/,*/*/}{app,main,server,serve,wsgi,asgi,run,api,application,web,service,__init__,__main__}.py"

var (
	// Only what is not indented counts, which leaves out the examples in a library's docstrings.
	framework    = regexp.MustCompile(`(?m)^(\w+)(?: *:[^=\n]+)? *= *(?:\w+\.)?(Flask|FastAPI|Starlette|Quart|Litestar)\(`)
	made         = regexp.MustCompile(`(?ms)\b(Flask|FastAPI|Starlette)\(.*^(app|application) *= *\w+\(`)
	factory      = regexp.MustCompile(`(?ms)^def ((?:create|make)_app)\(.*?= *(?:\w+\.)?(Flask|FastAPI|Starlette)\(`)
	servesPython = regexp.MustCompile(`\.serve_forever\(|\brun_app\(|\buvicorn\.run\(|app\.(run|listen)\(|\bwaitress\.serve\(`)
	runsAtOnce   = regexp.MustCompile(`(?m)^if __name__ *== *["']__main__["']|^[^\s#].*\.serve_forever\(|^with .*Server\(`)
	importable   = regexp.MustCompile(`^[\w/]+\.py$`)
)

func pythonApps(f folder) (guesses []app.Recipe) {
	for _, name := range f.own("{,*/}manage.py") {
		if manage := "python3 " + shellescape.Quote(name); strings.Contains(f.text(name), "DJANGO_SETTINGS_MODULE") {
			guesses = append(guesses, app.Recipe{From: name, Seed: manage + " migrate --noinput", Start: manage + ` runserver --noreload "127.0.0.1:$PORT"`})
		}
	}
	// A script comes second, so that a framework's server is not run with a debugger and a reloader.
	var scripts []app.Recipe
	for _, name := range f.own("{*.py," + pythonEntries + "}") {
		if !importable.MatchString(name) {
			continue
		}
		code := f.text(name)
		if m := framework.FindStringSubmatch(code); m != nil {
			guesses = append(guesses, app.Recipe{From: name, Start: servePython(f, name, m[1], m[2])})
		} else if m := made.FindStringSubmatch(code); m != nil {
			guesses = append(guesses, app.Recipe{From: name, Start: servePython(f, name, m[2], m[1])})
		} else if m := factory.FindStringSubmatch(code); m != nil {
			start := servePython(f, name, m[1], m[2])
			if m[2] != "Flask" { // which can tell a factory by itself
				start += " --factory"
			}
			guesses = append(guesses, app.Recipe{From: name, Start: start})
		}
		if servesPython.MatchString(code) && runsAtOnce.MatchString(code) {
			scripts = append(scripts, app.Recipe{From: name, Start: runPython(f, name)})
		}
	}
	return append(guesses, scripts...)
}

// moduleOf gives the folder from which a file is imported, and its name from there.
func moduleOf(f folder, name string) (root, module string) {
	root = "."
	if top, rest, nested := strings.Cut(name, "/"); nested && !f.has(path.Join(top, "__init__.py")) && (top == "src" || strings.Contains(rest, "/")) {
		root, name = top, rest
	}
	return root, strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(name, ".py"), "/", "."), ".__init__")
}

func servePython(f folder, name, object, framework string) string {
	if framework == "Flask" {
		return "python3 -m flask --app " + strings.TrimSuffix(name, "/__init__.py") + ":" + object + ` run --port "$PORT"`
	}
	root, module := moduleOf(f, name)
	return In(root, "python3 -m uvicorn "+module+":"+object+` --port "$PORT"`)
}

func runPython(f folder, name string) string {
	if dir := path.Dir(name); dir == "." || !f.has(path.Join(dir, "__init__.py")) {
		return "python3 " + name
	}
	root, module := moduleOf(f, name)
	return In(root, "python3 -m "+strings.TrimSuffix(module, ".__main__"))
}
