package harbor

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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
	if defaults := path.Join(path.Dir(name), ".env"); l.has(defaults) && composeVariable.MatchString(content) {
		l.report(defaults, 0, "it is not supported as a source of Compose's variables: put them in env in %s", FileName)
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
		maps.Copy(pairs.values, t.sub(key).values)
	}
	for name, value := range pairs.values {
		if value == nil {
			pairs.values[name] = "${" + name + "}"
		}
	}
	return pairs
}
