package corpus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// A task is often someone else's work, so it gets of this machine only what the benchmark's file grants.

// permitHarbor gives a task the networks and the variables that it may have.
func (l *loader) permitHarbor(p place, task harbor.Task) (plan.Harbor, error) {
	var wanted []egress.Host
	permit := func(network *harbor.Network, grading bool) {
		wanted = append(wanted, *network...)
		if l.AllowNetwork == contract.Nobody || l.AllowNetwork == contract.VerifierOnly && !grading {
			*network = nil
		}
	}
	permit(&task.Environment.Network, false)
	task.Steps = slices.Clone(task.Steps)
	for i := range task.Steps {
		step := &task.Steps[i]
		permit(&step.Agent.Network, false)
		if permit(&step.Verifier.Network, true); step.Separate != nil {
			step.Separate = new(*step.Separate)
			permit(&step.Separate.Network, true)
		}
	}
	l.wants(p, wanted)

	permitted := plan.Harbor{Task: task, Isolate: bool(l.Isolate)}
	var unlisted, unset []string
	for _, v := range task.Variables(l.usesOracle()) {
		switch listed := slices.Contains(l.HostEnv, v.Name); {
		case !listed && v.Required:
			unlisted = append(unlisted, v.Name)
		case listed && v.Required && l.Getenv(v.Name) == "":
			unset = append(unset, v.Name)
		case listed:
			permitted.HostEnv = append(permitted.HostEnv, v.Name)
		}
	}
	if len(unlisted) > 0 {
		return permitted, l.askFor("host_env", l.HostEnv, unlisted)
	} else if len(unset) > 0 {
		return permitted, fault.BadInput("it needs %s, which is not set: export it in the shell that runs proofloop", text.List(unset, 10))
	}
	return permitted, nil
}

// permitRepo does the same for a repo task. Its set-up keeps its hosts, as an image's build does.
func (l *loader) permitRepo(p place, task *contract.Task) error {
	var wanted []egress.Host
	for _, host := range slices.Concat(task.Sandbox.AgentEgress, task.Sandbox.Egress) {
		wanted = append(wanted, egress.Host(host))
	}
	if l.wants(p, wanted); l.AllowNetwork == contract.Nobody || l.AllowNetwork == contract.VerifierOnly {
		task.Sandbox.AgentEgress = nil
		task.Sandbox.Egress = slices.DeleteFunc(task.Sandbox.Egress, func(h contract.Host) bool { return egress.Host(h).Local() })
	}
	var variables, files []string
	for _, secret := range task.Sandbox.Secrets {
		file := RealPath(task.HostPath(secret.File))
		listed := func(written string) bool { return RealPath(l.HostPath(written)) == file }
		if secret.Env != "" && !slices.Contains(l.HostEnv, secret.Env) {
			variables = append(variables, secret.Env)
		} else if secret.Env == "" && !slices.ContainsFunc(l.HostFiles, listed) {
			files = append(files, fmt.Sprintf("%q", file))
		}
	}
	if len(variables) > 0 {
		return l.askFor("host_env", l.HostEnv, variables)
	} else if len(files) > 0 {
		return l.askFor("host_files", l.HostFiles, files)
	}
	return nil
}

func (l *loader) askFor(key string, listed, wanted []string) error {
	return fault.BadInput("it asks for %s of this machine. To hand that over, put in %s:\n  %s: [%s]",
		text.List(wanted, 10), l.Path, key, strings.Join(slices.Concat(listed, wanted), ", "))
}

// wants notes a task that would reach more than some named hosts elsewhere.
func (l *loader) wants(p place, hosts []egress.Host) {
	if l.AllowNetwork == "" && slices.ContainsFunc(hosts, func(h egress.Host) bool { return h == egress.Anywhere || h.Local() }) {
		l.online = append(l.online, p.name)
	}
}

func (l *loader) unpermitted() error {
	if len(l.online) == 0 {
		return nil
	}
	return fault.BadInput(`open network, which is Harbor's default, is wanted by %s: %s. Add one of these lines to %s:
  allow_network: true       # agents and verifiers get it
  allow_network: verifier   # only verifiers, which often download their tools
  allow_network: false      # nobody`, text.Count(len(l.online), "task"), text.List(l.online, 5), l.Path)
}
