package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

const reused = "set-up is reused from an earlier run"

// Setup is what there is to tell of a run's set-up. It holds no secret.
type Setup struct {
	Notes   []string
	Log     []byte
	Sources Sources
}

var (
	pathWord = regexp.MustCompile(`[\w./@+-]+`)
	// recipes are the files that tell a program in a set-up command what to do.
	recipes = map[string]string{"make": "Makefile", "just": "justfile", "task": "Taskfile.yml"}
)

// setupName changes with the image, the commands and what they are given, the files that they name
// and the lock files; and with nothing else in the tree.
func (s *Site) setupName() string {
	spec := s.Plan.Sandbox
	words := map[string]bool{}
	for _, word := range pathWord.FindAllString(strings.Join(spec.Setup, " "), -1) {
		words[path.Base(word)], words[recipes[word]] = true, true
	}
	read := map[string]string{}
	for name, entry := range s.Source.Manifest {
		if entry.InSandbox() && (detect.IsLockFile(name) || words[path.Base(name)]) {
			read[name] = entry.ID
		}
	}
	for _, file := range s.declared {
		read[file.Path] = file.ID()
	}
	project := cmp.Or(spec.Project, s.Plan.Base.ID)
	inputs, _ := json.Marshal([]any{s.Plan.Version, project, spec.ImageID, spec.User, spec.Workdir, spec.Env, spec.Setup, spec.SetupDir, spec.Egress, spec.Secrets, read})
	return fmt.Sprintf("proofloop-setup:%s-%.12x", s.Home, sha256.Sum256(inputs))
}

// Declaring is the site for a tree with other dependencies. Its set-up runs on the base's sources with
// these manifests, which must hold no code of a candidate's.
func (s *Site) Declaring(ctx context.Context, manifests tree.Files) (*Site, error) {
	if len(manifests) == 0 {
		return s, nil
	}
	listing, err := s.Source.Listing(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.fetch(ctx, s.Plan.Sandbox.Image, s.Plan.Sandbox.ImageID); err != nil {
		return nil, err
	}
	image, err := s.Backend.Image(ctx, s.Plan.Sandbox.ImageID)
	site := *s
	if site.Plan, site.declared = s.Plan.Redetected(listing.With(manifests), image, s.Getenv), manifests; len(site.Plan.Sandbox.Setup) == 0 {
		return s, err
	}
	return &site, err
}

// startFromSetup starts a sandbox that has what set-up leaves, and no tree. It is never the one in
// which set-up ran, so nothing that runs in it has had a network or a secret.
func (s *Site) startFromSetup(ctx context.Context) (*Workspace, error) {
	if len(s.Plan.Sandbox.Setup) == 0 {
		return s.startFromImage(ctx, Kit{})
	}
	if w, err := s.startIfFresh(ctx); w != nil || err != nil {
		s.Setup.Notes = []string{reused}
		return w, err
	}
	w, err := s.startFromImage(ctx, Kit{})
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	if err := w.setUp(ctx); err != nil {
		return nil, err
	}
	if err := w.Snapshot(ctx, s.setupName()); err != nil {
		return nil, err
	}
	fresh, err := s.startIfFresh(ctx)
	if fresh == nil && err == nil {
		err = errors.New("another run has just replaced the set-up's snapshot")
	}
	return fresh, err
}

// startIfFresh gives nil if the set-up has no snapshot, or one that was made from other sources.
func (s *Site) startIfFresh(ctx context.Context) (*Workspace, error) {
	w, err := s.start(ctx, sandbox.Spec{Image: s.setupName()})
	if errors.Is(err, sandbox.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if sources, err := w.sources(ctx); err != nil || sources.staleFor(s.Source.Manifest) {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// setUp runs the set-up commands on the base, and takes the base away again. What they added is the
// environment; what they changed of the tree is lost, since the evidence must be about that tree.
func (w *Workspace) setUp(ctx context.Context) error {
	spec, began := w.site.Plan.Sandbox, time.Now()
	if err := w.putBase(ctx, false); err != nil {
		return err
	}
	if err := w.Overlay(ctx, w.site.declared); err != nil {
		return err
	}
	network, err := w.Connect(ctx, spec.Egress)
	if err != nil {
		return err
	}
	defer network.Close()
	secrets, err := w.lendSecrets(ctx)
	if err != nil {
		return err
	}
	if err := w.Watch(ctx, w.Dir(".")); err != nil {
		return err
	}

	report := &w.site.Setup
	for _, script := range spec.Setup {
		exit, err := w.Run(ctx, sandbox.Command{Script: script, Dir: spec.SetupDir, Env: slices.Concat(network.Env, secrets.env), Keep: 8 << 20})
		if err != nil {
			return err
		}
		output := secrets.conceal(strings.TrimSpace(string(exit.Output)))
		if exit.Code != 0 {
			return w.site.setupFailed(script, exit.Code, output, network, secrets)
		}
		report.Log = fmt.Appendf(report.Log, "$ %s\n%s\n[set-up, %s]\n", script, text.Clip(output, 64<<10), text.Duration(exit.Duration))
	}
	report.Notes = []string{"set-up took " + text.Duration(time.Since(began)) + ", and is kept for later runs"}
	if refused := network.Refused(); len(refused) > 0 {
		report.Notes = append(report.Notes, secrets.conceal("set-up "+Refusal("egress", spec.Egress, refused)))
	}

	if err := w.StopAll(ctx); err != nil {
		return err
	}
	if err := w.takeBackFiles(ctx); err != nil {
		return err
	}
	if err := w.keepSources(ctx); err != nil {
		return err
	}
	if err := w.Write(ctx, sandbox.Files{Dir: w.Dir("."), Paths: slices.Concat(w.site.Source.Manifest.InSandbox(), w.site.declared.Paths(), []string{".git"})}, http.NoBody); err != nil {
		return err
	}
	return secrets.leftNowhere(ctx, w)
}

func (s *Site) setupFailed(script string, code int, output string, network *Network, secrets *lent) error {
	const shown = 1500 // the end, where installers say why
	spec, mark := s.Plan.Sandbox, fault.BadInput
	lines := []string{fmt.Sprintf("the set-up command `%s` exited %d:", text.Line(script, 200), code), output[max(0, len(output)-shown):]}
	if refused := network.Refused(); len(refused) > 0 {
		lines = append(lines, "It "+Refusal("egress", spec.Egress, refused))
	} else if down := network.Unreachable(); len(down) > 0 {
		lines, mark = append(lines, "This machine could not reach "+text.Line(down[0], 300)), fault.Permanent
	}
	if spec.Detected {
		lines = append(lines, "This set-up was detected. `proofloop init` writes it out for you to correct; `setup: []` under sandbox turns it off.")
	}
	return mark("%s", secrets.conceal(strings.Join(lines, "\n")))
}
