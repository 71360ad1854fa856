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
	goMain      = regexp.MustCompile(`(?ms)^package main\b.*^func main\(\)`)
	servesGo    = regexp.MustCompile(`\.ListenAndServe\(|\bhttp\.Serve\(|\bhttp\.Server\{|\bgin\.(Default|New)\(\)|\b(echo|fiber)\.New\(`)
	goFramework = regexp.MustCompile(`(?m)github\.com/(gin-gonic/gin|labstack/echo|gofiber/fiber|go-chi/chi|gorilla/mux)\S* \S+$`)
	startsGo    = regexp.MustCompile(`\.(Listen|Serve|Start|Run)\(`)
	// profiling is all that many a tool serves.
	profiling  = regexp.MustCompile(`"net/http/pprof"`)
	serverName = regexp.MustCompile(`(?i)^cmd/.*(server|api|web|app|http|service)[^/]*$`)
)

// goApps finds the programs that serve HTTP themselves, and in a module that does, those that look like its server.
func goApps(f folder) (guesses []app.Recipe) {
	if !f.has("go.mod") {
		return nil
	}
	serves := func(name string) bool {
		code := f.text(name)
		return servesGo.MatchString(code) && !profiling.MatchString(code)
	}
	all, framed := f.own("**/*.go"), goFramework.MatchString(f.text("go.mod"))
	for _, name := range f.own("{*.go,{*,cmd/*}/{main,server,app,api,web}.go}") {
		dir, code := path.Dir(name), f.text(name)
		if !goMain.MatchString(code) {
			continue
		}
		delegates := serverName.MatchString(dir) || framed && startsGo.MatchString(code)
		inReach := slices.DeleteFunc(slices.Clone(all), func(other string) bool { return !delegates && path.Dir(other) != dir })
		if slices.ContainsFunc(inReach, serves) {
			guesses = append(guesses, app.Recipe{From: name, Install: "go build -o " + builtApp + " " + shellescape.Quote("./"+strings.TrimPrefix(dir, ".")), Start: builtApp})
		}
	}
	return guesses
}
