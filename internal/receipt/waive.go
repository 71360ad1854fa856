package receipt

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/text"
)

// Waive signs a run's receipt again with one more waiver, for the receipt's tree. Results and the
// outcome stay as they were. The same waiver twice is one.
func Waive(ctx context.Context, h home.Home, id string, w Waiver) (waived *Receipt, err error) {
	switch w.Name, w.Reason = strings.TrimSpace(w.Name), strings.TrimSpace(w.Reason); {
	case blank(w.Name):
		return nil, fault.BadInput("a waiver needs a name: give --name, or set git's user.name")
	case blank(w.Reason):
		return nil, fault.BadInput("a waiver needs a reason")
	}
	err = revise(ctx, h, id, func(r *Receipt) (*Receipt, error) {
		if waived = r; r == nil {
			return nil, ErrNone
		}
		return r, r.waive(w)
	})
	return waived, err
}

func (r *Receipt) waive(w Waiver) error {
	var ids []string
	for _, finding := range r.Findings() {
		ids = append(ids, finding.ID)
	}
	switch {
	case len(ids) == 0:
		return fault.BadInput("run %s has no finding to waive on tree %s", r.RunID, r.Subject())
	case !slices.Contains(ids, w.Finding):
		return fault.BadInput("run %s has no finding %q: it has %s", r.RunID, w.Finding, text.List(ids, 50))
	}
	w.Tree = r.Tree.V
	if !slices.ContainsFunc(r.Waivers, func(old Waiver) bool { old.At = w.At; return old == w }) {
		r.Waivers = append(r.Waivers, w)
	}
	return nil
}

// blank reports whether a reader would see no word in s.
func blank(s string) bool {
	return !strings.ContainsFunc(text.Safe(s), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}
