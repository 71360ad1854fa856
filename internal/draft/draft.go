// Package draft writes what was detected in a repo as a contract, for its user to go on from.
package draft

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// SchemaFile is where the contract tells editors to find its schema.
const SchemaFile = "proofloop.schema.json"

// Draft is what was detected.
type Draft struct {
	Image  string            `json:"image,omitempty"` // empty: the devcontainer's Dockerfile
	From   []string          `json:"from"`
	Setup  []string          `json:"setup"`
	Egress []egress.Host     `json:"egress"`
	Env    map[string]string `json:"env,omitempty"`
	Checks []string          `json:"checks"`
	Notes  []string          `json:"notes,omitempty"`
	// App holds no value of a variable. Unless it has Booted, it is only a guess, and is written as a comment.
	App    *app.Recipe `json:"app,omitempty"`
	Booted bool        `json:"app_booted,omitempty"`

	Official string `json:"-"` // the image to use where the default one is not to be had
}

// Of drafts the contract for checks that run in dir. With none, the repo's suite is the check.
func Of(files detect.Tree, dir string, checks []string, image string, getenv func(string) string, has func(image string) bool) Draft {
	commands := checks
	if suite, in := detect.Suite(files, dir); suite != "" {
		if commands = append(slices.Clip(checks), suite); len(checks) == 0 {
			checks, dir = commands, in
		}
	}
	project := detect.Find(files, dir, commands)
	chosen := plan.Propose(project, has)[0]
	if image != "" {
		project.Container = nil
		chosen = plan.Proposal{Image: image, From: project.From, Setup: project.Setup, Env: project.Env}
	}
	d := Draft{
		Image: chosen.Image, From: append([]string{}, chosen.From...), Setup: append([]string{}, chosen.Setup...),
		Egress: []egress.Host{}, Env: chosen.Env, Checks: []string{}, Notes: project.Notes,
	}
	if d.Image == contract.DefaultImage {
		d.Official = project.Image
	}
	if project.Container != nil {
		d.Notes = append(d.Notes, project.Container.Notes...)
	}
	hosts, _, _ := plan.Reach(project, d.Setup, getenv)
	d.Egress = append(d.Egress, hosts...)
	for _, check := range checks {
		d.Checks = append(d.Checks, detect.In(dir, check))
	}
	return d
}

// WithApp adds the repo's saved recipe, or with none the likeliest guess.
func (d Draft) WithApp(saved *app.Recipe, guesses []app.Recipe) Draft {
	commandsHave := func(s string) bool { return strings.Contains(saved.Install+saved.Seed+saved.Start, s) }
	switch {
	case saved != nil && saved.From != "" && (detect.StatesStart(saved.From) || commandsHave("${")):
		// A copy of the commands would lack their values, and would hide a change that breaks them.
		d.App, d.Booted = &app.Recipe{Dir: saved.Dir, From: saved.From, Port: saved.Port, Health: saved.Health, Status: saved.Status, Login: saved.Login}, true
		d.App.Env = slices.DeleteFunc(slices.Clone(saved.Env), func(name string) bool { return commandsHave("${" + name + "}") })
		d.Notes = append(d.Notes, "app: from its saved recipe, with the commands left in "+saved.From)
	case saved != nil:
		d.App, d.Booted = saved, true
		d.Notes = append(d.Notes, "app: "+saved.Start+", from its saved recipe")
		if len(saved.Env) > 0 {
			d.Notes = append(d.Notes, "the app gets stand-ins for "+text.List(saved.Env, 5)+": where one needs a real value, set it in sandbox.env")
		}
	case len(guesses) > 0:
		d.App = new(guesses[0].Redacted(nil))
		d.Notes = append(d.Notes, "app: perhaps "+d.App.Start+", which is left to detection until a run has booted it")
	}
	return d
}

// Describe says what was chosen, and what is left to do.
func (d Draft) Describe() []string {
	image := "image: " + cmp.Or(d.Image, "the devcontainer's")
	if len(d.From) > 0 {
		image += ", for " + text.List(d.From, 3)
	}
	return append([]string{
		image, "set-up: " + cmp.Or(strings.Join(d.Setup, "; "), "none"),
		"check: " + cmp.Or(strings.Join(d.Checks, "; "), "none was found, so add one under checks.visible, or pass --check to repair"),
	}, d.Notes...)
}

//go:embed proofloop.yaml.tmpl
var source string

var layout = template.Must(template.New("").Funcs(template.FuncMap{
	"value": value, "hosts": egress.Line, "list": text.List, "app": appKeys, "schema": func() string { return SchemaFile },
}).Parse(source))

// YAML is the contract.
func (d Draft) YAML() []byte {
	var out bytes.Buffer
	_ = layout.Execute(&out, d) // it calls nothing that can fail
	return out.Bytes()
}

// appKeys gives the lines under app.
func appKeys(r app.Recipe) (lines []string) {
	add := func(key, written string, stated bool) {
		if stated {
			lines = append(lines, key+": "+written)
		}
	}
	names := make([]string, len(r.Env))
	for i, name := range r.Env {
		names[i] = value(name)
	}
	add("dir", value(r.Dir), r.Dir != ".")
	add("install", value(r.Install), r.Install != "")
	add("seed", value(r.Seed), r.Seed != "")
	add("start", value(r.Start), r.Start != "")
	add("port", strconv.Itoa(r.Port), r.Port > 0)
	add("health", value(r.Health), r.Health != "")
	add("status", strconv.Itoa(r.Status), r.Status > 0)
	add("login", value(r.Login), r.Login != "")
	add("env", "["+strings.Join(names, ", ")+"]", len(names) > 0)
	add("timeout", text.Duration(r.Timeout), r.Timeout > 0)
	return lines
}

var plain = regexp.MustCompile(`^[A-Za-z/][\w /.=@+-]*[\w.]$`)

// value quotes whatever YAML could read as anything but this text.
func value(s string) string {
	if plain.MatchString(s) && !strings.EqualFold(s, "null") {
		return s
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.TrimSpace(out.String())
}
