package report

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// wholeChange locates a finding that is about no one file, since GitHub refuses a result with no
// location. It is the file that states the rules, and need not exist.
const wholeChange = "proofloop.yaml"

var (
	levels = map[evidence.Weight]string{evidence.Blocking: "error", evidence.Doubt: "warning", evidence.Note: "note"}
	// In a message, braces make a placeholder and brackets a link.
	messageEscapes = strings.NewReplacer("{", "{{", "}", "}}", `\`, `\\`, "[", `\[`, "]", `\]`)
)

// SARIF gives a run's findings as a SARIF 2.1.0 log, with a rule for each gate.
func SARIF(s *run.Status) ([]byte, error) {
	r := receipt.Outline(s)
	analysis := sarif.NewRunWithInformationURI("proofloop", "https://github.com/proofloop/proofloop")
	for _, record := range r.Gates() {
		analysis.AddRule(record.Name).WithName(record.Name).WithDescription(messageText(cmp.Or(record.Criterion, record.Name)))
		for _, f := range findingsOf(record) {
			analysis.CreateResultForRule(record.Name).
				WithLevel(cmp.Or(levels[f.Weight], "error")).
				WithMessage(sarif.NewTextMessage(messageText(f.Message) + messageEscapes.Replace(indented(f, "")))).
				AddLocation(location(f)).
				WithProperties(&sarif.PropertyBag{Properties: sarif.Properties{"finding": f.ID}})
		}
	}

	// A run that reached no verdict may have no results, which must not be read as a clean bill.
	judged, conclusion := s.Verdict().V != "" && len(r.Gates()) > 0, Conclude(r)
	invocation := sarif.NewInvocation().WithExecutionSuccessful(judged)
	if !judged {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("error").WithMessage(sarif.NewTextMessage(messageText(conclusion.Line().Text))))
	}
	analysis.AddInvocation(invocation).WithProperties(&sarif.PropertyBag{Properties: sarif.Properties{
		"run": r.RunID, "verdict": s.Verdict(), "baseTree": r.BaseTree, "tree": r.Tree,
	}})

	var out bytes.Buffer
	if err := sarif.NewReport().AddRun(analysis).PrettyWrite(&out); err != nil {
		return nil, fmt.Errorf("write SARIF: %w", err)
	}
	return append(out.Bytes(), '\n'), nil
}

// findingsOf gives a gate that did not pass a finding to say so, if it has none of its own.
func findingsOf(record evidence.Record) []evidence.Finding {
	weight := evidence.Blocking
	if !record.Blocks() {
		weight = evidence.Doubt
	}
	if !record.Blocks() && record.Result != evidence.Inconclusive || len(record.Messages(weight)) > 0 {
		return record.Findings
	}
	return append([]evidence.Finding{{Weight: weight, Message: "the gate's result is " + string(record.Result)}}, record.Findings...)
}

func location(f evidence.Finding) *sarif.Location {
	if f.Path == "" {
		f.Path, f.Line = wholeChange, 1
	}
	// A colon in the first segment would make it a scheme.
	uri := strings.ReplaceAll((&url.URL{Path: f.Path}).EscapedPath(), ":", "%3A")
	return sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri).WithURIBaseID("%SRCROOT%")).
		WithRegion(sarif.NewRegion().WithStartLine(max(f.Line, 1))))
}

func messageText(s string) string { return messageEscapes.Replace(text.Line(s, sentence)) }
