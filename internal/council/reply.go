package council

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// mostFindings is for each reviewer, and keeps a council's record small enough for a history.
	mostFindings = 10
	// longestReply bounds the search for where its JSON begins.
	longestReply = 64 << 10
	// longestCheck is in bytes. A finding with a longer one has none.
	longestCheck = 2000
)

// Read reads the JSON with which a reviewer's words end. JSON elsewhere in them may be quoted from the change.
// earlier is what the reviewer has found before. Findings that can be read are given even if another cannot.
func Read(reviewer, words string, earlier []run.Objection) (_ []run.Objection, err error) {
	words = strings.TrimRight(words[max(0, len(words)-longestReply):], "` \t\r\n")
	start := strings.LastIndexByte(words, '{')
	for start >= 0 && !json.Valid([]byte(words[start:])) {
		start = strings.LastIndexByte(words[:start], '{')
	}
	if start < 0 {
		return nil, errors.New("its reply does not end with a JSON object")
	}
	var reply struct {
		Findings *[]struct {
			ID, Severity, Message, Path, Check string
			Line                               any // a model may quote it, or give a range
		}
	}
	if json.Unmarshal([]byte(words[start:]), &reply) != nil || reply.Findings == nil {
		return nil, errors.New("its reply has no list of findings")
	}
	objections := []run.Objection{}
	for _, f := range *reply.Findings {
		o := run.Objection{Severity: strings.ToLower(strings.TrimSpace(f.Severity)), Message: text.Line(f.Message, 400)}
		if !slices.Contains(severities, o.Severity) || o.Message == "" {
			err = fmt.Errorf("a finding of its has no message, or a severity other than %s", strings.Join(severities, ", "))
			continue
		}
		if filepath.IsLocal(f.Path) && len(f.Path) <= 300 {
			o.Path = path.Clean(f.Path)
			_, _ = fmt.Sscanf(fmt.Sprint(f.Line), "%d", &o.Line)
			o.Line = max(0, o.Line)
		}
		if len(f.Check) <= longestCheck && text.Safe(f.Check) == f.Check { // so that a person reads what is run
			o.Check = strings.TrimSpace(f.Check)
		}
		if o.ID = f.ID; !slices.ContainsFunc(earlier, func(e run.Objection) bool { return e.ID == f.ID }) {
			o.ID = identify(reviewer, o)
		}
		objections = append(objections, o)
	}
	slices.SortStableFunc(objections, func(a, b run.Objection) int { return gravity(a) - gravity(b) })
	seen := map[string]bool{}
	objections = slices.DeleteFunc(objections, func(o run.Objection) (again bool) {
		again, seen[o.ID] = seen[o.ID], true
		return again
	})
	if len(objections) > mostFindings && objections[mostFindings].Grave() {
		err = fmt.Errorf("it has more critical or high findings than the %d that are kept", mostFindings)
	}
	return objections[:min(len(objections), mostFindings)], err
}

// identify goes by the words and the file, and not by the line, which any edit may move.
func identify(reviewer string, o run.Objection) string {
	words := strings.FieldsFunc(strings.ToLower(o.Message), func(r rune) bool { return !unicode.IsLetter(r) })
	return fmt.Sprintf("%s-%.3x", reviewer, sha256.Sum256(fmt.Append(nil, o.Path, words)))
}
