package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) statusCommand() *cobra.Command {
	return a.runCommand(&cobra.Command{
		Use:     "status RUN",
		Short:   "Show where a run stands",
		Long:    "Status exits 0 whenever it can show the run. For an exit code that is the run's verdict, use watch.",
		Example: "  proofloop status k3x7q2ma\n  proofloop status k3x7q2ma --json | jq -r .outcome",
	}, a.status)
}

func (a *app) status(ctx context.Context, v view) error {
	a.deliverIfAble(ctx, v)
	v.Undelivered = a.owing(ctx, v.Status)
	return a.result(v, func() {
		out := a.stdout
		out.line("run " + v.ID + " · " + v.Objective)
		out.line(report.Terms(v.Status))
		for _, line := range report.Story(v.Status) {
			out.line(out.toned(line))
		}
		if v.Study != nil {
			(&progress{out: out, store: a.store}).showEntries(ctx, v)
		}
		if v.State == run.Ended {
			out.summary(v.summary())
			return
		}
		if v.Idle() || !v.working {
			v.Action = ""
		}
		out.line(report.Activity(v.Status, v.Action))
		open := v.OpenRequest()
		if open != nil {
			out.line(fmt.Sprintf("until %s, reply with %s", open.Deadline.Local().Format("Mon 15:04"), notify.HowToReply(v.ID, *open)))
		}
		if v.Pause != nil && v.Idle() {
			out.line(fmt.Sprintf("paused by %s: %s", text.Line(v.Pause.By, 100), resumeOrCancel(v.ID)))
		} else if !v.working {
			out.line("it has no worker: " + resumeOrCancel(v.ID))
		}
	})
}

// deliverIfAble is for commands that show a run all the same, but must not name a missing branch.
func (a *app) deliverIfAble(ctx context.Context, v view) {
	if err := a.deliver(ctx, v.Status); err != nil {
		a.tell(err.Error())
		v.Branch.V = ""
	}
}
