package publish

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func (p *Publisher) proposal() forge.Proposal {
	body := summary(p.Run)
	if p.Pull > 0 {
		body += fmt.Sprintf("\nAsked for in #%d.\n", p.Pull)
	}
	return forge.Proposal{
		Title: "proofloop: " + text.Line(p.Run.Objective, 100), Head: p.done.Branch.V, Base: p.Base, Draft: p.draft(),
		Body: fmt.Sprintf("%s\n%stopic=%s commit=%s -->\n", body, forge.MarkPrefix, p.Topic, p.done.Commit.V),
	}
}

// notice is the summary, and where to find the change.
func (p *Publisher) notice() string {
	where := ""
	switch {
	case p.done.PullRequest.V != "":
		where = "The change is in " + p.done.PullRequest.V + "."
	case p.done.Branch.V != "":
		where = fmt.Sprintf("The change is on the branch `%s`.", p.done.Branch.V)
	case p.Run.Delivers():
		where = fmt.Sprintf("The change has not been pushed. `proofloop diff %s` shows it.", p.Run.ID)
	}
	return summary(p.Run) + "\n" + where + "\n"
}

// commentMark has a part that nobody else could know beforehand, or a comment with the mark could keep ours away.
func commentMark(s *run.Status) string {
	return fmt.Sprintf("%srun=%s leg=%d plan=%.12s -->", forge.MarkPrefix, s.ID, s.Leg, s.Plan)
}

var pullMark = regexp.MustCompile(regexp.QuoteMeta(forge.MarkPrefix) + `topic=(\w+) commit=([0-9a-f]+) -->`)

// markedCommit is what proofloop last pushed to a pull request on a topic, or "" if the body is not of one. The
// last mark counts: what comes before it may quote a repo.
func markedCommit(body, topic string) string {
	if marks := pullMark.FindAllStringSubmatch(body, -1); len(marks) > 0 && marks[len(marks)-1][1] == topic {
		return marks[len(marks)-1][2]
	}
	return ""
}

// reusable gives the pull requests that a result may take over, best first. A change that needs review never goes
// into one that is ready to merge.
func reusable(open []forge.Pull, topic string, draft bool) (pulls []forge.Pull) {
	for _, pull := range open {
		switch {
		case !strings.HasPrefix(pull.Head, run.Branch("")), markedCommit(pull.Body, topic) == "":
		case pull.Draft == draft:
			pulls = slices.Insert(pulls, 0, pull)
		case pull.Draft:
			pulls = append(pulls, pull)
		}
	}
	return pulls
}

// summary is the receipt's, less what hidden checks have said, since anybody may read it.
func summary(s *run.Status) string {
	const withheld = "a hidden check has a finding, which the receipt gives"
	shown := *s
	shown.Attempts = slices.Clone(s.Attempts)
	for i := range shown.Attempts {
		records := slices.Clone(shown.Attempts[i].Gates)
		shown.Attempts[i].Gates = records
		n := slices.IndexFunc(records, func(r evidence.Record) bool { return r.Name == run.HiddenGate })
		if n < 0 {
			continue
		}
		findings := records[n].Findings
		records[n].Findings, records[n].NotShown = nil, nil
		for _, f := range findings {
			records[n].Findings = append(records[n].Findings, evidence.Finding{ID: f.ID, Weight: f.Weight, Message: withheld})
		}
	}
	return string(report.Markdown(&shown))
}
