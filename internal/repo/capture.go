package repo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// Captured is a working tree as it stood.
type Captured struct {
	Base     tree.Base
	Manifest tree.Manifest
	// Commit holds the same files for git: HEAD, or a commit of the uncommitted work on top of it.
	Commit string

	Secrets []string // left out, or taken from HEAD where only an edit was uncommitted
	Nested  []string // repositories inside this one that are not submodules; left out
}

// TellLeftOut says what of the working tree was not captured.
func (c Captured) TellLeftOut(tell func(string)) {
	if len(c.Secrets) > 0 {
		tell("left out as uncommitted secrets: " + text.List(c.Secrets, 5))
	}
	if len(c.Nested) > 0 {
		tell("left out as repositories of their own that are not submodules: " + text.List(c.Nested, 5))
	}
}

// A template is edited like any other file, so its uncommitted edits are not taken for secrets.
var template = regexp.MustCompile(`(?i)\.(example|sample|template|dist)$`)

// Capture stores the working tree: uncommitted and untracked files too, ignored ones not. Paths
// under withhold stay in the tree but out of sandboxes. Those under skip are not read at all.
func (r *Repo) Capture(ctx context.Context, s *store.Store, withhold, skip []string) (Captured, error) {
	return r.capture(ctx, withhold, skip, func(c *capture) (tree.Base, error) { return c.builder.Save(ctx, s, c.ignore) })
}

// CommitWorkingTree is Capture with no Base: nothing is stored.
func (r *Repo) CommitWorkingTree(ctx context.Context, skip []string) (Captured, error) {
	return r.capture(ctx, nil, skip, func(*capture) (tree.Base, error) { return tree.Base{}, nil })
}

func (r *Repo) capture(ctx context.Context, withhold, skip []string, save func(*capture) (tree.Base, error)) (Captured, error) {
	survey := &survey{skip: skip, submodules: map[string]string{}}
	if err := survey.add(ctx, r, ""); err != nil {
		return Captured{}, err
	}
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return Captured{}, err
	}
	defer root.Close()
	builder, err := tree.NewBuilder()
	if err != nil {
		return Captured{}, err
	}
	defer builder.Close()

	c := &capture{root: root, builder: builder, withhold: withhold, ignore: tree.Files{r.excludes(ctx)}}
	for _, file := range survey.files {
		if err := c.add(ctx, file); err != nil {
			return Captured{}, fmt.Errorf("read %s: %w", file.path, err)
		}
	}
	for at, commit := range survey.submodules {
		entry := tree.Entry{Mode: tree.Submodule, ID: commit, Role: tree.Editable}
		for dir := path.Dir(at); dir != "."; dir = path.Dir(dir) {
			if _, nested := survey.submodules[dir]; nested {
				entry.Role = tree.Carried
			}
		}
		builder.Manifest[at] = entry
	}

	captured := Captured{Manifest: builder.Manifest, Secrets: c.secrets, Nested: survey.nested}
	if captured.Base, err = save(c); err != nil || r.scratch != "" {
		return captured, err
	}
	captured.Commit, err = r.commitWorkingTree(ctx, builder.Manifest, c.secrets)
	return captured, err
}

type capture struct {
	root     *os.Root
	builder  *tree.Builder
	withhold []string
	ignore   tree.Files
	secrets  []string
}

func (c *capture) add(ctx context.Context, f found) error {
	role := tree.Editable
	switch {
	case f.carried && (f.committed == nil || within(f.path, c.withhold)):
		return nil
	case f.carried:
		role = tree.Carried
	case within(f.path, c.withhold):
		role = tree.Withheld
	}
	if f.size > tree.MaxKeyBytes && !tree.HasSecretName(f.path) {
		content, err := c.root.Open(f.path)
		if err != nil {
			return err
		}
		defer content.Close()
		return c.builder.Add(f.path, f.mode, role, f.size, content)
	}

	file, err := tree.ReadFile(c.root, f.path)
	switch {
	case err != nil:
		return err
	case f.committed == nil && file.IsSecret():
		c.secrets = append(c.secrets, f.path)
		return nil
	case f.mode != tree.Link && tree.HasSecretName(f.path) && !template.MatchString(f.path):
		// Git tracks the file, but not the real key that its user may have typed into it.
		committed, err := f.committed.Run(ctx, nil, "cat-file", "--filters", "HEAD:"+f.name)
		if err != nil {
			return err
		}
		if !bytes.Equal(committed, file.Content) {
			c.secrets, file.Content = append(c.secrets, f.path), committed
		}
	case f.mode != tree.Link && tree.IsIgnoreFile(f.path):
		c.ignore = append(c.ignore, file)
	}
	return c.builder.Add(f.path, f.mode, role, int64(len(file.Content)), bytes.NewReader(file.Content))
}

// excludes gathers the ignore rules that are in no .gitignore: the user's, the clone's and ours.
func (r *Repo) excludes(ctx context.Context) tree.File {
	users, err := r.git.Line(ctx, nil, "config", "--type=path", "core.excludesFile")
	if err != nil && r.scratch == "" {
		users = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git", "ignore")
	}
	clones, _ := r.git.Line(ctx, nil, "rev-parse", "--git-path", "info/exclude")
	rules := tree.Caches
	for _, name := range []string{users, clones} {
		if !filepath.IsAbs(name) {
			name = filepath.Join(r.Root, name)
		}
		content, _ := os.ReadFile(name) // neither has to exist
		rules = append(slices.Clip(rules), string(content))
	}
	return tree.File{Path: tree.ExcludeFile, Mode: tree.Regular, Content: []byte(strings.Join(rules, "\n"))}
}
