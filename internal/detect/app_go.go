package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/proofloop/proofloop/internal/app"
)

// builtApp is outside the tree, and any user can write there.
const builtApp = "/tmp/proofloop-app"

var (
	goMain   = regexp.MustCompile(`(?ms)^package main\b.*^func main\(\)`)
	servesGo = regexp.MustCompile(`\.ListenAndServe\(|\bhttp\.Serve\(|\bhttp\.Server\{|\bgin\.(Default|New)\(\)|\b(echo|fiber)\.New\(`)
	// profiling is all that many a tool serves.
	profiling  = regexp.MustCompile(`"net/http/pprof"`)
	serverName = regexp.MustCompile(`(?i)^cmd/.*(server|api|web|app|http|service)[^/]*$`)
)

// goApps finds the programs that serve HTTP themselves, or that are named like a server in a module that does.
func goApps(f folder) (guesses []app.Recipe) {
	if !f.has("go.mod") {
		return nil
	}
	serves := func(name string) bool {
		code := f.text(name)
		return servesGo.MatchString(code) && !profiling.MatchString(code)
	}
	for _, name := range f.own("{,*/,cmd/*/}{main,server,app,api,web}.go") {
		dir := path.Dir(name)
		if !goMain.MatchString(f.text(name)) {
			continue
		}
		inReach := slices.DeleteFunc(f.own("**/*.go"), func(other string) bool { return path.Dir(other) != dir && !serverName.MatchString(dir) })
		if slices.ContainsFunc(inReach, serves) {
			guesses = append(guesses, app.Recipe{From: name, Install: "go build -o " + builtApp + " " + shellescape.Quote("./"+strings.TrimPrefix(dir, ".")), Start: builtApp})
		}
	}
	return guesses
}
