package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/tailscale/hujson"
)

// Container is as much of a devcontainer as a sandbox can use.
type Container struct {
	File                string
	Image               string
	Dockerfile, Context string // in the tree
	Args                []string
	Setup               []string // from the tree's root
	Env                 map[string]string
	Notes               []string
}

type devcontainerJSON struct {
	Image, Dockerfile, Context string
	Build                      struct {
		Dockerfile, Context string
		Args                map[string]string
	}
	Features                                                 map[string]any
	ContainerEnv, RemoteEnv                                  map[string]string
	OnCreateCommand, UpdateContentCommand, PostCreateCommand any
}

func findContainer(t Tree, dir string) (*Container, error) {
	for f := range upward(t, dir) {
		if name := f.first(".devcontainer/devcontainer.json", ".devcontainer.json"); name != "" {
			return readContainer(f, path.Join(f.dir, name))
		}
	}
	return nil, nil
}

func readContainer(f folder, file string) (*Container, error) {
	var written devcontainerJSON
	data, err := hujson.Standardize([]byte(f.tree.Text(file)))
	if err = cmp.Or(err, json.Unmarshal(data, &written)); err != nil {
		return nil, fmt.Errorf("%s could not be read: %w", file, err)
	}
	c := &Container{File: file, Image: written.Image, Env: map[string]string{}}
	if dockerfile := cmp.Or(written.Build.Dockerfile, written.Dockerfile); dockerfile != "" && c.Image == "" {
		c.Dockerfile, c.Context = path.Join(path.Dir(file), dockerfile), path.Join(path.Dir(file), cmp.Or(written.Build.Context, written.Context))
		if !f.tree.Has(c.Dockerfile) || strings.HasPrefix(c.Context+"/", "../") {
			return nil, fmt.Errorf("the Dockerfile or the context of %s is not in the repo", file)
		}
	} else if c.Image == "" {
		return nil, fmt.Errorf("%s names no image and no Dockerfile, and Compose files are not read", file)
	}
	for _, name := range slices.Sorted(maps.Keys(written.Build.Args)) {
		c.Args = append(c.Args, name+"="+written.Build.Args[name])
	}
	for _, env := range []map[string]string{written.ContainerEnv, written.RemoteEnv} {
		for name, value := range env {
			// Other substitutions would bring in the user's own variables.
			if value = strings.ReplaceAll(value, "${containerEnv:PATH}", "$PATH"); !strings.Contains(value, "${") {
				c.Env[name] = value
			}
		}
	}
	// Not initializeCommand, which is meant for the user's own machine.
	for _, written := range []any{written.OnCreateCommand, written.UpdateContentCommand, written.PostCreateCommand} {
		for _, command := range lifecycleCommands(written) {
			c.Setup = append(c.Setup, In(f.dir, strings.ReplaceAll(command, "${containerWorkspaceFolder}", "$PWD")))
		}
	}
	if len(written.Features) > 0 {
		c.Notes = append(c.Notes, "the devcontainer's features are not installed: "+strings.Join(slices.Sorted(maps.Keys(written.Features)), ", "))
	}
	return c, nil
}

// lifecycleCommands reads a script, a program with its arguments, or several of those by name.
func lifecycleCommands(written any) (commands []string) {
	switch written := written.(type) {
	case string:
		commands = append(commands, written)
	case []any:
		var words []string
		for _, word := range written {
			words = append(words, fmt.Sprint(word))
		}
		commands = append(commands, shellescape.QuoteCommand(words))
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(written)) {
			commands = append(commands, lifecycleCommands(written[name])...)
		}
	}
	return slices.DeleteFunc(commands, func(command string) bool { return strings.TrimSpace(command) == "" })
}
