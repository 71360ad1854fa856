package results

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/ship"
)

// outcome is a comparison's verdict with its notes, or the reason that it was refused.
func outcome(t *testing.T, baseline, candidate Source) string {
	c, err := Compare(baseline, candidate, ship.Options{})
	if err != nil {
		require.True(t, fault.IsBadInput(err), err)
		return err.Error()
	}
	return fmt.Sprint(c.Verdict, " ", c.Metrics[0].Amount(), " ", c.Notes)
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	baseline := Source{Path: written(t, facts("plain"))}
	for _, c := range []struct {
		edit func(*Facts)
		want string
	}{
		{func(f *Facts) { f.Tasks[0].Hash = "x" }, "different corpus (changed, added or removed: fare)"},
		{func(f *Facts) { f.Tasks, f.Trials = f.Tasks[:2], f.Trials[:6] }, "different corpus (changed, added or removed: sort)"},
		{func(f *Facts) { f.Conditions["isolate"] = "true" }, "different corpus (the same tasks under another isolate)"},
		{func(f *Facts) { f.Prices["a/small"] = price.Price{} }, "different prices for a/small"},
		{func(f *Facts) { f.Prices["a/small"], f.Prices["a/large"] = price.Price{}, price.Price{} }, "different prices for a/small,"},
		{func(f *Facts) { f.Prices = map[string]price.Price{"a/large": {}} }, "no_measurable_effect"},
		{func(f *Facts) { f.Prices = nil }, "no_measurable_effect"},
		{func(f *Facts) { f.Product, f.Arms[0].Prompt = "v2.0.0", "Be brief." }, "no_measurable_effect"},
		{func(f *Facts) { f.Trials = nil }, `has no trials of the arm "plain"`},
	} {
		f := facts("plain")
		c.edit(&f)
		assert.Contains(t, outcome(t, baseline, Source{Path: written(t, f)}), c.want)
	}
}

func TestTrialsAloneAreEnough(t *testing.T) {
	file := func(keys, tasks string, dollars float64) Source {
		var rows []string
		for task := range strings.FieldsSeq(tasks) {
			for n := range 3 {
				rows = append(rows, fmt.Sprintf(`{"arm": "x", "task": %q, "trial": %d, "status": "pass", "reward": 1, "claimed": "verified",
					"cost_usd": %v, "tokens": 10, "attempts": 1, "wall_s": 5}`, task, n, dollars))
			}
		}
		return Source{Path: saved(t, `{"version": 1, `+keys+`"trials": [`+strings.Join(rows, ",")+`]}`)}
	}
	const hashes = `"corpus_hash": "c", "prices_hash": "p", `
	for _, c := range []struct{ before, after, tasks, want string }{
		{hashes, hashes, "a b c", "ship -50% []"},
		{hashes, hashes, "a b", "inconclusive -50% [1 task left out"},
		{hashes, `"corpus_hash": "d", "prices_hash": "p", `, "a b c", "different corpus (corpus_hash is c and d)"},
		{hashes, `"corpus_hash": "c", "prices_hash": "q", `, "a b c", "different prices_hash"},
		{hashes, "", "a b c", "only one of the files has a corpus_hash"},
		{hashes, hashes, "", "has no trials"},
		{"", "", "a b c", "ship -50% [neither file has a corpus_hash"},
		{"", "", "a b d", "different corpus (changed, added or removed: c, d)"},
	} {
		assert.Contains(t, outcome(t, file(c.before, "a b c", 2), file(c.after, c.tasks, 1)), c.want)
	}
}

func TestChoosingArms(t *testing.T) {
	one, two, three := written(t, facts("plain")), written(t, facts("plain", "terse")), written(t, facts("plain", "terse", "bare"))
	for _, c := range []struct {
		baseline, candidate Source
		want                string
	}{
		{Source{two, ""}, Source{}, "ship -50%"},
		{Source{two, "terse"}, Source{}, "no_measurable_effect +100%"},
		{Source{three, ""}, Source{"", "Bare"}, "ship -75%"},
		{Source{one, ""}, Source{three, "bare"}, "ship -75%"},
		{Source{one, ""}, Source{}, "has 1 arm: name a second file"},
		{Source{three, ""}, Source{}, `choose one of "terse", "bare" with --new-arm`},
		{Source{two, ""}, Source{one, ""}, `choose one of "plain", "terse" with --old-arm`},
		{Source{two, ""}, Source{"", "plain"}, `"plain" is on both sides`},
		{Source{two, ""}, Source{"", "curt"}, `has no arm "curt": it has "plain", "terse"`},
	} {
		assert.Contains(t, outcome(t, c.baseline, c.candidate), c.want)
	}
}
