package detect

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/app"
)

var (
	// nodeServers are packages that only an app depends on as it runs. A library may well have them for its tests.
	nodeServers = []string{"express", "fastify", "koa", "@hapi/hapi", "hono", "restify", "polka", "@nestjs/core", "next", "nuxt", "@apollo/server"}
	// serving finds a program that does nothing but serve.
	serving = regexp.MustCompile(`(^|[\s;&|])(next (start|dev)|nuxt (start|dev|preview)|nest start|ng serve|react-scripts start|astro (dev|preview)` +
		`|vite( (dev|serve|preview))?( +-.*)?$|webpack(-dev-server| serve)|vue-cli-service serve|remix-serve|http-server|serve)( |$)`)
	listening = regexp.MustCompile(`\.listen\(|\b(Bun|Deno)\.serve\(`)
	// listeningAtOnce is so little indented that it is not in a function which a library exports.
	listeningAtOnce = regexp.MustCompile(`(?m)^(\S.*)?\.listen\(`)
)

func nodeApps(f folder) (guesses []app.Recipe) {
	var manifest struct {
		Scripts      map[string]string
		Dependencies map[string]any
	}
	_ = json.Unmarshal([]byte(f.text("package.json")), &manifest) // what is wrong with it is for the set-up to say
	scripts := manifest.Scripts
	isApp := slices.ContainsFunc(nodeServers, func(name string) bool { return manifest.Dependencies[name] != nil })
	if start := cmp.Or(scripts["start"], scripts["serve"], scripts["dev"]); start != "" && (isApp || serves(f, start, scripts)) {
		r := app.Recipe{From: "package.json", Install: scripts["prestart"], Start: start}
		if built := r; scripts["build"] != "" && r.Install == "" && scripts["start"] != "" {
			built.Install = scripts["build"]
			guesses = append(guesses, built)
		}
		return append(guesses, r)
	}
	for _, name := range f.own("{,src/}{server,app,index,main}.{js,mjs,cjs}") {
		if listeningAtOnce.MatchString(f.text(name)) {
			guesses = append(guesses, app.Recipe{From: name, Start: "node " + name})
		}
	}
	return guesses
}

// serves reports whether a script, or one that it calls, names a server or a file that listens.
func serves(f folder, script string, scripts map[string]string) bool {
	for word := range strings.FieldsSeq(script) {
		script += "\n" + scripts[word]
	}
	for line := range strings.Lines(script) {
		if serving.MatchString(strings.TrimSpace(line)) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Fields(script), func(word string) bool {
		name := f.first(word, word+".js", path.Join(word, "index.js"))
		return name != "" && !aside.MatchString(path.Clean(name)) && listening.MatchString(f.text(name))
	})
}
