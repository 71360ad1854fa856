package report

import (
	"fmt"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// opening is what a run has made of its failure, before any attempt.
func opening(s *run.Status) (lines []Line) {
	if runs := s.Base.Recalled; len(runs) > 0 {
		lines = append(lines, Line{Text: fmt.Sprintf("memory: advice from %s (%s)", text.Count(len(runs), "earlier run"), text.List(runs, 3))})
	}
	if r := s.Route; r != nil {
		lines = append(lines, Line{Text: fmt.Sprintf("route: rung %d, since %s", r.Rung, r.Why)})
	}
	if p := s.Partition; p != nil && len(p.Clusters) == 0 {
		lines = append(lines, Line{Text: "clusters: none, since " + p.Why})
	} else if p != nil {
		lines = append(lines, Line{Text: fmt.Sprintf("clusters: %d, since %s", len(p.Clusters), p.Why)})
		for i, c := range p.Clusters {
			lines = append(lines, Line{Text: fmt.Sprintf("  cluster %d: %s in %s", i+1, text.Count(c.Failures, "failure"), c.Where)})
		}
	}
	return lines
}

func abreast(first run.Step, n int) Line {
	kind := map[bool]string{true: "cluster", false: "candidate"}[first.Cluster > 0]
	return Line{Text: fmt.Sprintf("rung %d: %s, side by side", first.Rung, text.Count(n, kind))}
}

// aftermath is what a round has led to. It is settled by the time that the round is in a story.
func aftermath(s *run.Status, round []run.Attempt) (lines []Line) {
	for _, a := range round {
		switch {
		case a.Chosen:
			lines = append(lines, Line{Text: fmt.Sprintf("chosen: attempt %d, which changes %s", a.N, text.Count(a.Lines, "line"))})
		case a.Round == 0 && ladder.Unsure(s, a):
			lines = append(lines, Line{Text: fmt.Sprintf("  its agent's confidence was only %.2g, so the run moves up", *a.Claim.Confidence)})
		}
	}
	if round[0].Cluster > 0 && s.Partition.Conflict != "" {
		lines = append(lines, Line{Text: "the clusters' trees conflict in " + s.Partition.Conflict + ", so one agent goes on from the best"})
	}
	return lines
}

// review sums up the council's word on an attempt, if it has given one.
func review(a run.Attempt) string {
	record, reviewed := a.Reviewed()
	if !reviewed {
		return ""
	} else if a.Phase == run.Validate {
		return score(record) + ", as this tree had before"
	}
	return fmt.Sprintf("%s, from %s, for %s", score(record), text.Count(len(a.Opinions), "reviewer"), record.Cost)
}

// resultOf is a gate's result, and the council's score.
func resultOf(record evidence.Record) string {
	if record.Name == run.ReviewGate {
		return string(record.Result) + ", " + score(record)
	}
	return string(record.Result)
}

func score(record evidence.Record) string {
	if record.Score == nil {
		return "score unknown"
	}
	return fmt.Sprintf("score %.2f", *record.Score)
}
