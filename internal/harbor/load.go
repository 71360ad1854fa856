package harbor

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

var packageName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]*/[a-zA-Z0-9][a-zA-Z0-9._-]*$`)

// Describe gives a task's name and tags from task.toml alone, or the folder's name where that cannot be read.
func Describe(dir string) (name string, tags []string) {
	f, err := openFolder(dir, dir)
	if err != nil {
		return filepath.Base(dir), nil
	}
	root, ok := f.toml(FileName)
	if !ok {
		return filepath.Base(f.dir), nil
	}
	return describe(root)
}

func describe(root table) (name string, tags []string) {
	about, metadata := root.sub("task"), root.sub("metadata")
	if name = about.str("name"); !packageName.MatchString(name) || strings.Contains(name, "..") {
		if root.has("task") {
			about.refuse("name", "must be like org/name")
		}
		name = filepath.Base(root.dir)
	}
	for _, value := range []any{metadata.values["tags"], metadata.values["category"], metadata.values["difficulty"], about.values["keywords"]} {
		list, _ := value.([]any)
		for _, item := range append(list, value) {
			if tag, _ := item.(string); strings.TrimSpace(tag) != "" {
				tags = append(tags, strings.TrimSpace(tag))
			}
		}
	}
	slices.Sort(tags)
	return name, slices.Compact(tags)
}

// Load reads the task in dir and puts its folders in the store. No link may lead out of within. The
// error gives every reason, a line each, why the task cannot be run as its author meant.
func Load(ctx context.Context, dir, within string, s *store.Store) (*Task, error) {
	f, err := openFolder(dir, within)
	if err != nil {
		return nil, err
	}
	root, ok := f.toml(FileName)
	if !ok {
		return nil, f.err()
	}
	l := &loader{folder: f, ctx: ctx, store: s, root: root}
	task := l.task()
	if err := cmp.Or(l.broke, f.err()); err != nil {
		return nil, err
	}
	return task, nil
}

type loader struct {
	*folder
	ctx   context.Context
	store *store.Store
	root  table
	broke error // not the task's fault
}

func (l *loader) task() *Task {
	task := &Task{Final: l.root.oneOf("multi_step_reward_strategy", "mean", "final") == "final"}
	task.Name, task.Tags = describe(l.root)
	settings := l.root.sub("environment")
	if len(settings.items("mcp_servers")) > 0 {
		settings.refuse("mcp_servers", "is not supported: no agent here is given MCP servers")
	}
	if settings.str("skills_dir") != "" {
		settings.refuse("skills_dir", "is not supported: no agent here is given skills")
	}
	main := l.container(settings, "environment", settings.str("docker_image"), true)
	task.Environment = main.Environment
	task.Environment.Health = health(settings)

	for i, step := range l.steps() {
		if name := path.Join(step.dir, "trajectory.json"); i == 0 && l.has(name) {
			l.report(name, 0, "it is not supported: no agent here starts from an earlier conversation")
		}
		task.Steps = append(task.Steps, l.step(step, main))
	}
	return task
}

// save gives no digest for no files, and stores nothing more of a task that is refused.
func (l *loader) save(files tree.Files) store.Digest {
	if len(files) == 0 || len(l.problems) > 0 {
		return ""
	}
	digest, err := files.Save(l.ctx, l.store)
	l.broke = cmp.Or(l.broke, err)
	return digest
}
