package plan

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/egress"
)

// Proposal is a sandbox for a project that names no image.
type Proposal struct {
	Image string            // empty: Build makes it
	Build *detect.Container // the devcontainer whose Dockerfile does
	From  []string          // the files that decided
	Setup []string
	Env   map[string]string
}

// Propose gives the sandboxes that could serve a project, best first: its devcontainer; an image
// that the engine has, if it fits; the official one; and, should that not be had, the default.
func Propose(project detect.Project, has func(image string) bool) (proposals []Proposal) {
	official := Proposal{Image: project.Image, From: project.From, Setup: project.Setup, Env: project.Env}
	if c := project.Container; c != nil {
		own := Proposal{Image: c.Image, From: []string{c.File}, Setup: c.Setup, Env: c.Env}
		if c.Image == "" {
			own.Build = c
		}
		if len(c.Setup) == 0 && !project.Spare {
			own.From, own.Setup, own.Env = append(own.From, project.From...), project.Setup, merged(project.Env, c.Env)
		}
		proposals = append(proposals, own)
	}
	local := official
	if local.Image = contract.DefaultImage; project.Spare || project.Default == detect.Lacks {
		local.Setup, local.Env = nil, nil
	}
	switch {
	case project.Image == "":
		return append(proposals, local)
	case !has(local.Image):
		return append(proposals, official)
	case project.Default == detect.Fits && (project.Mixed || !has(official.Image)):
		return append(proposals, local)
	default:
		return append(proposals, official, local)
	}
}

func merged(env, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, env)
	maps.Copy(all, over)
	return all
}

// Reach gives the hosts that set-up commands usually need in a project, and the variables of this
// environment that send them to mirrors instead. One with a password is not given to a repo's code unasked.
func Reach(project detect.Project, setup []string, getenv func(string) string) (hosts []egress.Host, mirrors, withheld []string) {
	if len(setup) == 0 {
		return nil, nil, nil
	}
	named := detect.Reached(setup)
	hosts = slices.Concat(project.Egress, named.Egress)
	for _, name := range distinct(slices.Concat(project.Mirrors, named.Mirrors)) {
		value, private := getenv(name), false
		for _, word := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ,|", r) }) {
			if mirror, err := url.Parse(word); err == nil && mirror.Host != "" {
				hosts, private = append(hosts, egress.At(mirror.Hostname(), mirror.Port())), private || mirror.User != nil
			}
		}
		if private {
			withheld = append(withheld, name)
		} else if value != "" {
			mirrors = append(mirrors, name)
		}
	}
	return distinct(hosts), mirrors, withheld
}

func distinct[T comparable](items []T) (once []T) {
	for _, item := range items {
		if !slices.Contains(once, item) {
			once = append(once, item)
		}
	}
	return once
}
