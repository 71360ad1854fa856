package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) answerCommand() *cobra.Command {
	return a.replyCommand(run.Answer, &cobra.Command{
		Use:   "answer RUN TEXT",
		Short: "Answer the question that a run waits on",
		Long: `Answer gives the agent your words, and it goes on from the tree and the conversation that it
stopped in. The question uses no attempt. With - for TEXT, the answer is read from stdin.`,
		Example: `  proofloop answer k3x7q2ma "Round half up, as the invoice does"`,
		Args:    takes(2, "answer takes a run, and the answer in quotes"),
	})
}

func (a *app) approveCommand() *cobra.Command {
	return a.replyCommand(run.Approve, &cobra.Command{
		Use:     "approve RUN [NOTE]",
		Short:   "Allow the host, rung, delivery or assumptions that a run waits on",
		Long:    "Approve is recorded, with who and when, in the run's status and its receipt.",
		Example: "  proofloop approve k3x7q2ma\n  proofloop approve k3x7q2ma --request 2 --name \"release manager\"",
		Args:    cobra.RangeArgs(1, 2),
	})
}

func (a *app) denyCommand() *cobra.Command {
	return a.replyCommand(run.Deny, &cobra.Command{
		Use:   "deny RUN [NOTE]",
		Short: "Refuse the host, rung, delivery or assumptions that a run waits on",
		Long: `Deny is recorded, with who and when, in the run's status and its receipt. The agent is refused
the host, the ladder passes over the rung, or the run ends blocked with no branch.`,
		Example: `  proofloop deny k3x7q2ma "too dear for a nightly run"`,
		Args:    cobra.RangeArgs(1, 2),
	})
}

func (a *app) replyCommand(decision run.Decision, cmd *cobra.Command) *cobra.Command {
	reply := run.Reply{Decision: decision}
	cmd.ValidArgsFunction = a.completeRun
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		v, err := a.look(ctx, args[0])
		if err != nil {
			return err
		}
		if reply.By = a.person(ctx, reply.By); len(args) > 1 {
			if reply.Text, err = a.words(args[1]); err != nil {
				return err
			}
		}
		return a.reply(ctx, v, reply)
	})
	cmd.Flags().IntVar(&reply.Request, "request", 0, "reply only if the run still waits on request `N`")
	nameFlag(cmd, &reply.By)
	return cmd
}

func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "", "the `NAME` to record (default: git's user.name, or your login)")
}

// person is who gives an order, by their own account.
func (a *app) person(ctx context.Context, named string) string {
	if named = strings.TrimSpace(named); named == "" {
		named, _ = git.At(".").Line(ctx, nil, "config", "user.name")
	}
	if login, err := user.Current(); named == "" && err == nil {
		named = login.Username
	}
	return text.Line(cmp.Or(named, "unknown"), 100)
}

// words are an argument, or for - what stdin has.
func (a *app) words(argument string) (string, error) {
	if argument != "-" {
		return strings.TrimSpace(argument), nil
	}
	typed, err := io.ReadAll(io.LimitReader(a.stdin, 4*run.MaxReply))
	if err != nil {
		return "", err
	}
	said, err := contract.Prose(typed)
	if err != nil {
		return "", fault.BadInput("stdin %w", err)
	}
	return strings.TrimSpace(said), nil
}

func (a *app) reply(ctx context.Context, v view, reply run.Reply) error {
	if open := v.OpenRequest(); reply.Request == 0 && open != nil {
		reply.Request = open.N
	}
	switch err := v.Admit(reply); {
	case v.Of != "":
		return v.partOnly()
	case v.Ending == run.End(run.Blocked, run.WantsInput) && reply.Decision == run.Answer:
		return fault.BadInput("run %s has stopped waiting: `proofloop resume %[1]s --answer TEXT` reopens it", v.ID)
	case v.Ending == run.End(run.Blocked, run.WantsInput):
		return fault.BadInput("run %s has stopped waiting: `proofloop resume %[1]s --retry` has it ask again", v.ID)
	case err != nil:
		return fault.BadInput("%w", err)
	}
	if _, _, err := a.reach(ctx, v); err != nil {
		return err
	}
	request, err := a.update(ctx, v, reply)
	if err != nil {
		return err
	}
	if v, err = a.look(ctx, v.ID); err != nil {
		return err
	}
	if a.deliverIfAble(ctx, v); v.State != run.Ended && (!v.working || v.Pause != nil) {
		a.tell("the run is not at work: " + resumeOrCancel(v.ID))
	}
	return a.result(v, func() { a.stdout.line(report.Reply(request)) })
}

// update gives a reply to a run's workflow, which takes a worker.
func (a *app) update(ctx context.Context, v view, reply run.Reply) (request run.Request, err error) {
	sending, stop := context.WithCancel(ctx)
	defer stop()
	taken := make(chan error, 1)
	go func() {
		var err error
		request, err = a.client.Reply(sending, v.ID, reply)
		taken <- err
	}()
	if _, err := a.steer(ctx, v, role{quiet: true, until: func(view) bool { return len(taken) > 0 }}); errors.Is(err, errUnserved) {
		return run.Request{}, fmt.Errorf("%w, so the reply may not have been taken: when one does, see `proofloop status %s`", err, v.ID)
	} else if err != nil {
		return run.Request{}, err
	}
	err = <-taken
	return request, err
}
