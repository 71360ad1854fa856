package harbor

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
)

const (
	mainService = "main"
	oneService  = "a task has one container here, the service main"

	maxComposeBytes = 64 << 10
)

var (
	// What older tasks copied from Harbor's own Compose file. Every container has these anyway.
	keepAlive = regexp.MustCompile(`^((/bin/)?(ba)?sh -c )?(sleep infinity|tail -f /dev/null)$`)
	logMount  = regexp.MustCompile(`^\$\{HOST_(VERIFIER_LOGS|AGENT_LOGS|ARTIFACTS)_PATH\}:(\$\{ENV_(VERIFIER_LOGS|AGENT_LOGS|ARTIFACTS)_PATH\}|/logs/(verifier|agent|artifacts))(:rw)?$`)

	composeVariable = regexp.MustCompile(`\$(?:\$|(\w+)|\{(\w+)(?:(:?[-?])([^${}]*))?\}|\{)`)
)

// compose applies a Compose file that only says what an Environment can.
func (l *loader) compose(name string, c *container) {
	root, ok := l.yaml(name)
	if !ok {
		return
	}
	root.allow("services", "version", "name")
	services := root.sub("services")
	if others := slices.DeleteFunc(services.keys(), func(key string) bool { return key == mainService }); len(others) > 0 {
		root.refuse("services", "has %s, and several Compose services are not supported: %s", strings.Join(others, ", "), oneService)
	}
	main := services.sub(mainService)
	main.allow("build", "image", "environment", "working_dir", "cpus", "mem_limit", "deploy", "command", "volumes", "network_mode",
		// These change nothing that an agent or a verifier can see.
		"container_name", "expose", "init", "labels", "mem_reservation", "pull_policy", "restart", "stdin_open", "stop_grace_period", "tty")

	s := service{c, c.known()}
	s.image(main, path.Dir(name))
	s.limits(main)
	c.Workdir = s.literal(main, "working_dir")
	c.Env = merge(s.environment(main), c.Env)

	command := fmt.Sprint(main.values["command"])
	if main.has("command") && !keepAlive.MatchString(strings.NewReplacer("[", "", "]", "", `"`, "", "'", "").Replace(command)) {
		main.refuse("command", "is not supported, unless it only keeps the container alive")
	}
	for _, volume := range main.items("volumes") {
		if mount, _ := volume.values[""].(string); !logMount.MatchString(mount) {
			main.refuse("volumes", "is not supported: a sandbox mounts nothing")
		}
	}
	switch mode, _ := main.values["network_mode"].(string); mode {
	case "", "bridge", "${NETWORK_MODE:-bridge}":
	case "none":
		c.Network, c.offline = nil, true
	default:
		main.refuse("network_mode", "is not supported, unless it is bridge or none")
	}
}

func (l *loader) yaml(name string) (table, bool) {
	content, ok := l.text(name)
	if !ok {
		return table{}, false
	}
	if len(content) > maxComposeBytes {
		l.report(name, 0, "it is larger than the limit of %d KiB", maxComposeBytes>>10)
		return table{}, false
	}
	var values map[string]any
	file, err := parser.ParseBytes([]byte(content), 0)
	if err == nil {
		err = yaml.Unmarshal([]byte(content), &values)
	}
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		l.report(name, syntax.GetToken().Position.Line, "this is not a valid Compose file: %s", syntax.GetMessage())
	} else if err != nil {
		l.report(name, 0, "this is not a valid Compose file: %v", err)
	}
	line := func(at string) int {
		if query, err := yaml.PathString("$." + at); err == nil {
			if node, err := query.FilterFile(file); err == nil && node != nil {
				return node.GetToken().Position.Line
			}
		}
		return 0
	}
	return table{document: &document{l.folder, name, line}, values: values}, err == nil
}

// allow refuses every other key but Compose's extensions.
func (t table) allow(keys ...string) {
	for _, key := range t.keys() {
		if !slices.Contains(keys, key) && !strings.HasPrefix(key, "x-") {
			t.refuse(key, "is not supported")
		}
	}
}

// scalar is a value of any plain type, as text.
func (t table) scalar(key string) string {
	switch value := t.values[key].(type) {
	case nil:
	case map[string]any, []any:
		t.refuse(key, "must be a string")
	default:
		return fmt.Sprint(value)
	}
	return ""
}

// pairs reads a mapping, or a list of NAME=value. A name alone stands for the variable of that name.
func (t table) pairs(key string) table {
	pairs := table{t.document, join(t.path, key), map[string]any{}}
	if _, isList := t.values[key].([]any); isList {
		for _, item := range t.items(key) {
			name, value, given := strings.Cut(item.scalar(""), "=")
			if pairs.values[name] = nil; given {
				pairs.values[name] = value
			}
		}
	} else {
		for name, value := range t.sub(key).values {
			pairs.values[name] = value
		}
	}
	for name, value := range pairs.values {
		if value == nil {
			pairs.values[name] = "${" + name + "}"
		}
	}
	return pairs
}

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
