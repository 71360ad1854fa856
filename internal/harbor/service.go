package harbor

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/docker/go-units"
)

var composeVariable = regexp.MustCompile(`\$(?:\$|(\w+)|\{(\w+)(?:(:?[-?])([^${}]*))?\}|\{)`)

// service reads the keys of main into a container.
type service struct {
	*container
	variables Env // what Harbor gives Compose, apart from the host's
}

func (c *container) known() Env {
	variables := merge(c.Env, Env{
		"CONTEXT_DIR": ".", "MAIN_IMAGE_NAME": "", "PREBUILT_IMAGE_NAME": c.Image, "CPUS": "", "MEMORY": "",
		"ENV_VERIFIER_LOGS_PATH": "/logs/verifier", "ENV_AGENT_LOGS_PATH": "/logs/agent", "ENV_ARTIFACTS_PATH": "/logs/artifacts",
	})
	if c.CPUs > 0 {
		variables["CPUS"] = strconv.FormatFloat(c.CPUs, 'f', -1, 64)
	}
	if c.Memory > 0 {
		variables["MEMORY"] = fmt.Sprintf("%dM", c.Memory>>20)
	}
	return variables
}

// literal fills in a value's variables. The host's count as unset, so each needs a default.
func (s service) literal(t table, key string) string {
	return composeVariable.ReplaceAllStringFunc(t.scalar(key), func(use string) string {
		if use == "$$" {
			return "$"
		}
		parts := composeVariable.FindStringSubmatch(use)
		value, known := s.variables[parts[1]+parts[2]]
		switch {
		case template.MatchString(value), !known && !strings.HasSuffix(parts[3], "-"):
			t.refuse(key, "is not supported with %s, which needs a variable of the host", use)
		case !known, value == "" && parts[3] == ":-":
			return parts[4]
		}
		return value
	})
}

func (s service) image(main table, dir string) {
	build := table{main.document, join(main.path, "build"), map[string]any{"context": main.values["build"]}}
	if _, short := main.values["build"].(string); !short {
		build = main.sub("build")
	}
	build.allow("context", "dockerfile", "args")
	context := s.literal(build, "context")
	if s.context = path.Join(dir, context); path.IsAbs(context) || strings.Contains(context, ":") {
		build.refuse("context", "must be a folder of the task")
	}
	if name := s.literal(build, "dockerfile"); name != "" {
		if s.build.Dockerfile = path.Clean(name); !filepath.IsLocal(name) {
			build.refuse("dockerfile", "is not supported outside the context")
		}
	}
	args := build.pairs("args")
	for _, name := range args.keys() {
		s.build.Args = append(s.build.Args, name+"="+s.literal(args, name))
	}

	// Unless task.toml has an image, Harbor builds, and image only names what is built.
	builds := main.has("build") || main.document.has(path.Join(dir, dockerfile))
	if image := s.literal(main, "image"); main.has("image") && (s.Image != "" || !builds) {
		s.Image = image
	}
}

func (s service) limits(main table) {
	deploy := main.sub("deploy")
	resources := deploy.sub("resources")
	limits := resources.sub("limits")
	deploy.allow("resources")
	resources.allow("limits", "reservations")
	resources.sub("reservations").allow("cpus", "memory")
	limits.allow("cpus", "memory")
	for _, in := range []struct {
		table
		memory string
	}{{main, "mem_limit"}, {limits, "memory"}} {
		if cpus := s.literal(in.table, "cpus"); cpus != "" {
			s.CPUs = table{in.document, in.path, map[string]any{"cpus": cpus}}.amount("cpus")
		}
		if size := s.literal(in.table, in.memory); size != "" {
			var err error
			if s.Memory, err = units.RAMInBytes(size); err != nil || s.Memory < 0 {
				in.refuse(in.memory, "must be a size such as 2G or 512M")
			}
		}
	}
}

// environment keeps a value that is one variable of the host as a template, for Env.Resolve.
func (s service) environment(main table) Env {
	pairs, env := main.pairs("environment"), Env{}
	for _, name := range pairs.keys() {
		value := pairs.scalar(name)
		parts := composeVariable.FindStringSubmatch(value)
		if parts == nil || parts[0] != value || parts[1]+parts[2] == "" {
			if env[name] = s.literal(pairs, name); template.MatchString(env[name]) {
				pairs.refuse(name, "is not supported: it would be taken for a variable of the host")
			}
			continue
		}
		variable := parts[1] + parts[2]
		switch given, known := s.variables[variable]; {
		case template.MatchString(given):
			env[name] = given
		case known:
			env[name] = s.literal(pairs, name)
		case strings.HasSuffix(parts[3], "?"):
			env[name] = "${" + variable + "}"
		default: // to Compose, a variable that is not set is empty
			env[name] = "${" + variable + ":-" + parts[4] + "}"
		}
	}
	return env
}
