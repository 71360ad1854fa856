package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// sandbox fills in from the repo what the contract leaves out, and pins every image.
func (b *builder) sandbox(ctx context.Context, p *Plan) (s Sandbox, err error) {
	written := b.Contract.Sandbox
	project := detect.Find(b.files, b.checkDir(), p.Commands())
	chosen, image, err := b.choose(ctx, project)
	if err != nil {
		return s, err
	}
	s = Sandbox{
		Image: chosen.Image, ImageID: image.ID, Platform: written.Platform, Runtime: written.Runtime,
		CPUs: float64(written.CPUs), Memory: int64(written.Memory), User: cmp.Or(written.User, image.User),
		Workdir: path.Clean(cmp.Or(written.Workdir, contract.DefaultWorkdir)),
		Setup:   written.Setup, SetupDir: b.contractDir, AgentEgress: hosts(written.AgentEgress),
	}
	if b.recipe != nil && b.recipe.Tag() == s.ImageID {
		s.Recipe = b.recipe
	}
	for _, volume := range image.Volumes {
		if strings.HasPrefix(s.Workdir+"/", path.Clean(volume)+"/") {
			return s, b.Contract.Errorf("sandbox.workdir", "the image makes %s a volume, which no snapshot keeps: choose another sandbox.workdir", volume)
		}
	}
	if written.Setup != nil {
		chosen.Env = nil
	} else if len(chosen.Setup) > 0 {
		s.Setup, s.SetupDir, s.Detected = chosen.Setup, ".", true
		b.Tell("set-up: " + strings.Join(s.Setup, "; "))
	}
	s.Env = environment(merged(chosen.Env, written.Env), image)
	id := fmt.Sprintf("%.8x", sha256.Sum256([]byte(b.Repo.Root)))
	if written.Setup == nil && written.Image == "" && written.Dockerfile == "" && (project.Container == nil || len(project.Container.Setup) == 0) {
		if s.Open = (&Open{Project: id}); written.Egress != nil {
			s.Open.Egress = append([]egress.Host{}, hosts(written.Egress)...)
		}
	}
	if len(s.Setup) > 0 {
		s.Project = id
		s.Egress, s.Mirrors = b.reach(project, s.Setup)
	}
	s.Services, err = b.services(ctx)
	return s, err
}

// Redetected is the plan with the set-up that a tree with other dependencies calls for, in the same
// image. A set-up that the user wrote stays as it is.
func (p *Plan) Redetected(t detect.Tree, image sandbox.Image, getenv func(string) string) *Plan {
	again, open := *p, p.Sandbox.Open
	project := detect.Find(t, p.CheckDir(), p.Commands())
	if open == nil || project.Spare && len(p.Sandbox.Setup) == 0 || len(project.Setup) == 0 {
		return p
	}
	s := &again.Sandbox
	s.Setup, s.SetupDir, s.Detected, s.Project = project.Setup, ".", true, open.Project
	s.Env = slices.Concat(environment(project.Env, image), s.Env) // the later of two wins
	if s.Egress, s.Mirrors, _ = Reach(project, s.Setup, getenv); open.Egress != nil {
		s.Egress = open.Egress
	}
	return &again
}

// choose gives the image that the contract names, or else the best that can be had for the project.
func (b *builder) choose(ctx context.Context, project detect.Project) (chosen Proposal, image sandbox.Image, err error) {
	switch written := b.Contract.Sandbox; {
	case written.Dockerfile != "":
		if chosen.Image, err = b.buildNamed(ctx, written.Dockerfile); err == nil {
			image, err = b.Backend.Image(ctx, chosen.Image)
		}
		return chosen, image, err
	case written.Image != "":
		image, err = b.pin(ctx, "sandbox.image", written.Image)
		return Proposal{Image: written.Image}, image, err
	}
	for _, note := range project.Notes {
		b.Tell(note)
	}
	proposals := Propose(project, Has(ctx, b.Backend))
	for i, proposal := range proposals {
		if proposal.Build != nil {
			proposal.Image, err = b.buildDevcontainer(ctx, proposal.Build)
		}
		if proposal.Image != "" {
			image, err = b.pin(ctx, "sandbox.image", proposal.Image)
		}
		if err == nil {
			b.tellChoice(project, proposal)
			return proposal, image, nil
		} else if !fault.IsBadInput(err) || i == len(proposals)-1 {
			break
		}
		b.Tell(err.Error())
	}
	return chosen, image, err
}

func (b *builder) tellChoice(project detect.Project, chosen Proposal) {
	switch {
	case len(chosen.From) == 0:
		b.Tell("image: " + chosen.Image)
	case chosen.Image == contract.DefaultImage && project.Default != detect.Fits:
		b.Tell(fmt.Sprintf("image: %s, in place of the %s that %s calls for", chosen.Image, project.Image, text.List(chosen.From, 3)))
	default:
		b.Tell(fmt.Sprintf("image: %s, chosen from %s", chosen.Image, text.List(chosen.From, 3)))
	}
	if c := project.Container; c != nil && slices.Contains(chosen.From, c.File) {
		for _, note := range c.Notes {
			b.Tell(note)
		}
	}
}

func (b *builder) reach(project detect.Project, setup []string) ([]egress.Host, []string) {
	written := b.Contract.Sandbox
	usual, mirrors, withheld := Reach(project, setup, b.Getenv)
	for _, name := range withheld {
		if !slices.Contains(written.Secrets, contract.Secret{Env: name}) {
			b.Tell(fmt.Sprintf("%s holds a password, so set-up gets it only if the contract has, under sandbox, setup_secrets: [{env: %[1]s}]", name))
		}
	}
	if written.Egress != nil {
		return hosts(written.Egress), mirrors
	}
	if len(usual) > 0 {
		b.Tell(egress.Line("set-up may reach", usual))
	}
	return usual, mirrors
}

func hosts(written []contract.Host) (hosts []egress.Host) {
	for _, host := range written {
		hosts = append(hosts, egress.Host(host))
	}
	return hosts
}

// environment lists variables in order. In PATH alone, $PATH stands for the image's.
func environment(env map[string]string, image sandbox.Image) (list []string) {
	imagePath := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" // the engine's default
	for _, entry := range image.Env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			imagePath = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := env[name]
		if name == "PATH" {
			value = strings.NewReplacer("$PATH", imagePath, "${PATH}", imagePath).Replace(value)
		}
		list = append(list, name+"="+value)
	}
	return list
}

func (b *builder) services(ctx context.Context) (services []Service, err error) {
	for _, name := range slices.Sorted(maps.Keys(b.Contract.Sandbox.Services)) {
		written := b.Contract.Sandbox.Services[name]
		image, err := b.pin(ctx, "sandbox.services."+name+".image", written.Image)
		if err != nil {
			return nil, err
		}
		services = append(services, Service{name, written.Image, image.ID, environment(written.Env, image), written.Command, written.Ready})
	}
	return services, nil
}
