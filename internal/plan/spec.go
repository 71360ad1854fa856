package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/spec"
)

// Spec is the contract's, as the base had it. One that only the change under review has is the change's.
type Spec struct {
	Name string `json:"name"` // as the contract gives it
	Text string `json:"text"`
	Path string `json:"path,omitempty"` // in the tree; empty: it is outside
	// Added means that it came with the change under review.
	Added bool `json:"added,omitempty"`
}

func (b *builder) spec() (*Spec, error) {
	c := b.Contract
	if c.Spec == "" {
		return nil, nil
	}
	s := &Spec{Name: c.Spec}
	file, err := b.locateSpec(s)
	if err == nil {
		s.Text, err = readSpec(file)
	}
	var read spec.Spec
	if err == nil {
		read, err = spec.Parse(file, s.Text)
	}
	if err != nil {
		return nil, c.Errorf("spec", "the spec %s cannot be used: %w", c.Spec, err)
	}
	if len(read.Claims) == 0 && !c.Gates[spec.Gate].Off {
		b.Tell(fmt.Sprintf("%s names no endpoint, command or symbol that the source can be held to", c.Spec))
	}
	return s, nil
}

// locateSpec gives the file to read. A link cannot lead out of the repo, since agents are shown what is read.
func (b *builder) locateSpec(s *Spec) (file string, err error) {
	written := b.Contract.HostPath(s.Name)
	rel, inside := b.Repo.Spelled(written)
	if !inside {
		return written, nil
	}
	root := b.Repo.Root
	if b.Head != nil {
		if root = b.Base.Dir; !exists(filepath.Join(root, rel)) {
			root = b.Head.Dir
			s.Added = exists(filepath.Join(root, rel))
		}
		if !exists(filepath.Join(root, rel)) { // git ignores it
			root = b.Repo.Root
		}
	}
	if file, err = filepath.EvalSymlinks(filepath.Join(root, rel)); err != nil {
		return "", errNoSpec
	}
	if rel, err = filepath.Rel(realPath(root), file); err != nil || !filepath.IsLocal(rel) {
		return "", errors.New("it is a link that leads out of the repo")
	}
	s.Path = filepath.ToSlash(rel)
	return file, nil
}

var errNoSpec = errors.New("there is no such file")

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func readSpec(name string) (string, error) {
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return "", errNoSpec
	case err != nil || !info.Mode().IsRegular():
		return "", cmp.Or(err, errors.New("it is not a file"))
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, 2*spec.MaxBytes+4)) // as UTF-16, it may be twice as long
	if err != nil {
		return "", err
	}
	return spec.Decode(saved)
}
