package agent

import (
	"context"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// probeTimeout is for a large program's first start, on a busy machine or under gVisor.
const probeTimeout = 3 * time.Minute

// Lacks lists what an agent needs and a sandbox does not have.
func Lacks(ctx context.Context, cli adapter.CLI, box sandbox.Sandbox) (lacks []string, err error) {
	for _, need := range cli.Needs {
		exit, err := box.Run(ctx, sandbox.Command{Script: need.Probe, Timeout: probeTimeout})
		if err != nil {
			return nil, err
		}
		if exit.Code != 0 {
			lacks = append(lacks, need.Name)
		}
	}
	return lacks, nil
}

// Probe makes sure that an agent can run in a sandbox that has its bundle. It calls no model.
func Probe(ctx context.Context, cli adapter.CLI, box sandbox.Sandbox, image string) error {
	lacks, err := Lacks(ctx, cli, box)
	if err != nil {
		return err
	}
	if len(lacks) > 0 {
		return fault.BadInput("%s needs %s, which the image %s lacks: add that to the image or the set-up, or use an agent that needs only a shell (builtin, codex)",
			cli.Name, strings.Join(lacks, " and "), image)
	}
	exit, err := box.Run(ctx, sandbox.Command{Script: cli.Program + " --version", Timeout: probeTimeout})
	if err == nil && exit.Code != 0 {
		return fault.BadInput("%s does not start in the image %s (exit code %d): %s", cli.Name, image, exit.Code, text.Line(string(exit.Output), 400))
	}
	return err
}
