package activities

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// estimateTokens leaves a model room to reason before its three numbers.
const estimateTokens = 4096

// Estimate asks the run's estimator, once, how long the accepted change would have taken a person. It needs no
// sandbox. Whatever the provider does is a result: the heuristic can stand in, so nothing is worth a second call.
func (a *Activities) Estimate(ctx context.Context, task run.AgentTask) (run.Estimation, error) {
	t, err := a.shift(ctx, task)
	if err == nil && !t.saved.Done {
		err = t.metered(ctx, t.estimate)
	}
	if err != nil {
		return run.Estimation{}, a.failure(ctx, err)
	}
	work, turns := t.saved.Work, t.saved.Turns
	e := run.Estimation{Revision: effort.Revision, Unread: text.Line(strings.Join(work.Notes, "; "), 300), Spend: work.Spend, Duration: work.Duration}
	if len(turns) == 2 { // the question and its reply
		e.Inputs = plan.Hash(turns[0].Text)
		if e.Hours, err = effort.ReadReply(turns[1].Text); err != nil {
			e.Unread = err.Error()
		}
	}
	return e, nil
}

func (t *shift) estimate(ctx context.Context) error {
	if t.gateway.Ledger.Tally().TokensUsed() > 0 {
		return t.settle(ctx, "its call was cut short, and is not paid for twice")
	}
	request, err := t.question(ctx)
	if err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(ctx, t.task.Time.Duration)
	defer cancel()
	reply, err := t.Models(t.gateway.Endpoint, t.gateway.Model, t.gateway).Reply(timed, request)
	t.gateway.Close()
	switch {
	case err == nil:
		t.saved.Turns = []chat.Turn{request.Turns[0], reply}
		return t.settle(context.WithoutCancel(ctx)) // it is paid for, even if the run has just been paused
	case ctx.Err() != nil:
		return err
	case errors.Is(timed.Err(), context.DeadlineExceeded):
		return t.settle(ctx, "it did not reply in "+text.Duration(t.task.Time.Duration))
	}
	return t.settle(ctx, cmp.Or(strings.Join(t.gateway.Notes(), "; "), cmp.Or(t.gateway.Err(), err).Error()))
}

func (t *shift) question(ctx context.Context) (chat.Request, error) {
	accepted, _ := ladder.Best(&t.status)
	work, err := effort.Gather(ctx, t.Store, t.site.Plan, &t.status, accepted)
	if err != nil {
		return chat.Request{}, err
	}
	system, systemErr := prompt.Estimator()
	asked, err := prompt.Estimate(ctx, t.site.Source, accepted.Candidate(), work)
	return chat.Request{System: system, Turns: []chat.Turn{{Role: chat.User, Text: asked}}, MaxTokens: estimateTokens}, errors.Join(systemErr, err)
}
