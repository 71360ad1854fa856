package harbor

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

const maxSteps = 100

var (
	// Harbor wants a step's name to be a folder's name on Windows too.
	badStepName = regexp.MustCompile(`(?i)^\s*$|[. ]$|[<>:"/\\|?*\x00-\x1f\x7f]|^(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *(\.|$)`)
	canaryLine  = regexp.MustCompile(`(?i)^(<!--.*canary.*-->|#.*canary.*)$`)
)

// source is where a step is described. A task without [[steps]] is its own step.
type source struct {
	name, dir string
	layers    []table // the task's table, then the step's
}

func (s source) own() table { return s.layers[len(s.layers)-1] }

func (l *loader) steps() (steps []source) {
	items, seen := l.root.items("steps"), map[string]bool{}
	if len(items) > maxSteps {
		l.root.refuse("steps", "has more than the limit of %d", maxSteps)
		items = items[:1]
	}
	for _, item := range items {
		settings := item.sub("")
		name := settings.str("name")
		switch key := cases.Fold().String(norm.NFC.String(name)); {
		case badStepName.MatchString(name) || len(name) > 255:
			settings.refuse("name", "must be a name that a folder can have on any system")
		case seen[key]:
			settings.refuse("name", "is that of an earlier step, letter case aside")
		default:
			seen[key] = true
			steps = append(steps, source{name, path.Join("steps", name), []table{l.root, settings}})
		}
	}
	if len(items) == 0 {
		return []source{{layers: []table{l.root}}}
	}
	return steps
}

func (l *loader) step(from source, main container) Step {
	step := Step{
		Name:        from.name,
		Instruction: l.instruction(path.Join(from.dir, "instruction.md")),
		Solution:    l.solution(from),
		SolutionEnv: l.root.sub("solution").env(),
		Agent:       Phase{Network: main.Network},
	}
	grader := main
	separate, bundled := l.separate(from)
	if separate != nil {
		grader, step.Separate = *separate, &separate.Environment
	}
	if !bundled {
		step.Tests = l.tests(from)
	}
	step.Verifier.Network = grader.Network

	for _, layer := range from.layers {
		agent, verifier := layer.sub("agent"), layer.sub("verifier")
		step.Agent.override(agent, main)
		step.Agent.Timeout = agent.timeout("timeout_sec", step.Agent.Timeout)
		step.Verifier.override(verifier, grader)
		step.Verifier.Timeout = verifier.timeout("timeout_sec", 10*time.Minute) // a step does not inherit this one
		step.Verifier.Env = merge(step.Verifier.Env, verifier.env())
		step.Collect = append(step.Collect, collect(verifier)...)
		step.Artifacts = append(step.Artifacts, artifacts(layer)...)
	}
	if from.name != "" {
		step.Upload, step.Setup = l.workdir(path.Join(from.dir, "workdir"))
		step.Health, step.MinReward = health(from.own()), minReward(from.own())
	}
	return step
}

func (p *Phase) override(settings table, in container) {
	p.User = cmp.Or(settings.user(), p.User)
	if hosts, given := network(settings); given && !in.offline {
		p.Network = hosts
	}
}

// instruction drops the leading comments that mark a benchmark's text for those who filter training data.
func (l *loader) instruction(name string) string {
	content, _ := l.text(name)
	lines := strings.Split(content, "\n")
	for len(lines) > 0 && canaryLine.MatchString(strings.TrimSpace(lines[0])) {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	return strings.Join(lines, "\n")
}

func (l *loader) solution(from source) store.Digest {
	dir := path.Join(from.dir, "solution")
	if !l.has(dir) {
		dir = "solution"
	}
	files, err := l.scripts(l.ctx, dir, solveScript)
	if l.broke = cmp.Or(l.broke, err); !isFile(files.Find(solveScript)) {
		return ""
	}
	return l.save(files)
}

func (l *loader) tests(from source) store.Digest {
	var tests tree.Files
	before := len(l.problems)
	for _, dir := range slices.Compact([]string{"tests", path.Join(from.dir, "tests")}) {
		files, err := l.scripts(l.ctx, dir, testScript)
		l.broke = cmp.Or(l.broke, err)
		l.checkLineEnds(dir, files, testScript)
		tests = tests.With(files)
	}
	if !isFile(tests.Find(testScript)) && len(l.problems) == before {
		l.report(path.Join(from.dir, "tests", testScript), 0, "it is missing")
	}
	return l.save(tests)
}

func (l *loader) workdir(dir string) (upload store.Digest, setup bool) {
	l.checkLinks(dir, l.files(dir))
	files := l.follow(dir, l.files(dir), setupScript)
	script := files.Find(setupScript)
	l.checkLineEnds(dir, tree.Files{script}, setupScript)
	return l.save(files), isFile(script)
}

// separate gives the verifier's own container, if it has one, and whether the tests are in its image.
func (l *loader) separate(from source) (verifier *container, bundled bool) {
	main := l.root.sub("environment")
	settings, wanted := main, false
	for _, layer := range from.layers {
		verifier := layer.sub("verifier")
		mode := verifier.oneOf("environment_mode", "shared", "separate")
		if verifier.has("environment") {
			if settings, wanted = verifier.sub("environment"), true; mode == "shared" {
				verifier.refuse("environment_mode", "cannot be shared where the verifier has an environment")
			}
		} else if mode != "" {
			wanted = mode == "separate"
		}
	}
	if !wanted {
		return nil, false
	}
	dirs := []string{"tests", path.Join(from.dir, "tests")}
	for i, layer := range slices.Backward(from.layers) {
		image := layer.sub("verifier").sub("environment").str("docker_image")
		if image != "" || l.defines(dirs[i]) {
			if image == "" {
				l.checkLineEnds(dirs[i], l.files(dirs[i]), testScript)
			}
			return new(l.container(settings, dirs[i], image, false)), true
		}
	}
	return new(l.container(settings, "environment", main.str("docker_image"), true)), false
}

func collect(verifier table) (hooks []Collect) {
	for _, item := range verifier.items("collect") {
		hook := item.sub("")
		hook.require("command")
		onlyMain(hook)
		hooks = append(hooks, Collect{hook.str("command"), hook.user(), hook.timeout("timeout_sec", time.Minute)})
	}
	return hooks
}

func onlyMain(settings table) {
	if service := strings.TrimSpace(settings.str("service")); service != "" && service != mainService {
		settings.refuse("service", "is not supported: %s", oneService)
	}
}

func minReward(step table) map[string]float64 {
	if !step.has("min_reward") {
		return nil
	}
	if _, byKey := step.values["min_reward"].(map[string]any); !byKey {
		return map[string]float64{mainReward: step.number("min_reward", 0)}
	}
	given, least := step.sub("min_reward"), map[string]float64{}
	for _, key := range given.keys() {
		least[key] = given.number(key, 0)
	}
	return least
}
