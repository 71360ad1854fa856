package brief

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// The files of a proposer's workspace. It finds the first three there.
const (
	PromptFile    = "prompt.md"
	ProgramFile   = "program.md"
	EvidenceFile  = "evidence.json"
	RationaleFile = "rationale.json"
)

// Rationale is a proposer's account of its change. It is a claim, and no decision rests on it.
type Rationale struct {
	Hypothesis string `json:"hypothesis"`
	Fix        string `json:"fix"`
	Pattern    string `json:"pattern,omitempty"`
	Evidence   list   `json:"evidence,omitempty"` // ids of signals
	Fixes      list   `json:"predicted_fixes,omitempty"`
	Risks      list   `json:"risks,omitempty"`
}

// list may be written as its one member.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// Read takes a proposal from the files that a proposer has left, which are hostile input. Its error is
// what the next try is told.
func Read(left tree.Files, incumbent string) (prompt string, r Rationale, err error) {
	if prompt, err = prose(left, PromptFile); err != nil {
		return "", r, err
	} else if strings.TrimSpace(prompt) == strings.TrimSpace(incumbent) {
		return "", r, errors.New(PromptFile + " is unchanged")
	}
	written, err := prose(left, RationaleFile)
	if err != nil {
		return "", r, err
	}
	err = json.Unmarshal([]byte(written), &r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "", r, fmt.Errorf("%s has a JSON %s for %s: it must be an object, whose hypothesis, fix and pattern are strings, and whose "+
			"evidence, predicted_fixes and risks are lists of strings", RationaleFile, wrong.Value, cmp.Or(wrong.Field, "its whole"))
	} else if err != nil {
		return "", r, fmt.Errorf("%s is not JSON: %w", RationaleFile, err)
	}
	tidy := func(s string) string { return text.Clip(strings.TrimSpace(text.Safe(s)), 2000) }
	if r.Hypothesis, r.Fix, r.Pattern = tidy(r.Hypothesis), tidy(r.Fix), text.Line(r.Pattern, 100); r.Hypothesis == "" || r.Fix == "" {
		return "", r, errors.New(RationaleFile + " needs both a hypothesis and a fix")
	}
	return prompt, r, nil
}

func prose(left tree.Files, name string) (string, error) {
	file := left.Find(name)
	if file.Mode != tree.Regular && file.Mode != tree.Executable {
		return "", errors.New(name + " is missing, or is not a plain file")
	}
	content, err := contract.Prose(file.Content)
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	return content, nil
}
