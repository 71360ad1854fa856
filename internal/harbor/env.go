package harbor

import (
	"maps"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
)

// A template is a whole value: "a ${B}" is just that text.
var template = regexp.MustCompile(`^\$\{([^}:]+)(:-(.*))?\}$`)

// Variable is a variable of the host that a task asks for.
type Variable struct {
	Name     string
	Required bool // some use of it has no default
}

// Resolve gives KEY=value in order. A variable that is set, even to nothing, wins over a default.
func (e Env) Resolve(lookup func(name string) (string, bool)) ([]string, error) {
	var resolved, missing []string
	for _, key := range slices.Sorted(maps.Keys(e)) {
		value := e[key]
		if parts := template.FindStringSubmatch(value); parts != nil {
			var set bool
			if value, set = lookup(parts[1]); !set {
				if value = parts[3]; parts[2] == "" && !slices.Contains(missing, parts[1]) {
					missing = append(missing, parts[1])
				}
			}
		}
		resolved = append(resolved, key+"="+value)
	}
	if len(missing) > 0 {
		return nil, fault.BadInput("the task needs a value for %s", text.List(missing, 10))
	}
	return resolved, nil
}

// Variables lists by name what the task asks of the host, with or without what only its solution does.
func (t *Task) Variables(solution bool) (variables []Variable) {
	envs := []Env{t.Environment.Env}
	for _, step := range t.Steps {
		envs = append(envs, step.Agent.Env, step.Verifier.Env)
		if step.Separate != nil {
			envs = append(envs, step.Separate.Env)
		}
		if solution {
			envs = append(envs, step.SolutionEnv)
		}
	}
	required := map[string]bool{}
	for _, env := range envs {
		for _, value := range env {
			if parts := template.FindStringSubmatch(value); parts != nil {
				required[parts[1]] = required[parts[1]] || parts[2] == ""
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(required)) {
		variables = append(variables, Variable{name, required[name]})
	}
	return variables
}

// merge lays each Env over those before it. No variables is nil, as after a trip through JSON.
func merge(layers ...Env) Env {
	merged := Env{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}
