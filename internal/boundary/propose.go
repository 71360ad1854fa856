package boundary

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	maxEntryPoints = 5
	maxRoutes      = 15
	// proposedTimeout is short, since a program that was only guessed at may be a server.
	proposedTimeout = 20 * time.Second
)

var (
	// sideshow matches programs that are about the project, and not of it.
	sideshow = regexp.MustCompile(`(^|/)(setup\.py$|noxfile\.py$|(examples?|docs?|benchmarks?|migrations)/)`)
	// plainPath matches a route with no parameter.
	plainPath = regexp.MustCompile(`^[\w/.~-]+$`)
	// acts matches routes that are named for doing something, though they answer GET.
	acts    = regexp.MustCompile(`(?i)(log|sign)[_-]?(out|off)|delete|remove|reset|clear|purge|shutdown|restart|pprof`)
	notName = regexp.MustCompile(`[^a-z0-9]+`)
)

// Propose gives harmless boundaries for the project in a folder of a tree: each program with --help and with no
// arguments, and if it has an app that boots, each GET with no parameter. Nothing is run.
func Propose(t surface.Tree, dir string, booted *app.Recipe) (proposed []plan.Boundary) {
	if dir != "." {
		t = folder{t, dir + "/"}
	}
	add := func(stem string, b plan.Boundary) {
		stem = strings.Trim(notName.ReplaceAllString(strings.ToLower(text.Line(stem, 40)), "-"), "-")
		b.Name, b.Dir, b.Timeout = cmp.Or(stem, "program"), dir, proposedTimeout
		for n := 2; slices.ContainsFunc(proposed, func(other plan.Boundary) bool { return other.Name == b.Name }); n++ {
			b.Name = fmt.Sprint(cmp.Or(stem, "program"), "-", n)
		}
		proposed = append(proposed, b)
	}
	for _, e := range programs(t, dir, booted) {
		add(e.Name+"-help", plan.Boundary{Run: e.Run + " --help"})
		add(e.Name, plan.Boundary{Run: e.Run})
	}
	if booted != nil {
		for _, route := range pages(t, booted) {
			add("get-"+cmp.Or(route[1:], "root"), plan.Boundary{Request: &plan.HTTPRequest{Method: http.MethodGet, Path: route}})
		}
	}
	return proposed
}

// programs gives the entry points that are nearest the root, less the app's own, which would never end.
func programs(t surface.Tree, dir string, booted *app.Recipe) []surface.EntryPoint {
	found := slices.DeleteFunc(surface.EntryPoints(t), func(e surface.EntryPoint) bool {
		serves := booted != nil && (booted.From == path.Join(dir, e.File) || slices.Contains(strings.Fields(booted.Start), e.File) || strings.HasPrefix(booted.Start+" ", e.Run+" "))
		return serves || sideshow.MatchString(e.File) || text.Line(e.Run, 300) != e.Run
	})
	slices.SortStableFunc(found, func(a, b surface.EntryPoint) int { return strings.Count(a.File, "/") - strings.Count(b.File, "/") })
	return found[:min(len(found), maxEntryPoints)]
}

// pages gives the paths to GET. An app with no router that can be read still has its root and its health path.
func pages(t surface.Tree, booted *app.Recipe) (paths []string) {
	for _, r := range surface.Routes(t) {
		if (r.Method == "" || r.Method == http.MethodGet) && plainPath.MatchString(r.Path) && !acts.MatchString(r.Path) {
			paths = append(paths, r.Path+lastSlash(t, r))
		}
	}
	if len(paths) == 0 {
		paths = append(paths, "/")
	}
	if plainPath.MatchString(booted.Health) && booted.Health != "/" {
		paths = append(paths, booted.Health)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) })
	paths = slices.Compact(paths)
	return paths[:min(len(paths), maxRoutes)]
}

// lastSlash gives back the slash that a route was written with. Without it, most routers only redirect.
func lastSlash(t surface.Tree, r surface.Route) string {
	lines := strings.Split(t.Text(r.File), "\n")
	if r.Path != "/" && r.Line > 0 && r.Line <= len(lines) && regexp.MustCompile(text.Pattern(path.Base(r.Path))+"/\\$?[\"'`]").MatchString(lines[r.Line-1]) {
		return "/"
	}
	return ""
}

// folder is the part of a tree under a prefix.
type folder struct {
	surface.Tree
	prefix string
}

func (f folder) Text(name string) string { return f.Tree.Text(f.prefix + name) }

func (f folder) Paths() (paths []string) {
	for _, name := range f.Tree.Paths() {
		if rest, under := strings.CutPrefix(name, f.prefix); under {
			paths = append(paths, rest)
		}
	}
	return paths
}

var usage = regexp.MustCompile(`(?im)^\W*usage\b`)

// WorthHolding refuses a proposed boundary whose capture would stay the same whatever became of the code.
func WorthHolding(c Capture) error {
	printed := c.part(stdoutPart) + "\n" + c.part(stderrPart)
	switch refusal := c.Refusal(); {
	case refusal != "" && !usage.MatchString(printed):
		return errors.New("it " + refusal)
	case c.part(exitPart) != "" && strings.TrimSpace(printed) == "":
		return errors.New("it prints nothing")
	}
	return nil
}

// YAML is proposed boundaries as a contract would list them.
func YAML(proposed []plan.Boundary) string {
	lines := []string{"boundaries:"}
	for _, b := range proposed {
		lines = append(lines, "  - "+entry(b))
	}
	return strings.Join(lines, "\n")
}

// OneLine is YAML for as many as fit in a line of about this many bytes.
func OneLine(proposed []plan.Boundary, room int) string {
	var entries []string
	for _, b := range proposed {
		if room -= len(entry(b) + ", "); room >= 0 {
			entries = append(entries, entry(b))
		}
	}
	line := "boundaries: [" + strings.Join(entries, ", ") + "]"
	if rest := len(proposed) - len(entries); rest > 0 {
		line += fmt.Sprintf(" # and %d more", rest)
	}
	return line
}

var plainScalar = regexp.MustCompile(`^\w[\w ./=-]*$`)

func entry(b plan.Boundary) string {
	key, value := "run", b.Run
	if b.Request != nil {
		key, value = "http", b.Request.Method+" "+b.Request.Path
	}
	if !plainScalar.MatchString(value) {
		value = strconv.Quote(value)
	}
	return fmt.Sprintf("{name: %s, %s: %s}", b.Name, key, value)
}
