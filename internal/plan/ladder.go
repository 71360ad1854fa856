package plan

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/npm"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/sandbox"
)

func (b *builder) ladder(ctx context.Context) (rungs []Rung, err error) {
	written := b.Contract.Ladder
	if len(written) == 0 && len(b.Ladder) > 0 {
		return b.Ladder, nil
	} else if len(written) == 0 && b.Head == nil {
		written = []contract.Rung{{Agent: contract.Builtin}}
	}
	for i, w := range written {
		rung, err := b.rung(ctx, fmt.Sprintf("ladder[%d]", i), w)
		if err != nil {
			return nil, err
		}
		rungs = append(rungs, rung)
	}
	return rungs, nil
}

// Vet finds what would stop a run of the contract's own ladder in this environment. It stores nothing.
func Vet(c *contract.Contract, getenv func(string) string) (err error) {
	b, p := &builder{Request: Request{Contract: c, Getenv: getenv, Tell: func(string) {}}, vetting: true}, &Plan{}
	if len(c.Ladder) > 0 {
		p.Ladder, err = b.ladder(context.Background())
	}
	if err == nil {
		_, p.Reviewers, err = b.tactics(context.Background(), p.Ladder)
	}
	if err == nil {
		p.Grill, err = b.grill(context.Background(), p)
	}
	if err == nil {
		p.Estimator, err = b.estimator()
	}
	if err != nil {
		return err
	}
	for _, written := range c.Sandbox.Secrets {
		_, unread := Secret{Env: written.Env, File: c.HostPath(written.File)}.Read(getenv)
		err = cmp.Or(err, unread)
	}
	return cmp.Or(p.CheckKeys(getenv), err)
}

func (b *builder) rung(ctx context.Context, key string, written contract.Rung) (rung Rung, err error) {
	if len(written.Candidates) > 0 {
		return b.candidates(ctx, key, written)
	}
	agent := cmp.Or(written.Agent, contract.Builtin)
	rung = Rung{Run: written.Run, Rung: run.Rung{
		Agent: agent, Model: written.Model, Attempts: int(written.Attempts), ReadOnly: bool(written.ReadOnly),
		Continues: agent != contract.Command && written.Context != "fresh" && !bool(written.ReadOnly),
	}}
	if rung.ReadOnly && strings.HasPrefix(path.Clean(b.Contract.Sandbox.Workdir), "/tmp/") {
		return rung, b.Contract.Errorf(key+".read_only", "a read-only rung gets an empty /tmp, so sandbox.workdir cannot be under it")
	}
	if written.Budget != nil {
		rung.Budget = money.USD(*written.Budget)
	}
	if agent == contract.Oracle || agent == contract.Nop {
		rung.Attempts, rung.Continues = 1, false // a second would do the same
	} else if rung.Model == "" && agent != contract.Command {
		if rung.Model, err = b.defaultModel(agent); err != nil {
			return rung, err
		}
	}
	if rung.Model != "" {
		err = b.resolveModel(key+".model", &rung)
	}
	if own := cmp.Or(written.Files, written.Package); err == nil && own != "" && b.vetting {
		if _, err := os.Stat(b.Contract.HostPath(own)); err != nil {
			return rung, b.Contract.Errorf(key, "%w", err)
		}
		return rung, nil
	}
	if err == nil && written.Files != "" {
		rung.Files, err = b.folder(ctx, key+".files", written.Files, ".", b.private)
	}
	if err == nil && written.Package != "" {
		rung.Package, err = b.agentPackage(ctx, key+".package", written.Package, adapter.All[agent])
	}
	return rung, err
}

func (b *builder) defaultModel(agent string) (string, error) {
	kind := adapter.All[agent].Kind
	usable := slices.DeleteFunc(slices.Clone(KnownProviders), func(k Known) bool { return kind != "" && k.Kind != kind })
	var keys []string
	for _, known := range usable {
		p, _ := provider(b.Contract, known.Kind)
		if keys = append(keys, p.KeyEnv); strings.TrimSpace(b.Getenv(p.KeyEnv)) != "" {
			return known.DefaultModel, nil
		}
	}
	if b.Fleet != nil {
		return "", fault.BadInput("the %s agent needs a model that the fleet has the key for: name it with --model, or in the contract", agent)
	}
	return "", fault.BadInput("the %s agent needs a model's key: export %s, or name a local model or a command agent in a contract. "+
		"A subscription's sign-in cannot be used", agent, strings.Join(keys, " or "))
}

func (b *builder) agentPackage(ctx context.Context, key, written string, cli adapter.CLI) (store.Digest, error) {
	packed, err := os.CreateTemp("", "proofloop-package-")
	if err != nil {
		return "", err
	}
	defer os.Remove(packed.Name())
	defer packed.Close()
	if err := npm.Pack(packed, realPath(b.Contract.HostPath(written)), cli.Lone); err != nil {
		return "", b.Contract.Errorf(key, "%s must be the tarball, the unpacked folder or the program of %s: %w", key, cli.Name, err)
	}
	return b.Store.PutFrom(ctx, packed)
}

// InstallAgent makes sure that the engine has a rung's agent, and names its bundle. An agent that
// does not come from npm has none.
func (p *Plan) InstallAgent(ctx context.Context, rung Rung, backend sandbox.Backend, s *store.Store, getenv func(string) string, tell func(string)) (bundle string, err error) {
	cli, fromNPM := adapter.All[rung.Agent]
	if !fromNPM {
		return "", nil
	}
	image, err := backend.Image(ctx, p.Sandbox.ImageID)
	if err != nil {
		return "", err
	}
	arch := path.Base(image.Platform)
	pinned, built := cli.Packages[arch]
	bundle, open := cli.Name+"-"+cli.Version+"-"+arch, func() (io.ReadCloser, error) {
		tell(fmt.Sprintf("fetching %s %s from npm, once for this engine", cli.Name, cli.Version))
		return pinned.Fetch(ctx, npm.Registry(getenv))
	}
	if rung.Package != "" {
		bundle, open = fmt.Sprintf("%s-%.12s", cli.Name, rung.Package), func() (io.ReadCloser, error) { return s.Reader(ctx, rung.Package) }
	} else if !built {
		return "", fault.BadInput("%s has no build for %s, which the image %s is", cli.Name, image.Platform, p.Sandbox.Image)
	}
	err = backend.Install(ctx, bundle, image.ID, func(w *tar.Writer) error {
		packed, err := open()
		if err != nil {
			return fmt.Errorf("%w (or give the rung your own copy, with package: PATH)", err)
		}
		defer packed.Close()
		return npm.Unpack(w, packed)
	})
	if err != nil {
		return "", fmt.Errorf("install %s: %w", cli.Name, err)
	}
	return bundle, nil
}
